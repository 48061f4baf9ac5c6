//! This terminal as a window on a detached agent.

use super::connection::accepted;
use super::{Connection, Frames};
use crate::sys::stdio::{Readiness, wait_for};
use crate::sys::{pty, tty::RawMode};
use crate::term::keys::{Key, Keys, Unit};
use crate::term::screen::Screen;
use scratchpad_proto::{Reply, Request, Size};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
use signal_hook::iterator::{backend::SignalDelivery, exfiltrator::SignalOnly};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Instant;

const DETACHED: &str = "detached; the agent runs on";
const MAX_UNSENT: usize = 1 << 20;

struct Window {
    connection: Frames<UnixStream>,
    display: File,
    /// A model of our own, so that the terminal's modes can be undone even if the relay dies.
    screen: Screen,
    size: Size,
    keys: Keys,
}

/// Returns why the attachment ended.
pub fn run(connection: Connection, size: Size) -> io::Result<String> {
    let (raw, display) = (RawMode::enter()?, io::stdout().as_fd().try_clone_to_owned()?.into());
    let connection = connection.into_nonblocking()?;
    let screen = Screen::new(size.rows, size.columns, Instant::now());
    let mut window = Window { connection, display, screen, size, keys: Keys::default() };
    let outcome = window.run();
    let below =
        if window.screen.on_alternate_screen() { String::new() } else { format!("\x1b[{}H\r\n", window.size.rows) };
    let _ = write!(window.display, "{}{below}", window.screen.undo());
    drop(raw);
    outcome
}

impl Window {
    fn run(&mut self) -> io::Result<String> {
        let (reader, writer) = UnixStream::pair()?;
        let mut signals =
            SignalDelivery::with_pipe(reader, writer, SignalOnly, [SIGWINCH, SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        let mut keyboard = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let (mut typed, mut answered, mut signalled);
        signalled = true;
        loop {
            if signalled && signals.pending().any(|signal| signal != SIGWINCH) {
                return Ok(DETACHED.into());
            } else if signalled {
                self.follow_size()?;
            }
            if let Some(why) = self.show_replies()? {
                return Ok(why);
            }
            self.flush();
            [typed, answered, _, signalled] = wait_for(
                [
                    (keyboard.as_fd(), (self.connection.unsent() < MAX_UNSENT).then_some(Readiness::Read)),
                    (self.connection.as_fd(), Some(Readiness::Read)),
                    (self.connection.as_fd(), (self.connection.unsent() > 0).then_some(Readiness::Write)),
                    (signals.get_read().as_fd(), Some(Readiness::Read)),
                ],
                None,
            );
            if typed && !self.take_keys(&mut keyboard)? {
                self.flush();
                return Ok(DETACHED.into());
            }
            if answered {
                self.connection.fill()?;
            }
        }
    }

    fn follow_size(&mut self) -> io::Result<()> {
        let Some(size) = pty::size_of(&self.display).filter(|size| *size != self.size) else { return Ok(()) };
        self.size = size;
        self.screen.resize(size.rows, size.columns, Instant::now());
        self.connection.queue(&Request::Resize(size))
    }

    fn show_replies(&mut self) -> io::Result<Option<String>> {
        while let Some(reply) = self.connection.pop().map_err(io::Error::other)? {
            let bytes = match accepted(reply)? {
                Reply::Output(bytes) => bytes,
                Reply::Repaint => self.screen.undo().into_bytes(),
                Reply::Ended(why) => return Ok(Some(why)),
                _ => continue,
            };
            self.display.write_all(&bytes)?;
            self.screen.feed(&bytes, Instant::now());
        }
        Ok(None)
    }

    /// False at the detach key, or when the terminal is gone.
    fn take_keys(&mut self, keyboard: &mut File) -> io::Result<bool> {
        let mut buffer = [0; 4096];
        let Ok(count @ 1..) = keyboard.read(&mut buffer) else { return Ok(false) };
        let (now, mut unit_start, mut detached) = (Instant::now(), 0, false);
        self.keys.expire(now);
        for (at, byte) in buffer[..count].iter().enumerate() {
            unit_start = if self.keys.between_units() { at } else { unit_start };
            self.keys.feed(&[*byte], now, |unit| detached |= unit == Unit::Key(Key::Detach));
            if detached {
                break;
            }
        }
        self.connection.queue(&Request::Input(buffer[..if detached { unit_start } else { count }].into()))?;
        Ok(!detached)
    }

    /// A relay that has closed its end has said why, so a failure here is left for the next read to report.
    fn flush(&mut self) {
        let _ = self.connection.flush();
    }
}
