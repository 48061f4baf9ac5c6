//! One thread and one kernel watcher for the whole store, however many clients wait.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::broadcast::{self, error::RecvError};

use crate::control::relays_dir;
use crate::error::{Error, Result};
use crate::store::{STATE, Store};
use crate::sys::watch::{Changes, Watcher};

/// A listener that falls further behind is told that anything may have changed.
const BACKLOG: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Pads,
    /// Also read marks, relays, rules and the config.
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
}

pub struct Hub(broadcast::Sender<Change>);

pub struct Listener(broadcast::Receiver<Change>);

impl Hub {
    /// The store is being watched by the time this returns.
    pub fn start(store: &Store, scope: Scope) -> Result<Self> {
        let mut folders = Folders { store: store.clone(), scope, watcher: Watcher::new(), watched: HashSet::new() };
        folders.add_new();
        let sender = broadcast::Sender::new(BACKLOG);
        let hub = Hub(sender.clone());
        let watch = move || {
            loop {
                let _ = sender.send(folders.next_change());
            }
        };
        let thread = std::thread::Builder::new().name("watcher".into()).spawn(watch);
        thread.map(|_| hub).map_err(|cause| Error::io("cannot watch the store", cause))
    }

    /// Listen first and look second, or a write between the two is missed.
    pub fn listen(&self) -> Listener {
        Listener(self.0.subscribe())
    }
}

impl Listener {
    pub async fn next(&mut self) -> Change {
        match self.0.recv().await {
            Ok(change) => change,
            Err(RecvError::Lagged(_)) => Change::Anything,
            Err(RecvError::Closed) => std::future::pending().await,
        }
    }

    pub async fn until_touched(&mut self, path: &Path) {
        while !self.next().await.touches(path) {}
    }
}

struct Folders {
    store: Store,
    scope: Scope,
    watcher: Watcher,
    watched: HashSet<PathBuf>,
}

impl Folders {
    fn next_change(&mut self) -> Change {
        let changes = self.watcher.wait(None);
        // Whatever was written in a new folder before it was watched raised no event.
        if self.add_new() { Change::Anything } else { Change::Files(Arc::new(changes)) }
    }

    /// Only folders that exist are added, since the watcher polls for those that do not.
    fn add_new(&mut self) -> bool {
        // The operator may have made either a symlink, and the dot leads through it.
        let grew = self.add([self.store.root().join("."), self.store.projects_dir().join(".")]);
        let (store, mut wanted) = (&self.store, Vec::new());
        for project in store.projects().unwrap_or_default() {
            let folder = store.project_path(&project);
            wanted.extend((self.scope == Scope::Everything).then(|| folder.join(STATE)));
            wanted.push(folder);
        }
        wanted.extend((self.scope == Scope::Everything).then(|| relays_dir(store)));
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
