//! What the agent is doing, as far as its screen and its host's signals tell, and where its turns begin and end.

use super::Timings;
use super::view::{Process, View};
use crate::host::Signal;
use crate::host::prompt::Sight;
use scratchpad_proto::WaitingAt;
use std::time::{Duration, Instant};

/// How long an agent gets to draw its first screen.
const START: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Working,
    /// The host says that it works, and its screen has been still for `timings.stall`.
    Frozen,
    AtPrompt,
    Waiting(WaitingAt),
}

#[derive(Clone, Copy, PartialEq)]
pub enum TurnChange {
    Began,
    /// And the screen has come to rest.
    Ended,
}

pub struct Tracker {
    activity: Activity,
    since: Instant,
    in_turn: bool,
    /// When a line last went in. The screen takes a moment to show that it began a turn.
    submitted_at: Option<Instant>,
    /// Until its prompt has shown, when it stops counting as starting.
    starts_until: Option<Instant>,
    signal: Option<Signal>,
    deadline: Option<Instant>,
}

impl Tracker {
    pub fn new(now: Instant) -> Self {
        let (activity, deadline, starts_until) = (Activity::Working, Some(now), Some(now + START));
        Self { activity, since: now, in_turn: false, submitted_at: None, starts_until, signal: None, deadline }
    }

    pub fn activity(&self) -> Activity {
        self.activity
    }

    pub fn since(&self) -> Instant {
        self.since
    }

    pub fn in_turn(&self) -> bool {
        self.in_turn
    }

    /// The host's signal at the last update.
    pub fn signal(&self) -> Option<Signal> {
        self.signal
    }

    /// When the activity may change with no further output.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub fn line_submitted(&mut self, now: Instant) {
        (self.in_turn, self.submitted_at) = (true, Some(now));
        self.enter(Activity::Working, now);
    }

    /// `line` is ours, if it may be in the box.
    pub fn update(&mut self, view: &View, line: Option<&str>, timings: &Timings, now: Instant) -> Option<TurnChange> {
        if view.process() != Process::Running {
            self.deadline = None;
            return None;
        }
        let (screen, sight, signal) = (view.screen(), view.sight(line), view.signal());
        let still_since = view.last_change(sight).max(self.submitted_at.unwrap_or(view.last_change(sight)));
        let (rests_at, frozen_at) = (still_since + timings.rest, still_since + timings.stall.max(timings.rest));
        let (is_resting, is_busy) = (now >= rests_at, signal == Some(Signal::Busy));
        let table = view.recogniser().table();
        // While its window is unfocused, a host may hide its cursor. Then its title or its box says that it is idle.
        let is_hidden = view.operator().is_away()
            && table.is_some_and(|host| !host.idle_titles.is_empty() && !host.busy_titles.is_empty());
        let is_empty = sight == Sight::Empty
            || sight.holds_line()
            || sight == Sight::Elsewhere && (is_hidden || view.is_empty_unfocused());
        self.starts_until.take_if(|until| is_empty || now >= *until);
        let is_starting = self.starts_until.is_some() && (!is_resting || screen.text().trim().is_empty());

        let activity = match sight {
            _ if signal == Some(Signal::Dialog) => Activity::Waiting(WaitingAt::Dialog),
            _ if is_starting => Activity::Working,
            // Gemini CLI says that it works while its quota dialog is up.
            Sight::Elsewhere if is_busy && is_resting && table.is_some() => Activity::Waiting(WaitingAt::UnknownScreen),
            _ if is_busy && now >= frozen_at => Activity::Frozen,
            _ if is_busy => Activity::Working,
            _ if is_resting && is_empty => Activity::AtPrompt,
            Sight::PossibleDraft if is_resting => Activity::Waiting(WaitingAt::Draft),
            Sight::Elsewhere if is_resting => Activity::Waiting(WaitingAt::UnknownScreen),
            // A half-drawn frame shows neither a draft nor a dialog, and only a turn can make a silent host draw.
            _ if !screen.is_settled(now) && (signal.is_some() || self.activity != Activity::AtPrompt) => self.activity,
            _ if is_empty && self.activity == Activity::AtPrompt && (signal.is_some() || line.is_some()) => {
                self.activity
            }
            Sight::Draft => Activity::Waiting(WaitingAt::Draft),
            // A known host keeps its box up during a turn, and its dialogs may blink and so never rest.
            Sight::Elsewhere if table.is_some() && screen.takes_pastes() && !is_empty => {
                Activity::Waiting(WaitingAt::UnknownScreen)
            }
            _ => Activity::Working,
        };
        self.enter(activity, now);
        let moments = [
            Some(screen.settles_at()),
            Some(rests_at),
            Some(view.rests_at(timings)),
            is_busy.then_some(frozen_at),
            self.starts_until.filter(|_| is_starting),
        ];
        self.deadline = moments.into_iter().flatten().filter(|at| *at > now).min();

        // A turn can begin and die between two looks, so a new error counts as a turn too.
        let has_died = signal != self.signal && matches!(signal, Some(Signal::Error | Signal::LoginError));
        let has_begun = is_busy && self.signal != signal && self.signal != Some(Signal::Dialog);
        let is_over = match signal {
            Some(Signal::Busy | Signal::Dialog) => false,
            Some(_) => is_resting,
            None => activity == Activity::AtPrompt,
        };
        (self.signal, self.in_turn) = (signal, self.in_turn || is_busy || has_died);
        if self.in_turn && is_over {
            self.in_turn = false;
            return Some(TurnChange::Ended);
        }
        has_begun.then_some(TurnChange::Began)
    }

    fn enter(&mut self, activity: Activity, now: Instant) {
        if std::mem::replace(&mut self.activity, activity) != activity {
            self.since = now;
        }
    }
}
