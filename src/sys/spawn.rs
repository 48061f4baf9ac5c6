//! Starting other programs.

use crate::error::{Error, Result};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

pub fn own_program() -> Result<PathBuf> {
    std::env::current_exe().map_err(|cause| Error::io("cannot find this program's own path", cause))
}

/// The program gets a session of its own, so it cannot open the terminal to ask anything.
pub fn without_terminal(command: &mut Command) -> &mut Command {
    // SAFETY: `setsid` is async-signal-safe.
    unsafe { command.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?)) }
}
