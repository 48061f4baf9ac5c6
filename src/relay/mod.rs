//! The relay: the agent's parent, the owner of its pty, and one synchronous loop around both.
//!
//! Each part owns its descriptors and knows none of the others. `router.rs` carries events between them.
#![forbid(unsafe_code)]

mod announcements;
mod child;
pub mod detach;
mod errands;
mod feed;
mod frontend;
mod identity;
mod launch;
mod log;
mod neighbours;
mod parts;
mod port;
pub mod probe;
mod publisher;
mod reports;
mod router;
mod signals;
mod sources;
pub mod stand_in;
mod start;
mod subagents;

pub use launch::drops_new_prompt;
pub use start::{Options, run};

/// Removes what a relay that was killed had outside the store.
pub fn remove_private_files(relay_id: &str) {
    drop(launch::LaunchFolder::of(relay_id));
}
