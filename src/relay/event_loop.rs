//! One turn of the loop. mio reports only edges, so each source remembers that it is ready until a read says otherwise.

use super::Relay;
use super::sources::{DISPLAY, FILES, JOB, KEYBOARD, LINK, LISTENER, MASTER, SIGNALS};
use crate::control::files::MAIL;
use mio::{Events, event::Event};
use std::io::{self, ErrorKind};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

/// A shell that brings a running job to the foreground sends it no signal.
const FOREGROUND_CHECK: Duration = Duration::from_millis(50);

impl Relay {
    pub(super) fn run(&mut self) -> io::Result<ExitStatus> {
        let mut events = Events::with_capacity(64);
        loop {
            self.turn();
            if let Some(status) = self.supervise(Instant::now()) {
                return Ok(status);
            }
            let timeout = self.timeout();
            match self.poll.poll(&mut events, timeout) {
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
                _ => events.iter().for_each(|event| self.notice(event)),
            }
        }
    }

    fn notice(&mut self, event: &Event) {
        match event.token() {
            KEYBOARD => self.terminal.iter_mut().for_each(|terminal| terminal.readable = true),
            MASTER => self.agent.readable = true,
            DISPLAY => self.show(&[]),
            SIGNALS => self.take_signals(),
            JOB => self.take_job_changes(),
            FILES => self.files_due = Some(Instant::now()),
            LINK => self.pads.link_is_ready(),
            LISTENER => self.server.accept(self.poll.registry()),
            client => self.server.wake(client),
        }
    }

    fn turn(&mut self) {
        if self.terminal.as_ref().is_some_and(|terminal| terminal.in_background) {
            self.retake_terminal();
        }
        self.forward_input();
        self.forward_output();

        let now = Instant::now();
        if self.files_due.is_some_and(|at| at <= now) {
            self.take_file_changes(now);
        }
        self.told.stale |= self.pads.step(&mut self.waker.ledger, self.poll.registry(), now);
        self.serve_clients();
        self.serve_mail();

        if self.waker.is_busy(now) {
            // What is typed next rests on this look, so nothing that has arrived since the poll may be missing from it.
            self.agent.readable = true;
            self.forward_output();
            self.terminal.iter_mut().for_each(|terminal| terminal.readable = true);
            self.forward_input();
            self.told.stale = true;
        }
        let stalled = self.terminal.as_ref().is_some_and(|terminal| terminal.is_stalled());
        self.waker.step(&self.agent.line(stalled, self.life.is_ending()), Instant::now());
        self.flush_to_agent();

        self.take_notices();
        // Before any reply, so that a command that has its answer finds the file up to date.
        self.publish();
        self.keep_attached_current();
        self.server.flush();
        self.mailbox.flush();
    }

    fn take_file_changes(&mut self, now: Instant) {
        let changes = self.pads.watcher.drain();
        self.pads.changed(&changes, now);
        self.mailbox.has_mail |=
            self.presence.as_ref().is_some_and(|presence| changes.touches(&presence.files.path(MAIL)));
        self.files_due = None;
    }

    fn timeout(&mut self) -> Option<Duration> {
        let now = Instant::now();
        self.files_due = self.files_due.or(self.pads.watcher.polling().map(|interval| now + interval));
        let has_room = self.has_room_for_input();
        let has_work = self.can_forward_output()
            || self.mailbox.has_mail
            || self.server.ready(has_room).next().is_some()
            || has_room && self.terminal.as_ref().is_some_and(|terminal| terminal.may_have_input());
        let in_background = self.terminal.as_ref().is_some_and(|terminal| terminal.in_background);
        let deadlines = [
            has_work.then_some(now),
            in_background.then_some(now + FOREGROUND_CHECK),
            self.files_due,
            self.pads.deadline(now),
            self.waker.deadline(),
            self.life.deadline(now),
            self.report_due(),
        ];
        deadlines.into_iter().flatten().min().map(|deadline| deadline.saturating_duration_since(now))
    }
}
