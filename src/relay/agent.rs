//! One run of the agent: its process and its pty.

use super::sources::{self, JOB, MASTER};
use crate::error::{Error, Result};
use crate::sys::job::Job;
use crate::sys::pty::{Master, Settings};
use crate::sys::stdio::write_some;
use crate::wake::gate::{Pty, PtyState};
use mio::{Interest, Registry};
use nix::sys::signal::Signal;
use scratchpad_proto::Size;
use std::io::{ErrorKind, Read};
use std::process::{Command, ExitStatus};
use std::time::Instant;

pub struct Agent {
    pub job: Job,
    /// Closed after a hangup.
    master: Option<Master>,
    pub readable: bool,
    awaits_room: bool,
    pub stopped: bool,
    pub status: Option<ExitStatus>,
    pub started: Instant,
}

impl Agent {
    /// Fails with a shell's exit codes: 127 for a command that is not there, 126 for one that cannot be run.
    pub fn spawn(command: Command, size: Size, settings: &Settings, registry: &Registry) -> Result<Self> {
        let no_pty = |cause| Error::io("cannot set up a pseudo-terminal", cause);
        let (master, slave) = Master::open(size, settings).map_err(no_pty)?;
        sources::watch(registry, &master.file, MASTER, Interest::READABLE).map_err(no_pty)?;
        let what = format!("cannot run {}", command.get_program().display());
        let job = Job::spawn(command, slave).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => {
                Error::io(what, cause).with_advice("Check the name and your PATH.").with_exit_code(127)
            }
            _ => Error::io(what, cause).with_exit_code(126),
        })?;
        sources::watch(registry, job.fd(), JOB, Interest::READABLE).map_err(no_pty)?;
        let started = Instant::now();
        Ok(Self {
            job,
            master: Some(master),
            readable: false,
            awaits_room: false,
            stopped: false,
            status: None,
            started,
        })
    }

    /// 0 when there is nothing now. The pty's end of file is no different: only `wait` says that an agent has gone.
    pub fn read(&mut self, buffer: &mut [u8]) -> usize {
        match self.master.as_ref().map(|master| (&master.file).read(buffer)) {
            Some(Ok(count @ 1..)) => count,
            Some(Err(error)) if error.kind() == ErrorKind::Interrupted => 0,
            _ => {
                self.readable = false;
                0
            }
        }
    }

    /// Says how much was taken. Input that nobody can read any more counts as taken.
    pub fn write(&mut self, bytes: &[u8], registry: &Registry) -> usize {
        let Some(master) = &self.master else { return bytes.len() };
        let written = write_some(&master.file, bytes).unwrap_or(bytes.len());
        if self.awaits_room != (written < bytes.len()) {
            self.awaits_room = !self.awaits_room;
            let interest = if self.awaits_room { Interest::READABLE | Interest::WRITABLE } else { Interest::READABLE };
            let _ = sources::rewatch(registry, &master.file, MASTER, interest);
        }
        written
    }

    /// What to type to end its input. In line mode, the first of these only ends an unfinished line.
    pub fn end_of_input(&self, mid_line: bool) -> Vec<u8> {
        let Some(master) = &self.master else { return Vec::new() };
        master.end_of_file().map_or(Vec::new(), |byte| vec![byte; 1 + usize::from(mid_line && master.in_line_mode())])
    }

    pub fn in_line_mode(&self) -> bool {
        self.master.as_ref().is_some_and(Master::in_line_mode)
    }

    pub fn resize(&self, size: Size) {
        let _ = self.master.as_ref().map(|master| master.resize(size));
    }

    pub fn hang_up(&mut self) {
        (self.master, self.readable) = (None, false);
    }

    pub fn signal(&self, signal: Signal) {
        if self.status.is_none() {
            self.job.signal(signal);
        }
    }

    pub fn resume(&mut self) {
        if std::mem::take(&mut self.stopped) {
            self.signal(Signal::SIGCONT);
        }
    }

    /// The pty as the gate sees it.
    pub fn line(&self, stalled: bool, ending: bool) -> Line<'_> {
        Line { agent: self, stalled, ending }
    }
}

pub struct Line<'a> {
    agent: &'a Agent,
    stalled: bool,
    ending: bool,
}

impl Pty for Line<'_> {
    fn state(&self) -> PtyState {
        match &self.agent.master {
            None => PtyState::Exited,
            _ if self.agent.status.is_some() || self.ending => PtyState::Exited,
            _ if self.agent.stopped => PtyState::Stopped,
            _ if self.stalled => PtyState::Stalled,
            _ if self.agent.readable => PtyState::Behind,
            Some(master) if master.in_line_mode() => PtyState::LineMode,
            Some(_) => PtyState::Ready,
        }
    }

    fn has_unread_input(&self) -> bool {
        let unread = self.agent.master.as_ref().and_then(|master| master.unread_input().ok());
        self.agent.awaits_room || unread.is_some_and(|count| count > 0)
    }
}
