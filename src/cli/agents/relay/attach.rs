use crate::cli::output::note;
use crate::control::{self, Place};
use crate::error::{Error, Result};
use crate::sys::pty;
use scratchpad_proto::{Order, Request};
use std::io::IsTerminal;
use std::process::ExitCode;

pub fn run(place: &Place) -> Result<ExitCode> {
    let size = pty::size_of(std::io::stdout()).filter(|_| std::io::stdin().is_terminal());
    let size =
        size.ok_or_else(|| Error::plain("attach needs a terminal; `scratchpad relay screen` prints the screen"))?;
    let (_, connection) = control::ask(place, &Request::Order(Order::Attach(size)))?;
    let why = control::attached::run(connection, size)
        .map_err(|cause| Error::io(format_args!("relay {}", place.pid()), cause))?;
    note(format_args!("[{why}]"));
    Ok(ExitCode::SUCCESS)
}
