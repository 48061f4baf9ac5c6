//! Typing as a channel: one line is pasted into the agent's box, looked at, and then submitted or taken back.

use super::transitions::{self, Facts, Move, State};
use super::{Answer, Offer, Surroundings};
use crate::host::Signal;
use crate::host::prompt::Sight;
use crate::term::keys::{erase, paste};
use crate::wake::gate::{self, Held, RECHECK, Waiver};
use crate::wake::operator::UNPAINTED;
use crate::wake::pointer::Pointer;
use crate::wake::view::{Process, View};
use scratchpad_proto::Hold;
use std::time::{Duration, Instant};

const FOCUS_IN: &[u8] = b"\x1b[I";
const FOCUS_OUT: &[u8] = b"\x1b[O";
/// How long an agent gets to show its box after a focus-in.
const FOCUS_REPAINT: Duration = Duration::from_millis(1000);
/// How long an operator's key waits to see where a painted line is.
const YIELD_LOOK: Duration = Duration::from_millis(50);
/// How long it waits to see whether the end of a dialog has brought the line back.
const YIELD_REPAINT: Duration = Duration::from_millis(500);
const ERASE_HEAD_START: Duration = Duration::from_millis(20);
/// Every box shows this many characters without scrolling.
const LEAST_ROOM: usize = 150;

/// A line that we pasted, until it is seen to be gone.
struct Line {
    pointer: Pointer,
    text: String,
    pasted_at: Instant,
    /// Since when it has been on the screen without a break.
    shown_since: Option<Instant>,
    was_painted: bool,
    enters: u8,
    /// The rows around it at its latest Enter.
    around: Option<String>,
    erased_at: Option<Instant>,
    outdated: Option<Outdated>,
}

/// The screen at a moment when the agent had yet to paint a key, or the end of a dialog.
#[derive(Clone, Copy)]
struct Outdated {
    cursor_row: u64,
    whole: u64,
    /// When the key went in. A dialog has no such time: it may end at any moment.
    key_at: Option<Instant>,
}

impl Outdated {
    fn of(view: &View, key_at: Option<Instant>) -> Self {
        let screen = view.screen();
        Self { cursor_row: screen.cursor_row_fingerprint(), whole: screen.text_fingerprint(0..screen.rows()), key_at }
    }
}

enum Keystroke {
    FocusIn,
    FocusOut,
    Paste(String),
    Enter,
    Erase(usize),
}

pub struct Typing {
    state: State,
    /// When the state's time is up.
    until: Option<Instant>,
    line: Option<Line>,
    /// When the agent was last found not to have read its input, or first found running after a stop.
    behind_at: Option<Instant>,
    was_stopped: bool,
    has_lent_focus: bool,
    /// A fingerprint of the screen on which a focus-in last showed no empty box.
    focused_in_vain: Option<u64>,
    /// Takes the line back where it would press Enter.
    is_rehearsal: bool,
    out: Vec<u8>,
    deadline: Option<Instant>,
}

impl Typing {
    pub fn new(is_rehearsal: bool) -> Self {
        let (until, line, behind_at, has_lent_focus, focused_in_vain, out, deadline) = Default::default();
        Self {
            state: State::Idle,
            until,
            line,
            behind_at,
            was_stopped: false,
            has_lent_focus,
            focused_in_vain,
            is_rehearsal,
            out,
            deadline,
        }
    }

    /// Whether it has something to finish, even with no offer.
    pub fn is_active(&self) -> bool {
        self.state != State::Idle || self.has_lent_focus
    }

    /// Whether it is waiting for a particular frame, and so must see each one.
    pub fn is_under_way(&self) -> bool {
        !matches!(self.state, State::Idle | State::Unsettled)
    }

    /// Whether the agent may have taken our line, or be about to.
    pub fn has_the_wake(&self) -> bool {
        self.is_under_way() || self.line.as_ref().is_some_and(|line| line.enters > 0)
    }

    /// Whether the operator's keys must be kept back.
    pub fn parks_keys(&self) -> bool {
        matches!(self.state, State::Yielding | State::Erasing)
    }

    pub fn line(&self) -> Option<&str> {
        self.line.as_ref().map(|line| line.text.as_str())
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline.into_iter().chain(self.until).chain(self.key_forgotten_at()).min()
    }

    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.out)
    }

    /// The operator pressed a key. `may_inject`: what the agent got before it ended on a whole unit.
    pub fn interrupt(&mut self, view: &View, may_inject: bool, now: Instant) {
        self.focused_in_vain = None;
        let is_in_the_way = self.sight(view).holds_line();
        let soon = now + YIELD_LOOK;
        match self.state {
            // DELs need a look, so the key waits for the paint. An agent that is not painting would not show it sooner.
            State::Staged if self.line.as_ref().is_some_and(|line| !line.was_painted) => {
                self.enter(State::Yielding, self.until.max(Some(soon)));
            }
            State::Staged | State::Entered => self.enter(State::Yielding, Some(soon)),
            State::Unsettled if may_inject && is_in_the_way => self.enter(State::Yielding, Some(soon)),
            State::Unsettled if let Some(until) = self.repaint_due(view, now).filter(|_| may_inject) => {
                self.enter(State::Yielding, Some(until));
            }
            State::Focusing => self.settle(),
            State::Idle | State::Unsettled | State::Yielding | State::Erasing => {}
        }
    }

    /// A key has reached the agent. Until the box is redrawn, a look does not show what DELs or Enter would hit.
    pub fn key_went_in(&mut self, view: &View, now: Instant) {
        if let Some(line) = self.line.as_mut().filter(|_| view.signal() != Some(Signal::Dialog)) {
            line.outdated = Some(Outdated::of(view, Some(now)));
        }
    }

    pub fn step(&mut self, offer: Option<&Offer>, at: &Surroundings) -> Answer {
        if offer.is_none() && !self.is_active() {
            self.deadline = None;
            return Answer::Quiet;
        }
        self.note_paint(at);
        if std::mem::replace(&mut self.was_stopped, at.view.process() == Process::Stopped) && !self.was_stopped {
            self.behind_at = Some(at.now);
        }
        let (mut facts, before) = (self.facts(offer, at), self.state);
        if facts.gate.is_err_and(|held| held.reason == Hold::NotReading) && !self.is_under_way() {
            self.behind_at = Some(at.now);
        }
        let mut chosen = transitions::next(self.state, &facts);
        if (before, chosen) == (State::Focusing, Move::Settle) {
            // The repaint that we asked for is no sign of a turn.
            self.settle();
            if matches!(facts.sight, Sight::Empty | Sight::Ours | Sight::OursAndNewline) {
                self.focused_in_vain = None;
            }
            (facts.rest, facts.focus_may_help) = (Ok(()), false);
            chosen = transitions::next(self.state, &facts);
        }
        let outcome = self.make(chosen, offer, &facts, at);
        if !self.is_under_way() && self.has_lent_focus && self.send(Keystroke::FocusOut, &facts, at).is_ok() {
            self.has_lent_focus = false;
        }
        self.deadline = match outcome {
            Err(held) => held.until,
            Ok(_) if self.is_under_way() => self.next_look(at),
            // The new state has yet to say what comes next.
            Ok(_) => (chosen != Move::Wait).then_some(at.now),
        };
        outcome.unwrap_or_else(|held| Answer::Held(held.reason))
    }

    fn make(&mut self, chosen: Move, offer: Option<&Offer>, facts: &Facts, at: &Surroundings) -> Result<Answer, Held> {
        let screen = at.view.screen();
        match chosen {
            Move::Wait => {}
            Move::Hold(held) => return Err(held),
            Move::Settle => self.settle(),
            Move::LendFocus => {
                self.send(Keystroke::FocusIn, facts, at)?;
                (self.has_lent_focus, self.focused_in_vain) = (true, Some(screen.fingerprint(screen.rows())));
                self.enter(State::Focusing, Some(at.now + FOCUS_REPAINT));
            }
            Move::Paste => return offer.map_or(Ok(Answer::Quiet), |offer| self.stage(offer, facts, at)),
            Move::PressEnter if !self.is_rehearsal => return self.press_enter(facts, at),
            Move::EraseNewline => {
                self.send(Keystroke::Erase(1), facts, at)?;
                // It takes one more rest to be sure that the next Enter is not read as part of a paste.
                self.enter(State::Entered, Some(at.now + at.timings.retry));
            }
            Move::TakeBack | Move::PressEnter => return self.take_back(facts, at).map(|()| Answer::Withdrawn),
            Move::GiveUp => return self.take_back(facts, at).map(|()| Answer::Failed),
            Move::Fail => {
                self.settle();
                return Ok(Answer::Failed);
            }
            Move::Confirm | Move::Forget => {
                // From here on the same words are somebody else's, such as a menu's that quotes them.
                self.line = None;
                self.settle();
                return Ok(if chosen == Move::Confirm { Answer::Submitted } else { Answer::Withdrawn });
            }
        }
        Ok(Answer::Quiet)
    }

    /// The only way by which bytes leave. Whatever the table chose, they need an open gate and the right box.
    fn send(&mut self, keystroke: Keystroke, facts: &Facts, at: &Surroundings) -> Result<(), Held> {
        let given = |is_right: bool| if is_right { Ok(()) } else { Err(Held::from(facts.obstacle)) };
        let operator = at.view.operator();
        let (allowed, bytes) = match keystroke {
            Keystroke::FocusIn => (facts.gate, FOCUS_IN.into()),
            // It restores what the terminal last said, and is no key.
            Keystroke::FocusOut => {
                let is_needed = operator.is_away() && at.view.screen().takes_focus_reports();
                (given(operator.keys().between_units()), if is_needed { FOCUS_OUT.into() } else { Vec::new() })
            }
            Keystroke::Paste(text) => (facts.gate.and(given(facts.sight == Sight::Empty)), paste(&text)),
            Keystroke::Enter => {
                let key = at.view.recogniser().trusted().map(|host| host.submit_key.bytes());
                (facts.gate.and(given(facts.sight == Sight::Ours)), key.unwrap_or_default().into())
            }
            Keystroke::Erase(count) => (facts.erase_gate.and(given(facts.sight.holds_line())), erase(count)),
        };
        allowed.map(|()| self.out.extend(bytes))
    }

    fn stage(&mut self, offer: &Offer, facts: &Facts, at: &Surroundings) -> Result<Answer, Held> {
        // A line that makes the box scroll cannot be checked.
        let screen = at.view.screen();
        let room = (screen.rows() * screen.row(0).len() / 8).max(LEAST_ROOM);
        let text = offer.pointer.line(at.view.recogniser().trusted().map_or(room, |host| host.paste_limit.min(room)));
        self.send(Keystroke::Paste(text.clone()), facts, at)?;
        tracing::info!("staging: {text}");
        let (shown_since, was_painted, enters, around, erased_at, outdated) = Default::default();
        let (pointer, pasted_at) = (offer.pointer.clone(), at.now);
        self.line =
            Some(Line { pointer, text, pasted_at, shown_since, was_painted, enters, around, erased_at, outdated });
        self.enter(State::Staged, Some(at.now + at.timings.look));
        Ok(Answer::Staged)
    }

    fn press_enter(&mut self, facts: &Facts, at: &Surroundings) -> Result<Answer, Held> {
        self.send(Keystroke::Enter, facts, at)?;
        if let Some(line) = &mut self.line {
            (line.enters, line.erased_at, line.around) = (line.enters + 1, None, around(at.view, &line.text));
            tracing::info!("Enter {} of at most {}", line.enters, transitions::MAX_ENTERS);
        }
        self.enter(State::Entered, Some(at.now + at.timings.retry));
        Ok(Answer::Sent)
    }

    fn take_back(&mut self, facts: &Facts, at: &Surroundings) -> Result<(), Held> {
        let length = self.line().map_or(0, |text| text.chars().count());
        self.send(Keystroke::Erase(length + usize::from(facts.sight == Sight::OursAndNewline)), facts, at)?;
        tracing::info!("taking the line back");
        self.line.iter_mut().for_each(|line| (line.erased_at, line.enters) = (Some(at.now), 0));
        self.enter(State::Erasing, Some(at.now + ERASE_HEAD_START));
        Ok(())
    }

    fn enter(&mut self, state: State, until: Option<Instant>) {
        (self.state, self.until) = (state, until);
    }

    fn settle(&mut self) {
        self.enter(if self.line.is_some() { State::Unsettled } else { State::Idle }, None);
    }

    /// What the box holds, with the cases taken out in which our line only seems to be there.
    fn sight(&self, view: &View) -> Sight {
        let sight = view.sight(self.line());
        match self.line.as_ref().filter(|_| sight.holds_line()) {
            Some(line) if line.around.is_some() && line.around != around(view, &line.text) => Sight::Elsewhere,
            Some(line) if line.outdated.is_some_and(|it| it.cursor_row == view.screen().cursor_row_fingerprint()) => {
                Sight::Elsewhere
            }
            _ => sight,
        }
    }

    /// Until when to wait for a repaint that may show the line, if one is to be expected.
    fn repaint_due(&self, view: &View, now: Instant) -> Option<Instant> {
        let outdated = self.line.as_ref()?.outdated.filter(|_| self.sight(view) == Sight::Elsewhere)?;
        let is_same = outdated.whole == Outdated::of(view, None).whole;
        Some(outdated.key_at.unwrap_or(now) + YIELD_REPAINT).filter(|until| is_same && now < *until)
    }

    /// A key that has shown nowhere for this long had no effect.
    fn key_forgotten_at(&self) -> Option<Instant> {
        Some(self.line.as_ref()?.outdated?.key_at? + UNPAINTED)
    }

    fn note_paint(&mut self, at: &Surroundings) {
        let is_forgotten = self.key_forgotten_at().is_some_and(|then| at.now >= then);
        self.line.iter_mut().for_each(|line| _ = line.outdated.take_if(|_| is_forgotten));
        let sight = self.sight(at.view);
        let Some(line) = &mut self.line else { return };
        line.outdated.take_if(|it| it.cursor_row != at.view.screen().cursor_row_fingerprint());
        if sight == Sight::Elsewhere && at.view.signal() == Some(Signal::Dialog) {
            line.outdated = Some(Outdated::of(at.view, None));
        }
        line.was_painted |= sight.holds_line();
        line.shown_since = (sight == Sight::Ours).then(|| line.shown_since.unwrap_or(at.now));
        if at.view.signal().is_none() {
            // With no signal to say that a turn has begun, any change starts the delay again.
            line.shown_since = line.shown_since.map(|since| since.max(at.view.last_change(sight)));
        }
    }

    fn enter_at(&self, view: &View) -> Option<Instant> {
        Some(self.line.as_ref()?.shown_since? + view.recogniser().trusted()?.enter_delay)
    }

    fn facts(&self, offer: Option<&Offer>, at: &Surroundings) -> Facts {
        let Surroundings { view, pty, timings, now } = *at;
        let (sight, screen, line) = (self.sight(view), view.screen(), self.line.as_ref());
        let host = view.recogniser().trusted();
        // A host that queues what is typed during a turn is typed to after a while, and its staged line is submitted.
        let mid_turn_at = offer.filter(|_| host.is_some_and(|host| host.mid_turn)).and_then(|offer| match self.state {
            State::Staged => Some(now),
            _ => (sight == Sight::Empty).then(|| offer.pending_since + timings.mid_turn),
        });
        let is_mid_turn = mid_turn_at.is_some_and(|at| now >= at);
        let or_mid_turn = |held: Held| Held { until: held.until.into_iter().chain(mid_turn_at).min(), ..held };
        let gate = |keys_are_parked, turn_is_harmless| {
            gate::check(view, pty, timings, Waiver { keys_are_parked, turn_is_harmless }, now)
        };
        let rests_at = view.last_change(sight) + timings.rest;
        let restless = or_mid_turn(Held::until(view.hold_for(sight, false), rests_at));
        // Until our DELs have had time to show, the line on the screen may be gone from the box.
        let erased_by = line.and_then(|line| Some(line.erased_at? + UNPAINTED)).filter(|_| sight.holds_line());
        // An agent that was frozen reads all that has piled up before it paints any of it.
        let caught_up_by = self.behind_at.map(|at| at + RECHECK + timings.rest);
        let rest = match erased_by.max(caught_up_by) {
            Some(until) if now < until => Err(Held::until(Hold::Restless, until)),
            _ if now >= rests_at || is_mid_turn => Ok(()),
            _ => Err(restless),
        };
        let is_hidden = view.operator().is_away() && screen.takes_focus_reports() && host.is_some();
        Facts {
            sight,
            gate: gate(false, is_mid_turn)
                .map_err(|held| if held.reason == Hold::Busy { or_mid_turn(held) } else { held }),
            erase_gate: gate(self.state == State::Yielding, true),
            rest,
            obstacle: view.hold_for(sight, true),
            is_settled: screen.is_settled(now),
            is_outdated: self.repaint_due(view, now).is_some(),
            is_late: self.until.is_some_and(|until| now >= until),
            is_wanted: offer.is_some_and(|offer| line.is_none_or(|line| line.pointer == offer.pointer)),
            focus_may_help: is_hidden && self.focused_in_vain != Some(screen.fingerprint(screen.rows())),
            enter_is_due: self.enter_at(view).is_some_and(|at| now >= at),
            enters: line.map_or(0, |line| line.enters),
            was_painted: line.is_some_and(|line| line.was_painted),
            is_frozen: line.is_some_and(|line| !line.was_painted && view.last_change(sight) <= line.pasted_at),
            was_erased: line.is_some_and(|line| line.erased_at.is_some()),
        }
    }

    /// Output brings the next look by itself. A frame that ends by falling silent does not, nor does a read of input.
    fn next_look(&self, at: &Surroundings) -> Option<Instant> {
        let (screen, soon) = (at.view.screen(), at.now + ERASE_HEAD_START);
        let waits_for_read = self.state == State::Staged && at.pty.has_unread_input();
        let moments = [screen.whole_at(), screen.settles_at()].into_iter().chain(self.enter_at(at.view));
        moments.chain(waits_for_read.then_some(soon)).filter(|moment| *moment > at.now).chain(self.until).min()
    }
}

fn around(view: &View, line: &str) -> Option<String> {
    view.recogniser().trusted()?.prompt.around(view.screen(), line)
}
