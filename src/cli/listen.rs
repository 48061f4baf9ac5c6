//! `inbox --listen`: the agent's end of a native channel. A hook or an extension runs it, and passes on what it prints.

use super::EXIT_TIMEOUT;
use crate::control::OwnRelay;
use crate::error::{Error, Result};
use scratchpad_proto::Listening;
use std::io::{Write, stdout};
use std::process::ExitCode;

/// With a hook's host, prints one pointer. Otherwise prints a line of JSON at each change, until it is dismissed.
pub fn run(hook_of: Option<&str>) -> Result<ExitCode> {
    let relay = match hook_of {
        Some(host) => super::hook::own_relay(host)?,
        None => OwnRelay::from_env(),
    };
    let relay = relay.ok_or_else(|| {
        Error::plain(
            "--listen is for a hook or an extension of an agent under `exec`; to sleep until a post, use --wait",
        )
    })?;
    let listening = if hook_of.is_some() { Listening::Once } else { Listening::Always };
    let wakes = relay.listen(listening);
    for wake in wakes.map_err(|error| Error::io("cannot listen to this agent's relay", error))? {
        match wake {
            Some(wake) if listening == Listening::Once => {
                return Ok(writeln!(stdout(), "{}", wake.line).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS));
            }
            wake if writeln!(stdout(), "{}", serde_json::json!(wake)).is_err() => break,
            _ => {}
        }
    }
    Ok(EXIT_TIMEOUT.into())
}
