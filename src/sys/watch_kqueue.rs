//! File events on macOS. A folder reports only its list of entries, so each file needs a descriptor of its own.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::{DirEntryExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc;
use nix::sys::event::{EvFlags, EventFilter, FilterFlag, KEvent, Kqueue};
use nix::sys::resource::{Resource, getrlimit};

use super::watch::Changes;

const NO_WAIT: Option<libc::timespec> = Some(libc::timespec { tv_sec: 0, tv_nsec: 0 });
const GONE: FilterFlag = FilterFlag::NOTE_DELETE.union(FilterFlag::NOTE_RENAME).union(FilterFlag::NOTE_REVOKE);

struct Watched {
    /// Closing it ends the watch.
    file: File,
    inode: u64,
    is_folder: bool,
}

pub struct Backend {
    queue: Kqueue,
    watched: HashMap<PathBuf, Watched>,
    /// Half of the descriptor limit, so that the rest of the program can still open files.
    capacity: usize,
}

fn vnode_event(ident: usize) -> KEvent {
    let notes = FilterFlag::NOTE_WRITE | FilterFlag::NOTE_EXTEND | GONE;
    KEvent::new(ident, EventFilter::EVFILT_VNODE, EvFlags::EV_ADD | EvFlags::EV_CLEAR, notes, 0, 0)
}

impl Backend {
    pub fn new() -> io::Result<Self> {
        let queue = Kqueue::new()?;
        fcntl(&queue, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        let capacity = (getrlimit(Resource::RLIMIT_NOFILE)?.0 / 2) as usize;
        Ok(Backend { queue, watched: HashMap::new(), capacity })
    }

    pub fn fd(&self) -> BorrowedFd<'_> {
        self.queue.as_fd()
    }

    pub fn add(&mut self, folder: &Path) -> io::Result<()> {
        let added = self.watch_folder(folder);
        if added.is_err() {
            self.forget(folder);
        }
        added
    }

    fn watch_folder(&mut self, folder: &Path) -> io::Result<()> {
        self.watch(folder, fs::symlink_metadata(folder)?.ino(), true)?;
        let entries = fs::read_dir(folder)?.flatten();
        let files: Vec<_> = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())).collect();
        if files.len() > self.capacity {
            return Err(ErrorKind::QuotaExceeded.into());
        }
        files.iter().try_for_each(|entry| match self.watch(&entry.path(), entry.ino(), false) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        })
    }

    fn watch(&mut self, path: &Path, inode: u64, is_folder: bool) -> io::Result<()> {
        if self.watched.get(path).is_some_and(|known| known.inode == inode) {
            return Ok(());
        }
        if self.watched.len() >= self.capacity {
            return Err(ErrorKind::QuotaExceeded.into());
        }
        let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
        self.queue.kevent(&[vnode_event(file.as_raw_fd() as usize)], &mut [], NO_WAIT)?;
        self.watched.insert(path.into(), Watched { file, inode, is_folder });
        Ok(())
    }

    fn forget(&mut self, folder: &Path) {
        self.watched.retain(|path, watched| path != folder && (watched.is_folder || path.parent() != Some(folder)));
    }

    /// Notes the pending events, and returns the folders that have to be added again.
    pub fn drain(&mut self, changes: &mut Changes) -> Vec<PathBuf> {
        let mut stale = Vec::new();
        let mut events = [vnode_event(0); 64];
        while let Ok(count @ 1..) = self.queue.kevent(&[], &mut events, NO_WAIT) {
            for event in &events[..count] {
                let found = self.watched.iter().find(|(_, watched)| watched.file.as_raw_fd() as usize == event.ident());
                let Some((path, watched)) = found else { continue };
                let path = path.clone();
                if watched.is_folder {
                    changes.add_folder(&path);
                    stale.push(path.clone());
                } else {
                    changes.add_entry(path.clone());
                }
                if event.fflags().intersects(GONE) {
                    self.forget(&path);
                }
            }
        }
        stale
    }
}
