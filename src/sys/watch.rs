//! Sleeping until something in a folder changes.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::stdio::{Readiness, wait_for};

#[cfg(target_os = "linux")]
use super::watch_inotify::Backend;
#[cfg(not(target_os = "linux"))]
use super::watch_kqueue::Backend;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Debug, Default)]
pub struct Changes {
    everything: bool,
    /// Changed entries, and the folders that hold them.
    paths: HashSet<PathBuf>,
    /// Folders in which anything may have changed.
    folders: HashSet<PathBuf>,
}

impl Changes {
    /// Whether a file, or anything in a watched folder, may have changed.
    pub fn touches(&self, path: &Path) -> bool {
        self.everything || self.paths.contains(path) || path.parent().is_some_and(|up| self.folders.contains(up))
    }

    pub fn is_empty(&self) -> bool {
        !self.everything && self.paths.is_empty()
    }

    pub(super) fn add_entry(&mut self, path: PathBuf) {
        self.paths.extend(path.parent().map(Path::to_owned));
        self.paths.insert(path);
    }

    pub(super) fn add_folder(&mut self, folder: &Path) {
        self.paths.insert(folder.into());
        self.folders.insert(folder.into());
    }

    pub(super) fn add_everything(&mut self) {
        self.everything = true;
    }
}

/// Start watching first and look at the files second, or a write between the two is missed.
pub struct Watcher {
    backend: Option<Backend>,
    /// Folders that are missing, or that the kernel has no room to watch.
    unwatched: HashSet<PathBuf>,
}

impl Default for Watcher {
    fn default() -> Self {
        Watcher::new()
    }
}

impl Watcher {
    /// Polls if the kernel refuses: a default Linux allows a user 128 inotify instances.
    pub fn new() -> Self {
        Watcher { backend: Backend::new().ok(), unwatched: HashSet::new() }
    }

    /// Watches the entries of a folder, which need not exist yet.
    pub fn add(&mut self, folder: &Path) {
        if self.backend.as_mut().is_some_and(|backend| backend.add(folder).is_ok()) {
            self.unwatched.remove(folder);
        } else {
            self.unwatched.insert(folder.into());
        }
    }

    /// How often [`Watcher::drain`] must be called without an event. Any `add` or `drain` can change the answer.
    pub fn polling(&self) -> Option<Duration> {
        (self.backend.is_none() || !self.unwatched.is_empty()).then_some(POLL_INTERVAL)
    }

    /// Readable when there are changes to drain. It stays the same for the watcher's life.
    pub fn fd(&self) -> Option<BorrowedFd<'_>> {
        self.backend.as_ref().map(Backend::fd)
    }

    /// The changes since the last call. Never blocks.
    pub fn drain(&mut self) -> Changes {
        let mut changes = Changes::default();
        let Some(backend) = &mut self.backend else {
            changes.add_everything();
            return changes;
        };
        self.unwatched.extend(backend.drain(&mut changes));
        self.unwatched.retain(|folder| {
            let failure = backend.add(folder).err().map(|error| error.kind());
            if failure != Some(ErrorKind::NotFound) {
                changes.add_folder(folder);
            }
            failure.is_some()
        });
        changes
    }

    /// Sleeps until there are changes. They are empty only at `deadline`.
    pub fn wait(&mut self, deadline: Option<Instant>) -> Changes {
        loop {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let nap = left.into_iter().chain(self.polling()).min();
            match self.fd() {
                Some(fd) => _ = wait_for([(fd, Some(Readiness::Read))], nap),
                None => _ = wait_for([], nap),
            }
            let changes = self.drain();
            if !changes.is_empty() || deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return changes;
            }
        }
    }
}
