//! One run of the agent: its process and its pty.

use crate::error::{Error, Result};
use crate::relay::sources::{self, JOB, MASTER};
use crate::sys::job::{Change, Job};
use crate::sys::pty::{LineSettings, Master};
use crate::sys::stdio::write_some;
use crate::wake::{Pty, PtyState};
use mio::{Interest, Registry};
use nix::sys::signal::Signal;
use scratchpad_proto::Size;
use std::io::{ErrorKind, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::time::Instant;

pub struct AgentProcess {
    /// `None` for a run that never began.
    job: Option<Job>,
    /// Closed after a hangup.
    master: Option<Master>,
    is_readable: bool,
    /// Input that the pty has not taken yet.
    unsent: Vec<u8>,
    awaits_room: bool,
    is_stopped: bool,
    status: Option<ExitStatus>,
    started: Instant,
}

impl AgentProcess {
    /// Fails with a shell's exit codes: 127 for a command that is not there, 126 for one that cannot be run.
    pub fn spawn(command: Command, size: Size, settings: &LineSettings, registry: &Registry) -> Result<Self> {
        let no_pty = |cause| Error::io("cannot set up a pseudo-terminal", cause);
        let (master, slave) = Master::open(size, settings).map_err(no_pty)?;
        sources::watch(registry, &master.file, MASTER, Interest::READABLE).map_err(no_pty)?;
        let program = command.get_program().to_owned();
        let what = format!("cannot run {}", program.display());
        let job = Job::spawn(command, slave).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => {
                Error::io(what, cause).with_advice("Check the name and your PATH.").with_exit_code(127)
            }
            _ => Error::io(what, cause).with_exit_code(126),
        })?;
        tracing::info!("started {} as pid {}", program.display(), job.pid);
        sources::watch(registry, job.fd(), JOB, Interest::READABLE).map_err(no_pty)?;
        Ok(Self { job: Some(job), master: Some(master), status: None, ..Self::absent(0) })
    }

    /// Stands for an agent that does not run, as if it had exited with this code.
    pub fn absent(code: u8) -> Self {
        let (job, master, is_readable, unsent, awaits_room, is_stopped) = Default::default();
        let (status, started) = (Some(ExitStatus::from_raw(i32::from(code) << 8)), Instant::now());
        Self { job, master, is_readable, unsent, awaits_room, is_stopped, status, started }
    }

    /// `None` once it has ended.
    pub fn pid(&self) -> Option<i32> {
        self.job.as_ref().filter(|_| self.status.is_none()).map(|job| job.pid.as_raw())
    }

    pub fn started(&self) -> Instant {
        self.started
    }

    /// How it ended, once it has.
    pub fn status(&self) -> Option<ExitStatus> {
        self.status
    }

    pub fn next_change(&mut self) -> Option<Change> {
        let change = self.job.as_mut()?.next_change()?;
        self.is_stopped = matches!(change, Change::Stopped(_));
        if let Change::Ended(status) = change {
            self.status = Some(status);
        }
        Some(change)
    }

    /// mio reports only edges, so this holds until a read finds nothing.
    pub fn may_have_output(&self) -> bool {
        self.is_readable
    }

    pub fn expect_output(&mut self) {
        self.is_readable = true;
    }

    /// 0 when there is nothing now. The pty's end of file is no different: only `wait` says that an agent has gone.
    pub fn read(&mut self, buffer: &mut [u8]) -> usize {
        match self.master.as_ref().map(|master| (&master.file).read(buffer)) {
            Some(Ok(count @ 1..)) => count,
            Some(Err(error)) if error.kind() == ErrorKind::Interrupted => 0,
            _ => {
                self.is_readable = false;
                0
            }
        }
    }

    /// Writes what is waiting and then `bytes`, keeping what does not fit. Input that nobody can read is dropped.
    pub fn write(&mut self, bytes: &[u8], registry: &Registry) {
        let Some(master) = &self.master else { return };
        self.unsent.extend_from_slice(bytes);
        let written = write_some(&master.file, &self.unsent).unwrap_or(self.unsent.len());
        self.unsent.drain(..written);
        if self.awaits_room == self.unsent.is_empty() {
            self.awaits_room = !self.awaits_room;
            let interest = if self.awaits_room { Interest::READABLE | Interest::WRITABLE } else { Interest::READABLE };
            let _ = sources::rewatch(registry, &master.file, MASTER, interest);
        }
    }

    pub fn unsent(&self) -> usize {
        self.unsent.len()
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
        (self.master, self.is_readable, self.unsent) = (None, false, Vec::new());
    }

    pub fn signal(&self, signal: Signal) {
        self.job.iter().filter(|_| self.status.is_none()).for_each(|job| job.signal(signal));
    }

    /// Also reaches what is left of its group after it has ended.
    pub fn kill_group(&self) {
        self.job.iter().for_each(|job| job.signal(Signal::SIGKILL));
    }

    pub fn group_lives(&self) -> bool {
        self.job.as_ref().is_some_and(Job::group_lives)
    }

    pub fn resume(&mut self) {
        if std::mem::take(&mut self.is_stopped) {
            self.signal(Signal::SIGCONT);
        }
    }

    /// The pty as the gate sees it. `is_stalled`: the operator's terminal takes no output.
    pub fn pty(&self, is_stalled: bool) -> impl Pty {
        GatedPty { process: self, is_stalled }
    }
}

struct GatedPty<'a> {
    process: &'a AgentProcess,
    is_stalled: bool,
}

impl Pty for GatedPty<'_> {
    fn state(&self) -> PtyState {
        match self.process {
            _ if self.is_stalled => PtyState::Stalled,
            process if process.is_readable => PtyState::Behind,
            process if process.in_line_mode() => PtyState::LineMode,
            _ => PtyState::Ready,
        }
    }

    fn has_unread_input(&self) -> bool {
        let unread = self.process.master.as_ref().and_then(|master| master.unread_input().ok());
        self.process.awaits_room || unread.is_some_and(|count| count > 0)
    }
}
