//! Turns that were cut short by an error, a usage limit or a crash: when to try again, and when to stop trying.

use crate::host::Outcome;
use crate::wake::Timings;
use crate::wake::gate::Held;
use scratchpad_proto::{Cause, Failure, Hold};
use std::time::{Duration, Instant};

/// With the default back-off, these take about a quarter of an hour.
const MAX_RETRIES: u32 = 5;
/// A host may compact its conversation at the next prompt. If that did not help, more prompts will not.
const MAX_CONTEXT_RETRIES: u32 = 1;
/// A turn that crashes the agent, as by running out of memory, will do so again.
const MAX_CRASHES: u32 = 3;
/// After this many reset times that did not hold, the host's times are no longer believed.
const MAX_FALSE_RESETS: u32 = 2;
/// Our clock and the API's may differ by a little.
const AFTER_RESET: u64 = 15;
/// A laptop's timers stand still while it sleeps, so a long wait for a time of day is taken in pieces.
const CLOCK_CHECK: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq)]
enum Retry {
    At(Instant),
    AtUnixTime(u64),
    /// Only the operator can mend it, so wakes are held.
    AfterOperator,
    /// Retries did not help. A new post still gets its nudge.
    GivenUp,
}

/// From a turn's failure until a turn succeeds.
struct Trouble {
    cause: Cause,
    retry: Retry,
    retries: u32,
    /// When the turn that is now trying again began.
    retrying_since: Option<Instant>,
    /// When others are to be told. `None` while a retry may still mend it.
    tell_at: Option<Instant>,
}

#[derive(Default)]
pub struct Recovery {
    trouble: Option<Trouble>,
    /// The agent was in the middle of something, and has had no line since.
    is_interrupted: bool,
    /// Turns in a row that ended with the agent's process.
    crashes: u32,
}

impl Recovery {
    /// Says whether the turn will be tried again. `unix_time` is the present.
    pub fn turn_ended(&mut self, outcome: Outcome, timings: &Timings, unix_time: u64, now: Instant) -> bool {
        // No host retries a request for this long, so such a turn got work done and its failure is a new one.
        let is_same = |trouble: &Trouble| trouble.retrying_since.is_none_or(|since| now < since + timings.reminder);
        let earlier = self.trouble.take().filter(is_same);
        let retries = earlier.as_ref().map_or(0, |trouble| trouble.retries + 1);
        let backoff = Retry::At(now + timings.doubled(timings.backoff, retries));
        let was_limited = earlier.as_ref().is_some_and(|trouble| matches!(trouble.cause, Cause::Limited { .. }));
        let distrusts_resets = was_limited && retries >= MAX_FALSE_RESETS;
        self.crashes = 0;
        let (cause, retry) = match outcome {
            Outcome::Success => return false,
            Outcome::Limited { until: Some(reset), resumes_by_itself } if !distrusts_resets => {
                // A host that should resume by itself is prodded too, if it has not after a while.
                let delay = if resumes_by_itself { timings.reminder.as_secs() } else { AFTER_RESET };
                let retry = if reset > unix_time { Retry::AtUnixTime(reset.saturating_add(delay)) } else { backoff };
                (Cause::Limited { until: Some(reset) }, retry)
            }
            Outcome::Limited { .. } => (Cause::Limited { until: None }, Retry::At(now + timings.longest_gap)),
            Outcome::Failed(failure @ (Failure::Login | Failure::Billing)) => {
                (Cause::Failed(failure), Retry::AfterOperator)
            }
            Outcome::Failed(failure @ Failure::Context) if retries >= MAX_CONTEXT_RETRIES => {
                (Cause::Failed(failure), Retry::GivenUp)
            }
            Outcome::Failed(failure) if retries >= MAX_RETRIES => (Cause::Failed(failure), Retry::GivenUp),
            Outcome::Failed(failure) => (Cause::Failed(failure), backoff),
        };
        let may_pass = matches!((cause, retry), (Cause::Failed(_), Retry::At(_)));
        let told_at = earlier.filter(|trouble| trouble.cause == cause).and_then(|trouble| trouble.tell_at);
        let tell_at = told_at.filter(|at| *at <= now).or((!may_pass).then_some(now));
        self.trouble = Some(Trouble { cause, retry, retries, retrying_since: None, tell_at });
        retry != Retry::GivenUp
    }

    pub fn turn_began(&mut self, now: Instant) {
        self.is_interrupted = false;
        if let Some(trouble) = &mut self.trouble {
            trouble.retrying_since.get_or_insert(now);
            trouble.tell_at.take_if(|at| *at > now);
        }
    }

    pub fn interrupt(&mut self) {
        self.is_interrupted = true;
    }

    /// A person is there, and decides what comes next.
    pub fn operator_key(&mut self) {
        *self = Self::default();
    }

    /// The operator says that the cause is mended.
    pub fn release(&mut self) {
        self.is_interrupted |= self.trouble.take().is_some_and(|trouble| trouble.retry == Retry::GivenUp);
    }

    /// A usage limit outlasts the process, though the host's own wait for it does not. Other failures may be mended.
    pub fn agent_restarted(&mut self) {
        match &mut self.trouble {
            Some(Trouble { cause: Cause::Limited { until }, retry, retrying_since: None, .. }) => {
                *retry = until.map_or(*retry, |reset| Retry::AtUnixTime(reset.saturating_add(AFTER_RESET)));
            }
            _ => self.release(),
        }
    }

    /// Call after `agent_restarted`, if the earlier process ended in a turn.
    pub fn crashed(&mut self, now: Instant) {
        self.crashes += 1;
        if self.crashes > MAX_CRASHES {
            let (cause, retry) = (Cause::Failed(Failure::Crashes), Retry::AfterOperator);
            self.trouble = Some(Trouble { cause, retry, retries: 0, retrying_since: None, tell_at: Some(now) });
            self.crashes = 0;
        }
    }

    /// Notices that the time for a retry has come. If none follows, as when prods are not allowed, others are told.
    pub fn tick(&mut self, timings: &Timings, unix_time: u64, now: Instant) {
        let Some(trouble) = self.trouble.as_mut().filter(|trouble| trouble.retrying_since.is_none()) else { return };
        match trouble.retry {
            Retry::AtUnixTime(time) if unix_time >= time => trouble.retry = Retry::At(now),
            Retry::At(at) if now >= at => drop(trouble.tell_at.get_or_insert(now + timings.notify)),
            _ => {}
        }
    }

    /// What the agent's last turn died of, unless another has begun.
    pub fn state(&self) -> Option<Cause> {
        self.trouble.as_ref().filter(|trouble| trouble.retrying_since.is_none()).map(|trouble| trouble.cause)
    }

    /// What others are to be told, and from when. It stands through retries, so that they are told once.
    pub fn concern(&self) -> Option<(Cause, Instant)> {
        self.trouble.as_ref().and_then(|trouble| Some((trouble.cause, trouble.tell_at?)))
    }

    /// A wake now would only be refused.
    pub fn hold(&self, unix_time: u64, now: Instant) -> Option<Held> {
        let reason = if matches!(self.state()?, Cause::Limited { .. }) { Hold::Limited } else { Hold::Failed };
        match self.trouble.as_ref()?.retry {
            Retry::At(at) => (now < at).then(|| Held::until(reason, at)),
            Retry::AtUnixTime(time) => {
                Some(Held::until(reason, now + Duration::from_secs(time.saturating_sub(unix_time)).min(CLOCK_CHECK)))
            }
            Retry::AfterOperator => Some(reason.into()),
            Retry::GivenUp => None,
        }
    }

    pub fn is_retrying(&self) -> bool {
        self.trouble.as_ref().is_some_and(|trouble| trouble.retrying_since.is_some())
    }

    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted
    }
}
