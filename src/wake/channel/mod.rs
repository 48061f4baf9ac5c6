//! The ways to get a pointer to an agent. Each takes the scheduler's offer and answers what became of it.

mod hook;
mod transitions;
mod typing;

pub use hook::Hook;
pub use typing::{Surroundings, Typing};

use super::pointer::Pointer;
use scratchpad_proto::Hold;
use std::time::Instant;

/// A wake that may be delivered now.
#[derive(Clone)]
pub struct Offer {
    pub pointer: Pointer,
    pub pending_since: Instant,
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
}
