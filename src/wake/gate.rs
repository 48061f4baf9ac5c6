//! Whether this is a moment at which typing cannot press anything.

use super::hold::Hold;
use super::operator::Operator;
use super::recogniser::Recogniser;
use super::timings::Timings;
use crate::host::Veto;
use crate::host::prompt::{Context, Sight};
use crate::term::screen::Screen;
use std::time::{Duration, Instant};

/// How often to ask again about things that raise no event.
const RECHECK: Duration = Duration::from_millis(250);

/// The state of the agent's pty. Asked only when a wake is pending.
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
    Stopped,
    Exited,
}

/// A hold, and when it may end without any further event.
pub struct Shut(pub Hold, pub Option<Instant>);

/// Everything that the relay knows about the agent and the person before it.
pub struct View {
    pub screen: Screen,
    pub operator: Operator,
    pub recogniser: Recogniser,
    pub timings: Timings,
    /// The agent was told to use no colours.
    pub unstyled: bool,
}

impl View {
    pub fn new(screen: Screen, recogniser: Recogniser, timings: Timings) -> Self {
        Self { screen, operator: Operator::default(), recogniser, timings, unstyled: false }
    }

    /// Lets the recogniser see the screen, if it holds a whole frame.
    pub fn observe(&mut self, now: Instant) {
        if self.screen.is_settled(now) {
            self.recogniser.observe(&self.screen);
        }
    }

    pub fn sight(&self, line: Option<&str>) -> Sight {
        let context = Context { line, maybe_drafting: self.operator.maybe_drafting(), unstyled: self.unstyled };
        self.recogniser.rules().map_or(Sight::Elsewhere, |host| host.prompt.look(&self.screen, context))
    }

    /// What forbids any typing at all, whatever the box holds.
    pub fn obstacle(&self, pty: &dyn Pty, now: Instant) -> Result<(), Shut> {
        let shut = |hold, until| Err(Shut(hold, until));
        match pty.state() {
            PtyState::Exited => return shut(Hold::Exited, None),
            PtyState::Stopped => return shut(Hold::Stopped, None),
            PtyState::Stalled => return shut(Hold::OutputStalled, None),
            PtyState::Behind => return shut(Hold::Restless, Some(now)),
            PtyState::LineMode => return shut(Hold::LineMode, Some(now + RECHECK)),
            PtyState::Ready if self.screen.is_lost() => return shut(Hold::ScreenLost, None),
            PtyState::Ready if !self.screen.takes_pastes() => return shut(Hold::NoPaste, None),
            PtyState::Ready => {}
        }
        if self.operator.keys.in_paste() {
            return shut(Hold::Pasting, None);
        } else if !self.operator.keys.between_units() {
            return shut(Hold::Typing, self.operator.keys.gives_up_at());
        }
        let quiet_at = self.operator.quiet_at(self.timings.key_quiet, &self.screen);
        if quiet_at.is_some_and(|at| now < at) {
            return shut(Hold::Typing, quiet_at);
        }
        match self.recogniser.rules().and_then(|host| host.veto(&self.screen)) {
            Some(Veto::Busy) => shut(Hold::Busy, None),
            Some(Veto::Dialog) => shut(Hold::Dialog, None),
            None if now < self.screen.whole_at() => shut(Hold::Restless, Some(self.screen.whole_at())),
            None => Ok(()),
        }
    }

    /// How many rows, from the top, must be still. Clocks tick below a known host's box.
    pub fn watched_rows(&self, sight: Sight) -> usize {
        let in_known_box = self.recogniser.known_host().is_some() && sight != Sight::Elsewhere;
        if in_known_box { self.screen.cursor().y + 1 } else { self.screen.rows() }
    }

    /// When the screen will have rested, if nothing more changes.
    pub fn rests_at(&mut self, sight: Sight, now: Instant) -> Instant {
        self.screen.compare_rows(now);
        self.screen.last_change(self.watched_rows(sight)) + self.timings.rest
    }

    /// The reason to give while the box is not ours to type in.
    pub fn hold_for(&self, sight: Sight, resting: bool) -> Hold {
        match sight {
            Sight::Draft | Sight::Stray => Hold::Draft,
            // A known host keeps its box up during a turn; another may not.
            Sight::Elsewhere if self.recogniser.known_host().is_some() => Hold::NoPrompt,
            Sight::Elsewhere if resting && self.recogniser.rules().is_some() => Hold::NoPrompt,
            Sight::Elsewhere if resting => Hold::NoMark,
            _ => Hold::Restless,
        }
    }

    pub fn has_read_everything(pty: &dyn Pty, now: Instant) -> Result<(), Shut> {
        if pty.has_unread_input() { Err(Shut(Hold::NotReading, Some(now + RECHECK))) } else { Ok(()) }
    }
}
