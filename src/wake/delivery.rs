//! Typing one line: gate, focus, stage, look, Enter, confirm, retry, take back.

use super::brake::Brake;
use super::gate::{Pty, Shut, View};
use super::hold::Hold;
use super::ledger::{Ledger, Ticket};
use super::pointer;
use crate::host::prompt::Sight;
use crate::term::keys::{erase, paste};
use std::time::{Duration, Instant};

const FOCUS_IN: &[u8] = b"\x1b[I";
const FOCUS_OUT: &[u8] = b"\x1b[O";
/// One Enter and two retries.
const MAX_ENTERS: u8 = 3;
/// How long an agent gets to show its box after a focus-in.
const FOCUS_REPAINT: Duration = Duration::from_millis(1000);
/// How long an operator's key waits to see where our line is, and then for the DELs to go ahead alone.
const YIELD_LOOK: Duration = Duration::from_millis(50);
const YIELD_GAP: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Idle,
    /// Focus-in was sent to an agent that hides its cursor while the operator is away.
    Focusing {
        until: Instant,
    },
    Staged {
        until: Instant,
        painted: Option<Instant>,
    },
    Entered {
        until: Instant,
    },
    /// An operator's key waits for the box to be cleared. `unseen`: our paste may not be painted yet.
    Yielding {
        until: Instant,
        unseen: bool,
    },
    Withdrawing {
        until: Instant,
    },
}

/// A line that we typed and that may still be in the box.
struct Line {
    text: String,
    ticket: Ticket,
    enters: u8,
    /// It has been counted as a nudge.
    confirmed: bool,
    /// DELs were sent for it, and the screen has not rested since.
    withdrawn: bool,
    /// Set while the agent may hold the line without having painted it.
    unpainted: Option<Unpainted>,
}

#[derive(Clone, Copy)]
struct Unpainted {
    since: Instant,
    /// Characters of earlier tries that were never painted either.
    earlier: usize,
}

impl Line {
    /// How many characters of ours the box may hold.
    fn length(&self) -> usize {
        self.text.chars().count() + self.unpainted.map_or(0, |unpainted| unpainted.earlier)
    }
}

pub struct Confirmed {
    pub line: String,
    pub by: &'static str,
}

/// What one step works on.
pub struct Step<'a> {
    pub view: &'a mut View,
    pub ledger: &'a mut Ledger,
    pub brake: &'a mut Brake,
    pub pty: &'a dyn Pty,
    /// Bytes on their way to the agent.
    pub out: &'a mut Vec<u8>,
    pub paused: bool,
    /// Since when a wake has been pending.
    pub waiting_since: Option<Instant>,
    pub now: Instant,
}

/// When to step again if nothing else happens, or why nothing can be typed.
type Outcome = Result<Option<Instant>, Shut>;

pub struct Delivery {
    phase: Phase,
    line: Option<Line>,
    /// Lines in a row that were not taken, and when to try again.
    failures: Option<(u32, Instant)>,
    focus_lent: bool,
    /// The screen on which a focus-in last showed no empty box.
    focused_in_vain: Option<u64>,
    pub confirmed: Option<Confirmed>,
}

impl Delivery {
    pub fn new() -> Self {
        Self {
            phase: Phase::Idle,
            line: None,
            failures: None,
            focus_lent: false,
            focused_in_vain: None,
            confirmed: None,
        }
    }

    /// Whether there is anything to do besides waiting for a post.
    pub fn is_active(&self) -> bool {
        self.phase != Phase::Idle || self.line.is_some() || self.focus_lent
    }

    pub fn is_typing(&self) -> bool {
        self.phase != Phase::Idle
    }

    /// Whether the operator's keys must wait.
    pub fn is_yielding(&self) -> bool {
        matches!(self.phase, Phase::Yielding { .. } | Phase::Withdrawing { .. })
    }

    /// The pads of a line that got its Enter and was not seen to leave.
    pub fn unconfirmed(&self) -> Option<&Ticket> {
        self.line.as_ref().filter(|line| line.enters > 0 && !line.confirmed).map(|line| &line.ticket)
    }

    pub fn forgive_failures(&mut self) {
        self.failures = None;
    }

    /// The operator pressed a key. `can_inject`: the input before it ended on a whole unit.
    pub fn interrupt(&mut self, view: &View, can_inject: bool, now: Instant) {
        self.focused_in_vain = None;
        let yielding = |unseen| Phase::Yielding { until: now + YIELD_LOOK, unseen };
        let left_behind = self.line.as_ref().filter(|line| can_inject && !line.confirmed && !line.withdrawn);
        let left_behind = left_behind.map(|line| (view.sight(Some(&line.text)), line.unpainted.is_some()));
        self.phase = match self.phase {
            Phase::Staged { painted, .. } => yielding(painted.is_none()),
            Phase::Entered { .. } => yielding(false),
            Phase::Idle | Phase::Focusing { .. } => match left_behind {
                Some((sight, _)) if holds_line(sight) => yielding(false),
                Some((Sight::Empty, true)) => yielding(true),
                _ => Phase::Idle,
            },
            phase => phase,
        };
        if self.phase == Phase::Idle {
            self.trust_the_screen();
        }
    }

    /// The line was painted, or an operator's key has gone in behind it and blind DELs would erase that.
    fn trust_the_screen(&mut self) {
        self.line.iter_mut().for_each(|line| line.unpainted = None);
    }

    pub fn step(&mut self, step: &mut Step) -> Outcome {
        if self.unconfirmed().is_some_and(|ticket| step.ledger.has_acted(ticket)) {
            self.confirm(step, "the agent's read");
        }
        let before = self.phase;
        let sight = step.view.sight(self.line.as_ref().map(|line| line.text.as_str()));
        if matches!(sight, Sight::Ours | Sight::OursAndNewline) {
            self.trust_the_screen();
        }
        let outcome = match self.phase {
            Phase::Idle => self.idle(step, sight),
            Phase::Focusing { until } => self.focusing(step, sight, until),
            Phase::Staged { until, painted } => self.staged(step, sight, until, painted),
            Phase::Entered { until } => Ok(self.entered(step, sight, until)),
            Phase::Yielding { until, unseen } => Ok(self.yielding(step, sight, until, unseen)),
            Phase::Withdrawing { until } => Ok(self.wait(step, until)),
        };
        if self.phase == Phase::Idle && self.focus_lent && step.view.operator.keys.between_units() {
            self.focus_lent = false;
            if step.view.operator.away && step.view.screen.takes_focus_reports() {
                step.out.extend_from_slice(FOCUS_OUT);
            }
        }
        // Back at idle, the gate has yet to say what comes next.
        if self.phase == Phase::Idle && before != Phase::Idle { Ok(Some(step.now)) } else { outcome }
    }

    fn idle(&mut self, step: &mut Step, sight: Sight) -> Outcome {
        let now = step.now;
        if self.line.as_ref().is_some_and(|line| line.confirmed && !step.ledger.has_unread(&line.ticket))
            && !holds_line(sight)
            && sight != Sight::Elsewhere
        {
            self.line = None;
        }
        if self.line.is_none() {
            if !step.ledger.is_ready(now) {
                return Ok(None);
            }
            self.allowance(step)?;
        }
        if let Some(until) = step.ledger.gathering_until(now) {
            return Ok(Some(until));
        }
        step.view.obstacle(step.pty, now)?;
        let rests_at = step.view.rests_at(sight, now);
        if now < rests_at {
            let mid_turn = step.view.recogniser.rules().is_some_and(|host| host.mid_turn) && sight == Sight::Empty;
            let mid_turn_at = step.waiting_since.filter(|_| mid_turn).map(|since| since + step.view.timings.mid_turn);
            if mid_turn_at.is_none_or(|at| now < at) {
                let until = mid_turn_at.map_or(rests_at, |at| at.min(rests_at));
                return Err(Shut(step.view.hold_for(sight, false), Some(until)));
            }
        }
        View::has_read_everything(step.pty, now)?;
        let screen = &step.view.screen;
        let hidden_by_focus = step.view.operator.away && screen.takes_focus_reports() && sight == Sight::Elsewhere;
        let looks = Some(screen.fingerprint(screen.rows()));
        if hidden_by_focus && step.view.recogniser.rules().is_some() && self.focused_in_vain != looks {
            step.out.extend_from_slice(FOCUS_IN);
            (self.focus_lent, self.focused_in_vain) = (true, looks);
            return Ok(self.begin(Phase::Focusing { until: now + FOCUS_REPAINT }));
        }
        self.at_rest(step, sight)
    }

    /// The holds that are policy rather than the state of the screen.
    fn allowance(&self, step: &Step) -> Result<(), Shut> {
        if step.paused {
            Err(Shut(Hold::Paused, None))
        } else if let Some(limit) = step.brake.stopped_after() {
            Err(Shut(Hold::BrakeStopped(limit), None))
        } else if let Some(until) = step.brake.slowed_until(step.now) {
            Err(Shut(Hold::BrakeSlowed, Some(until)))
        } else if let Some((_, until)) = self.failures.filter(|(_, until)| step.now < *until) {
            Err(Shut(Hold::NotTaken, Some(until)))
        } else {
            Ok(())
        }
    }

    fn focusing(&mut self, step: &mut Step, sight: Sight, until: Instant) -> Outcome {
        if sight == Sight::Elsewhere || step.view.obstacle(step.pty, step.now).is_err() {
            return Ok(self.wait(step, until).map(|until| next_look(step, until)));
        }
        self.phase = Phase::Idle;
        if sight != Sight::Draft {
            self.focused_in_vain = None;
        }
        self.at_rest(step, sight)
    }

    /// The gate is open: settle what became of an earlier line, then stage a new one.
    fn at_rest(&mut self, step: &mut Step, sight: Sight) -> Outcome {
        if holds_line(sight) {
            return self.resume_line(step, sight);
        }
        if sight == Sight::Empty && self.unconfirmed().is_some() {
            self.confirm(step, "the line left the box");
        }
        // An agent that has drawn nothing since the paste may be frozen, with the line in its box.
        let drawn_at = step.view.screen.last_change(step.view.watched_rows(sight));
        self.line.take_if(|line| match sight {
            Sight::Empty => line.unpainted.is_none_or(|unpainted| drawn_at > unpainted.since),
            Sight::Draft => line.confirmed || line.withdrawn,
            _ => false,
        });
        if sight != Sight::Empty {
            return Err(Shut(step.view.hold_for(sight, true), None));
        }
        if !step.ledger.is_ready(step.now) {
            return Ok(None);
        }
        self.allowance(step)?;
        let (screen, ticket) = (&step.view.screen, step.ledger.ticket(step.now));
        // A line that makes the box scroll cannot be checked.
        let room = (screen.rows() * screen.row(0).len() / 8).max(150);
        let limit = step.view.recogniser.rules().map_or(room, |host| host.paste_limit.min(room));
        let text = pointer::nudge(&ticket.due, limit);
        tracing::info!("staging: {text}");
        step.out.extend(paste(&text));
        let unpainted = Some(Unpainted { since: step.now, earlier: self.line.as_ref().map_or(0, Line::length) });
        self.line = Some(Line { text, ticket, enters: 0, confirmed: false, withdrawn: false, unpainted });
        Ok(self.begin(Phase::Staged { until: step.now + step.view.timings.look, painted: None }))
    }

    /// Our line is on a resting screen: its Enter was lost, a dialog hid it, or the agent put it back.
    fn resume_line(&mut self, step: &mut Step, sight: Sight) -> Outcome {
        let allowance = self.allowance(step);
        let Some(line) = &mut self.line else { return Ok(None) };
        let wanted = step.ledger.has_unread(&line.ticket);
        if std::mem::take(&mut line.confirmed) {
            step.ledger.forget_nudges();
        }
        if line.withdrawn && (allowance.is_err() || !wanted) {
            // DELs do nothing here, as in vi's command mode. More would not help.
            return allowance.map(|()| None);
        }
        line.withdrawn = false;
        if line.enters >= MAX_ENTERS || sight == Sight::Stray {
            return Ok(self.give_up(step, sight));
        }
        if allowance.is_err() || !wanted {
            return Ok(self.withdraw(step, sight));
        }
        if sight == Sight::OursAndNewline {
            step.out.extend(erase(1));
            line.enters = line.enters.max(1);
            // It takes one more rest to be sure that the next Enter is not read as part of a paste.
            return Ok(self.begin(Phase::Entered { until: step.now + step.view.timings.retry }));
        }
        Ok(self.press_enter(step))
    }

    fn staged(&mut self, step: &mut Step, sight: Sight, until: Instant, painted: Option<Instant>) -> Outcome {
        let now = step.now;
        let obstacle = step.view.obstacle(step.pty, now).err().map(|Shut(hold, _)| hold);
        if sight == Sight::Ours && obstacle.is_none() && step.out.is_empty() {
            if step.paused || !self.line.as_ref().is_some_and(|line| step.ledger.has_unread(&line.ticket)) {
                return Ok(self.withdraw(step, sight));
            }
            let mut painted = painted.unwrap_or(now);
            if step.view.recogniser.known_host().is_none() {
                // With no status to say that a turn has begun, any change starts the delay again.
                step.view.screen.compare_rows(now);
                painted = painted.max(step.view.screen.last_change(usize::MAX));
            }
            let enter_at = painted + step.view.recogniser.rules().map_or(Duration::ZERO, |host| host.enter_delay);
            if now >= enter_at {
                return Ok(self.press_enter(step));
            }
            if now < until {
                self.phase = Phase::Staged { until, painted: Some(painted) };
                return Ok(Some(enter_at));
            }
        }
        let whole = now >= step.view.screen.whole_at();
        let misplaced = sight == Sight::Stray && step.view.screen.is_settled(now);
        let turn_began = sight == Sight::Ours && obstacle == Some(Hold::Busy) && whole;
        if now < until && !misplaced && !turn_began {
            return Ok(Some(next_look(step, until)));
        }
        self.phase = Phase::Idle;
        Ok(match sight {
            _ if matches!(obstacle, Some(Hold::Stopped | Hold::Exited | Hold::LineMode)) => None,
            // The screen is behind the host's report, and the DELs would go to the dialog.
            Sight::Ours if obstacle == Some(Hold::Dialog) => None,
            Sight::Ours => self.withdraw(step, sight),
            // In another field it was bad luck. In the box itself, the next try would go the same way.
            Sight::Stray if step.view.sight(None) == Sight::Elsewhere => self.withdraw(step, sight),
            Sight::Stray | Sight::OursAndNewline => self.give_up(step, sight),
            Sight::Empty | Sight::Draft if obstacle.is_none() => self.back_off(step),
            _ => None,
        })
    }

    fn press_enter(&mut self, step: &mut Step) -> Option<Instant> {
        let line = self.line.as_mut()?;
        line.enters += 1;
        tracing::info!("Enter {} of at most {MAX_ENTERS}", line.enters);
        step.out.push(b'\r');
        self.begin(Phase::Entered { until: step.now + step.view.timings.retry })
    }

    fn entered(&mut self, step: &mut Step, sight: Sight, until: Instant) -> Option<Instant> {
        let whole = step.now >= step.view.screen.whole_at();
        if whole && sight == Sight::Empty && self.unconfirmed().is_some() {
            self.confirm(step, "the line left the box");
        }
        if self.unconfirmed().is_none() && !holds_line(sight) {
            self.phase = Phase::Idle;
            return None;
        }
        self.wait(step, until).map(|until| next_look(step, until))
    }

    fn yielding(&mut self, step: &mut Step, sight: Sight, until: Instant, unseen: bool) -> Option<Instant> {
        let (entered, late) = (self.line.as_ref().is_some_and(|line| line.enters > 0), step.now >= until);
        // Input is taken in order, so DELs behind a paste that is not painted yet still remove it.
        let unpainted = unseen && late && matches!(sight, Sight::Empty | Sight::Draft);
        if holds_line(sight) && (late || !entered) || unpainted {
            tracing::info!("an operator's key cancels the delivery");
            return self.withdraw(step, sight);
        }
        if entered && sight == Sight::Empty {
            if self.unconfirmed().is_some() {
                self.confirm(step, "the line left the box");
            }
            return self.wait(step, step.now);
        }
        if late {
            self.trust_the_screen();
        }
        self.wait(step, until)
    }

    fn confirm(&mut self, step: &mut Step, by: &'static str) {
        let Some(line) = &mut self.line else { return };
        tracing::info!("nudge confirmed: {by}");
        step.ledger.submitted(&line.ticket, &step.view.timings, step.now);
        step.brake.spend(step.now);
        (line.confirmed, self.failures) = (true, None);
        self.confirmed = Some(Confirmed { line: line.text.clone(), by });
    }

    fn withdraw(&mut self, step: &mut Step, sight: Sight) -> Option<Instant> {
        let line = self.line.as_mut()?;
        tracing::info!("taking the line back");
        step.out.extend(erase(line.length() + usize::from(sight == Sight::OursAndNewline)));
        (line.withdrawn, line.enters, line.unpainted) = (true, 0, None);
        self.begin(Phase::Withdrawing { until: step.now + YIELD_GAP })
    }

    fn give_up(&mut self, step: &mut Step, sight: Sight) -> Option<Instant> {
        self.back_off(step);
        self.withdraw(step, sight)
    }

    fn back_off(&mut self, step: &Step) -> Option<Instant> {
        let (earlier, timings) = (self.failures.map_or(0, |(count, _)| count), &step.view.timings);
        let gap = timings.doubled(timings.restage, earlier);
        tracing::warn!("the agent did not take the line; trying again in {gap:?}");
        self.failures = Some((earlier + 1, step.now + gap));
        None
    }

    fn begin(&mut self, phase: Phase) -> Option<Instant> {
        self.phase = phase;
        match phase {
            Phase::Idle => None,
            Phase::Focusing { until }
            | Phase::Staged { until, .. }
            | Phase::Entered { until }
            | Phase::Yielding { until, .. }
            | Phase::Withdrawing { until } => Some(until),
        }
    }

    /// Stays in the phase until `until`, then goes idle.
    fn wait(&mut self, step: &Step, until: Instant) -> Option<Instant> {
        if step.now < until { Some(until) } else { self.begin(Phase::Idle) }
    }
}

fn holds_line(sight: Sight) -> bool {
    matches!(sight, Sight::Ours | Sight::OursAndNewline | Sight::Stray)
}

/// Output brings the next look by itself; a frame that ends by falling silent does not.
fn next_look(step: &Step, until: Instant) -> Instant {
    let screen = &step.view.screen;
    [screen.whole_at(), screen.settles_at()].into_iter().filter(|at| *at > step.now).fold(until, Instant::min)
}
