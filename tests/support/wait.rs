//! Waiting for a condition, for long enough that only a fault runs out of time.

use std::fmt::Debug;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(40);

/// Looks until what it sees will do, and returns that. A failure shows the last look.
#[track_caller]
pub fn until<T: Debug>(what: &str, mut look: impl FnMut() -> T, will_do: impl Fn(&T) -> bool) -> T {
    let start = Instant::now();
    loop {
        let seen = look();
        if will_do(&seen) {
            return seen;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}; last seen: {:.4000}", format!("{seen:?}"));
        std::thread::sleep((start.elapsed() / 4).clamp(Duration::from_millis(2), Duration::from_millis(100)));
    }
}

#[track_caller]
pub fn eventually<T: Debug>(what: &str, look: impl FnMut() -> Option<T>) -> T {
    until(what, look, Option::is_some).unwrap()
}
