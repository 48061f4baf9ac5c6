//! The agent across its runs: how it is launched, the run that is current, and what comes after that one.

mod life;
mod process;
mod recording;

pub use life::{Fate, Reason};
pub use process::AgentProcess;
pub use recording::Recording;

use super::launch::{Launcher, Start};
use crate::error::{Error, Result};
use crate::sys::pty::LineSettings;
use life::{Due, Life};
use mio::Registry;
use nix::sys::signal::Signal;
use recording::Direction;
use scratchpad_proto::Size;
use std::process::ExitStatus;
use std::time::Instant;

pub enum Restart {
    Done,
    Failed { error: Error, was_ordered: bool },
}

pub struct Child {
    launcher: Launcher,
    process: AgentProcess,
    life: Life,
    size: Size,
    line_settings: LineSettings,
    recording: Option<Recording>,
}

impl Child {
    pub fn new(
        launcher: Launcher,
        process: AgentProcess,
        (size, line_settings): (Size, LineSettings),
        max_restarts: u32,
        recording: Option<Recording>,
    ) -> Self {
        tracing::info!("started {} as pid {}", launcher.words()[0], process.pid());
        Self { launcher, process, life: Life::new(max_restarts), size, line_settings, recording }
    }

    pub fn launcher(&self) -> &Launcher {
        &self.launcher
    }

    /// `None` is no news.
    pub fn found_conversation(&mut self, id: Option<String>) {
        if id.is_some() {
            self.launcher.set_conversation(id);
        }
    }

    pub fn process(&self) -> &AgentProcess {
        &self.process
    }

    pub fn process_mut(&mut self) -> &mut AgentProcess {
        &mut self.process
    }

    pub fn read<'a>(&mut self, buffer: &'a mut [u8]) -> &'a [u8] {
        let count = self.process.read(buffer);
        self.recording.iter_mut().for_each(|recording| recording.bytes(Direction::FromAgent, &buffer[..count]));
        &buffer[..count]
    }

    pub fn write(&mut self, bytes: &[u8], registry: &Registry) {
        self.process.write(bytes, registry);
        self.recording.iter_mut().for_each(|recording| recording.bytes(Direction::ToAgent, bytes));
    }

    /// Says whether the size is new.
    pub fn resize(&mut self, size: Size) -> bool {
        let is_new = std::mem::replace(&mut self.size, size) != size;
        if is_new {
            self.process.resize(size);
            self.recording.iter_mut().for_each(|recording| recording.resize(size));
        }
        is_new
    }

    pub fn mark_recording(&mut self, label: &str) {
        self.recording.iter_mut().for_each(|recording| recording.mark(label));
    }

    pub fn finish_recording(&mut self) {
        self.recording = None;
    }

    /// Politely, then firmly.
    pub fn end(&mut self, reason: Reason, now: Instant) {
        match reason {
            Reason::HangUp => self.process.hang_up(),
            Reason::Stop | Reason::Restart if self.life.is_running() => {
                self.process.signal(Signal::SIGTERM);
                self.process.resume();
            }
            Reason::Stop | Reason::Restart => {}
        }
        self.life.end(reason, now);
    }

    /// Passes on a signal that usually ends a program. The relay then ends with this agent.
    pub fn pass_on_ending(&mut self, signal: Signal, now: Instant) {
        self.process.signal(signal);
        self.process.resume();
        self.life.signalled(now);
    }

    /// Call once its last output has been read.
    pub fn ended(&mut self, status: ExitStatus, may_remain: bool, now: Instant) -> Fate {
        tracing::info!("the agent ended with {status}");
        self.process.hang_up();
        let fate = self.life.ended(status, now - self.process.started(), may_remain, now);
        if fate == Fate::WillRestart {
            // Its commands would otherwise run on beside the new agent's.
            self.process.kill_group();
        }
        fate
    }

    pub fn give_up(&mut self, may_remain: bool) {
        self.life.give_up(may_remain);
    }

    /// Moves an ending along, up to the restart that may follow it.
    pub fn advance(&mut self, registry: &Registry, now: Instant) -> Option<Restart> {
        match self.life.advance(self.process.status().is_some(), || self.process.group_lives(), now)? {
            Due::Kill => {
                self.process.kill_group();
                self.advance(registry, now)
            }
            Due::Restart { is_ordered } => Some(match self.respawn(registry) {
                Ok(()) => Restart::Done,
                Err(error) => Restart::Failed { error, was_ordered: is_ordered },
            }),
        }
    }

    fn respawn(&mut self, registry: &Registry) -> Result<()> {
        let command = self.launcher.command(Start::Again)?;
        self.process = AgentProcess::spawn(command, self.size, &self.line_settings, registry)?;
        tracing::info!("restarted as pid {}", self.process.pid());
        self.launcher.notes().iter().for_each(|note| tracing::warn!("{note}"));
        Ok(())
    }

    /// `None` once the process has ended.
    pub fn running_pid(&self) -> Option<i32> {
        self.process().status().is_none().then(|| self.process().pid())
    }

    pub fn is_running(&self) -> bool {
        self.life.is_running()
    }

    pub fn was_stopped(&self) -> bool {
        self.life.was_stopped()
    }

    pub fn is_being_stopped(&self) -> bool {
        self.life.is_being_stopped()
    }

    /// The agent's status, once the relay has no more to do for it.
    pub fn outcome(&self, has_unshown_output: bool) -> Option<ExitStatus> {
        self.process.status().filter(|_| self.life.is_over() && (!has_unshown_output || self.life.is_hurried()))
    }

    pub fn deadline(&self, now: Instant) -> Option<Instant> {
        self.life.deadline(now)
    }
}
