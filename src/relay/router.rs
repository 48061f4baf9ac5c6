//! The loop. It carries events from the relay's parts to the session, and the session's actions back to the parts.

use super::child::{Fate, Reason, Sequel};
use super::detach::Caller;
use super::errands::{Errands, Found};
use super::frontend::Input;
use super::identity::Stranger;
use super::launch::Owner;
use super::parts::Parts;
use super::port::{Asker, Call};
use super::sources::{DISPLAY, ERRANDS, FILES, JOB, LINK, LISTENER, MASTER, SIGNALS};
use super::{reports, signals};
use crate::control::{OPERATOR_ONLY, unix_time, words};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::pad::Author;
use crate::sys::{job::Change, process};
use crate::wake::{Action, Event, Opening, Viewer};
use mio::{Events, Token};
use nix::sys::signal::Signal;
use scratchpad_proto::{self as proto, Ack, Due, Exit, Order, Origin, Reply, Report, Size};
use std::io::{self, ErrorKind};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

const BUFFER_SIZE: usize = 64 * 1024;
const MAX_WAITING_INPUT: usize = 64 * 1024;
/// Reads of the pty per turn, so that a flood leaves room for keys.
const READS_PER_TURN: usize = 4;
/// More than a pty holds. A grandchild may go on writing for ever.
const MAX_LAST_OUTPUT: usize = 256 * 1024;
/// How long a relay that is ending waits for its notices to be stored.
const LAST_WORDS: Duration = Duration::from_secs(3);

pub struct Relay {
    parts: Parts,
    errands: Errands,
    /// As the session was last told.
    viewer: Viewer,
    opening: Option<Opening>,
    /// When to end even though errands are still running.
    leave_at: Option<Instant>,
    buffer: Vec<u8>,
}

impl Relay {
    pub fn new(parts: Parts) -> io::Result<Self> {
        let (errands, buffer) = (Errands::new(parts.poll.registry())?, vec![0; BUFFER_SIZE]);
        Ok(Self { parts, errands, viewer: Viewer::Nobody, opening: None, leave_at: None, buffer })
    }

    pub fn run(&mut self) -> io::Result<ExitStatus> {
        let mut events = Events::with_capacity(64);
        self.follow_viewer();
        loop {
            if let Some(status) = self.turn() {
                return Ok(status);
            }
            let timeout = self.timeout();
            match self.parts.poll.poll(&mut events, timeout) {
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
                _ => events.iter().for_each(|event| self.wake(event.token())),
            }
        }
    }

    /// mio reports only edges, so each part remembers that it is ready until a read says otherwise.
    fn wake(&mut self, token: Token) {
        let Parts { poll, child, frontend, port, feed, .. } = &mut self.parts;
        match token {
            MASTER => {
                child.process_mut().expect_output();
                child.process_mut().write(&[], poll.registry());
            }
            DISPLAY => self.show(&[]),
            SIGNALS => self.take_signals(),
            JOB => self.take_job_changes(),
            FILES => feed.wake_files(Instant::now()),
            LINK => feed.wake_link(),
            LISTENER => port.accept(poll.registry()),
            ERRANDS => {}
            token if frontend.wake(token) => {}
            token => port.wake(token),
        }
    }

    /// Returns the agent's status when the relay is done.
    fn turn(&mut self) -> Option<ExitStatus> {
        if self.parts.frontend.terminal().is_some_and(|terminal| terminal.is_in_background()) {
            self.retake_terminal();
        }
        self.forward_input();
        self.forward_output();
        if self.parts.feed.take_file_changes(Instant::now()) {
            self.parts.port.expect_mail();
        }
        self.take_scans();
        for (asker, call) in self.parts.port.calls() {
            self.serve(asker, call);
        }
        while let Some(found) = self.errands.next_result() {
            self.take_result(found);
        }
        self.advance_child();
        self.parts.frontend.catch_up(self.parts.session.screen());
        self.follow_viewer();
        self.follow_channel();
        self.look();
        self.report_start();
        let outcome = self.finish_if_over();
        // Last, so that a command that has its answer finds the status file up to date.
        self.parts.port.flush(self.parts.publisher.status());
        outcome
    }

    fn timeout(&mut self) -> Option<Duration> {
        let (now, has_room) = (Instant::now(), self.has_room_for_input());
        let has_work = self.can_forward_output()
            || self.parts.port.has_calls()
            || has_room && self.parts.frontend.may_have_input();
        let Parts { session, child, frontend, feed, caller, .. } = &mut self.parts;
        let deadlines = [
            has_work.then_some(now),
            session.deadline(),
            child.deadline(now),
            frontend.deadline(now),
            feed.deadline(now),
            caller.as_ref().map(|_| Caller::due(child, session)),
            self.leave_at,
        ];
        deadlines.into_iter().flatten().min().map(|deadline| deadline.saturating_duration_since(now))
    }

    // The session.

    /// Gives the session an event, and carries out what it asks for. Returns what a hook is to be pointed at.
    fn handle(&mut self, event: Event) -> Vec<Due> {
        self.parts.session.handle(event, Instant::now());
        self.carry_out()
    }

    fn look(&mut self) {
        if self.parts.session.may_type(Instant::now()) {
            // What is typed next rests on this look, so nothing that has arrived since the poll may be missing from it.
            self.parts.child.process_mut().expect_output();
            self.forward_output();
            self.parts.frontend.expect_input();
            self.forward_input();
        }
        let Parts { session, child, frontend, .. } = &mut self.parts;
        let (unix_time, now) = (unix_time(), Instant::now());
        session.handle(Event::Look { pty: &child.process().pty(frontend.is_stalled()), unix_time }, now);
        self.carry_out();
    }

    fn carry_out(&mut self) -> Vec<Due> {
        let mut for_hook = Vec::new();
        while let Some(action) = self.parts.session.poll_action() {
            let Parts { poll, store, session, child, port, feed, .. } = &mut self.parts;
            match action {
                Action::Write(bytes) => child.write(&bytes, poll.registry()),
                // An agent that asks and never reads the answers must not make us keep them.
                Action::Answer(_) if child.process().unsent() >= MAX_WAITING_INPUT => {}
                Action::Answer(bytes) => child.write(&bytes, poll.registry()),
                Action::Follow(pad, members) => feed.follow(pad, members, Instant::now()),
                Action::Forget(pad) => feed.forget(&pad),
                Action::AnswerHook(due) => for_hook = reports::to_due(due.into_iter()),
                Action::SendNative(wake) => {
                    let command = wake.as_ref().and_then(|wake| child.launcher().channel_command(&wake.line));
                    command.into_iter().for_each(|words| self.errands.run_channel(words));
                    port.tell_listener(wake);
                }
                Action::Publish(event) => self.publish(event),
                Action::Post(notice) => {
                    if let Some(notice) = feed.send_notice(notice) {
                        self.errands.post(store.clone(), notice);
                    }
                }
                Action::Start => child.start(Instant::now()),
                Action::Sleep => child.end(Reason::Sleep, Instant::now()),
                Action::FindConversation => self.errands.find_conversation(child),
                Action::ReadOutcome => {
                    self.errands.read_outcome(child, session.host().and_then(|host| host.outcome.clone()));
                }
                Action::AskTeammates(pads) => {
                    self.errands.ask_teammates(store.clone(), pads.iter().map(ToString::to_string).collect());
                }
            }
        }
        for_hook
    }

    fn publish(&mut self, event: proto::Event) {
        let status = self.parts.status();
        let Parts { child, frontend, port, feed, publisher, .. } = &mut self.parts;
        if status.hold != publisher.status().hold {
            child.mark_recording(&words::hold(&status).map_or("not held".into(), |hold| format!("held: {hold}")));
        }
        let is_new = publisher.publish(event, status);
        if is_new {
            feed.share(publisher.status());
        }
        if is_new || event != proto::Event::Changed {
            port.broadcast(event, publisher.status());
        }
        match event {
            proto::Event::Alerted(alert) => frontend.alert(&publisher.alert(alert)),
            proto::Event::Nudged(proto::Channel::Typing) | proto::Event::Prodded(proto::Channel::Typing) => {
                child.mark_recording("submitted")
            }
            _ => {}
        }
        self.show_alert();
        self.parts.save_record();
    }

    // Bytes between the operator and the agent, unchanged, with a bound on what waits each way.

    fn has_room_for_input(&self) -> bool {
        self.parts.child.process().unsent() + self.parts.session.parked() < MAX_WAITING_INPUT
    }

    fn forward_input(&mut self) {
        let has_room = self.has_room_for_input();
        match self.parts.frontend.read(&mut self.buffer, has_room) {
            Some(Input::Keys(bytes)) => {
                if self.parts.frontend.is_detached() {
                    // There is no shell to say `fg`.
                    self.parts.child.process_mut().resume();
                }
                self.handle(Event::Input(&bytes));
            }
            Some(Input::End { mid_line }) => {
                self.handle(Event::Input(&self.parts.child.process().end_of_input(mid_line)));
            }
            Some(Input::Resize(size)) => self.resize(size),
            Some(Input::HungUp) => self.hang_up(),
            None => {}
        }
    }

    fn can_forward_output(&self) -> bool {
        self.parts.child.process().may_have_output() && !self.parts.frontend.is_stalled()
    }

    fn forward_output(&mut self) {
        for _ in 0..READS_PER_TURN {
            if self.can_forward_output() {
                self.forward_one_read();
            }
        }
    }

    /// Forwards first and parses second, so that the operator never waits for the screen model.
    fn forward_one_read(&mut self) -> usize {
        let mut buffer = std::mem::take(&mut self.buffer);
        let bytes = self.parts.child.read(&mut buffer);
        let count = bytes.len();
        if count > 0 {
            self.show(bytes);
            self.follow_viewer();
            self.handle(Event::Output(bytes));
            self.show_alert();
        }
        self.buffer = buffer;
        count
    }

    fn drain_output(&mut self) {
        let mut drained = 0;
        self.parts.child.process_mut().expect_output();
        while self.parts.child.process().may_have_output() && drained < MAX_LAST_OUTPUT {
            drained += self.forward_one_read();
        }
    }

    fn show(&mut self, bytes: &[u8]) {
        if self.parts.frontend.show(bytes, self.parts.poll.registry()).is_err() {
            self.hang_up();
        }
    }

    fn show_alert(&mut self) {
        if let Some(alert) = self.parts.frontend.take_alert(self.parts.session.screen()) {
            self.show(alert.as_bytes());
        }
    }

    fn resize(&mut self, size: Size) {
        if self.parts.child.resize(size) {
            self.handle(Event::Resized(size));
        }
    }

    fn follow_viewer(&mut self) {
        let viewer = self.parts.frontend.viewer();
        if std::mem::replace(&mut self.viewer, viewer) != viewer {
            self.handle(Event::Viewed(viewer));
        }
    }

    // Pads, the control port and errands.

    fn follow_channel(&mut self) {
        let opening = self.parts.opening();
        if std::mem::replace(&mut self.opening, opening) != opening {
            self.handle(Event::Channel(opening));
        }
    }

    fn take_scans(&mut self) {
        for scan in self.parts.feed.scans(self.parts.poll.registry(), Instant::now()) {
            self.handle(Event::Scanned(scan));
        }
        if self.parts.feed.take_link_change() {
            self.publish(proto::Event::Changed);
        }
    }

    fn serve(&mut self, asker: Asker, call: Call) {
        let reply = match call {
            Call::Status => Reply::Status(Box::new(self.parts.status())),
            Call::Screen => Reply::Screen(self.parts.session.screen().text()),
            Call::Report { report, origin } => return self.take_report(asker, report, *origin),
            Call::Order { order, client, pid } => {
                return self.errands.check_order(&self.parts.child, order, client, pid);
            }
        };
        self.parts.port.answer(asker, reply);
    }

    fn take_report(&mut self, asker: Asker, report: Report, origin: Origin) {
        self.handle(Event::Heard);
        // Only a sandbox hides a nested agent from its own commands.
        let agent_pid = self.parts.child.running_pid().filter(|_| origin.started_by.is_none());
        let Parts { strangers, session, child, .. } = &mut self.parts;
        let (stranger, launcher) =
            (strangers.judge(&report, &origin, session.host(), Instant::now()), child.launcher());
        let is_news = |id: &String| stranger.is_none() && Some(id.as_str()) != launcher.conversation();
        if strangers.share_the_screen() {
            session.handle(Event::ScreenShared, Instant::now());
        }
        match origin.conversation.filter(is_news).zip(launcher.conversations()) {
            Some((id, conversations)) => self.errands.check_report(asker, report, id, conversations, agent_pid),
            None => self.answer_report(asker, &report, stranger),
        }
    }

    fn answer_report(&mut self, asker: Asker, report: &Report, stranger: Option<Stranger>) {
        let takes_listeners = self.parts.child.launcher().channel().is_some_and(|it| it.arguments.is_empty());
        if let (Report::Listen(listening), Asker::Socket(client), None, true) =
            (report, &asker, stranger, takes_listeners)
        {
            return self.parts.port.keep_listener(*client, *listening);
        }
        let ack = match stranger {
            Some(stranger) => {
                tracing::info!("ignored a stranger's report: {stranger:?}");
                Ok(reports::ack_to_stranger(report, &self.parts.session.snapshot().memberships))
            }
            None => self.apply_report(report),
        };
        let name = self.parts.author.as_ref().map(Author::to_string);
        match ack {
            Ok(ack) => self.parts.port.answer(asker, Reply::Ack(Ack { name, ..ack })),
            Err(error) => self.parts.port.refuse(asker, error.to_string()),
        }
    }

    fn apply_report(&mut self, report: &Report) -> Result<Ack> {
        let before = self.parts.session.snapshot().memberships;
        let for_hook: Vec<_> =
            reports::events(report, &before)?.into_iter().flat_map(|event| self.handle(event)).collect();
        // So that the answer to a join already knows the backlog.
        self.take_scans();
        let mut ack = reports::ack(report, &before, &self.parts.session.snapshot().memberships);
        ack.due.extend(for_hook);
        if *report == Report::Whoami || self.parts.brief.is_some() && self.parts.session.needs_brief() {
            ack.brief = Some(self.parts.port.seal(self.parts.brief()).into());
        }
        ack.output = self.parts.session.host().map_or_else(|| Host::default().output_limit(), Host::output_limit);
        Ok(ack)
    }

    fn obey(&mut self, order: Order, client: Token) -> Result<()> {
        tracing::info!("the operator orders {order:?}");
        let asker = Asker::Socket(client);
        match order {
            Order::Attach(size) => return self.attach(client, size),
            Order::Hold | Order::Release => {
                self.handle(if order == Order::Hold { Event::Paused } else { Event::Released });
                self.parts.port.answer(asker, Reply::Done);
            }
            Order::LoadBrief => {
                self.parts.load_brief();
                self.handle(Event::NeedsBrief);
                self.parts.port.answer(asker, Reply::Done);
            }
            Order::Restart if self.parts.child.is_being_stopped() => return Err(Error::plain("it is being stopped")),
            Order::Restart | Order::Stop => {
                self.parts.port.answer_later(asker);
                self.end_agent(if order == Order::Stop { Reason::Stop } else { Reason::Restart });
            }
        }
        Ok(())
    }

    fn attach(&mut self, client: Token, size: Size) -> Result<()> {
        let Parts { child, frontend, port, publisher, .. } = &mut self.parts;
        if !frontend.is_detached() {
            return Err(Error::plain(
                "it runs in a terminal of its own; `relay screen` shows it, and `exec --detach` starts one to attach to",
            ));
        } else if publisher.status().exit.is_some() {
            return Err(Error::plain(
                "its agent has exited; `relay screen` shows how, and `relay restart` starts it again",
            ));
        }
        child.process_mut().resume();
        if child.is_dormant() {
            child.start(Instant::now());
        }
        port.see_off(frontend.detach("another terminal attached"));
        self.follow_viewer();
        self.parts.port.release(client).into_iter().for_each(|client| self.parts.frontend.attach(client));
        self.resize(size);
        Ok(())
    }

    fn found_conversation(&mut self, id: Option<String>) {
        if self.parts.child.found_conversation(id) {
            self.handle(Event::NeedsBrief);
        }
    }

    fn take_result(&mut self, found: Found) {
        match found {
            Found::Conversation(conversation) => self.found_conversation(conversation),
            Found::Outcome { conversation, outcome } => {
                self.found_conversation(conversation);
                self.handle(Event::Outcome(outcome));
            }
            Found::Order { order, client, is_from_agent, conversation } => {
                self.found_conversation(conversation);
                let obeyed = if is_from_agent { Err(Error::plain(OPERATOR_ONLY)) } else { self.obey(order, client) };
                obeyed.unwrap_or_else(|error| self.parts.port.refuse(Asker::Socket(client), error.to_string()));
            }
            Found::Report { asker, report, owner } => {
                let (conversation, stranger) = match owner {
                    Owner::Agent(conversation) => (conversation, None),
                    Owner::Subagent(conversation) => (Some(conversation), Some(Stranger::Subagent)),
                    Owner::NestedAgent => (None, Some(Stranger::NestedAgent)),
                };
                self.found_conversation(conversation);
                self.answer_report(asker, &report, stranger);
            }
            Found::IsStandstill(true) => drop(self.handle(Event::Standstill)),
            Found::ChannelTook(false) => drop(self.handle(Event::ChannelRefused)),
            Found::IsStandstill(false) | Found::Posted(Ok(())) | Found::ChannelTook(true) => {}
            Found::Posted(Err(error)) => {
                self.parts.publisher.note(format!("a task's opener was not told: {error}"));
                self.publish(proto::Event::Changed);
            }
        }
        self.parts.save_record();
    }

    // Signals, job control, and the agent's end.

    fn take_signals(&mut self) {
        for signal in signals::pending(&mut self.parts.signals) {
            match signal {
                Signal::SIGWINCH => self.follow_terminal_size(),
                Signal::SIGCHLD if self.parts.publisher.reap_commands() => self.publish(proto::Event::Changed),
                Signal::SIGCHLD => {}
                Signal::SIGCONT => {
                    self.retake_terminal();
                    self.parts.child.process_mut().resume();
                }
                signal if signals::ENDING.contains(&signal) => self.parts.child.pass_on_ending(signal, Instant::now()),
                signal => self.parts.child.process().signal(signal),
            }
        }
    }

    fn take_job_changes(&mut self) {
        while let Some(change) = self.parts.child.process_mut().next_change() {
            match change {
                Change::Ended(status) => self.agent_ended(status),
                _ if !self.parts.child.is_running() => self.parts.child.process_mut().resume(),
                Change::Stopped(signal) => self.stop_with_agent(signal),
                Change::Continued => drop(self.handle(Event::Continued)),
            }
        }
    }

    /// Gives the shell its terminal and its prompt back, until `fg`.
    fn stop_with_agent(&mut self, signal: i32) {
        self.handle(Event::Stopped);
        if self.parts.frontend.terminal().is_some() {
            self.drain_output();
            self.look();
            self.parts.port.flush(self.parts.publisher.status());
            self.show(self.parts.session.screen().undo().as_bytes());
            self.flush_terminal_briefly();
            self.parts.frontend.terminal().into_iter().for_each(|terminal| terminal.give_back());
            process::suspend();
            self.retake_terminal();
        }
        // Without a shell to say `fg`, a Ctrl-Z is ignored, as it would be without us. SIGSTOP waits for a SIGCONT.
        if signal != Signal::SIGSTOP as i32 {
            self.parts.child.process_mut().resume();
        }
    }

    fn retake_terminal(&mut self) {
        self.parts.frontend.terminal().into_iter().for_each(|terminal| terminal.take());
        self.follow_terminal_size();
        if self.parts.frontend.terminal().is_some_and(|terminal| terminal.is_back()) {
            self.show(self.parts.session.screen().redo().as_bytes());
        }
    }

    fn follow_terminal_size(&mut self) {
        if let Some(size) = self.parts.frontend.terminal().map(|terminal| terminal.size()) {
            self.resize(size);
        }
    }

    fn flush_terminal_briefly(&mut self) {
        let deadline = Instant::now() + Duration::from_millis(500);
        while self.parts.frontend.terminal().is_some_and(|terminal| terminal.wait_for_room(deadline)) {
            self.show(&[]);
        }
    }

    /// The operator's terminal is gone, so the agent's goes too.
    fn hang_up(&mut self) {
        tracing::info!("the terminal is gone");
        self.parts.frontend.hang_up();
        self.end_agent(Reason::HangUp);
    }

    fn end_agent(&mut self, reason: Reason) {
        if self.parts.child.is_running() {
            self.parts.session.handle(Event::Ending, Instant::now());
        }
        self.parts.child.end(reason, Instant::now());
    }

    fn agent_ended(&mut self, status: ExitStatus) {
        self.drain_output();
        self.parts.port.dismiss_listener();
        let Parts { child, frontend, caller, .. } = &mut self.parts;
        let is_unseen = frontend.viewer() == Viewer::Nobody || !status.success();
        let fate = child.ended(status, frontend.is_detached() && is_unseen, Instant::now());
        if caller.is_some() {
            // `exec --detach` has not returned yet, and says itself how the agent ended.
            child.give_up(false);
        }
        let is_news = fate == Fate::Unasked && caller.is_none();
        if frontend.terminal().is_none_or(|terminal| terminal.shows_output()) {
            self.show(self.parts.session.screen().undo().as_bytes());
        }
        if is_news { self.agent_is_gone(status) } else { drop(self.handle(Event::Ending)) }
    }

    fn agent_is_gone(&mut self, status: ExitStatus) {
        self.handle(Event::Exited(Exit { code: status.code(), signal: status.signal() }));
        self.look();
        self.parts.port.see_off(self.parts.frontend.detach(&format!("the agent ended with {status}")));
    }

    fn advance_child(&mut self) {
        match self.parts.child.advance(self.parts.poll.registry(), Instant::now()) {
            Some(run @ (Sequel::Restarted | Sequel::Started)) => {
                self.parts.frontend.agent_restarted();
                self.parts.strangers.agent_restarted();
                self.handle(if let Sequel::Started = run { Event::Started } else { Event::Restarted });
                self.parts.port.answer_waiting(&Reply::Done);
            }
            Some(Sequel::Dormant) => drop(self.handle(Event::Dormant)),
            Some(Sequel::Failed { error, was_ordered }) => {
                self.parts.child.give_up(self.parts.frontend.is_detached() && !was_ordered);
                self.parts.publisher.note(format!("cannot start the agent: {error}"));
                self.parts.child.process().status().into_iter().for_each(|status| self.agent_is_gone(status));
                self.parts.port.answer_waiting(&Reply::Refused(format!("the agent has ended, and {error}")));
            }
            None => {}
        }
    }

    fn report_start(&mut self) {
        let Parts { session, child, publisher, caller, .. } = &mut self.parts;
        let Some(caller) = caller.take_if(|_| Caller::can_be_told(child, session, Instant::now())) else { return };
        if child.end_status().is_some() {
            // Before the caller hears, so that the name is free again.
            publisher.withdraw();
        }
        caller.tell_start(child, session.screen());
    }

    fn finish_if_over(&mut self) -> Option<ExitStatus> {
        let (status, now) = (self.parts.child.outcome(self.parts.frontend.is_stalled())?, Instant::now());
        let has_last_words = self.errands.are_running() || self.parts.feed.has_unposted_notices();
        if has_last_words && now < *self.leave_at.get_or_insert(now + LAST_WORDS) {
            return None;
        }
        self.flush_terminal_briefly();
        self.parts.publisher.withdraw();
        self.publish(proto::Event::Ended);
        let Parts { child, frontend, port, .. } = &mut self.parts;
        child.finish_recording();
        port.see_off(frontend.detach(&format!("the agent ended with {status}")));
        port.answer_waiting(&Reply::Done);
        Some(status)
    }
}
