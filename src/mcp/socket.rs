//! `<store>/<instance>.sock`: for its owner only, and never taken from a server that is still there.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use axum::serve::Listener;
use tokio::net::{UnixListener, UnixStream, unix::SocketAddr};

use crate::error::{Error, Result};
use crate::store::Store;
use crate::sys::dir::Dir;
use crate::sys::lock::Lock;

pub struct Socket {
    listener: UnixListener,
    pub path: PathBuf,
    inode: u64,
}

impl Socket {
    pub async fn bind(store: &Store) -> Result<Self> {
        let path = store.root().join(format!("{}.sock", store.config().instance));
        Self::claim(store.root(), &path).await.map_err(|cause| {
            let advice = match cause.kind() {
                ErrorKind::AddrInUse => "Use that server, stop it, or set another `instance` in the config.",
                _ => "`scratchpad serve --stdio` needs no socket.",
            };
            Error::io(format_args!("cannot listen on {}", path.display()), cause).with_advice(advice)
        })
    }

    async fn claim(root: &Path, path: &Path) -> io::Result<Self> {
        // Held from the probe to the bind, so that of two servers starting together one finds the other.
        let folder = Dir::open(root)?;
        Lock::Exclusive.take(folder.handle(), None)?;
        if let Ok(found) = path.symlink_metadata() {
            if !found.file_type().is_socket() {
                return Err(io::Error::other("it is not a socket, so it was left alone"));
            }
            match UnixStream::connect(path).await {
                Err(cause) if cause.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path)?,
                _ => return Err(io::Error::new(ErrorKind::AddrInUse, "another server is listening there")),
            }
        }
        let listener = UnixListener::bind(path)?;
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        Ok(Socket { listener, path: path.into(), inode: path.symlink_metadata()?.ino() })
    }
}

impl Listener for Socket {
    type Io = UnixStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (UnixStream, SocketAddr) {
        loop {
            let (stream, address) = Listener::accept(&mut self.listener).await;
            if stream.peer_cred().is_ok_and(|peer| peer.uid() == nix::unistd::geteuid().as_raw()) {
                return (stream, address);
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

impl Drop for Socket {
    /// The Go scratchpad replaces any socket that it finds, so the file may no longer be ours.
    fn drop(&mut self) {
        if self.path.symlink_metadata().is_ok_and(|found| found.ino() == self.inode) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
