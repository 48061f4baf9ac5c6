//! All that can be seen of the agent and of the person before it.

use super::Timings;
use super::operator::{Operator, Seat};
use super::recogniser::Recogniser;
use crate::host::prompt::{Context, Prompt, Sight, follows_question};
use crate::host::{Host, Hosts, Signal};
use crate::term::keys::Key;
use crate::term::screen::Screen;
use scratchpad_proto::{Exit, Hold, Size};
use std::time::Instant;

/// What is known of an agent before it has drawn anything.
pub struct Outset {
    pub size: Size,
    pub hosts: Hosts,
    /// The table that its command line selects.
    pub named: Option<Host>,
    /// The prompt that an earlier launch learned.
    pub learned: Option<Prompt>,
    /// It was told to use no colours, so its hints look like text.
    pub unstyled: bool,
    /// For `probe`: any field that the screen rests at counts as the prompt, and Enter is never pressed.
    pub is_rehearsal: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Process {
    Running,
    Stopped,
    /// It was asked to end, or is about to be started again.
    Ending,
    Exited(Exit),
    /// An on-demand agent that is not needed now.
    Dormant,
}

pub struct View {
    screen: Screen,
    size: Size,
    process: Process,
    operator: Operator,
    recogniser: Recogniser,
    unstyled: bool,
    is_rehearsal: bool,
    /// When the host's hook last said that the turn was over, unless a line has been submitted since.
    turn_ended_at: Option<Instant>,
}

impl View {
    pub fn new(Outset { size, hosts, named, learned, unstyled, is_rehearsal }: Outset, now: Instant) -> Self {
        Self {
            screen: Screen::new(size.rows, size.columns, now),
            size,
            process: Process::Running,
            operator: Operator::default(),
            recogniser: Recogniser::new(hosts, named, learned),
            unstyled,
            is_rehearsal,
            turn_ended_at: None,
        }
    }

    pub fn output(&mut self, bytes: &[u8], now: Instant) {
        self.observe(now);
        self.operator.notice_erasure(&self.screen, now);
        self.screen.feed(bytes, now);
    }

    /// Returns the operator's keys among these bytes.
    pub fn input(&mut self, bytes: &[u8], now: Instant) -> Vec<Key> {
        self.observe(now);
        let (is_whole, host) = (self.screen.is_settled(now), self.recogniser.trusted());
        let sight = match host {
            Some(host) => host.prompt.look(&self.screen, Context::default()),
            None if self.recogniser.field_shows() => Sight::Empty,
            None => Sight::Elsewhere,
        };
        let seat = Seat {
            screen: &self.screen,
            // A hotkey at a dialog is no draft. In mid-frame it cannot be told from one.
            has_box: !is_whole || sight != Sight::Elsewhere,
            is_box_empty: is_whole && sight == Sight::Empty,
            submit_key: host.map(|host| &host.submit_key),
        };
        let (keys, typed) = self.operator.input(bytes, &seat, now);
        self.recogniser.typed(&typed, &self.screen);
        if keys.contains(&Key::Enter) {
            self.line_submitted();
        }
        keys
    }

    pub fn resize(&mut self, size: Size, now: Instant) {
        self.size = size;
        self.screen.resize(size.rows, size.columns, now);
    }

    pub fn set_process(&mut self, process: Process) {
        self.process = process;
    }

    pub fn agent_restarted(&mut self, now: Instant) {
        self.screen = Screen::new(self.size.rows, self.size.columns, now);
        (self.process, self.operator, self.turn_ended_at) = (Process::Running, Operator::default(), None);
        self.recogniser.agent_restarted();
    }

    pub fn agent_reported(&mut self, now: Instant) {
        self.observe(now);
        self.recogniser.reported(&self.screen);
    }

    pub fn hook_told(&mut self, state: &str, now: Instant) {
        self.screen.tell_state(state, now);
    }

    pub fn hook_ended_turn(&mut self, now: Instant) {
        self.turn_ended_at = Some(now);
    }

    /// Whether the host's hook has said that the turn is over, with no line since.
    pub fn has_hook_ended_turn(&self) -> bool {
        self.turn_ended_at.is_some()
    }

    pub fn line_submitted(&mut self) {
        self.turn_ended_at = None;
    }

    pub fn line_staged(&mut self) {
        self.forget_draft();
        self.recogniser.line_staged();
    }

    pub fn forget_draft(&mut self) {
        self.operator.forget_draft();
    }

    /// Brings all that depends on the time up to date. Call it before a decision.
    pub fn refresh(&mut self, timings: &Timings, now: Instant) {
        self.screen.compare_rows(now);
        self.observe(now);
        self.operator.expire(now);
        if now >= self.rests_at(timings) && self.screen.is_settled(now) {
            self.recogniser.rested(&self.screen);
            if self.is_rehearsal {
                self.recogniser.assume(&self.screen);
            }
        }
    }

    /// When the screen will have been still for long enough to show what the last key led to.
    pub fn rests_at(&self, timings: &Timings) -> Instant {
        let changed = self.last_change(Sight::Empty);
        self.operator.last_key_at().map_or(changed, |pressed| pressed.max(changed)) + timings.rest
    }

    fn observe(&mut self, now: Instant) {
        if self.screen.is_settled(now) {
            self.recogniser.observe(&self.screen);
            self.operator.notice_ink(&self.screen);
        }
    }

    /// What a terminal would answer to the output that came last.
    pub fn take_answers(&mut self) -> Vec<u8> {
        self.screen.take_answers()
    }

    pub fn take_status_query(&mut self) -> bool {
        self.screen.take_status_query()
    }

    pub fn screen(&self) -> &Screen {
        &self.screen
    }

    pub fn operator(&self) -> &Operator {
        &self.operator
    }

    pub fn recogniser(&self) -> &Recogniser {
        &self.recogniser
    }

    pub fn process(&self) -> Process {
        self.process
    }

    /// What the box holds. `line` is ours, if it may be there.
    pub fn sight(&self, line: Option<&str>) -> Sight {
        let Some(host) = self.recogniser.trusted() else { return Sight::Elsewhere };
        let context = Context { unstyled: self.unstyled, ..self.operator.context(line, &self.screen) };
        match host.prompt.look(&self.screen, context) {
            Sight::Empty if self.recogniser.learned().is_some() && follows_question(&self.screen) => Sight::Elsewhere,
            sight => sight,
        }
    }

    /// Whether an unfocused agent shows its empty box, but for the cursor. That tells its state, and allows no key.
    pub fn is_empty_unfocused(&self) -> bool {
        let context = Context { unstyled: self.unstyled, unfocused: true, ..self.operator.context(None, &self.screen) };
        let is_empty = |host: &Host| host.prompt.look(&self.screen, context) == Sight::Empty;
        self.operator.is_away() && self.screen.takes_focus_reports() && self.recogniser.table().is_some_and(is_empty)
    }

    /// What the host says of its turn. `None` if it says nothing, or nothing that can be relied on.
    pub fn signal(&self) -> Option<Signal> {
        // Claude Code goes on saying `working` for as long as a background shell runs.
        let is_over = self.turn_ended_at.is_some() && self.turn_ended_at >= self.screen.signals().status_changed();
        Signal::on(&self.screen, self.recogniser.trusted()).filter(|signal| !(is_over && *signal == Signal::Busy))
    }

    /// When the screen last changed where it matters.
    pub fn last_change(&self, sight: Sight) -> Instant {
        // Clocks tick below the box, but so do spinners. Only the host's own word on its turns tells them apart.
        let reports_turns = Signal::on(&self.screen, self.recogniser.trusted()).is_some();
        let ignores_below = reports_turns && sight != Sight::Elsewhere;
        let row = self.screen.cursor().y;
        // opencode 2 draws a spinner above, in the tab of any other session that works.
        if ignores_below && self.screen.signals().is_told() && self.signal() == Some(Signal::Idle) {
            return self.screen.last_change_in(row..row + 1);
        }
        self.screen.last_change(if ignores_below { row + 1 } else { self.screen.rows() })
    }

    /// The reason to give while the box is not ours to type in.
    pub fn hold_for(&self, sight: Sight, is_resting: bool) -> Hold {
        match sight {
            _ if self.recogniser.misfit().is_some_and(|prompt| prompt.is_empty_on(&self.screen)) => Hold::TableMisfit,
            Sight::Draft | Sight::OursBesideText => Hold::Draft,
            // A known host keeps its box up during a turn; another may not.
            Sight::Elsewhere if self.recogniser.table().is_some() => Hold::NoPrompt,
            _ if !is_resting => Hold::Restless,
            Sight::Elsewhere if self.recogniser.trusted().is_some() => Hold::NoPrompt,
            Sight::Elsewhere => Hold::NoMark,
            Sight::PossibleDraft => Hold::PossibleDraft,
            Sight::Empty | Sight::Ours | Sight::OursAndNewline => Hold::Draft,
        }
    }
}
