//! Moving bytes between the operator and the agent, unchanged, with a bound on what waits each way.

use super::Relay;
use super::cast::Direction;
use super::terminal::Typed;
use scratchpad_proto::Size;
use std::time::Instant;

const MAX_WAITING_INPUT: usize = 64 * 1024;
/// Reads of the pty per turn, so that a flood leaves room for keys.
const READS_PER_TURN: usize = 4;

impl Relay {
    pub(super) fn has_room_for_input(&self) -> bool {
        self.waker.backlog() < MAX_WAITING_INPUT
    }

    pub(super) fn forward_input(&mut self) {
        let has_room = self.has_room_for_input();
        let Some(terminal) = self.terminal.as_mut().filter(|terminal| terminal.may_have_input()) else { return };
        if !has_room {
            // No read will bring the news while the agent takes no input.
            return if terminal.is_gone() {
                self.hang_up()
            };
        }
        let mut buffer = std::mem::take(&mut self.buffer);
        match terminal.read(&mut buffer) {
            Typed::Bytes(count) => self.type_keys(&buffer[..count]),
            Typed::End => self.type_keys(&self.agent.end_of_input(self.mid_line)),
            Typed::HungUp => self.hang_up(),
            Typed::Nothing => {}
        }
        self.buffer = buffer;
    }

    pub(super) fn type_keys(&mut self, bytes: &[u8]) {
        self.mid_line = bytes.last() != Some(&b'\n');
        self.waker.input(bytes, Instant::now());
        self.flush_to_agent();
    }

    pub(super) fn flush_to_agent(&mut self) {
        if self.waker.to_agent.is_empty() {
            return;
        }
        let written = self.agent.write(&self.waker.to_agent, self.poll.registry());
        if let Some(cast) = self.cast.as_mut().filter(|_| written > 0) {
            cast.bytes(Direction::ToAgent, &self.waker.to_agent[..written]);
        }
        self.waker.to_agent.drain(..written);
    }

    pub(super) fn can_forward_output(&self) -> bool {
        self.agent.readable && !self.terminal.as_ref().is_some_and(|terminal| terminal.is_stalled())
    }

    pub(super) fn forward_output(&mut self) {
        for _ in 0..READS_PER_TURN {
            if !self.can_forward_output() {
                break;
            }
            self.forward_one_read();
        }
    }

    /// Forwards first and parses second, so that the operator never waits for the screen model.
    pub(super) fn forward_one_read(&mut self) -> usize {
        let mut buffer = std::mem::take(&mut self.buffer);
        let count = self.agent.read(&mut buffer);
        if let bytes @ [_, ..] = &buffer[..count] {
            self.show(bytes);
            self.cast.iter_mut().for_each(|cast| cast.bytes(Direction::FromAgent, bytes));
            self.waker.output(bytes, Instant::now());
            if self.detached && (self.server.attached.is_none() || self.repaint_owed) {
                self.waker.answer_queries(MAX_WAITING_INPUT);
            }
            self.show_alert();
            self.track_conversation();
            if std::mem::take(&mut self.has_slack) {
                crate::sys::memory::release_unused();
            }
        }
        self.buffer = buffer;
        count
    }

    /// Sends bytes to whichever terminal there is.
    pub(super) fn show(&mut self, bytes: &[u8]) {
        match self.terminal.as_mut().map(|terminal| terminal.write(bytes, self.poll.registry())) {
            Some(Ok(())) => {}
            Some(Err(_)) => self.hang_up(),
            None => self.show_attached(bytes),
        }
    }

    pub(super) fn show_alert(&mut self) {
        let between_sequences = self.waker.view.screen.between_sequences();
        let is_terminal = self.terminal.as_ref().is_none_or(|terminal| terminal.interactive);
        if let Some(alert) = self.alerts.for_terminal.take_if(|_| between_sequences).filter(|_| is_terminal) {
            self.show(alert.as_bytes());
        }
    }

    pub(super) fn follow_terminal_size(&mut self) {
        if let Some(size) = self.terminal.as_ref().map(|terminal| terminal.size()) {
            self.resize(size);
        }
    }

    pub(super) fn resize(&mut self, size: Size) {
        if std::mem::replace(&mut self.size, size) != size {
            self.agent.resize(size);
            self.has_slack = true;
            self.waker.view.screen.resize(size.rows, size.columns, Instant::now());
            self.cast.iter_mut().for_each(|cast| cast.resize(size));
        }
    }
}
