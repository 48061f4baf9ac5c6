//! Where the agent's output goes and its keys come from: the relay's own terminal, or one that attaches.

mod attached;
mod terminal;

pub use terminal::Terminal;

use super::port::Client;
use super::sources::KEYBOARD;
use crate::term::screen::Screen;
use crate::wake::Viewer;
use attached::Attached;
use mio::{Registry, Token};
use scratchpad_proto::{Request, Size};
use std::time::{Duration, Instant};
use terminal::Typed;

/// A shell that brings a running job to the foreground sends it no signal.
const FOREGROUND_CHECK: Duration = Duration::from_millis(50);

enum Kind {
    Foreground(Terminal),
    /// It ran in the foreground, and the terminal is gone.
    HungUp,
    Detached(Option<Attached>),
}

pub enum Input {
    Keys(Vec<u8>),
    /// A file or a pipe has ended, perhaps in the middle of a line.
    End {
        mid_line: bool,
    },
    Resize(Size),
    HungUp,
}

pub struct Frontend {
    kind: Kind,
    /// A bell and a notification, which wait for a gap between the agent's escape sequences.
    alert: Option<String>,
    mid_line: bool,
}

impl Frontend {
    /// Detached, if there is no terminal.
    pub fn new(terminal: Option<Terminal>) -> Self {
        Self { kind: terminal.map_or(Kind::Detached(None), Kind::Foreground), alert: None, mid_line: false }
    }

    pub fn is_detached(&self) -> bool {
        matches!(self.kind, Kind::Detached(_))
    }

    pub fn terminal(&mut self) -> Option<&mut Terminal> {
        if let Kind::Foreground(terminal) = &mut self.kind { Some(terminal) } else { None }
    }

    fn attached(&mut self) -> Option<&mut Attached> {
        if let Kind::Detached(attached) = &mut self.kind { attached.as_mut() } else { None }
    }

    pub fn viewer(&self) -> Viewer {
        match &self.kind {
            Kind::Detached(None) => Viewer::Nobody,
            Kind::Detached(Some(attached)) if attached.is_behind() => Viewer::LaggingTerminal,
            _ => Viewer::Terminal,
        }
    }

    /// Says whether the token is one of its own.
    pub fn wake(&mut self, token: Token) -> bool {
        match &mut self.kind {
            Kind::Foreground(terminal) if token == KEYBOARD => terminal.expect_input(),
            Kind::Detached(Some(attached)) if token == attached.client().token() => attached.client_mut().wake(),
            _ => return false,
        }
        true
    }

    /// Makes the next `read` look, whatever the poll said.
    pub fn expect_input(&mut self) {
        self.terminal().into_iter().for_each(Terminal::expect_input);
        self.attached().into_iter().for_each(|attached| attached.client_mut().wake());
    }

    pub fn may_have_input(&self) -> bool {
        match &self.kind {
            Kind::Foreground(terminal) => terminal.may_have_input(),
            Kind::Detached(Some(attached)) => attached.client().may_have_request(),
            Kind::HungUp | Kind::Detached(None) => false,
        }
    }

    /// Reads at most once. Without room for keys, it only notices a terminal that is gone.
    pub fn read(&mut self, buffer: &mut [u8], has_room: bool) -> Option<Input> {
        let input = match &mut self.kind {
            Kind::Foreground(terminal) if terminal.may_have_input() && !has_room => {
                terminal.is_gone().then_some(Input::HungUp)
            }
            Kind::Foreground(terminal) if terminal.may_have_input() => match terminal.read(buffer) {
                Typed::Bytes(count) => Some(Input::Keys(buffer[..count].into())),
                Typed::End => Some(Input::End { mid_line: self.mid_line }),
                Typed::HungUp => Some(Input::HungUp),
                Typed::Nothing => None,
            },
            Kind::Detached(Some(attached)) if has_room => match attached.request()? {
                Request::Input(bytes) => Some(Input::Keys(bytes)),
                Request::Resize(size) => Some(Input::Resize(size)),
                _ => None,
            },
            _ => None,
        };
        if let Some(Input::Keys(bytes)) = &input {
            self.mid_line = bytes.last() != Some(&b'\n');
        }
        input
    }

    /// An error means that nobody reads the terminal any more.
    pub fn show(&mut self, bytes: &[u8], registry: &Registry) -> std::io::Result<()> {
        self.attached().into_iter().for_each(|attached| attached.show(bytes));
        self.terminal().map_or(Ok(()), |terminal| terminal.write(bytes, registry))
    }

    pub fn alert(&mut self, message: &str) {
        if self.terminal().is_none_or(|terminal| terminal.is_interactive()) {
            self.alert = Some(format!("\x07\x1b]9;{message}\x07"));
        }
    }

    pub fn take_alert(&mut self, screen: &Screen) -> Option<String> {
        self.alert.take_if(|_| screen.between_sequences())
    }

    /// Whether the terminal has output waiting that it does not take.
    pub fn is_stalled(&self) -> bool {
        matches!(&self.kind, Kind::Foreground(terminal) if terminal.is_stalled())
    }

    pub fn hang_up(&mut self) {
        self.kind = Kind::HungUp;
    }

    /// Call only when detached, and after `detach`.
    pub fn attach(&mut self, client: Client) {
        self.kind = Kind::Detached(Some(Attached::new(client)));
    }

    /// Returns the client that was attached, which has yet to be sent the reason.
    pub fn detach(&mut self, reason: &str) -> Option<Client> {
        let Kind::Detached(attached) = &mut self.kind else { return None };
        attached.take().map(|attached| attached.end(reason))
    }

    pub fn agent_restarted(&mut self) {
        self.attached().into_iter().for_each(Attached::owe_repaint);
    }

    /// Repaints for an attached client that fell behind, and lets go of one that has left.
    pub fn catch_up(&mut self, screen: &Screen) {
        if let Kind::Detached(attached) = &mut self.kind {
            attached.iter_mut().for_each(|attached| attached.catch_up(screen));
            attached.take_if(|attached| !attached.client().is_open());
        }
    }

    pub fn deadline(&self, now: Instant) -> Option<Instant> {
        matches!(&self.kind, Kind::Foreground(terminal) if terminal.is_in_background()).then(|| now + FOREGROUND_CHECK)
    }
}
