//! The waits, budgets and choices that a user may change.

use crate::pad::time::duration;
use serde::Deserialize;
use std::num::NonZeroU16;
use std::time::Duration;

#[derive(Clone, Copy, Debug, Default)]
pub struct Policy {
    pub timings: Timings,
    pub budget: Budget,
    pub prodding: Prodding,
    pub on_demand: Option<OnDemand>,
}

/// For an agent that is started only when something is addressed to it.
#[derive(Clone, Copy, Debug)]
pub struct OnDemand {
    /// How long it may rest with nothing to do before it is ended.
    pub stop_after: Option<Duration>,
}

/// Which agents may be prodded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prodding {
    /// Those that are detached, with no terminal attached.
    #[default]
    Unattended,
    Always,
    Never,
}

/// For the loop brake.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    pub burst: NonZeroU16,
    /// How often one wake is added back.
    #[serde(deserialize_with = "duration")]
    pub refill: Duration,
    /// Wakes without the operator before all stop; 0 is never.
    pub limit: u32,
}

impl Default for Budget {
    fn default() -> Self {
        Self { burst: const { NonZeroU16::new(60).unwrap() }, refill: Duration::from_secs(60), limit: 200 }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timings {
    /// How long no cell may have changed.
    #[serde(deserialize_with = "duration")]
    pub rest: Duration,
    /// How long the operator may not have pressed a key.
    #[serde(deserialize_with = "duration")]
    pub key_quiet: Duration,
    /// The same, before a native channel starts a turn behind their draft or their menu.
    #[serde(deserialize_with = "duration")]
    pub draft_quiet: Duration,
    /// How long a pasted line may take to show.
    #[serde(deserialize_with = "duration")]
    pub look: Duration,
    /// How long an Enter may take to empty the box.
    #[serde(deserialize_with = "duration")]
    pub retry: Duration,
    /// The first wait after a line was not taken. It doubles.
    #[serde(deserialize_with = "duration")]
    pub restage: Duration,
    /// The first wait for an agent that took a nudge to read. It doubles.
    #[serde(deserialize_with = "duration")]
    pub reminder: Duration,
    /// Where the doublings stop, and the gap between tries at a usage limit that names no reset time.
    #[serde(deserialize_with = "duration")]
    pub longest_gap: Duration,
    /// How long an unattended turn may go without a command or a hook before the operator is told.
    #[serde(deserialize_with = "duration")]
    pub long_turn: Duration,
    /// How long a wake is held before a host that allows it is nudged mid-turn.
    #[serde(deserialize_with = "duration")]
    pub mid_turn: Duration,
    /// How long a wake is held on something only a person can clear before they are told.
    #[serde(deserialize_with = "duration")]
    pub notify: Duration,
    /// How long an agent may rest on an unfinished task.
    #[serde(deserialize_with = "duration")]
    pub stall: Duration,
    /// The first wait after a turn died of an error that may pass. It doubles.
    #[serde(deserialize_with = "duration")]
    pub backoff: Duration,
}

impl Default for Timings {
    fn default() -> Self {
        Self {
            rest: Duration::from_millis(1200),
            key_quiet: Duration::from_secs(1),
            draft_quiet: Duration::from_secs(10),
            look: Duration::from_secs(3),
            retry: Duration::from_secs(3),
            restage: Duration::from_secs(60),
            reminder: Duration::from_secs(300),
            longest_gap: Duration::from_secs(3600),
            long_turn: Duration::from_secs(3600),
            mid_turn: Duration::from_secs(10),
            notify: Duration::from_secs(30),
            stall: Duration::from_secs(120),
            backoff: Duration::from_secs(30),
        }
    }
}

impl Timings {
    /// `first`, doubled `times` times.
    pub fn doubled(&self, first: Duration, times: u32) -> Duration {
        first.saturating_mul(2u32.saturating_pow(times)).min(self.longest_gap.max(first))
    }
}
