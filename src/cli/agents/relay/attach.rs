use crate::cli::output::note;
use crate::control::{self, RelayFiles};
use crate::error::{Error, Result};
use crate::sys::pty;
use scratchpad_proto::{Order, Request};
use std::io::IsTerminal;
use std::process::ExitCode;

pub fn run(files: &RelayFiles) -> Result<ExitCode> {
    note(format_args!("[{}]", attach(files)?));
    Ok(ExitCode::SUCCESS)
}

/// Returns why the attachment ended.
pub fn attach(files: &RelayFiles) -> Result<String> {
    let size = pty::size_of(std::io::stdout()).filter(|_| std::io::stdin().is_terminal());
    let size =
        size.ok_or_else(|| Error::plain("attach needs a terminal; `scratchpad relay screen` prints the screen"))?;
    let (_, connection) = control::ask(files, &Request::Order(Order::Attach(size)))?;
    control::attached::run(connection, size).map_err(|cause| Error::io(format_args!("relay {}", files.pid()), cause))
}
