//! What relays that were killed have left behind.

use super::{Connection, RelayFiles, relays_dir};
use crate::store::Store;
use crate::sys::{dir::Dir, lock::Lock};
use std::path::PathBuf;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(2);

pub struct Leftover {
    /// The relay's socket, or failing that another of its files.
    pub path: PathBuf,
    pub relay: Option<RelayFiles>,
}

/// With `remove`, they are gone afterwards.
pub fn leftovers(store: &Store, remove: bool) -> std::io::Result<Vec<Leftover>> {
    let Ok(folder) = Dir::open_untrusted(&relays_dir(store)) else { return Ok(Vec::new()) };
    // A relay that is starting has files before it has its lock, and holds the folder meanwhile.
    Lock::Exclusive.take(folder.handle(), Some(Instant::now() + PATIENCE))?;
    let dead = RelayFiles::all(store).into_iter().filter(|files| !files.is_alive()).filter_map(|files| {
        let path =
            files.paths().into_iter().find(|path| path.extension().is_some() && path.symlink_metadata().is_ok())?;
        Some(Leftover { path, relay: Some(files) })
    });
    let is_foreign_socket =
        |name: &String| name.strip_suffix(".sock").is_some_and(|id| RelayFiles::new(store, id).is_none());
    let foreign = folder.names()?.into_iter().filter(is_foreign_socket);
    let mut found: Vec<_> =
        dead.chain(foreign.map(|name| Leftover { path: relays_dir(store).join(name), relay: None })).collect();
    found.retain(|leftover| Connection::open(&leftover.path).is_err());
    for Leftover { path, relay } in found.iter().filter(|_| remove) {
        match relay {
            Some(files) => files.remove(),
            None => std::fs::remove_file(path)?,
        }
    }
    Ok(found)
}
