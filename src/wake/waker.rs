//! The machine that the relay drives: bytes, pad facts and the time go in; bytes and a deadline come out.

use super::brake::{Brake, Budget};
use super::delivery::{Confirmed, Delivery, Step};
use super::gate::{Pty, PtyState, Shut, View};
use super::hold::Hold;
use super::ledger::Ledger;
use super::operator::Operator;
use crate::host::Veto;
use crate::host::prompt::Sight;
use crate::pad::PadRef;
use crate::term::keys::PASTE_END;
use crate::term::screen::Screen;
use scratchpad_proto::{AgentState, PadState};
use std::time::{Duration, Instant};

/// While a wake is held, output makes the gate look again at most this often.
const GATE_EVERY: Duration = Duration::from_millis(20);

pub enum Notice {
    Nudged(Confirmed),
    /// The operator should hear this.
    Alert(String),
}

/// One stretch of time during which a wake is pending.
struct Waiting {
    since: Instant,
    /// Since when the hold has been one that only a person can clear.
    blocked_since: Option<Instant>,
    alerted: bool,
}

pub struct Waker {
    pub view: View,
    pub ledger: Ledger,
    /// Bytes for the agent. The relay writes them at once after every call, and removes what it wrote.
    pub to_agent: Vec<u8>,
    pub notices: Vec<Notice>,
    delivery: Delivery,
    brake: Brake,
    /// Operator input that waits while our line is taken back.
    parked: Vec<u8>,
    paused: bool,
    hold: Option<Hold>,
    waiting: Option<Waiting>,
    gated_at: Option<Instant>,
    deadline: Option<Instant>,
}

impl Waker {
    pub fn new(view: View, budget: Budget) -> Self {
        Self {
            view,
            ledger: Ledger::default(),
            to_agent: Vec::new(),
            notices: Vec::new(),
            delivery: Delivery::new(),
            brake: Brake::new(budget),
            parked: Vec::new(),
            paused: false,
            hold: None,
            waiting: None,
            gated_at: None,
            deadline: None,
        }
    }

    pub fn output(&mut self, bytes: &[u8], now: Instant) {
        self.view.observe(now);
        self.view.screen.feed(bytes, now);
    }

    /// For an agent that no real terminal answers. Past `limit` it is not reading, and answers are dropped.
    pub fn answer_queries(&mut self, limit: usize) {
        if self.backlog() < limit {
            self.to_agent.extend(self.view.screen.take_answers());
        }
    }

    pub fn input(&mut self, bytes: &[u8], now: Instant) {
        self.view.observe(now);
        self.view.operator.expire(now);
        let can_inject = self.view.operator.keys.between_units();
        let View { screen, operator, recogniser, .. } = &mut self.view;
        let (mut frame, mut pressed) = (screen.is_settled(now).then_some(&*screen), false);
        operator.input(bytes, screen, now, |key| {
            recogniser.key(key, frame.take());
            pressed = true;
        });
        if pressed {
            self.brake.operator_key();
        }
        // Half a sequence may turn out to be a key, and nothing of ours may follow it.
        if pressed || !self.view.operator.keys.between_units() {
            self.delivery.interrupt(&self.view, can_inject, now);
        }
        if self.delivery.is_yielding() { &mut self.parked } else { &mut self.to_agent }.extend_from_slice(bytes);
    }

    /// The terminal is gone, perhaps in the middle of a paste that the agent would wait on for ever.
    pub fn operator_left(&mut self, now: Instant) {
        if self.view.operator.keys.in_paste() {
            self.input(PASTE_END, now);
        }
    }

    pub fn registered(&mut self, now: Instant) {
        self.view.recogniser.registered();
        self.view.observe(now);
    }

    pub fn pause(&mut self) {
        (self.paused, self.gated_at) = (true, None);
    }

    pub fn release(&mut self) {
        (self.paused, self.gated_at) = (false, None);
        self.brake.release();
        self.delivery.forgive_failures();
    }

    pub fn agent_restarted(&mut self, screen: Screen) {
        (self.view.screen, self.view.operator, self.delivery) = (screen, Operator::default(), Delivery::new());
        self.view.recogniser.agent_restarted();
        self.ledger.forget_nudges();
        self.to_agent.clear();
        self.parked.clear();
    }

    /// How much input is still on its way to the agent.
    pub fn backlog(&self) -> usize {
        self.to_agent.len() + self.parked.len()
    }

    /// Whether the next step may type, so that the screen must be current.
    pub fn is_busy(&self, now: Instant) -> bool {
        self.delivery.is_active() || self.ledger.is_ready(now)
    }

    /// When to call `step` again if nothing else happens.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub fn step(&mut self, pty: &dyn Pty, now: Instant) {
        self.track_waiting(now);
        let throttled = self.gated_at.map(|at| at + GATE_EVERY).filter(|at| now < *at && !self.delivery.is_typing());
        let next = match throttled {
            _ if !self.is_busy(now) => {
                self.hold = None;
                None
            }
            Some(at) => Some(at),
            None => self.deliver(pty, now),
        };
        self.track_waiting(now);
        self.deadline = [next, self.alert(now), self.ledger.next_reminder(now)].into_iter().flatten().min();
    }

    fn deliver(&mut self, pty: &dyn Pty, now: Instant) -> Option<Instant> {
        self.view.observe(now);
        self.view.operator.expire(now);
        let outcome = self.delivery.step(&mut Step {
            view: &mut self.view,
            ledger: &mut self.ledger,
            brake: &mut self.brake,
            pty,
            out: &mut self.to_agent,
            paused: self.paused,
            waiting_since: self.waiting.as_ref().map(|waiting| waiting.since),
            now,
        });
        if !self.delivery.is_yielding() {
            self.to_agent.append(&mut self.parked);
        }
        self.notices.extend(self.delivery.confirmed.take().map(Notice::Nudged));
        self.gated_at = outcome.is_err().then_some(now);
        let (hold, next) = match outcome {
            Ok(next) => (None, next),
            Err(Shut(hold, until)) => (self.ledger.is_ready(now).then_some(hold), until),
        };
        if let Some(hold) = hold.filter(|_| hold != self.hold) {
            tracing::info!("holding: {hold}");
        }
        self.hold = hold;
        next
    }

    fn track_waiting(&mut self, now: Instant) {
        if !self.ledger.is_ready(now) {
            self.waiting = None;
        } else if self.waiting.is_none() {
            let ignored = self.ledger.is_ignored(now);
            self.waiting = Some(Waiting { since: now, blocked_since: None, alerted: ignored });
            if ignored {
                self.tell("it was nudged and has not read; it may have hit a usage limit");
            }
        }
    }

    /// Tells the operator, once per wait, of a hold that will not end by itself. Returns when that is due.
    fn alert(&mut self, now: Instant) -> Option<Instant> {
        let (waiting, hold, timings) = (self.waiting.as_mut()?, self.hold?, &self.view.timings);
        // A blinking dialog is half drawn now and then; that does not end the hold.
        if hold != Hold::Restless {
            waiting.blocked_since = hold.needs_operator().then(|| waiting.blocked_since.unwrap_or(now));
        }
        let at = match hold {
            _ if waiting.alerted => return None,
            Hold::BrakeStopped(_) => now,
            Hold::Restless => waiting.since + timings.reminder,
            _ => waiting.blocked_since? + timings.notify,
        };
        if now < at {
            return Some(at);
        }
        waiting.alerted = true;
        self.tell(&hold.to_string());
        None
    }

    fn tell(&mut self, why: &str) {
        self.notices.push(Notice::Alert(format!("{}: {why}", self.ledger.who_waits())));
    }

    /// Why a pending wake is not being typed. A pause or a stopped brake shows even with none pending.
    pub fn hold(&self) -> Option<Hold> {
        let standing = self.paused.then_some(Hold::Paused).or(self.brake.stopped_after().map(Hold::BrakeStopped));
        standing.or(self.hold)
    }

    /// The state of a pad that has unread sections.
    pub fn pad_state(&self, pad: &PadRef, now: Instant) -> PadState {
        if self.ledger.pads().get(pad).is_some_and(|joined| joined.awaits_agent(now)) {
            PadState::Submitted
        } else if self.delivery.unconfirmed().is_some_and(|ticket| ticket.due.iter().any(|(due, _)| due == pad))
            || self.hold == Some(Hold::NotTaken)
        {
            PadState::Unconfirmed
        } else if self.hold().is_some() {
            PadState::Held
        } else {
            PadState::Pending
        }
    }

    pub fn agent_state(&mut self, pty: &dyn Pty, now: Instant) -> AgentState {
        self.view.observe(now);
        let sight = self.view.sight(None);
        let resting = now >= self.view.rests_at(sight, now);
        let host = self.view.recogniser.rules();
        let (veto, known) = (host.and_then(|host| host.veto(&self.view.screen)), self.view.recogniser.known_host());
        // Away, some hosts hide their cursor and only their title says that they are idle.
        let idle_by_title = self.view.operator.away && known.is_some_and(|host| !host.idle_titles.is_empty());
        match (pty.state(), veto, sight) {
            (PtyState::Exited, ..) => AgentState::Exited,
            (PtyState::Stopped, ..) => AgentState::Stopped,
            (_, Some(Veto::Busy), _) => AgentState::Working,
            (_, Some(Veto::Dialog), _) | (_, _, Sight::Draft) => AgentState::Waiting,
            _ if resting && (sight == Sight::Empty || idle_by_title) => AgentState::AtPrompt,
            _ if resting || sight == Sight::Elsewhere && known.is_some() => AgentState::Waiting,
            _ => AgentState::Working,
        }
    }
}
