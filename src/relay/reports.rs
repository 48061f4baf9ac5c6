//! A command's report as events for the session, and the answer to it.

use crate::error::{Error, Result};
use crate::host::Host;
use crate::pad::{PadRef, SectionNo, Seen};
use crate::wake::Event;
use scratchpad_proto::{Ack, Due, Membership, Report};
use std::collections::BTreeMap;

/// Names on pads, per relay.
const MAX_MEMBERSHIPS: usize = 256;

pub fn events(report: &Report, joined: &[Membership]) -> Result<Vec<Event<'static>>> {
    Ok(match report {
        Report::Used { pad, author: None, shown, .. } => vec![Event::Used(pad.parse()?, Seen::from(&shown[..]))],
        Report::Used { pad, author: Some(author), start, shown } => {
            if joined.len() >= MAX_MEMBERSHIPS && !joined.iter().any(|it| (&it.pad, &it.author) == (pad, author)) {
                return Err(Error::plain(format!(
                    "this agent has joined {MAX_MEMBERSHIPS} pads; `scratchpad pad leave` one"
                )));
            }
            let (pad, start): (PadRef, _) = (pad.parse()?, Seen::from(&start[..]));
            vec![
                Event::Joined { pad: pad.clone(), author: author.parse()?, start },
                Event::Used(pad, Seen::from(&shown[..])),
            ]
        }
        Report::Left { pad } => vec![Event::Left(pad.parse()?)],
        Report::Hook(event) => vec![Event::Hook(*event)],
        Report::Whoami | Report::Briefed => vec![Event::Briefed],
        Report::Asked { .. } | Report::Listen(_) => Vec::new(),
    })
}

/// The parts of the answer that come from the memberships, as they were before the report and are after it.
pub fn ack(report: &Report, before: &[Membership], after: &[Membership]) -> Ack {
    let (pad, memberships) = match report {
        Report::Used { pad, .. } => (Some(pad), after),
        Report::Left { pad } => (Some(pad), before),
        Report::Asked { pad } => (pad.as_ref(), after),
        Report::Whoami | Report::Briefed => (None, after),
        // The session decides what a hook is told.
        Report::Hook(_) | Report::Listen(_) => return Ack::default(),
    };
    let here = memberships.iter().filter(|membership| Some(&membership.pad) == pad);
    let unread: Vec<_> = here.clone().flat_map(|membership| membership.unread.clone()).collect();
    let mut due = BTreeMap::new();
    for Membership { pad, since, .. } in after.iter().filter(|membership| !membership.unread.is_empty()) {
        due.entry(pad).and_modify(|lowest: &mut u32| *lowest = (*lowest).min(*since)).or_insert(*since);
    }
    Ack {
        authors: here.map(|membership| membership.author.clone()).collect(),
        unread: Seen::from(&unread[..]).to_pairs(),
        due: to_due(due.into_iter()),
        ..Ack::default()
    }
}

/// It has the agent's names, so that the command leaves their read marks alone. The stranger's host is not known.
pub fn ack_to_stranger(report: &Report, memberships: &[Membership]) -> Ack {
    let Ack { authors, .. } = ack(report, memberships, memberships);
    Ack { is_stranger: true, authors, output: Host::default().output_limit(), ..Ack::default() }
}

pub fn to_due(pads: impl Iterator<Item = (impl ToString, SectionNo)>) -> Vec<Due> {
    pads.map(|(pad, since)| Due { pad: pad.to_string(), since }).collect()
}
