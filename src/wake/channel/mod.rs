//! The ways to get a pointer to an agent. Each takes the scheduler's offer and answers what became of it.

mod choice;
mod hook;
mod native;
mod transitions;
mod typing;

pub use choice::Channels;
pub use native::Native;
pub use typing::Typing;

use super::Timings;
use super::gate::Pty;
use super::pointer::Pointer;
use super::view::View;
use scratchpad_proto::Hold;
use std::time::Instant;

/// What a step looks at.
pub struct Surroundings<'a> {
    pub view: &'a View,
    pub pty: &'a dyn Pty,
    pub timings: &'a Timings,
    pub now: Instant,
}

/// A wake that may be delivered now.
#[derive(Clone)]
pub struct Offer {
    pub pointer: Pointer,
    pub pending_since: Instant,
    /// When a section for the agent last arrived.
    pub latest_post: Option<Instant>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    /// There is nothing new to say.
    Quiet,
    Held(Hold),
    /// The channel is committed to this pointer, so the offer should stay as it is.
    Staged,
    /// It has left, and nothing shows yet that the agent took it.
    Sent,
    /// The agent took it.
    Submitted,
    /// It was taken back, and may be offered again at once.
    Withdrawn,
    /// The agent did not take it.
    Failed,
    /// It left, and no read followed in time. Another channel may have it at once.
    Lost,
}
