//! Raw mode on the terminal at standard input.

use super::fatal;
use nix::sys::termios::{self, SetArg, Termios};
use nix::unistd::{getpgrp, tcgetpgrp};
use std::io;

/// Restores the terminal when dropped, and on a fatal signal.
pub struct RawMode(Termios);

impl RawMode {
    pub fn enter() -> io::Result<Self> {
        let saved = settings()?;
        let mut raw = saved.clone();
        termios::cfmakeraw(&mut raw);
        fatal::restore_terminal(Some(saved.clone().into()));
        termios::tcsetattr(io::stdin(), SetArg::TCSANOW, &raw)?;
        Ok(Self(saved))
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        fatal::restore_terminal(None);
        // In the background, the settings are the shell's again.
        if in_foreground() {
            let _ = termios::tcsetattr(io::stdin(), SetArg::TCSANOW, &self.0);
        }
    }
}

pub fn settings() -> io::Result<Termios> {
    Ok(termios::tcgetattr(io::stdin())?)
}

/// True also where there is no job control to say otherwise.
pub fn in_foreground() -> bool {
    tcgetpgrp(io::stdin()).ok().is_none_or(|group| group == getpgrp())
}
