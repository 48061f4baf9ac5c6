//! The relay: the agent's parent, the owner of its pty, and one synchronous loop around both.
#![forbid(unsafe_code)]

mod agent;
mod alerts;
mod attachment;
mod cast;
pub mod detach;
mod event_loop;
mod forward;
mod launch;
mod lifecycle;
mod link;
mod log;
mod mailbox;
mod pads;
mod presence;
pub mod probe;
pub mod record;
mod requests;
mod scanner;
mod secret;
mod server;
mod signals;
mod sources;
pub mod stand_in;
mod start;
mod status;
mod terminal;

pub use start::{Options, run};

use crate::store::Store;
use crate::sys::pty::Settings as LineSettings;
use crate::wake::Waker;
use scratchpad_proto::Size;
use std::time::Instant;

/// Removes what a relay that was killed had outside the store.
pub fn remove_private_files(relay_id: &str) {
    drop(launch::LaunchFolder::of(relay_id));
}

struct Relay {
    poll: mio::Poll,
    signals: signal_hook_mio::v1_0::Signals,
    store: Store,
    name: Option<String>,
    author: Option<crate::pad::Author>,
    /// `None` when detached, or after a hangup.
    terminal: Option<terminal::Terminal>,
    detached: bool,
    /// The caller of `exec --detach`, until it has been told that the agent runs.
    caller: Option<detach::Caller>,
    size: Size,
    line_settings: LineSettings,
    launcher: launch::Launcher,
    agent: agent::Agent,
    life: lifecycle::Life,
    waker: Waker,
    pads: pads::Pads,
    /// When a watcher that polls is due, or now if it has events.
    files_due: Option<Instant>,
    /// Dropped before the last replies go out, so that a stopped relay is gone when its caller hears so.
    presence: Option<presence::Presence>,
    secret: secret::Secret,
    server: server::Server,
    mailbox: mailbox::Mailbox,
    /// The attached client has missed output and is owed a repaint.
    repaint_owed: bool,
    alerts: alerts::Alerts,
    cast: Option<cast::Cast>,
    told: status::Told,
    /// The last byte of piped input was not a newline.
    mid_line: bool,
    /// A start or a resize has left memory to give back, once the agent's answer to it is out.
    has_slack: bool,
    buffer: Vec<u8>,
}
