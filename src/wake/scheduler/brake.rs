//! Slows, then stops, agents that would wake each other all night.

use crate::wake::Budget;
use std::time::Instant;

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

    pub fn has_stopped(&self) -> bool {
        (1..=self.unattended).contains(&self.budget.limit)
    }

    /// A key shows that someone is there, but does not undo a stop: they may not have seen why.
    pub fn operator_key(&mut self) {
        if !self.has_stopped() {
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
        while !brake.has_stopped() {
            now = brake.slowed_until(now).unwrap_or(now);
            brake.spend(now);
            minutes.push((now - start).as_secs() / 60);
        }
        assert_eq!(minutes, [vec![0; 60], (1..=140).collect()].concat());
        brake.operator_key();
        assert!(brake.has_stopped());
        brake.release();
        assert_eq!((brake.has_stopped(), brake.slowed_until(now)), (false, None));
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
