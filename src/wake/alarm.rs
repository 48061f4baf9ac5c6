//! Tells the operator of each trouble once, when it has lasted long enough.

use scratchpad_proto::Alert;
use std::time::Instant;

/// Something that is wrong now.
#[derive(Clone, Copy)]
pub struct Concern {
    pub alert: Alert,
    /// When it will have lasted long enough.
    pub due: Instant,
}

#[derive(Default)]
pub struct Alarm {
    raised: Vec<Alert>,
    deadline: Option<Instant>,
}

impl Alarm {
    /// Returns the alerts to raise now. One whose concern is gone can be raised again when it comes back.
    pub fn update(&mut self, concerns: &[Concern], now: Instant) -> Vec<Alert> {
        self.raised.retain(|alert| concerns.iter().any(|concern| concern.alert == *alert));
        let unraised = || concerns.iter().filter(|concern| !self.raised.contains(&concern.alert));
        self.deadline = unraised().map(|concern| concern.due).filter(|due| *due > now).min();
        let fresh: Vec<_> = unraised().filter(|concern| concern.due <= now).map(|concern| concern.alert).collect();
        self.raised.extend(&fresh);
        fresh
    }

    /// The trouble has changed enough to be told again.
    pub fn rearm(&mut self, alert: Alert) {
        self.raised.retain(|raised| *raised != alert);
    }

    pub fn raised(&self) -> &[Alert] {
        &self.raised
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }
}
