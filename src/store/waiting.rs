//! Whether an author is waiting right now. A waiter holds a lock, so the answer dies with its process.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use super::{STATE, Store, file_key};
use crate::pad::{Author, PadRef};
use crate::sys::dir::Access;
use crate::sys::lock::Lock;

/// Long enough for a probe, which holds the lock for an instant, to let go.
const PROBE_PATIENCE: Duration = Duration::from_millis(20);

impl Store {
    /// The lock file of a wait on one pad, or on all.
    fn waiting_file(&self, pad: Option<&PadRef>, author: &Author, access: Access) -> io::Result<File> {
        let key = file_key(author);
        let Some(pad) = pad else { return self.open_projects()?.file(&format!("_{key}.waiting"), access) };
        let project = self.open_project(pad.project())?;
        let state = if access == Access::Read { project.subdir(STATE) } else { project.ensure_subdir(STATE) };
        state?.file(&format!("{}.{key}.waiting", pad.id()), access)
    }

    /// The author counts as waiting until the file is dropped. `None` in a store that cannot be written.
    pub(super) fn announce_wait(&self, pad: Option<&PadRef>, author: &Author) -> Option<File> {
        let file = self.waiting_file(pad, author, Access::Create).ok()?;
        Lock::Shared.take(&file, Some(Instant::now() + PROBE_PATIENCE)).ok().map(|()| file)
    }

    /// True while a `pad wait --as` on this pad, or an `inbox --wait`, of this author is running.
    pub fn is_waiting(&self, pad: &PadRef, author: &Author) -> bool {
        let is_held = |file: File| {
            let taken = |lock: Lock| lock.take(&file, Some(Instant::now())).map_err(|error| error.kind());
            // Waiters share the lock. If it cannot be shared, it is only another probe that has it.
            taken(Lock::Exclusive) == Err(ErrorKind::WouldBlock) && taken(Lock::Shared).is_ok()
        };
        [Some(pad), None].into_iter().any(|pad| self.waiting_file(pad, author, Access::Read).is_ok_and(is_held))
    }
}
