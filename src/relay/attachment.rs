//! The relay's side of `relay attach`. The agent never waits for the attached client.

use super::Relay;
use crate::error::{Error, Result};
use mio::Token;
use scratchpad_proto::{Reply, Size};
use std::time::Instant;

/// A client further behind than this skips ahead to a repaint.
const MAX_UNSENT: usize = 256 * 1024;
const FRAME_BYTES: usize = 64 * 1024;

impl Relay {
    pub(super) fn attach(&mut self, client: Token, size: Size) -> Result<()> {
        if !self.detached {
            return Err(Error::plain(
                "it runs in a terminal of its own; `relay screen` shows it, and `exec --detach` starts one to attach to",
            ));
        }
        self.end_attachment("another terminal attached");
        (self.server.attached, self.repaint_owed) = (Some(client), true);
        self.resize(size);
        self.agent.resume();
        Ok(())
    }

    pub(super) fn end_attachment(&mut self, reason: &str) {
        if let Some(client) = self.server.attached.take() {
            self.server.finish(client, &Reply::Ended(reason.into()));
            self.waker.operator_left(Instant::now());
            self.flush_to_agent();
        }
    }

    pub(super) fn show_attached(&mut self, bytes: &[u8]) {
        let Some(client) = self.server.attached.filter(|_| !self.repaint_owed) else { return };
        self.send_output(client, bytes);
        self.repaint_owed = self.server.unsent(client) > MAX_UNSENT;
    }

    pub(super) fn keep_attached_current(&mut self) {
        let Some(client) = self.server.attached else { return };
        self.server.flush_one(client);
        if !self.server.is_connected(client) {
            self.end_attachment("detached");
        } else if self.repaint_owed && self.server.unsent(client) == 0 && self.waker.view.screen.between_sequences() {
            self.repaint_owed = false;
            self.server.send(client, &Reply::Repaint);
            self.send_output(client, self.waker.view.screen.repaint().as_bytes());
        }
    }

    fn send_output(&mut self, client: Token, bytes: &[u8]) {
        bytes.chunks(FRAME_BYTES).for_each(|chunk| self.server.send(client, &Reply::Output(chunk.into())));
        self.server.flush_one(client);
    }
}
