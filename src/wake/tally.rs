//! What a relay has done so far.

use super::pointer::Pointer;
use scratchpad_proto::{Event, LastNudge, Status};

#[derive(Default)]
pub struct Tally {
    nudges: u64,
    prods: u64,
    restarts: u32,
    last_nudge: Option<LastNudge>,
}

impl Tally {
    /// Returns what to tell subscribers.
    pub fn delivered(&mut self, pointer: &Pointer, wake: LastNudge) -> Event {
        let channel = wake.channel;
        if let Pointer::Unread(_) = pointer {
            tracing::info!("nudge confirmed: {:?}", wake.confirmed_by);
            (self.nudges, self.last_nudge) = (self.nudges + 1, Some(wake));
            Event::Nudged(channel)
        } else {
            tracing::info!("prod confirmed");
            self.prods += 1;
            Event::Prodded(channel)
        }
    }

    pub fn restarted(&mut self) {
        self.restarts += 1;
    }

    /// A status with only the counts.
    pub fn status(&self) -> Status {
        let Self { nudges, prods, restarts, .. } = *self;
        Status { nudges, prods, restarts, last_nudge: self.last_nudge.clone(), ..Status::default() }
    }
}
