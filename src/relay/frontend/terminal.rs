//! The operator's side of a relay that runs in the foreground: standard input and output.

use crate::relay::sources::{self, DISPLAY, KEYBOARD};
use crate::sys::pty::{self, DEFAULT_SIZE, LineSettings};
use crate::sys::stdio::{Readiness, Stream, write_some};
use crate::sys::tty::{self, RawMode};
use mio::{Interest, Registry};
use scratchpad_proto::Size;
use std::io::{self, ErrorKind, IsTerminal, Read};
use std::os::fd::AsFd;
use std::time::Instant;

pub enum Typed {
    Bytes(usize),
    Nothing,
    /// A file or a pipe has ended.
    End,
    HungUp,
}

pub struct Terminal {
    input: Stream,
    output: Stream,
    /// Both streams are a terminal.
    interactive: bool,
    input_is_terminal: bool,
    raw: Option<RawMode>,
    /// A shell has the terminal, and reading from it would stop us.
    in_background: bool,
    given_back: bool,
    readable: bool,
    ended: bool,
    /// Output that the terminal has not taken yet.
    backlog: Vec<u8>,
    awaits_room: bool,
}

impl Terminal {
    pub fn open(registry: &Registry) -> io::Result<Self> {
        let (input, output, input_is_terminal) = (Stream::input()?, Stream::output()?, io::stdin().is_terminal());
        // Files and /dev/null are refused here. They never block, so they need no watching.
        let _ = sources::watch(registry, &input, KEYBOARD, Interest::READABLE);
        Ok(Self {
            input,
            output,
            interactive: input_is_terminal && io::stdout().is_terminal(),
            input_is_terminal,
            raw: None,
            in_background: input_is_terminal && !tty::in_foreground(),
            given_back: false,
            readable: true,
            ended: false,
            backlog: Vec::new(),
            awaits_room: false,
        })
    }

    /// Call before `take`.
    pub fn settings_for_agent(&self) -> io::Result<LineSettings> {
        Ok(match (self.interactive, self.in_background) {
            (true, false) => LineSettings::Like(tty::settings()?),
            // What is set now is the shell's line editor's.
            (true, true) => LineSettings::Default,
            (false, _) => LineSettings::NoEcho,
        })
    }

    pub fn size(&self) -> Size {
        pty::size_of(&self.output).or_else(|| pty::size_of(&self.input)).unwrap_or(DEFAULT_SIZE)
    }

    /// Enters raw mode, unless we are in the background.
    pub fn take(&mut self) {
        self.raw = None;
        self.in_background = self.input_is_terminal && !tty::in_foreground();
        self.readable = true;
        if self.interactive && !self.in_background {
            self.raw = RawMode::enter().inspect_err(|error| tracing::warn!("no raw mode: {error}")).ok();
        }
    }

    pub fn give_back(&mut self) {
        (self.raw, self.given_back) = (None, true);
    }

    /// True once, when a terminal that was given back is ours again. After `bg` that is not at once.
    pub fn is_back(&mut self) -> bool {
        self.raw.is_some() && std::mem::take(&mut self.given_back)
    }

    pub fn is_interactive(&self) -> bool {
        self.interactive
    }

    pub fn is_in_background(&self) -> bool {
        self.in_background
    }

    pub fn expect_input(&mut self) {
        self.readable = true;
    }

    pub fn may_have_input(&self) -> bool {
        self.readable && !self.ended && !self.in_background
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Typed {
        match self.input.read(buffer) {
            Ok(count @ 1..) => Typed::Bytes(count),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                self.readable = error.kind() == ErrorKind::Interrupted;
                Typed::Nothing
            }
            _ => {
                self.ended = true;
                // Outside raw mode, a terminal that is still there says this for Ctrl-D.
                if self.raw.is_some() || self.is_gone() { Typed::HungUp } else { Typed::End }
            }
        }
    }

    pub fn is_gone(&self) -> bool {
        self.input_is_terminal && tty::settings().is_err()
    }

    pub fn shows_output(&self) -> bool {
        self.output.as_fd().is_terminal()
    }

    /// Sleeps until waiting output can be written. False if none waits, or at `deadline`.
    pub fn wait_for_room(&self, deadline: Instant) -> bool {
        let left = deadline.checked_duration_since(Instant::now());
        self.is_stalled() && left.is_some_and(|left| self.output.is_ready(Readiness::Write, left))
    }

    pub fn is_stalled(&self) -> bool {
        !self.backlog.is_empty()
    }

    /// Writes what is waiting and then `bytes`, keeping what does not fit. An error means that nobody reads any more.
    pub fn write(&mut self, bytes: &[u8], registry: &Registry) -> io::Result<()> {
        let flushed = write_some(&mut self.output, &self.backlog)?;
        self.backlog.drain(..flushed);
        let written = if self.is_stalled() { 0 } else { write_some(&mut self.output, bytes)? };
        self.backlog.extend_from_slice(&bytes[written..]);
        // Watched only while it is full: a terminal says "writable" after each read on its other side.
        if self.awaits_room != self.is_stalled() {
            self.awaits_room = self.is_stalled();
            match self.awaits_room {
                true => sources::watch(registry, &self.output, DISPLAY, Interest::WRITABLE)?,
                false => sources::unwatch(registry, &self.output),
            }
        }
        Ok(())
    }
}
