//! What the loop waits on.

use mio::{Interest, Registry, Token, unix::SourceFd};
use std::io;
use std::os::fd::{AsFd, AsRawFd};

pub const SIGNALS: Token = Token(0);
pub const KEYBOARD: Token = Token(1);
pub const DISPLAY: Token = Token(2);
pub const MASTER: Token = Token(3);
pub const JOB: Token = Token(4);
pub const FILES: Token = Token(5);
pub const LISTENER: Token = Token(6);
pub const LINK: Token = Token(7);
pub const ERRANDS: Token = Token(8);
pub const FIRST_CLIENT: usize = 9;

pub fn watch(registry: &Registry, fd: impl AsFd, token: Token, interest: Interest) -> io::Result<()> {
    registry.register(&mut SourceFd(&fd.as_fd().as_raw_fd()), token, interest)
}

pub fn unwatch(registry: &Registry, fd: impl AsFd) {
    let _ = registry.deregister(&mut SourceFd(&fd.as_fd().as_raw_fd()));
}

pub fn rewatch(registry: &Registry, fd: impl AsFd, token: Token, interest: Interest) -> io::Result<()> {
    registry.reregister(&mut SourceFd(&fd.as_fd().as_raw_fd()), token, interest)
}
