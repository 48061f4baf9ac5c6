//! Standard input and output without blocking, and without setting `O_NONBLOCK` on what a shell shares.

use nix::fcntl::{FcntlArg, OFlag, fcntl, open};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::stat::Mode;
use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileTypeExt;
use std::time::Duration;

/// What a pipe or a terminal that polls as writable takes without blocking.
const PIPE_ROOM: usize = nix::libc::PIPE_BUF;
const TERMINAL_ROOM: usize = 64;

pub struct Stream {
    file: File,
    /// It blocks, so it is asked before each use. Says how much may then be written.
    shared: Option<usize>,
}

impl Stream {
    pub fn input() -> io::Result<Self> {
        Self::new(io::stdin().as_fd(), OFlag::O_RDONLY)
    }

    pub fn output() -> io::Result<Self> {
        Self::new(io::stdout().as_fd(), OFlag::O_WRONLY)
    }

    fn new(fd: BorrowedFd, access: OFlag) -> io::Result<Self> {
        let flags = access | OFlag::O_NOCTTY | OFlag::O_NONBLOCK | OFlag::O_CLOEXEC;
        // Opening by name is refused after `su`.
        Ok(match nix::unistd::ttyname(fd).and_then(|name| open(&name, flags, Mode::empty())) {
            Ok(own) => Self { file: own.into(), shared: None },
            Err(_) => {
                let room = if fd.is_terminal() { TERMINAL_ROOM } else { PIPE_ROOM };
                Self { file: fd.try_clone_to_owned()?.into(), shared: Some(room) }
            }
        })
    }

    pub fn is_ready(&self, readiness: Readiness, within: Duration) -> bool {
        wait_for([(self.as_fd(), Some(readiness))], Some(within))[0]
    }

    fn ready_for(&self, readiness: Readiness) -> io::Result<()> {
        let ready = self.shared.is_none() || self.is_ready(readiness, Duration::ZERO);
        if ready { Ok(()) } else { Err(ErrorKind::WouldBlock.into()) }
    }
}

impl AsFd for Stream {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.ready_for(Readiness::Read)?;
        self.file.read(buffer)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.ready_for(Readiness::Write)?;
        self.file.write(&bytes[..self.shared.map_or(bytes.len(), |room| room.min(bytes.len()))])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Standard output, if it is the writing end of a pipe. That polls as ready for input only once its reader has gone.
pub fn output_pipe() -> Option<File> {
    let file = File::from(io::stdout().as_fd().try_clone_to_owned().ok()?);
    let access = OFlag::from_bits_truncate(fcntl(&file, FcntlArg::F_GETFL).ok()?) & OFlag::O_ACCMODE;
    (access == OFlag::O_WRONLY && file.metadata().ok()?.file_type().is_fifo()).then_some(file)
}

/// Writes what fits without blocking, and says how much that was.
pub fn write_some(mut to: impl Write, bytes: &[u8]) -> io::Result<usize> {
    let mut written = 0;
    while written < bytes.len() {
        match to.write(&bytes[written..]) {
            Ok(0) => break,
            Ok(count) => written += count,
            Err(error) if error.kind() == ErrorKind::WouldBlock => break,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(written)
}

#[derive(Clone, Copy)]
pub enum Readiness {
    Read,
    Write,
}

/// Sleeps until a descriptor is ready or closed, or for `timeout`, and says which are. A signal ends it early.
pub fn wait_for<const N: usize>(wanted: [(BorrowedFd, Option<Readiness>); N], timeout: Option<Duration>) -> [bool; N] {
    let mut polled = wanted.map(|(fd, readiness)| match readiness {
        Some(Readiness::Read) => PollFd::new(fd, PollFlags::POLLIN),
        Some(Readiness::Write) => PollFd::new(fd, PollFlags::POLLOUT),
        None => PollFd::new(fd, PollFlags::empty()),
    });
    sleep_on(&mut polled, timeout);
    polled.map(|fd| fd.any() != Some(false))
}

/// The same for any number of descriptors that are to be read.
pub fn wait_for_input<'a>(fds: impl Iterator<Item = BorrowedFd<'a>>, timeout: Option<Duration>) -> Vec<bool> {
    let mut polled: Vec<_> = fds.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
    sleep_on(&mut polled, timeout);
    polled.iter().map(|fd| fd.any() != Some(false)).collect()
}

fn sleep_on(polled: &mut [PollFd], timeout: Option<Duration>) {
    // Rounded up, since poll counts in milliseconds and a caller would spin through the last one.
    let timeout = timeout.map(|time| time.saturating_add(Duration::from_nanos(999_999)));
    let _ = poll(polled, timeout.map_or(PollTimeout::NONE, |time| time.try_into().unwrap_or(PollTimeout::MAX)));
}
