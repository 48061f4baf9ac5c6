//! What goes into a session, and what comes out.

use super::Pty;
use crate::host::Outcome;
use crate::pad::{Author, PadRef, SectionNo, Seen};
use scratchpad_proto::ssh::Scan;
use scratchpad_proto::{Exit, HookEvent, NativeWake, Notice, Size};
use std::time::Duration;

pub enum Event<'a> {
    /// Bytes from the agent.
    Output(&'a [u8]),
    /// Bytes from the operator's terminal.
    Input(&'a [u8]),
    Resized(Size),
    Viewed(Viewer),
    /// The only event on which a session decides anything. Send it after any others, and at the deadline.
    Look {
        pty: &'a dyn Pty,
        unix_time: u64,
    },

    Joined {
        pad: PadRef,
        author: Author,
        /// What that author has seen, unless they had joined already.
        start: Seen,
    },
    /// A command of the agent's used the pad, and showed or wrote these sections.
    Used(PadRef, Seen),
    Left(PadRef),
    Scanned(Scan),
    Hook(HookEvent),
    /// A command or a hook ran, the agent's own or a stranger's. So its turn is getting somewhere.
    Heard,

    /// The agent has been told who it is.
    Briefed,
    /// Its conversation or its role has changed.
    NeedsBrief,

    /// The native channel has opened, or closed.
    Channel(Option<Opening>),
    /// It refused the pointer that it was last sent.
    ChannelRefused,
    /// The screen may from now on show a conversation that is not the agent's.
    ScreenShared,

    /// `relay hold`.
    Paused,
    Released,

    Stopped,
    Continued,
    /// The agent was asked to end, or has crashed and will be started again.
    Ending,
    /// It ended unasked, and will not be started again.
    Exited(Exit),
    Restarted,
    /// An on-demand agent does not run, and is not missed.
    Dormant,
    /// It was dormant, and now runs.
    Started,
    /// An earlier launch was cut short in a turn, and this one carries on from it.
    ResumedMidTurn,

    /// The answer to [`Action::ReadOutcome`]. `None` if the host's file has no news.
    Outcome(Option<Outcome>),
    /// The answer to [`Action::AskTeammates`], if it is that all are at rest.
    Standstill,
}

/// A native channel that would take a pointer now.
#[derive(Clone, Copy, PartialEq)]
pub struct Opening {
    pub goes_first: bool,
    /// It keeps a pointer until the turn is over, and can be told to keep it back.
    pub waits_out_turns: bool,
    /// How long an agent at rest may leave its pointer unread.
    pub patience: Duration,
}

/// Who sees the agent's output.
#[derive(Clone, Copy, PartialEq)]
pub enum Viewer {
    /// A terminal, which answers the agent's queries.
    Terminal,
    /// An attached terminal that has fallen behind, and is not sent them.
    LaggingTerminal,
    Nobody,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    /// To the agent, in one write.
    Write(Vec<u8>),
    /// The same, for what a terminal would answer to the agent's queries. It may be dropped.
    Answer(Vec<u8>),
    /// Scan this pad from now on, for these names, each of which has seen all up to a section.
    Follow(PadRef, Vec<(String, SectionNo)>),
    Forget(PadRef),
    /// Answer the hook that is waiting with a pointer to these pads.
    AnswerHook(Vec<(PadRef, SectionNo)>),
    /// Through the native channel. `None` recalls the last one, where that can be done.
    SendNative(Option<NativeWake>),
    /// The snapshot has changed, for this reason. An alert is also for the operator.
    Publish(scratchpad_proto::Event),
    Post(Notice),
    /// Start an on-demand agent.
    Start,
    /// End it, and stay.
    Sleep,
    /// A turn has begun or ended, which is when a host has its conversation's file open.
    FindConversation,
    /// Find out from the conversation's file how the last turn ended.
    ReadOutcome,
    /// Find out whether everyone else on these pads is at rest too.
    AskTeammates(Vec<PadRef>),
}
