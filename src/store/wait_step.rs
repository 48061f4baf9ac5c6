//! A wait that its caller drives, so that one watcher can serve any number of them.

use std::time::{Duration, Instant};

use super::file::Open;
use super::wait::LOCK_RETRY;
use super::{Store, Wait, WaitRequest, WaitResult};
use crate::error::Result;
use crate::pad::PadRef;
use crate::sys::watch::Watcher;

/// Holds no thread and no watch. The caller watches the pad's file, from before the first step.
pub struct SteppedWait {
    store: Store,
    wait: Wait,
}

impl Store {
    pub fn begin_stepped_wait(&self, pad: &PadRef, request: WaitRequest) -> Result<SteppedWait> {
        let mut wait = self.begin_wait(pad, request)?;
        // It never sleeps, so a watcher that takes nothing from the kernel will do.
        wait.watcher = Some(Watcher { backend: None, unwatched: Default::default() });
        Ok(SteppedWait { store: self.clone(), wait })
    }
}

impl SteppedWait {
    /// Looks once. Unless the result has `changed`, step again when the file changes or the duration has passed.
    pub fn step(&mut self) -> Result<(WaitResult, Option<Duration>)> {
        let now = Some(Instant::now());
        // With this lock held no writer can turn the look away, so finding nothing means that there is nothing.
        let held = self.store.open_pad(self.wait.tail.pad(), Open::ReadBy(now));
        let result = self.wait.next(now, None)?;
        let (overdue, next_due) = self.wait.overdue();
        let is_settled = overdue.is_empty() && held.is_ok_and(|file| self.wait.tail.matches(&file));
        Ok((result, if is_settled { next_due } else { Some(LOCK_RETRY) }))
    }
}
