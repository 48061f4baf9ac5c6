//! The machine that a relay drives: events and the time go in; actions, a deadline and a snapshot come out.

use super::activity::{Activity, Tracker, TurnChange};
use super::channel::{Answer, Channels, Surroundings};
use super::keyboard::{Input, Keyboard};
use super::pointer::Pointer;
use super::recall::Recall;
use super::scheduler::{Scheduler, Situation};
use super::status_query::StatusQuery;
use super::tally::Tally;
use super::view::{Process, View};
use super::watchdog::Watchdog;
use super::{Action, Event, Outset, Policy, Pty, Viewer};
use crate::host::prompt::Prompt;
use crate::host::{Host, Outcome, Signal};
use crate::pad::{PadRef, Seen};
use crate::term::keys::{Key, PASTE_END};
use crate::term::screen::Screen;
use scratchpad_proto::ssh::Scan;
use scratchpad_proto::{self as proto, AgentState, Cause, Channel, Evidence, Exit, Failure, Hold, HookEvent};
use scratchpad_proto::{LastNudge, Status, WaitingAt};
use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

/// Output alone makes the session decide at most this often, so that a flood pays only for being parsed.
const DECIDE_EVERY: Duration = Duration::from_millis(20);

/// The part of a snapshot that can change with time or output alone.
#[derive(Clone, Copy, Default, PartialEq)]
struct Gist {
    state: (AgentState, Option<WaitingAt>),
    hold: Option<Hold>,
    is_pending: bool,
    alerts: usize,
    /// How many layouts of a prompt are trusted.
    layouts: usize,
    in_turn: bool,
}

pub struct Session {
    policy: Policy,
    view: View,
    tracker: Tracker,
    scheduler: Scheduler,
    channels: Channels,
    watchdog: Watchdog,
    recall: Recall,
    status_query: StatusQuery,
    viewer: Viewer,
    keyboard: Keyboard,
    /// When a key was last pressed, or a terminal last came or went.
    attended_at: Instant,
    awaits_outcome: bool,
    /// How the last turn ended, from a host that tells its hook.
    told_outcome: Option<Outcome>,
    /// Pads that were left for their successors. A forged chain must not lead back to one.
    outlived: BTreeSet<PadRef>,
    tally: Tally,
    /// As last published, with the Unix time at which its state began.
    gist: (Gist, u64),
    /// The latest decision, in both clocks.
    decided: (Instant, u64),
    /// Something other than output or input has happened since then.
    has_news: bool,
    /// Output or input has passed since then.
    has_bytes: bool,
    actions: VecDeque<Action>,
    deadline: Option<Instant>,
}

impl Session {
    pub fn new(outset: Outset, policy: Policy, unix_time: u64, now: Instant) -> Self {
        Self {
            policy,
            channels: Channels::new(outset.is_rehearsal),
            view: View::new(outset, now),
            tracker: Tracker::new(now),
            scheduler: Scheduler::new(policy),
            watchdog: Watchdog::default(),
            recall: Recall::default(),
            status_query: StatusQuery::default(),
            viewer: Viewer::Nobody,
            keyboard: Keyboard::default(),
            attended_at: now,
            awaits_outcome: false,
            told_outcome: None,
            outlived: BTreeSet::new(),
            tally: Tally::default(),
            gist: (Gist::default(), unix_time),
            decided: (now, unix_time),
            has_news: true,
            has_bytes: false,
            actions: VecDeque::new(),
            deadline: None,
        }
    }

    pub fn handle(&mut self, event: Event, now: Instant) {
        let is_news = !matches!(event, Event::Output(_) | Event::Input(_) | Event::Heard | Event::Look { .. });
        match event {
            Event::Output(bytes) => self.output(bytes, now),
            Event::Input(bytes) => self.input(bytes, now),
            Event::Resized(size) => self.view.resize(size, now),
            Event::Viewed(viewer) => self.viewed(viewer, now),
            Event::Look { pty, unix_time } => self.look(pty, unix_time, now),
            Event::Joined { pad, author, start } => {
                self.scheduler.join(&pad, author, start);
                self.follow(pad);
            }
            Event::Used(pad, shown) => {
                self.view.agent_reported(now);
                let delivered = self.scheduler.shown(&pad, &shown, now);
                self.count(delivered, self.channels.line_out(), Evidence::Read, now);
                self.follow(pad);
            }
            Event::Left(pad) => self.leave(pad),
            Event::Scanned(scan) => self.scanned(&scan, now),
            Event::Hook(HookEvent::ToolFinished) => self.offer_to_hook(now),
            Event::Hook(HookEvent::TurnEnded) => self.view.hook_ended_turn(now),
            Event::Hook(HookEvent::Prompted) => self.tracker.line_submitted(now),
            Event::Hook(HookEvent::Working) => {
                self.told_outcome = None;
                self.view.hook_told("working", now);
            }
            Event::Hook(HookEvent::Blocked) => self.view.hook_told("blocked", now),
            Event::Hook(HookEvent::Idle(outcome)) => {
                self.told_outcome = outcome.or(self.told_outcome);
                self.view.hook_told("idle", now);
            }
            Event::Hook(HookEvent::ConversationStarted) => {
                let hook = self.host().and_then(|host| host.hook.as_ref());
                self.recall.conversation_started(hook.is_some_and(|hook| hook.starts_after_compaction));
            }
            Event::Briefed => self.recall.briefed(),
            Event::NeedsBrief => self.recall.forgot(),
            Event::Heard => self.watchdog.heard(now),
            Event::Channel(opening) => self.channels.native_mut().open(opening),
            Event::ChannelRefused => self.channels.native_mut().refused(),
            Event::ScreenShared => self.channels.native_mut().screen_was_shared(),
            Event::Paused => self.scheduler.pause(),
            Event::Released => {
                self.scheduler.release(now);
                self.view.forget_draft();
            }
            Event::Stopped => self.view.set_process(Process::Stopped),
            Event::Continued => self.view.set_process(Process::Running),
            Event::Ending => self.view.set_process(Process::Ending),
            Event::Exited(exit) => self.exited(exit),
            Event::Restarted => self.restarted(now),
            Event::Dormant => {
                self.begin_run(now);
                self.view.set_process(Process::Dormant);
            }
            Event::Started => self.begin_run(now),
            Event::ResumedMidTurn => self.scheduler.turn_was_cut_short(),
            Event::Outcome(outcome) => self.turn_ended(outcome, now),
            Event::Standstill => self.watchdog.teammates_rest_too(),
        }
        self.has_news |= is_news;
    }

    /// Call until it returns `None`, after every event.
    pub fn poll_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    /// When to send `Event::Look` if nothing else happens. `None` while there is nothing to wait for.
    pub fn deadline(&self) -> Option<Instant> {
        if self.has_news { Some(self.decided.0) } else { self.deadline }
    }

    /// The part of a relay's status that a session knows. The rest is left at its defaults.
    pub fn snapshot(&self) -> Status {
        let (gist, agent_since) = self.gist;
        let (situation, recogniser) = (self.situation(), self.view.recogniser());
        let trouble =
            self.scheduler.trouble().filter(|_| matches!(gist.state.0, AgentState::Limited | AgentState::Failed));
        Status {
            attended: situation.is_attended,
            agent: gist.state.0,
            agent_since,
            waiting_at: gist.state.1,
            limited_until: if let Some(Cause::Limited { until }) = trouble { until } else { None },
            failure: if let Some(Cause::Failed(failure)) = trouble { Some(failure) } else { None },
            exit: situation.exit.filter(|_| gist.state.0 == AgentState::Exited),
            host: recogniser.table().map(|host| host.name.clone()),
            native_channel: self.channels.native().is_open(),
            learned_mark: recogniser.learned().map(Prompt::mark),
            on_demand: self.policy.on_demand.is_some(),
            hold: gist.hold,
            brake_limit: self.policy.budget.limit,
            wake_pending: gist.is_pending,
            alerts: self.watchdog.raised().into(),
            memberships: self.scheduler.memberships(&situation),
            ..self.tally.status()
        }
    }

    pub fn screen(&self) -> &Screen {
        self.view.screen()
    }

    /// The rules that the agent is judged by: its table, or the defaults and a learned prompt.
    pub fn host(&self) -> Option<&Host> {
        self.view.recogniser().trusted()
    }

    pub fn learned(&self) -> Option<&Prompt> {
        self.view.recogniser().learned()
    }

    /// The prompt that the agent draws, if its table does not fit that.
    pub fn misfit(&self) -> Option<&Prompt> {
        self.view.recogniser().misfit()
    }

    pub fn needs_brief(&self) -> bool {
        self.recall.needs_brief()
    }

    /// Whether a restart now would have to make the agent carry on.
    pub fn is_mid_turn(&self) -> bool {
        self.tracker.in_turn() || self.scheduler.is_interrupted()
    }

    /// Whether the next look may type. Then the session must first be given all output and input that has arrived.
    pub fn may_type(&self, now: Instant) -> bool {
        let is_due = self.deadline().is_some_and(|deadline| deadline <= now);
        self.channels.typing().is_active() || self.scheduler.is_pending() || is_due
    }

    /// How much of the operator's input is kept back.
    pub fn parked(&self) -> usize {
        self.keyboard.parked_bytes()
    }

    fn output(&mut self, bytes: &[u8], now: Instant) {
        self.view.output(bytes, now);
        self.has_bytes = true;
        let has_terminal = self.viewer == Viewer::Terminal;
        if self.view.take_status_query() {
            self.status_query.asked(has_terminal, now);
        }
        if !has_terminal && self.view.operator().keys().between_units() {
            let answers = [self.status_query.take_due(now).unwrap_or_default(), &self.view.take_answers()].concat();
            self.actions.extend((!answers.is_empty()).then_some(Action::Answer(answers)));
        }
    }

    fn input(&mut self, bytes: &[u8], now: Instant) {
        let was_between_units = self.view.operator().keys().between_units();
        let answer = was_between_units.then(|| self.status_query.input(bytes)).flatten();
        self.write(answer.unwrap_or_default().into());
        let keys = self.view.input(bytes, now);
        if !keys.is_empty() {
            self.attended_at = now;
            self.has_news |= self.scheduler.trouble().is_some();
            self.scheduler.operator_key();
        }
        if keys.contains(&Key::Enter) {
            self.recall.operator_submitted();
        }
        // Only a host that reports nothing needs a guess at where its turns begin.
        if keys.contains(&Key::Enter) && self.view.signal().is_none() {
            self.tracker.line_submitted(now);
        }
        self.has_bytes = true;
        let input = Input { bytes: bytes.into(), has_key: !keys.is_empty(), starts_unit: was_between_units };
        self.keyboard.push(input, self.channels.typing_mut(), &self.view, now);
        self.pass_input_on(now);
    }

    fn pass_input_on(&mut self, now: Instant) {
        while let Some(bytes) = self.keyboard.pop(self.channels.typing_mut(), &self.view, now) {
            self.write(bytes);
        }
    }

    fn viewed(&mut self, viewer: Viewer, now: Instant) {
        // A terminal may be lost in the middle of a paste, whose end the agent would wait for for ever.
        if viewer == Viewer::Nobody && self.view.operator().keys().in_paste() {
            self.input(PASTE_END, now);
        }
        if (self.viewer == Viewer::Nobody) != (viewer == Viewer::Nobody) {
            self.attended_at = now;
        }
        self.viewer = viewer;
    }

    fn follow(&mut self, pad: PadRef) {
        self.actions.extend(self.scheduler.positions(&pad).map(|positions| Action::Follow(pad, positions)));
    }

    fn leave(&mut self, pad: PadRef) {
        tracing::info!("left {pad}");
        self.scheduler.leave(&pad);
        self.actions.push_back(Action::Forget(pad));
    }

    fn scanned(&mut self, scan: &Scan, now: Instant) {
        let Some(pad) = scan.pad.parse().ok().filter(|pad| self.scheduler.positions(pad).is_some()) else { return };
        self.scheduler.scanned(&pad, scan, now);
        let Some((Ok(successor), readers)) = scan.successor.as_ref().map(|(it, readers)| (it.parse(), readers)) else {
            return;
        };
        if self.outlived.insert(pad.clone()) && !self.outlived.contains(&successor) {
            tracing::info!("{pad} is continued in {successor}");
            for (author, start) in readers.iter().filter_map(|(author, start)| Some((author.parse().ok()?, start))) {
                self.scheduler.join(&successor, author, Seen::from(&start[..]));
            }
            self.follow(successor);
        }
        if !self.scheduler.unread().iter().any(|(unread, _)| *unread == pad) {
            self.leave(pad);
        }
    }

    fn offer_to_hook(&mut self, now: Instant) {
        let unread = self.scheduler.unread();
        if !unread.is_empty() && self.channels.offer_to_hook(&Pointer::Unread(unread.clone()), now) {
            self.scheduler.sent_by_hook(&unread);
            self.actions.extend([Action::AnswerHook(unread), Action::Publish(proto::Event::Nudged(Channel::Hook))]);
        }
    }

    fn exited(&mut self, exit: Exit) {
        if self.policy.on_demand.is_some() && exit.code == Some(0) && self.scheduler.owes_nothing() {
            return self.order(Action::Sleep);
        }
        self.view.set_process(Process::Exited(exit));
        self.scheduler.agent_exited();
    }

    /// Nothing is typed until the relay says that this is done.
    fn order(&mut self, action: Action) {
        self.view.set_process(Process::Ending);
        self.actions.push_back(action);
    }

    fn restarted(&mut self, now: Instant) {
        self.begin_run(now);
        self.watchdog.agent_restarted();
        self.tally.restarted();
        self.actions.push_back(Action::Publish(proto::Event::Restarted));
    }

    fn begin_run(&mut self, now: Instant) {
        self.view.agent_restarted(now);
        self.scheduler.agent_restarted(self.tracker.in_turn(), now);
        (self.tracker, self.awaits_outcome) = (Tracker::new(now), false);
        self.keyboard = Keyboard::default();
        self.channels.agent_restarted();
        self.recall = Recall::default();
    }

    fn turn_ended(&mut self, read: Option<Outcome>, now: Instant) {
        if !std::mem::take(&mut self.awaits_outcome) || self.tracker.in_turn() {
            return;
        }
        let outcome = match (read.or(self.told_outcome.take()), self.view.signal()) {
            (Some(failure @ (Outcome::Limited { .. } | Outcome::Failed(_))), _) => failure,
            (_, Some(Signal::LoginError)) => Outcome::Failed(Failure::Login),
            (_, Some(Signal::Error)) => Outcome::Failed(Failure::Unknown),
            _ => Outcome::Success,
        };
        self.scheduler.turn_ended(outcome, self.decided.1, now);
    }

    fn look(&mut self, pty: &dyn Pty, unix_time: u64, now: Instant) {
        let is_due = self.deadline().is_some_and(|deadline| now >= deadline);
        let is_urgent = self.channels.typing().is_under_way() || self.view.signal() != self.tracker.signal();
        let throttled_until = self.decided.0 + DECIDE_EVERY;
        if is_due || self.has_bytes && (is_urgent || now >= throttled_until) {
            self.decide(pty, unix_time, now);
        } else if self.has_bytes {
            self.deadline =
                self.deadline.into_iter().chain([throttled_until]).chain(self.status_query.deadline()).min();
        }
    }

    fn decide(&mut self, pty: &dyn Pty, unix_time: u64, now: Instant) {
        let has_news = std::mem::take(&mut self.has_news);
        (self.decided, self.has_bytes) = ((now, unix_time), false);
        self.view.refresh(&self.policy.timings, now);
        if self.view.operator().keys().between_units() {
            let answer = self.status_query.take_due(now);
            self.write(answer.unwrap_or_default().into());
        }
        self.track_turn(now);
        let has_delivered = self.start_or_sleep() || self.is_running() && self.deliver(pty, now);
        let ask = self.watchdog.teammates_to_ask(&self.scheduler, &self.situation(), &self.policy.timings);
        let has_told = self.supervise();
        self.publish_changes(has_news || has_delivered || has_told || ask.is_some());
        // Last, since the answer rests on this relay's published status too.
        self.actions.extend(ask.map(Action::AskTeammates));
        let deadlines = [
            self.tracker.deadline(),
            self.scheduler.deadline(),
            self.channels.deadline().filter(|_| self.is_running()),
            self.watchdog.deadline(),
            self.sleep_at(),
            self.status_query.deadline().filter(|due| *due > now),
        ];
        self.deadline = deadlines.into_iter().flatten().min();
    }

    fn track_turn(&mut self, now: Instant) {
        match self.tracker.update(&self.view, self.channels.typing().line(), &self.policy.timings, now) {
            Some(TurnChange::Began) => {
                self.scheduler.turn_began(now);
                self.actions.push_back(Action::FindConversation);
            }
            Some(TurnChange::Ended) => {
                self.awaits_outcome = true;
                self.actions.push_back(Action::ReadOutcome);
            }
            None => {}
        }
    }

    /// An agent that is not on demand counts as running even after its exit, so that its wakes show as held.
    fn is_running(&self) -> bool {
        self.policy.on_demand.is_none() || !matches!(self.view.process(), Process::Dormant | Process::Exited(_))
    }

    /// Says whether it gave either order.
    fn start_or_sleep(&mut self) -> bool {
        let order = match self.is_running() {
            true => self.sleep_at().filter(|at| self.decided.0 >= *at).map(|_| Action::Sleep),
            false => self.scheduler.should_start(&self.situation()).then_some(Action::Start),
        };
        order.map(|action| self.order(action)).is_some()
    }

    fn sleep_at(&self) -> Option<Instant> {
        let (stop_after, agent) = (self.policy.on_demand?.stop_after?, self.situation());
        let is_idle = self.state().0 == AgentState::AtPrompt && !agent.is_attended && self.scheduler.owes_nothing();
        is_idle.then(|| agent.unchanged_since + stop_after)
    }

    /// Offers the wake that is due to its channel. Says whether that got any further.
    fn deliver(&mut self, pty: &dyn Pty, now: Instant) -> bool {
        let offer = self.scheduler.offer(&self.situation());
        if !self.scheduler.is_out_by(Channel::Native) {
            self.channels.native_mut().finish(false);
        }
        let line = self.channels.line_out();
        let surroundings = Surroundings { view: &self.view, pty, timings: &self.policy.timings, now };
        let (channel, answer) = self.channels.step(offer.as_ref(), &self.tracker, &surroundings);
        let typed = self.channels.typing_mut().take_output();
        self.write(typed);
        self.pass_input_on(now);
        if answer == Answer::Staged {
            self.view.line_staged();
        } else if (channel, answer) == (Channel::Typing, Answer::Submitted) {
            self.view.line_submitted();
            self.tracker.line_submitted(now);
        }
        let answer = match (answer, self.tracker.activity()) {
            // The host's word is not the reason to give while its screen shows that it waits for a person.
            (Answer::Held(Hold::Busy), Activity::Waiting(WaitingAt::UnknownScreen)) => Answer::Held(Hold::NoPrompt),
            (answer, _) => answer,
        };
        let follows_at_once = self.tracker.in_turn() && self.view.has_hook_ended_turn();
        if (channel, answer) == (Channel::Native, Answer::Sent) && follows_at_once {
            // The screen gets no rest between the two turns, so the first one's outcome will never be read.
            self.scheduler.turn_ended(Outcome::Success, self.decided.1, now);
        }
        let delivered = self.scheduler.answered(offer, channel, answer, now);
        self.count(delivered, line, Evidence::BoxEmptied, now);
        self.actions.extend(self.channels.native_mut().take_action());
        !matches!(answer, Answer::Quiet | Answer::Held(_))
    }

    fn count(
        &mut self,
        delivered: Option<Pointer>,
        line: Option<(String, Channel)>,
        confirmed_by: Evidence,
        now: Instant,
    ) {
        let (Some(pointer), Some((line, channel))) = (delivered, line) else { return };
        self.channels.native_mut().finish(true);
        self.recall.woken();
        if channel == Channel::Native {
            self.view.line_submitted();
        }
        let ts = self.decided.1 + now.saturating_duration_since(self.decided.0).as_secs();
        let event = self.tally.delivered(&pointer, LastNudge { line, ts, channel, confirmed_by });
        self.actions.push_back(Action::Publish(event));
    }

    /// Tells those who must know that the work is not going on. Says whether anyone was told.
    fn supervise(&mut self) -> bool {
        let (situation, before) = (self.situation(), self.actions.len());
        self.actions.extend(self.scheduler.notices(&situation).into_iter().map(Action::Post));
        let (scheduler, timings) = (&self.scheduler, &self.policy.timings);
        self.watchdog.set_misfit(self.view.recogniser().misfit().is_some());
        let alerts = self.watchdog.update(scheduler, &situation, timings);
        self.actions.extend(alerts.into_iter().map(|alert| Action::Publish(proto::Event::Alerted(alert))));
        self.actions.len() > before
    }

    fn situation(&self) -> Situation {
        let process = self.view.process();
        let has_died = self.tracker.in_turn() && matches!(self.view.signal(), Some(Signal::Error | Signal::LoginError));
        Situation {
            activity: match process {
                Process::Running | Process::Exited(_) => self.tracker.activity(),
                Process::Stopped => Activity::Waiting(WaitingAt::UnknownScreen),
                Process::Ending => Activity::Working,
                Process::Dormant => Activity::AtPrompt,
            },
            unchanged_since: self.tracker.since().max(self.attended_at),
            is_attended: self.viewer != Viewer::Nobody,
            attended_at: self.attended_at,
            awaits_outcome: self.awaits_outcome || has_died,
            has_native_channel: self.channels.native().is_usable(self.decided.0),
            exit: if let Process::Exited(exit) = process { Some(exit) } else { None },
            is_dormant: process == Process::Dormant,
            unix_time: self.decided.1,
            now: self.decided.0,
        }
    }

    fn state(&self) -> (AgentState, Option<WaitingAt>) {
        let agent = self.situation();
        match (self.view.process(), self.scheduler.trouble(), agent.activity) {
            (Process::Exited(_), ..) => (AgentState::Exited, None),
            (Process::Dormant, ..) => (AgentState::Dormant, None),
            (Process::Stopped, ..) => (AgentState::Stopped, None),
            (_, Some(Cause::Limited { .. }), _) => (AgentState::Limited, None),
            (_, Some(_), _) => (AgentState::Failed, None),
            (_, _, Activity::Waiting(at)) => (AgentState::Waiting, Some(at)),
            (_, _, Activity::AtPrompt) if !agent.awaits_outcome => (AgentState::AtPrompt, None),
            _ => (AgentState::Working, None),
        }
    }

    fn publish_changes(&mut self, has_news: bool) {
        let gist = Gist {
            state: self.state(),
            // Said beforehand, since a relay that stops with its agent will not see the next post.
            hold: self.scheduler.hold().or((self.view.process() == Process::Stopped).then_some(Hold::Stopped)),
            is_pending: self.scheduler.is_pending(),
            alerts: self.watchdog.raised().len(),
            layouts: self.host().map_or(0, |host| host.prompt.layouts().len()),
            in_turn: self.is_mid_turn(),
        };
        let (before, since) = self.gist;
        self.gist = (gist, if gist.state == before.state { since } else { self.decided.1 });
        if gist.state != before.state {
            // First, so that a subscriber hears of a state before the alert about it.
            let first = self.actions.iter().position(|action| matches!(action, Action::Publish(_)));
            self.actions.insert(first.unwrap_or(self.actions.len()), Action::Publish(proto::Event::State));
        } else if has_news || gist != before {
            self.actions.push_back(Action::Publish(proto::Event::Changed));
        }
    }

    fn write(&mut self, bytes: Vec<u8>) {
        self.actions.extend((!bytes.is_empty()).then_some(Action::Write(bytes)));
    }
}
