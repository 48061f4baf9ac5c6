//! Commands on a store that is on another machine: sending one there, and running one that was sent.

mod pending;
mod send;
mod serve;

pub use send::{join, send};
pub use serve::Remote;

/// The only variables that travel with a command.
const VARIABLES: [&str; 5] =
    ["SCRATCHPAD_AUTHOR", "SCRATCHPAD_PASSWORD", "SCRATCHPAD_PROJECT_NAME", "NO_COLOR", "TERM"];
const ZONE_VARIABLE: &str = "TZ";

/// How a command bears being sent again after its link was cut.
#[derive(Clone, Copy, PartialEq)]
pub enum Sending {
    /// As long as it has printed nothing.
    Plain,
    /// A second try could report a failure for what the first has done.
    Once,
    /// A key makes sure that it is stored once.
    Post,
    /// It may go on trying for as long as it would have waited.
    Wait(Option<std::time::Duration>),
}
