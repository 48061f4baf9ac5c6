//! A folder whose contents are not trusted: no symlink in it is followed, and only regular files are opened.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, Once};

use nix::errno::Errno;
use nix::fcntl::{self, AtFlags, OFlag};
use nix::sys::stat::{self, Mode};
use nix::unistd::{self, UnlinkatFlags};

const FOLDER: OFlag = OFlag::O_DIRECTORY.union(OFlag::O_CLOEXEC);

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// Write, creating the file if it is missing.
    Create,
    /// Write a file that must not exist yet.
    CreateNew,
}

#[derive(Debug)]
pub struct Dir(File);

impl Dir {
    /// Opens a folder that the user chose, so `path` itself may be a symlink.
    pub fn open(path: &Path) -> io::Result<Dir> {
        Ok(Dir(fcntl::open(path, FOLDER, Mode::empty())?.into()))
    }

    /// Opens a folder that sits in an untrusted one.
    pub fn open_untrusted(path: &Path) -> io::Result<Dir> {
        Ok(Dir(fcntl::open(path, FOLDER | OFlag::O_NOFOLLOW, Mode::empty())?.into()))
    }

    pub fn subdir(&self, name: &str) -> io::Result<Dir> {
        Ok(Dir(fcntl::openat(&self.0, name, FOLDER | OFlag::O_NOFOLLOW, Mode::empty())?.into()))
    }

    pub fn ensure_subdir(&self, name: &str) -> io::Result<Dir> {
        match self.subdir(name) {
            Err(error) if error.kind() == ErrorKind::NotFound => match stat::mkdirat(&self.0, name, Mode::S_IRWXU) {
                Ok(()) | Err(Errno::EEXIST) => self.subdir(name),
                Err(errno) => Err(errno.into()),
            },
            opened => opened,
        }
    }

    pub fn file(&self, name: &str, access: Access) -> io::Result<File> {
        let flags = match access {
            Access::Read => OFlag::O_RDONLY,
            Access::Write => OFlag::O_RDWR,
            Access::Create => OFlag::O_RDWR | OFlag::O_CREAT,
            Access::CreateNew => OFlag::O_RDWR | OFlag::O_CREAT | OFlag::O_EXCL,
        };
        if access != Access::Read {
            survive_file_size_limit();
        }
        // Without O_NONBLOCK, opening a FIFO would hang.
        let flags = flags | OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK | OFlag::O_CLOEXEC;
        let file = match fcntl::openat(&self.0, name, flags, Mode::S_IRUSR | Mode::S_IWUSR) {
            Err(Errno::ELOOP) => return Err(io::Error::other("it is a symlink, and those are not followed")),
            opened => File::from(opened?),
        };
        if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a regular file")) }
    }

    /// An empty file, in place of whatever had the name.
    pub fn fresh_file(&self, name: &str) -> io::Result<File> {
        self.remove_if_present(name)?;
        self.file(name, Access::CreateNew)
    }

    /// Reads up to `limit` bytes of a file.
    pub fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>> {
        read_up_to(&self.file(name, Access::Read)?, limit)
    }

    /// Whether `name` still leads to the file that `metadata` describes.
    pub fn holds(&self, name: &str, metadata: &Metadata) -> bool {
        stat::fstatat(&self.0, name, AtFlags::AT_SYMLINK_NOFOLLOW).is_ok_and(|found| found.st_ino == metadata.ino())
    }

    /// Gives a file a second name, which must be free.
    pub fn link(&self, name: &str, to: &Dir, new_name: &str) -> io::Result<()> {
        Ok(unistd::linkat(&self.0, name, &to.0, new_name, AtFlags::empty())?)
    }

    pub fn rename(&self, name: &str, to: &Dir, new_name: &str) -> io::Result<()> {
        Ok(fcntl::renameat(&self.0, name, &to.0, new_name)?)
    }

    pub fn remove_if_present(&self, name: &str) -> io::Result<()> {
        match unistd::unlinkat(&self.0, name, UnlinkatFlags::NoRemoveDir) {
            Ok(()) | Err(Errno::ENOENT) => Ok(()),
            Err(errno) => Err(errno.into()),
        }
    }

    /// The names of the entries, sorted.
    pub fn names(&self) -> io::Result<Vec<String>> {
        let mut listing = nix::dir::Dir::openat(&self.0, ".", FOLDER, Mode::empty())?;
        let names = listing.iter().map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        names.retain(|name| name != "." && name != "..");
        names.sort_unstable();
        Ok(names)
    }

    pub fn is_writable(&self) -> bool {
        unistd::faccessat(&self.0, ".", unistd::AccessFlags::W_OK, AtFlags::empty()).is_ok()
    }

    /// The folder itself, to lock or sync.
    pub fn handle(&self) -> &File {
        &self.0
    }
}

pub fn read_up_to(source: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    source.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Makes a write past `ulimit -f` fail, so that it can be undone, instead of killing the process.
/// A handler, unlike an ignored signal, is not inherited by the programs we start.
fn survive_file_size_limit() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| drop(signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())));
}
