//! File events on Linux.

use std::collections::HashMap;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

use nix::sys::inotify::{AddWatchFlags as Flags, InitFlags, Inotify, WatchDescriptor};

use super::watch::Changes;

const FOLDER_GONE: Flags = Flags::IN_DELETE_SELF.union(Flags::IN_MOVE_SELF);

pub struct Backend {
    inotify: Inotify,
    folders: HashMap<WatchDescriptor, PathBuf>,
}

impl Backend {
    pub fn new() -> io::Result<Self> {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC)?;
        Ok(Backend { inotify, folders: HashMap::new() })
    }

    pub fn fd(&self) -> BorrowedFd<'_> {
        self.inotify.as_fd()
    }

    pub fn add(&mut self, folder: &Path) -> io::Result<()> {
        let entries = Flags::IN_MODIFY | Flags::IN_CLOSE_WRITE | Flags::IN_CREATE | Flags::IN_DELETE | Flags::IN_MOVE;
        let flags = entries | FOLDER_GONE | Flags::IN_ONLYDIR | Flags::IN_DONT_FOLLOW;
        self.folders.insert(self.inotify.add_watch(folder, flags)?, folder.into());
        Ok(())
    }

    /// Notes the pending events, and returns the folders that are no longer watched.
    pub fn drain(&mut self, changes: &mut Changes) -> Vec<PathBuf> {
        let mut lost = Vec::new();
        while let Ok(events) = self.inotify.read_events() {
            for event in events {
                if event.mask.contains(Flags::IN_Q_OVERFLOW) {
                    changes.add_everything();
                    // The dropped events may have included a folder's replacement.
                    lost.extend(self.folders.values().cloned());
                }
                let Some(folder) = self.folders.get(&event.wd) else { continue };
                if let Some(name) = event.name {
                    changes.add_entry(folder.join(name));
                } else if event.mask.intersects(FOLDER_GONE | Flags::IN_IGNORED) {
                    changes.add_folder(folder);
                    let _ = self.inotify.rm_watch(event.wd);
                    lost.extend(self.folders.remove(&event.wd));
                }
            }
        }
        lost
    }
}
