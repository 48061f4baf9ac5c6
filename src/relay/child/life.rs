//! Whether the agent is to end, to start again, or to be left as it is. No I/O.

use std::process::ExitStatus;
use std::time::{Duration, Instant};

/// Between the polite signal and SIGKILL.
const GRACE: Duration = Duration::from_secs(3);
/// The rest of a process group ends without telling us.
const GROUP_CHECK: Duration = Duration::from_millis(10);
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
/// A run this long starts the count of failures afresh.
const HEALTHY_RUN: Duration = Duration::from_secs(60);

/// Why the agent is being ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    Stop,
    Restart,
    /// The operator's terminal is gone. Only the agent is waited for, not the rest of its group.
    HangUp,
    /// An on-demand agent is not needed.
    Sleep,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Running,
    /// `kill_at` is gone once it was killed.
    Ending {
        kill_at: Option<Instant>,
        reason: Reason,
    },
    RestartAt {
        at: Instant,
        is_ordered: bool,
    },
    /// It has exited unasked, and the relay stays to show that.
    Remains,
    Dormant,
    Over,
}

/// What an agent's end means.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Ordered,
    WillRestart,
    Unasked,
}

pub enum Due {
    Kill,
    Restart { is_ordered: bool },
    Dormant,
}

pub struct Life {
    stage: Stage,
    max_restarts: u32,
    failures: u32,
    /// The end was asked for, so a stalled terminal is not waited for.
    is_hurried: bool,
    was_stopped: bool,
    /// When a signal that usually ends an agent was last passed on.
    signalled_at: Option<Instant>,
}

impl Life {
    pub fn new(max_restarts: u32, is_dormant: bool) -> Self {
        Self {
            stage: if is_dormant { Stage::Dormant } else { Stage::Running },
            max_restarts,
            failures: 0,
            is_hurried: false,
            was_stopped: false,
            signalled_at: None,
        }
    }

    pub fn is_running(&self) -> bool {
        self.stage == Stage::Running
    }

    pub fn is_dormant(&self) -> bool {
        self.stage == Stage::Dormant
    }

    /// For an on-demand agent that does not run.
    pub fn start(&mut self, now: Instant) {
        if matches!(self.stage, Stage::Dormant | Stage::Remains) {
            (self.stage, self.failures) = (Stage::RestartAt { at: now, is_ordered: false }, 0);
        }
    }

    pub fn is_over(&self) -> bool {
        self.stage == Stage::Over
    }

    pub fn is_hurried(&self) -> bool {
        self.is_hurried
    }

    /// By the operator's order.
    pub fn was_stopped(&self) -> bool {
        self.was_stopped
    }

    pub fn is_being_stopped(&self) -> bool {
        matches!(self.stage, Stage::Ending { reason: Reason::Stop | Reason::HangUp, .. } | Stage::Over)
    }

    pub fn end(&mut self, reason: Reason, now: Instant) {
        if reason == Reason::Sleep && !matches!(self.stage, Stage::Running | Stage::Remains) {
            return;
        }
        (self.is_hurried, self.was_stopped) = (reason == Reason::Stop, reason == Reason::Stop);
        let kill_at = match self.stage {
            Stage::Ending { kill_at, .. } => kill_at,
            Stage::Running => Some(now + GRACE),
            Stage::RestartAt { .. } | Stage::Remains | Stage::Dormant | Stage::Over => None,
        };
        self.stage = Stage::Ending { kill_at, reason };
    }

    /// The relay got a signal that usually ends a program, so nothing is to come after this agent.
    pub fn signalled(&mut self, now: Instant) {
        (self.max_restarts, self.signalled_at) = (0, Some(now));
        match &mut self.stage {
            Stage::Running | Stage::Ending { reason: Reason::HangUp, .. } => {}
            Stage::Ending { reason, .. } => *reason = Reason::Stop,
            stage => (*stage, self.is_hurried) = (Stage::Over, true),
        }
    }

    /// `may_remain`: the relay is detached, and nobody saw this end.
    pub fn ended(&mut self, status: ExitStatus, ran_for: Duration, may_remain: bool, now: Instant) -> Fate {
        self.is_hurried |= self.signalled_at.is_some_and(|at| now < at + GRACE);
        if let Stage::Ending { reason, .. } = self.stage {
            return if reason == Reason::HangUp { Fate::Unasked } else { Fate::Ordered };
        }
        if ran_for >= HEALTHY_RUN {
            self.failures = 0;
        }
        if !status.success() && self.failures < self.max_restarts {
            let backoff = FIRST_BACKOFF.saturating_mul(2u32.saturating_pow(self.failures)).min(LONGEST_BACKOFF);
            (self.failures, self.stage) =
                (self.failures + 1, Stage::RestartAt { at: now + backoff, is_ordered: false });
            return Fate::WillRestart;
        }
        self.give_up(may_remain);
        Fate::Unasked
    }

    pub fn give_up(&mut self, may_remain: bool) {
        self.stage = if may_remain && self.signalled_at.is_none() { Stage::Remains } else { Stage::Over };
    }

    /// Moves an ending along. After `Due::Restart` it counts as running, unless the caller gives up.
    pub fn advance(&mut self, has_ended: bool, group_lives: impl Fn() -> bool, now: Instant) -> Option<Due> {
        if let Stage::Ending { kill_at, reason } = self.stage {
            let lingers = kill_at.is_some() && (!has_ended || reason != Reason::HangUp && group_lives());
            if lingers && kill_at.is_some_and(|at| now >= at) {
                self.stage = Stage::Ending { kill_at: None, reason };
                return Some(Due::Kill);
            } else if !lingers && has_ended {
                self.stage = match reason {
                    Reason::Restart => Stage::RestartAt { at: now, is_ordered: true },
                    Reason::Sleep => Stage::Dormant,
                    Reason::Stop | Reason::HangUp => Stage::Over,
                };
                if reason == Reason::Sleep {
                    return Some(Due::Dormant);
                }
            }
        }
        match self.stage {
            Stage::RestartAt { at, is_ordered } if now >= at => {
                (self.stage, self.failures) = (Stage::Running, if is_ordered { 0 } else { self.failures });
                Some(Due::Restart { is_ordered })
            }
            _ => None,
        }
    }

    pub fn deadline(&self, now: Instant) -> Option<Instant> {
        match self.stage {
            // Its agent had exited already, so no event will move this along.
            Stage::Ending { kill_at: None, reason: Reason::Sleep } => Some(now + GROUP_CHECK),
            Stage::Ending { kill_at, .. } => kill_at.map(|at| at.min(now + GROUP_CHECK)),
            Stage::RestartAt { at, .. } => Some(at),
            Stage::Running | Stage::Remains | Stage::Dormant | Stage::Over => None,
        }
    }
}
