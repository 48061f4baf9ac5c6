//! A blocking connection to a relay's socket.

use crate::sys::stdio::{Readiness, wait_for};
use scratchpad_proto::{Decoder, Reply, Request};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Instant;

pub struct Connection {
    stream: UnixStream,
    decoder: Decoder,
}

impl Connection {
    pub fn open(socket: &Path) -> io::Result<Self> {
        // A blocking connect would hang on a stopped relay whose queue is full.
        let stream = UnixStream::from(OwnedFd::from(mio::net::UnixStream::connect(socket)?));
        stream.set_nonblocking(false)?;
        Ok(Self { stream, decoder: Decoder::default() })
    }

    pub fn send(&mut self, request: &Request) -> io::Result<()> {
        self.stream.write_all(&scratchpad_proto::encode(request).map_err(io::Error::other)?)
    }

    /// The next reply. A refusal is an error.
    pub fn receive(&mut self, deadline: Instant) -> io::Result<Reply> {
        loop {
            if let Some(reply) = self.buffered()? {
                return Ok(reply);
            }
            // Past the deadline, an answer that has arrived still counts.
            let left = deadline.saturating_duration_since(Instant::now());
            if !wait_for([(self.as_fd(), Some(Readiness::Read))], Some(left))[0] {
                if Instant::now() >= deadline {
                    return Err(no_answer());
                }
                continue;
            }
            self.fill()?;
        }
    }

    /// Reads once. Blocks unless the connection is readable.
    pub fn fill(&mut self) -> io::Result<()> {
        let mut buffer = [0; 16 * 1024];
        match self.stream.read(&mut buffer)? {
            0 => Err(io::Error::new(ErrorKind::UnexpectedEof, "it closed the connection")),
            count => {
                self.decoder.push(&buffer[..count]);
                Ok(())
            }
        }
    }

    pub fn buffered(&mut self) -> io::Result<Option<Reply>> {
        self.decoder.pop().map_err(io::Error::other)?.map(accepted).transpose()
    }

    pub fn stream(&self) -> &UnixStream {
        &self.stream
    }
}

impl AsFd for Connection {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.stream.as_fd()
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
