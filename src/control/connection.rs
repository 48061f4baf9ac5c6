//! A blocking connection to a relay's socket.

use super::Frames;
use scratchpad_proto::{Reply, Request};
use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Instant;

pub struct Connection(Frames<UnixStream>);

impl Connection {
    pub fn open(socket: &Path) -> io::Result<Self> {
        crate::sys::socket::connect(socket).map(Frames::new).map(Self)
    }

    pub fn send(&mut self, request: &Request) -> io::Result<()> {
        self.0.send(request)
    }

    /// The next reply. A refusal is an error.
    pub fn receive(&mut self, deadline: Instant) -> io::Result<Reply> {
        loop {
            if let Some(reply) = self.0.pop().map_err(io::Error::other)? {
                return accepted(reply);
            }
            // Past the deadline, an answer that has arrived still counts.
            if self.0.wait(deadline.saturating_duration_since(Instant::now())) {
                self.0.fill()?;
            } else if Instant::now() >= deadline {
                return Err(no_answer());
            }
        }
    }

    /// The same, however long it takes.
    pub fn await_reply(&mut self) -> io::Result<Reply> {
        loop {
            match self.0.pop().map_err(io::Error::other)? {
                Some(reply) => return accepted(reply),
                None => drop(self.0.fill()?),
            }
        }
    }

    /// For a caller that waits on several things at once.
    pub fn into_nonblocking(self) -> io::Result<Frames<UnixStream>> {
        self.0.stream().set_nonblocking(true).map(|()| self.0)
    }
}

pub fn accepted(reply: Reply) -> io::Result<Reply> {
    match reply {
        Reply::Refused(reason) => Err(io::Error::other(crate::pad::printable(&reason).into_owned())),
        reply => Ok(reply),
    }
}

pub fn no_answer() -> io::Error {
    io::Error::new(ErrorKind::TimedOut, "it does not answer; it may be stopped")
}

pub fn unexpected_answer() -> io::Error {
    io::Error::other("it gave an answer to another question")
}
