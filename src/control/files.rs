//! Where one relay's files are. `exec`, `relay` and `doctor` all decide it here.

use crate::store::Store;
use crate::sys::dir::{Access, Dir, read_up_to};
use scratchpad_proto::{MAX_PAYLOAD, Reply, Status};
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::fs::{self, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// `sun_path` holds 104 bytes on macOS, a NUL among them.
const LONGEST_SOCKET_PATH: usize = 103;
const LONGEST_NAME: usize = 64;
pub const LOCK: &str = "lock";
pub const STATUS: &str = "status";
pub const MAIL: &str = "mail";
/// A file on its way to becoming the lock or the status.
pub const DRAFT: &str = "new";
const SOCKET: &str = "sock";

pub fn relays_dir(store: &Store) -> PathBuf {
    store.root().join(crate::store::RELAYS)
}

/// It names a file, and must not pass for a pid or an option.
pub fn relay_name(name: &str) -> Result<String, String> {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if plain && name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.len() <= LONGEST_NAME {
        return Ok(name.into());
    }
    Err(format!("a name starts with a letter and has up to {LONGEST_NAME} letters, digits, `-`, `_` and `.`"))
}

/// The same for every spelling of the store's path.
pub fn store_key(store_root: &Path) -> String {
    let root = store_root.canonicalize().unwrap_or_else(|_| store_root.into());
    hex::encode(&Sha256::digest(root.as_os_str().as_bytes())[..6])
}

#[derive(Clone, Debug)]
pub struct RelayFiles {
    relays: PathBuf,
    pub id: String,
}

impl RelayFiles {
    /// `None` unless `id` is `<pid>-<hex digits>`, since it may come from a file name that anyone made up.
    pub fn new(store: &Store, id: &str) -> Option<Self> {
        let (pid, random) = id.split_once('-')?;
        let valid = pid.parse::<u32>().is_ok() && random.bytes().all(|byte| byte.is_ascii_hexdigit());
        valid.then(|| Self { relays: relays_dir(store), id: id.into() })
    }

    /// Every relay that has a file, alive or not, by pid.
    pub fn all(store: &Store) -> Vec<Self> {
        let relays = relays_dir(store);
        let folders = [Dir::open_untrusted(&relays), Dir::open_untrusted(&short_folder(&relays))];
        let names = folders.into_iter().flat_map(|folder| folder.and_then(|folder| folder.names())).flatten();
        let ids: BTreeSet<_> = names.filter_map(|name| Some(name.split_once('.')?.0.to_owned())).collect();
        let mut all_files: Vec<_> = ids.iter().filter_map(|id| Self::new(store, id)).collect();
        all_files.sort_by_key(Self::pid);
        all_files
    }

    /// The running relays, by pid.
    pub fn live(store: &Store) -> Vec<Self> {
        let Ok(folder) = Dir::open_untrusted(&relays_dir(store)) else { return Vec::new() };
        Self::having(LOCK, store, &folder).into_iter().filter(|files| files.is_locked_in(&folder)).collect()
    }

    /// The relays that are running or were killed, by pid.
    pub fn with_status(store: &Store) -> Vec<Self> {
        Dir::open_untrusted(&relays_dir(store)).map_or(Vec::new(), |folder| Self::having(STATUS, store, &folder))
    }

    fn having(kind: &str, store: &Store, folder: &Dir) -> Vec<Self> {
        let names = folder.names().unwrap_or_default();
        let ids = names.iter().filter_map(|name| name.strip_suffix(kind)?.strip_suffix('.'));
        let mut all_files: Vec<_> = ids.filter_map(|id| Self::new(store, id)).collect();
        all_files.sort_by_cached_key(Self::pid);
        all_files
    }

    pub fn pid(&self) -> u32 {
        self.id.split('-').next().and_then(|pid| pid.parse().ok()).unwrap_or(0)
    }

    pub fn file_name(&self, kind: &str) -> String {
        format!("{}.{kind}", self.id)
    }

    pub fn path(&self, kind: &str) -> PathBuf {
        self.relays.join(self.file_name(kind))
    }

    pub fn folder(&self) -> io::Result<Dir> {
        Dir::open_untrusted(&self.relays)
    }

    pub fn socket(&self) -> PathBuf {
        // The real path decides, so that every spelling of the store's gives the same answer.
        let beside = self.relays.canonicalize().unwrap_or_else(|_| self.relays.clone()).join(self.file_name(SOCKET));
        if beside.as_os_str().len() <= LONGEST_SOCKET_PATH {
            return beside;
        }
        short_folder(&self.relays).join(self.file_name(SOCKET))
    }

    /// Only the lock tells: a sandbox hides pids and refuses connections.
    pub fn is_alive(&self) -> bool {
        self.folder().is_ok_and(|folder| self.is_locked_in(&folder))
    }

    fn is_locked_in(&self, folder: &Dir) -> bool {
        let lock = folder.file(&self.file_name(LOCK), Access::Read);
        lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// What the relay last wrote about itself. Any agent can forge it: show it, never act on it.
    pub fn published(&self) -> Option<Status> {
        let file = self.folder().ok()?.file(&self.file_name(STATUS), Access::Read).ok()?;
        match scratchpad_proto::decode(&read_up_to(file, 2 * MAX_PAYLOAD as u64).ok()?) {
            Ok(Some((Reply::Status(status), _))) => Some(*status),
            _ => None,
        }
    }

    /// The last status of a relay that was killed. Any other has a status file only while it holds its lock.
    pub fn last_words(&self) -> Option<Status> {
        let is_killed = !self.is_alive() && self.path(STATUS).symlink_metadata().is_ok();
        is_killed.then(|| self.published().unwrap_or(Status { pid: self.pid(), ..Status::default() }))
    }

    /// All that a relay may leave, each folder after what it holds, the lock last.
    pub fn paths(&self) -> Vec<PathBuf> {
        let socket = self.socket();
        let short = socket.ancestors().skip(1).take(2).filter(|_| socket.starts_with(short_root())).map(Path::to_owned);
        let short: Vec<_> = short.collect();
        [vec![socket], short, [STATUS, DRAFT, MAIL, LOCK].map(|kind| self.path(kind)).into()].concat()
    }

    pub fn remove(&self) {
        // This removes a symlink itself, never what it leads to.
        let _ = fs::remove_dir_all(self.path(MAIL));
        for path in self.paths() {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir(&path));
        }
    }
}

/// Not under `TMPDIR`, which differs between a relay and those who look for it.
pub fn short_root() -> PathBuf {
    format!("/tmp/scratchpad-{}", nix::unistd::geteuid()).into()
}

fn short_folder(relays: &Path) -> PathBuf {
    short_root().join(store_key(relays.parent().unwrap_or(relays)))
}

/// Makes `folder`, which is in or is `short_root`. Anyone can make things in /tmp, so the root is checked.
pub fn private_short_folder(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let root = fs::symlink_metadata(short_root())?;
    if !root.is_dir() || root.uid() != nix::unistd::geteuid().as_raw() || root.mode() & 0o077 != 0 {
        return Err(io::Error::other(format!(
            "{} is not a private folder of yours; remove it",
            short_root().display()
        )));
    }
    Ok(())
}
