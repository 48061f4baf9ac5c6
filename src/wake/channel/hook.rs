//! The host's hook as a channel: between two tool calls, it adds the pointer to the model's context.
//!
//! Nothing shows whether the model heeds it, so the wake stays pending until the agent reads.

use super::Answer;
use crate::wake::pointer::Pointer;
use std::time::{Duration, Instant};

/// A turn makes many tool calls, and each copy of the pointer stays in its context.
const REPEAT_AFTER: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Hook {
    last_sent: Option<(Pointer, Instant)>,
}

impl Hook {
    /// Call while the hook waits for its answer.
    pub fn offer(&mut self, pointer: &Pointer, now: Instant) -> Answer {
        if self.last_sent.as_ref().is_some_and(|(sent, at)| sent == pointer && now < *at + REPEAT_AFTER) {
            return Answer::Quiet;
        }
        self.last_sent = Some((pointer.clone(), now));
        Answer::Sent
    }
}
