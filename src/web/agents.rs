//! Relays, in the words that the overview uses.

use scratchpad_proto::{AgentState, Life, Membership, PadState, Status};

use crate::control::fleet::{Member, Row};
use crate::control::words;
use crate::pad::Seen;
use crate::pad::join;
use crate::store::PadDigest;

pub struct Agent<'a> {
    pub name: String,
    pub command: String,
    pub status: &'a Status,
    pub state: String,
    /// `good`, `busy` or `alert`.
    pub tone: &'static str,
    pub held: Option<String>,
    /// Why a person has to look at it.
    pub troubles: Vec<&'a Row>,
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
    pub fn new(Member { id, life, status, .. }: &'a Member, rows: &'a [Row], digests: &'a [PadDigest]) -> Self {
        let pads: Vec<_> = status.memberships.iter().map(|watching| Watched::new(watching, digests)).collect();
        let troubles: Vec<_> = rows.iter().filter(|row| row.member.as_ref() == Some(id)).collect();
        let tone = match status.agent {
            _ if !troubles.is_empty() => "alert",
            AgentState::AtPrompt | AgentState::Dormant => "good",
            _ => "busy",
        };
        let state = if *life == Life::Running { words::state(status) } else { "not answering".into() };
        let signs_as = || pads.iter().find(|pad| pad.is_open()).map(|pad| pad.watching.author.clone());
        Agent {
            name: status.name.clone().or_else(signs_as).unwrap_or(format!("pid {}", status.pid)),
            command: status.command.first().and_then(|program| program.rsplit('/').next()).unwrap_or_default().into(),
            troubles,
            held: words::hold(status),
            status,
            state,
            tone,
            pads,
        }
    }

    /// Whose posts it has yet to read.
    pub fn keeps_waiting(&self) -> String {
        let names = self.pads.iter().filter(|pad| pad.is_open()).flat_map(|pad| &pad.watching.waiting);
        join(names.collect::<std::collections::BTreeSet<_>>(), ", ")
    }
}

impl<'a> Watched<'a> {
    fn new(watching: &'a Membership, digests: &'a [PadDigest]) -> Self {
        let pad = watching.pad.parse().ok();
        let unread = Seen::from(&watching.unread[..]);
        Watched {
            watching,
            digest: digests.iter().find(|digest| Some(&digest.summary.pad) == pad.as_ref()),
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
