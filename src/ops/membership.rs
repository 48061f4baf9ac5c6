//! Joining and leaving a pad, and what follows any use of one: the relay hears of it, and the read marks move.

use std::collections::BTreeSet;
use std::io;

use scratchpad_proto::{Ack, Report};

use super::identity::STRANGER;
use super::{Identity, Ops, Remark};
use crate::error::{Error, Result};
use crate::pad::{Author, PadRef, Seen};
use crate::store::Shown;

impl Ops {
    /// Says whether a relay now wakes the agent for the pad.
    pub fn join(&self, pad: &PadRef, who: &Identity, password: Option<&str>) -> Result<bool> {
        let author = who.author()?;
        self.store.authorize(pad, password)?;
        Ok(self.record_shown(pad, who, Some(&author), &Shown::default()))
    }

    /// Says whether the agent had joined the pad. `None` if no relay listens for whoever runs this.
    pub fn leave(&self, pad: &PadRef) -> Result<Option<bool>> {
        let ack = self.report(Report::Left { pad: pad.to_string() });
        let ack = ack.map_err(|cause| Error::io(format_args!("cannot leave {pad}"), cause))?;
        if ack.is_stranger {
            (self.on_remark)(Remark::Note(format!("{STRANGER}, so the agent stays in its pads")));
        }
        Ok((self.relay.is_some() && !ack.is_stranger).then_some(!ack.authors.is_empty()))
    }

    /// Joins the pad as `joining`, if that is given, and says whether a relay wakes the agent for it.
    pub(super) fn record_shown(&self, pad: &PadRef, who: &Identity, joining: Option<&Author>, shown: &Shown) -> bool {
        // The report comes first: over ssh, its answer is the proof that the sections reached their reader.
        let members = self.report_use(pad, who, joining, &shown.with_gaps());
        // A nudge's read gives no name, and only the relay knows whose reading that was.
        let readers: BTreeSet<_> = members.iter().filter(|_| !shown.sections.is_empty()).chain(joining).collect();
        readers.into_iter().for_each(|reader| self.mark(pad, who, reader, shown));
        !members.is_empty()
    }

    pub(super) fn mark(&self, pad: &PadRef, who: &Identity, reader: &Author, shown: &Shown) {
        if !self.borrows(who, reader) {
            self.store.mark_read(pad, reader, shown);
        }
    }

    /// Returns the names under which a relay wakes the agent for the pad.
    pub(super) fn report_use(
        &self,
        pad: &PadRef,
        who: &Identity,
        joining: Option<&Author>,
        shown: &Seen,
    ) -> Vec<Author> {
        if self.relay.is_none() {
            return Vec::new();
        }
        let report = if who.is_stranger() {
            Report::Asked { pad: Some(pad.to_string()) }
        } else {
            let start = joining.and_then(|author| self.store.starting_point_now(pad, author)).unwrap_or_default();
            let author = joining.map(Author::to_string);
            Report::Used { pad: pad.to_string(), author, start: start.to_pairs(), shown: shown.to_pairs() }
        };
        let remark = match self.report(report) {
            Ok(Ack { is_stranger: false, authors, .. }) => {
                return authors.iter().filter_map(|name| name.parse().ok()).collect();
            }
            Ok(_) => Remark::Note(format!(
                "{STRANGER}, so its relay will not wake you for {pad}, and what is unread for the agent stays unread"
            )),
            Err(cause) => nobody_listens(pad, joining, &cause),
        };
        if !std::mem::replace(&mut self.memory().has_said_not_joined, true) {
            (self.on_remark)(remark);
        }
        Vec::new()
    }
}

fn nobody_listens(pad: &PadRef, author: Option<&Author>, cause: &io::Error) -> Remark {
    let name = author.map_or("NAME".into(), |author| shlex::try_quote(author.as_str()).unwrap_or_default());
    Remark::Warning(format!(
        "the report to your relay failed, so nobody is listening for you on {pad}: {cause}. \
         Arm a wait instead: scratchpad pad wait {pad} --new --as {name}"
    ))
}
