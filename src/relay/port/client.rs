//! One connection to the control socket. It cannot block the loop.

use crate::control::Frames;
use mio::Token;
use mio::net::UnixStream;
use scratchpad_proto::{Reply, Request};

pub struct Client {
    frames: Frames<UnixStream>,
    token: Token,
    pid: i32,
    /// There may be more to read or to decode.
    is_readable: bool,
    /// Nothing more is read, and it goes once its replies are written.
    is_closing: bool,
}

impl Client {
    pub fn new(stream: UnixStream, token: Token, pid: i32) -> Self {
        Self { frames: Frames::new(stream), token, pid, is_readable: true, is_closing: false }
    }

    pub fn token(&self) -> Token {
        self.token
    }

    pub fn pid(&self) -> i32 {
        self.pid
    }

    pub fn wake(&mut self) {
        self.is_readable = true;
    }

    pub fn may_have_request(&self) -> bool {
        self.is_readable && !self.is_closing
    }

    /// Reads at most once.
    pub fn request(&mut self) -> Option<Request> {
        if !self.may_have_request() {
            return None;
        }
        let mut decoded = self.frames.pop();
        if let Ok(None) = decoded {
            match self.frames.fill() {
                Ok(may_have_more) => self.is_readable = may_have_more,
                Err(_) => self.is_closing = true,
            }
            decoded = self.frames.pop();
        }
        decoded.inspect_err(|error| self.finish(&Reply::Refused(error.to_string()))).ok()?
    }

    /// Keeps a reply until `flush`.
    pub fn queue(&mut self, reply: &Reply) {
        if let Err(too_long) = self.frames.queue(reply) {
            let _ = self.frames.queue(&Reply::Refused(too_long.to_string()));
        }
    }

    /// Queues a last reply.
    pub fn finish(&mut self, reply: &Reply) {
        self.queue(reply);
        self.is_closing = true;
    }

    pub fn flush(&mut self) {
        self.is_closing |= self.frames.flush().is_err();
    }

    pub fn unsent(&self) -> usize {
        self.frames.unsent()
    }

    pub fn is_open(&self) -> bool {
        !self.is_closing
    }
}
