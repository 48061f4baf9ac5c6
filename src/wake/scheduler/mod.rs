//! Which wake is due and whether it may go out. It alone owns the ledger, the brake, reminders and prods.

mod brake;
mod ledger;
mod recovery;
mod tasks;

use super::activity::Activity;
use super::channel::{Answer, Offer};
use super::gate::Held;
use super::pointer::Pointer;
use super::watchdog::Concern;
use super::{Policy, Prodding};
use crate::host::Outcome;
use crate::pad::{Author, PadRef, SectionNo, Seen};
use brake::Brake;
use ledger::Ledger;
use recovery::Recovery;
use scratchpad_proto::ssh::Scan;
use scratchpad_proto::{Alert, Cause, Channel, Exit, Hold, Membership, Notice, PadState};
use std::collections::BTreeMap;
use std::time::Instant;
use tasks::Tasks;

/// What the scheduler needs to know of the agent at one moment.
#[derive(Clone, Copy)]
pub struct Situation {
    pub activity: Activity,
    /// Since when neither the activity has changed nor a key been pressed.
    pub unchanged_since: Instant,
    pub is_attended: bool,
    /// When a key was last pressed, or a terminal last came or went.
    pub attended_at: Instant,
    /// A turn has ended, and it is not known yet whether it failed.
    pub awaits_outcome: bool,
    /// A line that it did not take need not hold the wake, since there is another way.
    pub has_native_channel: bool,
    pub exit: Option<Exit>,
    pub is_dormant: bool,
    pub unix_time: u64,
    pub now: Instant,
}

/// One stretch of time during which a wake is due.
struct Pending {
    since: Instant,
    /// And since when.
    hold: Option<(Hold, Instant)>,
    /// Since when the hold has been one that only a person can clear.
    blocked_since: Option<Instant>,
}

/// The wake that a channel has taken on. One is out at a time.
struct Out {
    pointer: Pointer,
    is_sent: bool,
    channel: Channel,
}

pub struct Scheduler {
    policy: Policy,
    ledger: Ledger,
    tasks: Tasks,
    recovery: Recovery,
    brake: Brake,
    is_paused: bool,
    /// How many lines in a row were not taken, and when to try again.
    not_taken: Option<(u32, Instant)>,
    pending: Option<Pending>,
    out: Option<Out>,
    deadline: Option<Instant>,
}

impl Scheduler {
    pub fn new(policy: Policy) -> Self {
        let (ledger, tasks, recovery, is_paused, not_taken, pending, out, deadline) = Default::default();
        let brake = Brake::new(policy.budget);
        Self { policy, ledger, tasks, recovery, brake, is_paused, not_taken, pending, out, deadline }
    }

    pub fn join(&mut self, pad: &PadRef, author: Author, start: Seen) {
        self.ledger.join(pad, author, start);
    }

    pub fn leave(&mut self, pad: &PadRef) {
        self.ledger.leave(pad);
        self.tasks.leave(pad);
    }

    /// The agent read or posted these sections. Returns the pointer whose delivery that proves, if there is one.
    pub fn shown(&mut self, pad: &PadRef, sections: &Seen, now: Instant) -> Option<Pointer> {
        if sections.is_empty() {
            return None;
        }
        let points_here =
            |out: &mut Out| matches!(&out.pointer, Pointer::Unread(due) if due.iter().any(|(it, _)| it == pad));
        let sent = self.out.take_if(points_here).filter(|out| out.is_sent).map(|out| out.pointer);
        sent.iter().for_each(|pointer| self.delivered(pointer, now));
        self.ledger.shown(pad, sections);
        sent
    }

    pub fn scanned(&mut self, pad: &PadRef, scan: &Scan, now: Instant) {
        self.ledger.scanned(pad, scan, now);
        self.tasks.scanned(pad, scan, now);
    }

    pub fn operator_key(&mut self) {
        self.brake.operator_key();
        self.tasks.operator_key();
        self.recovery.operator_key();
    }

    pub fn pause(&mut self) {
        self.is_paused = true;
    }

    pub fn release(&mut self, now: Instant) {
        (self.is_paused, self.not_taken) = (false, None);
        self.brake.release();
        self.tasks.release(now);
        // A nudge whose turn failed was never acted on.
        if self.recovery.state().is_some() {
            self.ledger.forget_nudges();
        }
        self.recovery.release();
    }

    pub fn turn_began(&mut self, now: Instant) {
        self.recovery.turn_began(now);
    }

    pub fn turn_ended(&mut self, outcome: Outcome, unix_time: u64, now: Instant) {
        if self.recovery.turn_ended(outcome, &self.policy.timings, unix_time, now) {
            self.turn_was_cut_short();
            self.ledger.forget_nudges();
            self.out.take_if(|out| out.channel == Channel::Native);
        }
    }

    pub fn turn_was_cut_short(&mut self) {
        // A turn that never got as far as its nudge's read has done nothing, and needs only that nudge again.
        if !self.ledger.awaits_agent() {
            self.recovery.interrupt();
        }
    }

    pub fn agent_restarted(&mut self, was_in_turn: bool, now: Instant) {
        if was_in_turn {
            self.turn_was_cut_short();
        }
        (self.out, self.not_taken) = (None, None);
        self.ledger.forget_nudges();
        self.recovery.agent_restarted();
        if was_in_turn {
            self.recovery.crashed(now);
        }
    }

    /// The wake to deliver now, if there is one and nothing here holds it.
    pub fn offer(&mut self, agent: &Situation) -> Option<Offer> {
        let now = agent.now;
        self.recovery.tick(&self.policy.timings, agent.unix_time, now);
        let (pointer, held) = (self.due(agent), self.held(agent));
        let gathering_until = self.ledger.gathering_until(now).filter(|_| self.out.is_none());
        let moments = [
            self.ledger.next_reminder(now),
            self.stall_at(agent),
            gathering_until,
            self.recovery.hold(agent.unix_time, now).and_then(|held| held.until),
            held.filter(|_| pointer.is_some()).and_then(|held| held.until),
        ];
        self.deadline = moments.into_iter().flatten().filter(|at| *at > now).min();
        let Some(pointer) = pointer else {
            self.pending = None;
            return None;
        };
        let since = self.pending.get_or_insert(Pending { since: now, hold: None, blocked_since: None }).since;
        if let Some(held) = held {
            self.set_hold(Some(held.reason), now);
        }
        let offer = Offer { pointer, pending_since: since, latest_post: self.ledger.latest_post() };
        (held.is_none() && gathering_until.is_none()).then_some(offer)
    }

    /// In place of `offer`, for an on-demand agent that does not run. A start passes the brake as a wake does.
    pub fn should_start(&mut self, agent: &Situation) -> bool {
        let now = agent.now;
        if !self.ledger.is_summoned() && (agent.exit.is_some() || self.tasks.focus().is_none()) {
            (self.pending, self.deadline) = (None, None);
            return false;
        }
        self.recovery.tick(&self.policy.timings, agent.unix_time, now);
        let held = self.held(&Situation { exit: None, awaits_outcome: false, ..*agent });
        self.pending.get_or_insert(Pending { since: now, hold: None, blocked_since: None });
        self.set_hold(held.map(|held| held.reason), now);
        self.deadline = held.and_then(|held| held.until);
        if held.is_none() {
            self.brake.spend(now);
        }
        held.is_none()
    }

    pub fn agent_exited(&mut self) {
        self.ledger.give_up_on_summons();
    }

    /// Whether nothing is unread, unfinished or awaited, so that an on-demand agent is not needed.
    pub fn owes_nothing(&self) -> bool {
        self.ledger.due().is_empty()
            && self.tasks.are_over()
            && self.recovery.state().is_none()
            && !self.is_interrupted()
    }

    /// Takes a channel's answer to `offer`. Returns the pointer that it shows to be delivered, if there is one.
    pub fn answered(
        &mut self,
        offer: Option<Offer>,
        channel: Channel,
        answer: Answer,
        now: Instant,
    ) -> Option<Pointer> {
        if offer.is_some() {
            self.set_hold(if let Answer::Held(hold) = answer { Some(hold) } else { None }, now);
        }
        match answer {
            Answer::Quiet | Answer::Held(_) => {}
            Answer::Staged | Answer::Sent => {
                let (pointer, is_sent) = (offer?.pointer, answer == Answer::Sent);
                if let (Pointer::Unread(due), true) = (&pointer, is_sent) {
                    self.ledger.sent(due, channel);
                }
                self.out = Some(Out { pointer, is_sent, channel });
            }
            Answer::Lost => {
                // It may have cost a turn all the same.
                self.brake.spend(now);
                self.ledger.close_carriers();
                self.out = None;
            }
            Answer::Withdrawn => self.out.iter_mut().for_each(|out| out.is_sent = false),
            Answer::Failed => {
                let (earlier, timings) = (self.not_taken.map_or(0, |(count, _)| count), &self.policy.timings);
                let gap = timings.doubled(timings.restage, earlier);
                tracing::warn!("the agent did not take the line; trying again in {gap:?}");
                self.not_taken = Some((earlier + 1, now + gap));
                self.out.iter_mut().for_each(|out| out.is_sent = false);
            }
            Answer::Submitted => {
                let pointer = self.out.take_if(|out| out.is_sent)?.pointer;
                self.delivered(&pointer, now);
                return Some(pointer);
            }
        }
        None
    }

    pub fn sent_by_hook(&mut self, due: &[(PadRef, SectionNo)]) {
        self.ledger.sent(due, Channel::Hook);
    }

    pub fn is_out_by(&self, channel: Channel) -> bool {
        self.out.as_ref().is_some_and(|out| out.channel == channel)
    }

    fn delivered(&mut self, pointer: &Pointer, now: Instant) {
        (self.not_taken, self.pending) = (None, None);
        self.brake.spend(now);
        self.recovery.turn_began(now);
        match pointer {
            Pointer::Unread(due) => due.iter().for_each(|(pad, _)| self.ledger.nudged(pad, &self.policy.timings, now)),
            Pointer::Task(pad, task) => self.tasks.prodded(pad, *task),
            Pointer::Interrupted(_) => {}
        }
    }

    fn due(&mut self, agent: &Situation) -> Option<Pointer> {
        let (may_prod, ready, focus) = (self.may_prod(agent), self.ledger.ready(agent.now), self.tasks.focus());
        let is_stalled = self.stall_at(agent).is_some_and(|at| agent.now >= at) && self.would_prod(agent);
        let fresh = match focus.map(|focus| (focus.pad, focus.task)) {
            task if may_prod && self.recovery.is_interrupted() => Some(Pointer::Interrupted(task)),
            _ if !ready.is_empty() => Some(Pointer::Unread(ready)),
            task => task.filter(|_| is_stalled).map(|(pad, task)| Pointer::Task(pad, task)),
        };
        self.out.take_if(|out| match &out.pointer {
            Pointer::Unread(due) => !due.iter().any(|(pad, _)| self.ledger.has_unread(pad)),
            // The turn that a prod starts may show before its line is seen to leave the box.
            prod => !out.is_sent && fresh.as_ref() != Some(prod),
        });
        self.out.as_ref().map(|out| out.pointer.clone()).or(fresh)
    }

    /// The holds that are policy, and not the state of the screen.
    fn held(&self, agent: &Situation) -> Option<Held> {
        let now = agent.now;
        let not_taken = self.not_taken.filter(|(_, until)| now < *until && !agent.has_native_channel);
        (agent.exit.map(|_| Hold::Exited).or(self.standing_hold()).map(Held::from))
            .or(agent.awaits_outcome.then(|| Hold::Busy.into()))
            .or(self.recovery.hold(agent.unix_time, now))
            .or(self.brake.slowed_until(now).map(|until| Held::until(Hold::BrakeSlowed, until)))
            .or(not_taken.map(|(_, until)| Held::until(Hold::NotTaken, until)))
    }

    /// These show even while no wake is due.
    fn standing_hold(&self) -> Option<Hold> {
        self.is_paused.then_some(Hold::Paused).or(self.brake.has_stopped().then_some(Hold::BrakeStopped))
    }

    fn set_hold(&mut self, hold: Option<Hold>, now: Instant) {
        let Some(pending) = &mut self.pending else { return };
        // A blinking dialog is half drawn now and then; that does not end the hold.
        if hold != Some(Hold::Restless) {
            let has_own_alert = matches!(hold, Some(Hold::Paused | Hold::Limited | Hold::Failed | Hold::Exited));
            let needs_person = hold.is_some_and(|hold| !hold.passes()) && !has_own_alert;
            pending.blocked_since = needs_person.then(|| pending.blocked_since.unwrap_or(now));
        }
        pending.hold = hold.map(|hold| pending.hold.filter(|(earlier, _)| *earlier == hold).unwrap_or((hold, now)));
    }

    fn may_prod(&self, agent: &Situation) -> bool {
        match self.policy.prodding {
            Prodding::Unattended => !agent.is_attended,
            prodding => prodding == Prodding::Always,
        }
    }

    /// Whether a stall would be answered with a prod.
    fn would_prod(&self, agent: &Situation) -> bool {
        self.may_prod(agent)
            && agent.activity == Activity::AtPrompt
            && self.standing_hold().is_none()
            && self.tasks.focus().is_some_and(|focus| focus.may_be_prodded)
    }

    /// When the agent will have rested for too long on a task whose next move is its own.
    fn stall_at(&self, agent: &Situation) -> Option<Instant> {
        let is_resting = agent.activity != Activity::Working && !agent.awaits_outcome && agent.exit.is_none();
        let focus = self.tasks.focus().filter(|_| is_resting && self.recovery.state().is_none())?;
        let stall = if agent.activity == Activity::Frozen { Default::default() } else { self.policy.timings.stall };
        Some(agent.unchanged_since.max(focus.moved_at) + stall)
    }

    /// Why the agent is not working on its tasks, and from when that is worth telling.
    fn cause(&self, agent: &Situation) -> Option<(Cause, Instant)> {
        let stall = || {
            let cause = match agent.activity {
                Activity::Waiting(at) => Cause::Waiting(at),
                Activity::Frozen => Cause::StillScreen,
                Activity::AtPrompt | Activity::Working => Cause::Stalled { prods: self.tasks.focus()?.prods },
            };
            // A prod gets its chance first. If it cannot even be delivered, the stall is still told.
            let grace = if self.would_prod(agent) { self.policy.timings.stall } else { Default::default() };
            Some((cause, self.stall_at(agent)? + grace))
        };
        let exit = agent.exit.map(|exit| (Cause::Exited(exit), agent.now));
        exit.or(self.recovery.concern().filter(|_| self.recovery.state().is_some()))
            .or_else(stall)
            .or(self.recovery.concern())
    }

    /// What the openers of its tasks must be told now. Call it after `offer`.
    pub fn notices(&mut self, agent: &Situation) -> Vec<Notice> {
        let cause = self.cause(agent);
        self.deadline = self.deadline.into_iter().chain(cause.map(|(_, at)| at).filter(|at| *at > agent.now)).min();
        self.tasks
            .notices(cause.filter(|(_, at)| *at <= agent.now).map(|(cause, _)| cause), self.recovery.is_retrying())
    }

    /// What the operator may have to be told.
    pub fn concerns(&self, agent: &Situation) -> Vec<Concern> {
        let (now, timings) = (agent.now, &self.policy.timings);
        let held = self.pending.as_ref().and_then(|pending| match pending.hold? {
            (Hold::BrakeStopped, _) => Some(now),
            (Hold::Restless, since) => Some(since + timings.reminder),
            _ => Some(pending.blocked_since? + timings.notify),
        });
        let trouble = |is_limit| {
            let concern =
                self.recovery.concern().filter(|(cause, _)| matches!(cause, Cause::Limited { .. }) == is_limit);
            concern.map(|(_, at)| at)
        };
        // An unattended dialog and a still screen have alerts of their own.
        let is_stall =
            |told| matches!(told, Cause::Stalled { .. }) || matches!(told, Cause::Waiting(_)) && agent.is_attended;
        let concerns = [
            (Alert::Held, held),
            (
                Alert::NudgeIgnored,
                self.ledger.is_ignored(now).then_some(now).filter(|_| agent.activity != Activity::Working),
            ),
            (Alert::Limited, trouble(true)),
            (Alert::Failed, trouble(false)),
            (Alert::Stalled, self.tasks.told().any(is_stall).then_some(now)),
        ];
        concerns.into_iter().filter_map(|(alert, due)| Some(Concern { alert, due: due? })).collect()
    }

    /// The pads with unfinished tasks, if none of the next moves is this agent's. Each comes with its last section.
    pub fn waits_on(&self) -> Option<&BTreeMap<PadRef, SectionNo>> {
        let is_free = self.pending.is_none() && self.recovery.state().is_none() && self.tasks.focus().is_none();
        Some(self.tasks.unfinished()).filter(|pads| is_free && !pads.is_empty())
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub fn hold(&self) -> Option<Hold> {
        self.standing_hold().or(self.pending.as_ref().and_then(|pending| Some(pending.hold?.0)))
    }

    pub fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    pub fn is_ignored(&self, now: Instant) -> bool {
        self.ledger.is_ignored(now)
    }

    pub fn is_interrupted(&self) -> bool {
        self.recovery.is_interrupted()
    }

    pub fn owns_tasks(&self) -> bool {
        self.tasks.owns_any()
    }

    /// What the agent's last turn died of, unless another has begun.
    pub fn trouble(&self) -> Option<Cause> {
        self.recovery.state()
    }

    /// What others have been told, or are about to be, of its failed turns.
    pub fn concern(&self) -> Option<Cause> {
        self.recovery.concern().map(|(cause, _)| cause)
    }

    /// Every pad with something unread, nudged or not.
    pub fn unread(&self) -> Vec<(PadRef, SectionNo)> {
        self.ledger.due()
    }

    pub fn positions(&self, pad: &PadRef) -> Option<Vec<(String, SectionNo)>> {
        self.ledger.positions(pad)
    }

    pub fn memberships(&self, agent: &Situation) -> Vec<Membership> {
        let undelivered = |pad: &PadRef| match &self.out {
            Some(Out { pointer: Pointer::Unread(due), is_sent: true, .. }) if due.iter().any(|(it, _)| it == pad) => {
                PadState::Unconfirmed
            }
            _ if self.hold() == Some(Hold::NotTaken) => PadState::Unconfirmed,
            _ if self.hold().is_some() || agent.is_dormant => PadState::Held,
            _ => PadState::Pending,
        };
        let is_stalled = self.stall_at(agent).is_some() && self.cause(agent).is_some_and(|(_, at)| at <= agent.now);
        let mut memberships = self.ledger.memberships(undelivered, agent.now);
        memberships.iter_mut().for_each(|it| it.tasks = self.tasks.owned(&it.pad, &it.author, is_stalled));
        memberships
    }
}
