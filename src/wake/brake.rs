//! Slows, then stops, agents that would wake each other all night.

use crate::pad::time::duration;
use serde::Deserialize;
use std::{num::NonZeroU16, time::Duration, time::Instant};

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    pub burst: NonZeroU16,
    /// How often one wake is added back.
    #[serde(deserialize_with = "duration")]
    pub refill: Duration,
    /// Wakes without the operator before all stop; 0 is never.
    pub limit: u32,
}

impl Default for Budget {
    fn default() -> Self {
        Self { burst: const { NonZeroU16::new(60).unwrap() }, refill: Duration::from_secs(60), limit: 200 }
    }
}

pub struct Brake {
    budget: Budget,
    /// When the whole burst will be back.
    full_at: Option<Instant>,
    unattended: u32,
}

impl Brake {
    pub fn new(budget: Budget) -> Self {
        Self { budget, full_at: None, unattended: 0 }
    }

    pub fn spend(&mut self, now: Instant) {
        self.full_at = Some(self.full_at.map_or(now, |at| at.max(now)) + self.budget.refill);
        self.unattended = self.unattended.saturating_add(1);
    }

    /// When the next wake is allowed, if not now.
    pub fn slowed_until(&self, now: Instant) -> Option<Instant> {
        let in_hand = self.budget.refill * u32::from(self.budget.burst.get() - 1);
        let owed = self.full_at?.saturating_duration_since(now).saturating_sub(in_hand);
        (!owed.is_zero()).then(|| now + owed)
    }

    /// The limit, once it has been reached.
    pub fn stopped_after(&self) -> Option<u32> {
        (1..=self.unattended).contains(&self.budget.limit).then_some(self.budget.limit)
    }

    /// A key shows that someone is there, but does not undo a stop: they may not have seen why.
    pub fn operator_key(&mut self) {
        if self.stopped_after().is_none() {
            self.release();
        }
    }

    pub fn release(&mut self) {
        *self = Self::new(self.budget);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sixty_at_once_then_one_a_minute_then_none_until_released() {
        let (mut brake, start) = (Brake::new(Budget::default()), Instant::now());
        let (mut now, mut minutes) = (start, Vec::new());
        while brake.stopped_after().is_none() {
            now = brake.slowed_until(now).unwrap_or(now);
            brake.spend(now);
            minutes.push((now - start).as_secs() / 60);
        }
        assert_eq!(minutes, [vec![0; 60], (1..=140).collect()].concat());
        brake.operator_key();
        assert_eq!(brake.stopped_after(), Some(200));
        brake.release();
        assert_eq!((brake.stopped_after(), brake.slowed_until(now)), (None, None));
    }

    #[test]
    fn a_key_refills_the_burst() {
        let (mut brake, now) = (Brake::new(Budget::default()), Instant::now());
        (0..60).for_each(|_| brake.spend(now));
        assert!(brake.slowed_until(now).is_some());
        brake.operator_key();
        assert_eq!(brake.slowed_until(now), None);
    }
}
