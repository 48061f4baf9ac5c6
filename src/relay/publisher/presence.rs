//! The files by which others find this relay and know that it is alive.

use crate::control::files::{DRAFT, LOCK, MAIL, STATUS, private_short_folder, short_root};
use crate::control::record::Record;
use crate::control::{self, RelayFiles};
use crate::error::{Error, Result};
use crate::store::Store;
use crate::sys::dir::Dir;
use crate::sys::{fatal, lock::Lock};
use mio::net::UnixListener;
use scratchpad_proto::{Reply, Status};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, Instant};

const NAMING_PATIENCE: Duration = Duration::from_secs(5);

/// Removes its files when dropped.
pub struct Presence {
    files: RelayFiles,
    folder: Dir,
    _lock: File,
}

impl Presence {
    pub fn create(store: &Store, first: &Status) -> Result<(Self, UnixListener)> {
        let fault =
            |error| Error::io(format!("cannot set up a relay in {}", control::relays_dir(store).display()), error);
        let folder =
            Dir::open(store.root()).and_then(|root| root.ensure_subdir(crate::store::RELAYS)).map_err(fault)?;
        // Shared with other launches; `doctor --fix` and the taking of a name each need the folder to themselves.
        // A name need be unique only among the relays of one machine.
        let name = first.name.as_ref().filter(|_| first.machine.is_none());
        let claim = if name.is_some() { Lock::Exclusive } else { Lock::Shared };
        claim.take(folder.handle(), Some(Instant::now() + NAMING_PATIENCE)).map_err(fault)?;
        if let Some((name, (other, _))) = name.and_then(|name| Some((name, control::named(store, name)?))) {
            let pid = other.pid();
            return Err(Error::plain(format!(
                "the name {name} is taken by relay {pid}; choose another, or `scratchpad relay stop {name}`"
            )));
        }
        name.map_or(Ok(()), |name| refuse_if_hidden(store, name))?;
        Self::occupy(store, folder, first).map_err(fault)
    }

    fn occupy(store: &Store, folder: Dir, first: &Status) -> io::Result<(Self, UnixListener)> {
        let id = format!("{}-{:05x}", first.pid, getrandom::u32()? >> 12);
        let files = RelayFiles::new(store, &id).expect("that is the form of an id");
        fatal::remove(files.paths());
        let lock = folder.fresh_file(&files.file_name(LOCK))?;
        let presence = Self { files, folder, _lock: lock };
        let listener = bind(&presence.files.socket())?;
        presence.folder.ensure_subdir(&presence.files.file_name(MAIL))?;
        // After the socket and the mailbox, so that a relay that counts as alive can be reached.
        presence._lock.lock()?;
        // Last: it tells subscribers of a new relay, and without the lock it would mean a killed one.
        presence.publish(first)?;
        presence.folder.handle().unlock()?;
        Ok((presence, listener))
    }

    pub fn files(&self) -> &RelayFiles {
        &self.files
    }

    pub fn publish(&self, status: &Status) -> io::Result<()> {
        let [draft, name] = [DRAFT, STATUS].map(|kind| self.files.file_name(kind));
        control::replace_with_frame(&self.folder, &draft, &name, &Reply::Status(Box::new(status.clone())))
    }

    pub fn mail(&self) -> io::Result<Dir> {
        self.folder.subdir(&self.files.file_name(MAIL))
    }
}

/// A relay of another version has a status that we cannot read, so only the launch record hints at its name.
fn refuse_if_hidden(store: &Store, name: &str) -> Result<()> {
    if Record::load(store, name).is_none_or(|record| record.ended.is_some()) {
        return Ok(());
    }
    let hidden = RelayFiles::live(store).into_iter().filter(|files| files.published().is_none());
    match crate::pad::join(hidden.map(|files| files.pid()), " ") {
        pids if pids.is_empty() => Ok(()),
        pids => Err(Error::plain(format!(
            "{name} may still be running under another version of scratchpad; end that version's relays with `kill {pids}`"
        ))),
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        self.files.remove();
    }
}

fn bind(socket: &Path) -> io::Result<UnixListener> {
    let (Some(folder), true) = (socket.parent(), socket.starts_with(short_root())) else {
        return UnixListener::bind(socket);
    };
    let attempt = || private_short_folder(folder).and_then(|()| UnixListener::bind(socket));
    // A relay that is ending removes these folders if it finds them empty.
    (0..5)
        .map(|_| attempt())
        .find(|bound| !matches!(bound, Err(error) if error.kind() == ErrorKind::NotFound))
        .unwrap_or_else(attempt)
}
