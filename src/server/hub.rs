//! One thread and one kernel watcher for the whole store, however many clients wait.

use std::path::Path;

use tokio::sync::broadcast::{self, error::RecvError};

use crate::error::{Error, Result};
use crate::store::{Change, Folders, Scope, Store};

/// A listener that falls further behind is told that anything may have changed.
const BACKLOG: usize = 256;

pub struct Hub(broadcast::Sender<Change>);

pub struct Listener(broadcast::Receiver<Change>);

impl Hub {
    /// The store is being watched by the time this returns.
    pub fn start(store: &Store, scope: Scope) -> Result<Self> {
        let mut folders = Folders::watch(store, scope);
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
