//! Whole messages over a stream of bytes, for every socket and link. It blocks only if the stream does.

use crate::sys::stdio::{Readiness, wait_for, write_some};
use scratchpad_proto::{Decoder, FrameError};
use serde::{Serialize, de::DeserializeOwned};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

const READ_SIZE: usize = 16 * 1024;

pub struct Frames<S> {
    stream: S,
    decoder: Decoder,
    unsent: Vec<u8>,
}

impl<S: Read + Write + AsFd> Frames<S> {
    pub fn new(stream: S) -> Self {
        Self { stream, decoder: Decoder::default(), unsent: Vec::new() }
    }

    /// Keeps a message until the next `flush`.
    pub fn queue(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.unsent.extend(scratchpad_proto::encode(message).map_err(io::Error::other)?);
        Ok(())
    }

    /// Writes as much as the stream takes. After an error, nothing is left to write.
    pub fn flush(&mut self) -> io::Result<()> {
        let written = write_some(&mut self.stream, &self.unsent);
        self.unsent.drain(..*written.as_ref().unwrap_or(&self.unsent.len()));
        written.map(drop)
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.queue(message).and_then(|()| self.flush())
    }

    /// How many bytes the stream has not taken yet.
    pub fn unsent(&self) -> usize {
        self.unsent.len()
    }

    /// Reads once, and says whether there may be more. The end of the stream is an error.
    pub fn fill(&mut self) -> io::Result<bool> {
        let mut buffer = [0; READ_SIZE];
        match self.stream.read(&mut buffer) {
            Ok(0) => return Err(io::Error::new(ErrorKind::UnexpectedEof, "it closed the connection")),
            Ok(count) => self.decoder.push(&buffer[..count]),
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(false),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(true)
    }

    /// The next message among those read so far.
    pub fn pop<T: DeserializeOwned>(&mut self) -> Result<Option<T>, FrameError> {
        self.decoder.pop()
    }

    /// Sleeps until `fill` has something to read, and says whether it has. A signal ends the sleep early.
    pub fn wait(&self, patience: Duration) -> bool {
        wait_for([(self.as_fd(), Some(Readiness::Read))], Some(patience))[0]
    }

    pub fn stream(&self) -> &S {
        &self.stream
    }
}

impl<S: AsFd> AsFd for Frames<S> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.stream.as_fd()
    }
}
