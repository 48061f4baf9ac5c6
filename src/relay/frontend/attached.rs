//! The relay's side of `relay attach`. The agent never waits for the attached client.

use crate::relay::port::Client;
use crate::term::screen::Screen;
use scratchpad_proto::{Reply, Request};

/// A client further behind than this skips ahead to a repaint.
const MAX_UNSENT: usize = 256 * 1024;
const FRAME_BYTES: usize = 64 * 1024;

pub struct Attached {
    client: Client,
    /// It has missed output.
    is_owed_repaint: bool,
}

impl Attached {
    pub fn new(mut client: Client) -> Self {
        client.queue(&Reply::Done);
        Self { client, is_owed_repaint: true }
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    pub fn client_mut(&mut self) -> &mut Client {
        &mut self.client
    }

    pub fn is_behind(&self) -> bool {
        self.is_owed_repaint
    }

    pub fn owe_repaint(&mut self) {
        self.is_owed_repaint = true;
    }

    pub fn request(&mut self) -> Option<Request> {
        self.client.request()
    }

    pub fn show(&mut self, bytes: &[u8]) {
        if !self.is_owed_repaint {
            bytes.chunks(FRAME_BYTES).for_each(|chunk| self.client.queue(&Reply::Output(chunk.into())));
            self.client.flush();
            self.is_owed_repaint = self.client.unsent() > MAX_UNSENT;
        }
    }

    pub fn catch_up(&mut self, screen: &Screen) {
        self.client.flush();
        if self.is_owed_repaint && self.client.unsent() == 0 && screen.between_sequences() {
            self.is_owed_repaint = false;
            self.client.queue(&Reply::Repaint);
            self.show(screen.repaint().as_bytes());
        }
    }

    /// Returns the client, which has yet to be sent the reason.
    pub fn end(mut self, reason: &str) -> Client {
        self.client.finish(&Reply::Ended(reason.into()));
        self.client
    }
}
