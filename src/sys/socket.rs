//! Connecting to a socket in a folder whose contents are not trusted.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;

/// Follows no link to another socket. The stream blocks.
pub fn connect(path: &Path) -> io::Result<UnixStream> {
    let is_link = || io::Error::other("its socket is a link to another, and those are not followed");
    if path.is_symlink() {
        return Err(is_link());
    }
    // A blocking connect would hang on a stopped listener whose queue is full.
    let stream = UnixStream::from(OwnedFd::from(mio::net::UnixStream::connect(path)?));
    // The name that the listener bound gives away a hard link, and a symlink that was made after the look above.
    if stream.peer_addr()?.as_pathname().and_then(Path::file_name) != path.file_name() {
        return Err(is_link());
    }
    stream.set_nonblocking(false).map(|()| stream)
}
