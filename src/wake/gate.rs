//! Whether this is a moment at which a keystroke of ours cannot press anything. What the box holds is checked apart.

use super::Timings;
use super::view::{Process, View};
use crate::host::Signal;
use scratchpad_proto::Hold;
use std::time::{Duration, Instant};

/// How often to ask again about things that raise no event.
pub const RECHECK: Duration = Duration::from_millis(250);

/// The state of the agent's pty. It costs system calls, so it is asked for only while a wake is pending.
pub trait Pty {
    fn state(&self) -> PtyState;
    /// Whether bytes written earlier are still unread.
    fn has_unread_input(&self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PtyState {
    /// Raw, and all of the agent's output has been seen.
    Ready,
    /// There is output that the screen does not show yet.
    Behind,
    /// That, and the operator's terminal is not taking any.
    Stalled,
    LineMode,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Held {
    pub reason: Hold,
    /// When it may end without any further event.
    pub until: Option<Instant>,
}

impl Held {
    pub fn until(reason: Hold, until: Instant) -> Self {
        Self { reason, until: Some(until) }
    }
}

impl From<Hold> for Held {
    fn from(reason: Hold) -> Self {
        Self { reason, until: None }
    }
}

/// The checks that one keystroke is excused from.
#[derive(Clone, Copy)]
pub struct Waiver {
    /// The operator's latest keys have been kept back, so the agent has not seen them.
    pub keys_are_parked: bool,
    pub turn_is_harmless: bool,
}

pub fn check(view: &View, pty: &dyn Pty, timings: &Timings, waiver: Waiver, now: Instant) -> Result<(), Held> {
    let (screen, keys) = (view.screen(), view.operator().keys());
    match view.process() {
        Process::Running => {}
        Process::Stopped => return Err(Hold::Stopped.into()),
        Process::Ending | Process::Exited(_) | Process::Dormant => return Err(Hold::Exited.into()),
    }
    match pty.state() {
        PtyState::Stalled => return Err(Hold::OutputStalled.into()),
        PtyState::Behind => return Err(Held::until(Hold::Restless, now)),
        PtyState::LineMode => return Err(Held::until(Hold::LineMode, now + RECHECK)),
        PtyState::Ready if screen.is_lost() => return Err(Hold::ScreenLost.into()),
        PtyState::Ready if !screen.takes_pastes() => return Err(Hold::NoPaste.into()),
        PtyState::Ready => {}
    }
    if !waiver.keys_are_parked {
        if keys.in_paste() {
            return Err(Hold::Pasting.into());
        } else if !keys.between_units() {
            return Err(Held { reason: Hold::Typing, until: keys.gives_up_at() });
        } else if let Some(at) = view.operator().quiet_at(timings.key_quiet, screen).filter(|at| now < *at) {
            return Err(Held::until(Hold::Typing, at));
        }
    }
    match view.signal() {
        Some(Signal::Dialog) => Err(Hold::Dialog.into()),
        Some(Signal::Busy) if !waiver.turn_is_harmless => Err(Hold::Busy.into()),
        _ if now < screen.whole_at() => Err(Held::until(Hold::Restless, screen.whole_at())),
        // The screen cannot show the effect of what the agent has not read.
        _ if pty.has_unread_input() => Err(Held::until(Hold::NotReading, now + RECHECK)),
        _ => Ok(()),
    }
}
