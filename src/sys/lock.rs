//! `flock(2)`, which is what the Go scratchpad takes too.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

const RETRY: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Lock {
    Shared,
    Exclusive,
}

impl Lock {
    /// Takes the lock, or fails with `WouldBlock` at `deadline`. It is tried at least once.
    pub fn take(self, file: &File, deadline: Option<Instant>) -> io::Result<()> {
        let shared = self == Lock::Shared;
        loop {
            let outcome = match deadline {
                None if shared => file.lock_shared().map_err(TryLockError::Error),
                None => file.lock().map_err(TryLockError::Error),
                Some(_) if shared => file.try_lock_shared(),
                Some(_) => file.try_lock(),
            };
            match outcome {
                Err(TryLockError::WouldBlock) if Some(Instant::now()) < deadline => std::thread::sleep(RETRY),
                Err(TryLockError::Error(error)) if error.kind() == ErrorKind::Interrupted => {}
                outcome => return Ok(outcome?),
            }
        }
    }
}
