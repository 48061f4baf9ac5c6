//! Watches the folders of a store, also those that are made later.

use std::collections::HashSet;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::{RELAYS, STATE, Store};
use crate::error::Result;
use crate::pad::PadRef;
use crate::sys::watch::{Changes, Watcher};

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Pads,
    Relays,
    PadsAndRelays,
    /// Also read marks, rules and the config.
    Everything,
}

#[derive(Clone)]
pub enum Change {
    Files(Arc<Changes>),
    Anything,
}

impl Change {
    pub fn touches(&self, path: &Path) -> bool {
        match self {
            Change::Files(changes) => changes.touches(path),
            Change::Anything => true,
        }
    }

    /// The pads that exist and may have changed.
    pub fn pads(&self, store: &Store) -> Result<Vec<PadRef>> {
        let mut pads = Vec::new();
        for project in store.projects()? {
            if self.touches(&store.project_path(&project)) {
                pads.extend(store.pads(Some(&project))?.into_iter().filter(|pad| self.touches(&store.pad_path(pad))));
            }
        }
        Ok(pads)
    }
}

pub struct Folders {
    store: Store,
    scope: Scope,
    watcher: Watcher,
    watched: HashSet<PathBuf>,
}

impl Folders {
    /// The store is being watched by the time this returns.
    pub fn watch(store: &Store, scope: Scope) -> Self {
        let mut folders = Folders { store: store.clone(), scope, watcher: Watcher::new(), watched: HashSet::new() };
        folders.add_new();
        folders
    }

    /// Sleeps until there is one.
    pub fn next_change(&mut self) -> Change {
        let changes = self.watcher.wait(None);
        self.widen(changes)
    }

    /// Never blocks. Call it when `fd` is readable, and as often as `polling` says.
    pub fn take_change(&mut self) -> Option<Change> {
        let changes = self.watcher.drain();
        (!changes.is_empty()).then(|| self.widen(changes))
    }

    pub fn fd(&self) -> Option<BorrowedFd<'_>> {
        self.watcher.fd()
    }

    pub fn polling(&self) -> Option<Duration> {
        self.watcher.polling()
    }

    /// Whatever was written in a new folder before it was watched raised no event.
    fn widen(&mut self, changes: Changes) -> Change {
        if self.add_new() { Change::Anything } else { Change::Files(Arc::new(changes)) }
    }

    /// Only folders that exist are added, since the watcher polls for those that do not.
    fn add_new(&mut self) -> bool {
        let (store, has_pads) = (self.store.clone(), self.scope != Scope::Relays);
        // The operator may have made either a symlink, and the dot leads through it.
        let grew =
            self.add([store.root().join(".")].into_iter().chain(has_pads.then(|| store.projects_dir().join("."))));
        let mut wanted = Vec::new();
        for project in has_pads.then(|| store.projects().ok()).flatten().unwrap_or_default() {
            let folder = store.project_path(&project);
            wanted.extend((self.scope == Scope::Everything).then(|| folder.join(STATE)));
            wanted.push(folder);
        }
        wanted.extend((self.scope != Scope::Pads).then(|| store.root().join(RELAYS)));
        self.add(wanted) || grew
    }

    fn add(&mut self, folders: impl IntoIterator<Item = PathBuf>) -> bool {
        let before = self.watched.len();
        for folder in folders {
            if !self.watched.contains(&folder) && folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                self.watcher.add(&folder);
                self.watched.insert(folder);
            }
        }
        self.watched.len() > before
    }
}
