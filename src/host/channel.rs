//! The `channel` table: a host's own way to start a turn, which presses no key.

use super::require;
use super::template::require_known;
use crate::pad::time::duration;
use serde::Deserialize;
use std::time::Duration;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NativeChannel {
    pub enabled: bool,
    /// Given to the agent's own program, with `{id}` and `{line}`. Without any, the agent runs `inbox --listen`.
    pub arguments: Vec<String>,
    /// Options of the operator's with which the channel does not work.
    pub unless: Vec<String>,
    /// It is used even where typing would do.
    pub goes_first: bool,
    /// How long an agent at rest may leave the pointer unread before it counts as lost.
    #[serde(deserialize_with = "duration")]
    pub deadline: Duration,
}

impl Default for NativeChannel {
    fn default() -> Self {
        let (arguments, unless) = Default::default();
        Self { enabled: true, arguments, unless, goes_first: false, deadline: Duration::from_secs(10) }
    }
}

impl NativeChannel {
    pub(super) fn check(&self) -> Result<(), String> {
        require_known("channel.arguments", &self.arguments, &["{id}", "{line}"])?;
        require(
            self.arguments.is_empty() || self.arguments.iter().any(|word| word.contains("{line}")),
            "channel.arguments must contain {line}, the pointer to deliver",
        )?;
        require(!self.deadline.is_zero(), "channel.deadline must be above 0, or every wake would also be typed")
    }
}
