//! The client side of a relay: finding one, registering with it, asking it.
#![forbid(unsafe_code)]

pub mod attached;
pub mod brief;
mod connection;
pub mod due;
pub mod events;
pub mod files;
pub mod fleet;
mod frames;
pub mod journal;
mod leftovers;
mod lineage;
mod own;
pub mod receipts;
pub mod record;
pub mod ssh;
pub mod standstill;
mod survey;
pub mod team;
pub mod words;
pub mod worktree;

pub use connection::Connection;
pub use files::{RelayFiles, relay_name, relays_dir};
pub use frames::Frames;
pub use leftovers::leftovers;
pub use lineage::is_inside_agent;
pub use own::{CONVERSATION_VARIABLE, HOST_VARIABLES, OwnRelay, RELAY_VARIABLE, due_in};
pub use survey::{RelayInfo, ask, asked, find, is_called, named, no_such_relay, published, survey};

use crate::sys::dir::Dir;
use std::io::{self, Write};
use std::time::{SystemTime, UNIX_EPOCH};

pub const OPERATOR_ONLY: &str = "only the operator may do that, and this command runs inside an agent";

pub fn machine_name() -> String {
    nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn unix_time() -> u64 {
    unix_time_ms() / 1000
}

pub fn unix_time_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// Writes a frame as `draft` and renames it, so that a reader finds all of it or nothing.
pub fn replace_with_frame(folder: &Dir, draft: &str, name: &str, message: &impl serde::Serialize) -> io::Result<()> {
    folder.fresh_file(draft)?.write_all(&scratchpad_proto::encode(message).map_err(io::Error::other)?)?;
    folder.rename(draft, folder, name)
}
