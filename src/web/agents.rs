//! Relays, in the words that the overview uses.

use std::collections::HashMap;

use scratchpad_proto::{AgentState, Life, Membership, PadState, Status};

use crate::control::fleet::{Member, Row};
use crate::control::words;
use crate::pad::{PadRef, Seen};
use crate::store::PadDigest;

pub type Pads<'a> = HashMap<&'a PadRef, &'a PadDigest>;

pub fn by_ref(digests: &[PadDigest]) -> Pads<'_> {
    digests.iter().map(|digest| (&digest.summary.pad, digest)).collect()
}

pub struct Agent<'a> {
    pub member: &'a Member,
    pub name: String,
    pub command: String,
    pub status: &'a Status,
    pub state: String,
    /// `good`, `busy` or `alert`.
    pub tone: &'static str,
    pub held: Option<String>,
    pub pads: Vec<Watched<'a>>,
}

pub struct Watched<'a> {
    pub watching: &'a Membership,
    /// `None` for a pad that is gone. While the pad is locked, the names in `watching` are not to be shown.
    pub digest: Option<&'a PadDigest>,
    pub unread: u32,
    pub state: &'static str,
}

impl<'a> Agent<'a> {
    pub fn new(member: &'a Member, rows: &[Row], digests: &Pads<'a>) -> Self {
        let Member { id, life, status, .. } = member;
        let pads: Vec<_> = status.memberships.iter().map(|watching| Watched::new(watching, digests)).collect();
        let tone = match status.agent {
            _ if rows.iter().any(|row| row.member.as_ref() == Some(id)) => "alert",
            AgentState::AtPrompt | AgentState::Dormant => "good",
            _ => "busy",
        };
        let state = if *life == Life::Running { words::state(status) } else { "not answering".into() };
        let signs_as = || pads.iter().find(|pad| pad.is_open()).map(|pad| pad.watching.author.clone());
        Agent {
            name: status.name.clone().or_else(signs_as).unwrap_or(format!("pid {}", status.pid)),
            command: status.command.first().and_then(|program| program.rsplit('/').next()).unwrap_or_default().into(),
            member,
            held: words::hold(status),
            status,
            state,
            tone,
            pads,
        }
    }
}

impl<'a> Watched<'a> {
    fn new(watching: &'a Membership, digests: &Pads<'a>) -> Self {
        let pad = watching.pad.parse::<PadRef>().ok();
        let unread = Seen::from(&watching.unread[..]);
        Watched {
            watching,
            digest: pad.and_then(|pad| digests.get(&pad).copied()),
            unread: unread.ranges().map(|range| (range.end() - range.start()).saturating_add(1)).sum(),
            state: match watching.state {
                PadState::Quiet => "up to date",
                PadState::Pending => "being nudged",
                PadState::Held => "held",
                PadState::Unconfirmed => "nudge unconfirmed",
                PadState::Submitted => "nudged",
                PadState::Missing => "missing",
            },
        }
    }

    pub fn is_open(&self) -> bool {
        self.digest.is_some_and(|digest| !digest.locked)
    }
}
