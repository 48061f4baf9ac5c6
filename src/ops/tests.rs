//! What a stranger may do, against a relay that calls everyone one.

use std::sync::{Arc, mpsc};

use scratchpad_proto::Due;

use super::*;
use crate::pad::{Author, Draft, Section};
use crate::store::{CreateRequest, PostRequest, ReadRequest};

/// It says more than a real relay would, none of which may be used.
struct SeesStrangers(PadRef);

impl Relay for SeesStrangers {
    fn tell(&self, report: Report) -> io::Result<Ack> {
        assert!(!matches!(report, Report::Used { .. }), "{report:?}");
        Ok(Ack {
            is_stranger: true,
            name: Some("launched".into()),
            authors: vec!["joined".into()],
            due: vec![Due { pad: self.0.to_string(), since: 0 }],
            ..Ack::default()
        })
    }
}

struct Plain;

impl Medium for Plain {
    fn size(&self, section: &Section) -> usize {
        section.content.len()
    }

    fn stops_at_limit(&self) -> bool {
        true
    }

    fn is_shared(&self) -> bool {
        false
    }
}

fn name(text: &str) -> Author {
    text.parse().unwrap()
}

fn stranger() -> (Arc<Ops>, PadRef, mpsc::Receiver<Remark>, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::init(folder.path(), None, None).unwrap();
    let (author, title, content) = (name("lead"), "Plan".into(), "Text".into());
    let request = CreateRequest { author, title, content, project: None, protect: false, ack_rules: None };
    let (pad, (sender, remarks)) = (store.create(&request).unwrap().pad, mpsc::channel());
    let ops = Ops::new(store, Some(Box::new(SeesStrangers(pad.clone()))), move |remark| sender.send(remark).unwrap());
    (Arc::new(ops), pad, remarks, folder)
}

#[test]
fn a_stranger_has_no_name_and_nothing_due() {
    let (ops, pad, remarks, _folder) = stranger();
    assert_eq!(ops.identify(Some(&pad), None).name(), None);
    assert_eq!([ops.news(), ops.due().unwrap().unwrap()], [[], []]);
    assert_eq!(remarks.try_iter().count(), 1);
}

#[test]
fn a_stranger_is_told_that_it_cannot_join_or_leave() {
    let (ops, pad, remarks, _folder) = stranger();
    assert!(!ops.join(&pad, &ops.identify(Some(&pad), Some(name("visitor"))), None).unwrap());
    assert_eq!(ops.leave(&pad).unwrap(), None);
    assert!(matches!(remarks.try_iter().collect::<Vec<_>>()[..], [Remark::Note(_), Remark::Note(_)]));
}

#[test]
fn a_strangers_read_moves_only_its_own_mark() {
    let (ops, pad, _remarks, _folder) = stranger();
    for given in [None, Some("launched"), Some("joined"), Some("visitor")] {
        let mut reading = ops.reading(pad.clone(), given.map(name));
        let page = reading.read(&ReadRequest::default(), &Plain).unwrap();
        assert!(page.reader.is_none() && !page.result.sections.is_empty());
        reading.finish(&page);
    }
    assert_eq!(ops.store().marks(&pad).into_keys().collect::<Vec<_>>(), [name("lead"), name("visitor")]);
}

#[test]
fn a_strangers_post_in_the_agents_name_hides_nothing_from_the_agent() {
    let (ops, pad, _remarks, _folder) = stranger();
    let (author, draft) = (name("joined"), Draft { title: "Hi".into(), content: "Text".into(), ..Draft::default() });
    let who = ops.identify(Some(&pad), Some(author.clone()));
    let request = PostRequest { pad, author, draft, password: None, ack_rules: None, rules_digest: None };
    ops.post(&who, &request).unwrap();
    assert_eq!(ops.store().inbox(&request.author, None).unwrap().pads[0].since, 0);
}
