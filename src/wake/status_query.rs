//! The answer to an agent's question whether its terminal takes status records. Unanswered, Claude Code sends none.

use crate::term::screen::STATUS_QUERY;
use std::time::{Duration, Instant};

/// For a terminal that answers nothing at all.
const PATIENCE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct StatusQuery {
    due: Option<Instant>,
}

impl StatusQuery {
    pub fn asked(&mut self, terminal_may_answer: bool, now: Instant) {
        self.due.get_or_insert(if terminal_may_answer { now + PATIENCE } else { now });
    }

    /// Call with the terminal's next bytes. Returns what to send ahead of them.
    ///
    /// An agent follows its questions with one that every terminal answers, and stops listening at that answer.
    pub fn input(&mut self, bytes: &[u8]) -> Option<&'static [u8]> {
        self.due.take().filter(|_| memchr::memmem::find(bytes, b"\x1b]7501;").is_none()).map(|_| STATUS_QUERY)
    }

    pub fn take_due(&mut self, now: Instant) -> Option<&'static [u8]> {
        self.due.take_if(|due| now >= *due).map(|_| STATUS_QUERY)
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.due
    }
}
