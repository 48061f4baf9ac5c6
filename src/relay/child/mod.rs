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

/// What has followed an agent's end.
pub enum Sequel {
    Restarted,
    /// It was dormant.
    Started,
    Dormant,
    Failed {
        error: Error,
        was_ordered: bool,
    },
}

/// What is to come after each run.
#[derive(Clone, Copy)]
pub struct Plan {
    /// How many failures in a row are answered with a restart.
    pub max_restarts: u32,
    pub is_on_demand: bool,
    /// Each start on demand begins a new conversation.
    pub is_fresh: bool,
}

pub struct Child {
    launcher: Launcher,
    process: AgentProcess,
    life: Life,
    plan: Plan,
    /// From the end of one run on demand until the start of the next.
    is_asleep: bool,
    size: Size,
    line_settings: LineSettings,
    recording: Option<Recording>,
}

impl Child {
    pub fn new(
        launcher: Launcher,
        process: AgentProcess,
        (size, line_settings): (Size, LineSettings),
        plan: Plan,
        recording: Option<Recording>,
    ) -> Self {
        let (life, is_asleep) = (Life::new(plan.max_restarts, plan.is_on_demand), plan.is_on_demand);
        Self { launcher, process, life, plan, is_asleep, size, line_settings, recording }
    }

    pub fn launcher(&self) -> &Launcher {
        &self.launcher
    }

    /// `None` is no news. Says whether the agent has left another conversation for it.
    pub fn found_conversation(&mut self, id: Option<String>) -> bool {
        let Some(id) = id.filter(|_| !self.is_asleep) else { return false };
        let has_changed = self.launcher.conversation().is_some_and(|known| known != id);
        self.launcher.set_conversation(Some(id));
        has_changed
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
            Reason::Stop | Reason::Restart | Reason::Sleep if self.life.is_running() => {
                self.process.signal(Signal::SIGTERM);
                self.process.resume();
            }
            Reason::Stop | Reason::Restart | Reason::Sleep => {}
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
        let fate = self.life.ended(status, now - self.process.started(), may_remain || self.plan.is_on_demand, now);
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
    pub fn advance(&mut self, registry: &Registry, now: Instant) -> Option<Sequel> {
        match self.life.advance(self.process.status().is_some(), || self.process.group_lives(), now)? {
            Due::Kill => {
                self.process.kill_group();
                self.advance(registry, now)
            }
            Due::Restart { is_ordered } => {
                let was_asleep = std::mem::take(&mut self.is_asleep);
                Some(match self.respawn(was_asleep, registry) {
                    Ok(()) if was_asleep => Sequel::Started,
                    Ok(()) => Sequel::Restarted,
                    Err(error) => {
                        if was_asleep {
                            self.process = AgentProcess::absent(error.exit_code());
                        }
                        Sequel::Failed { error, was_ordered: is_ordered && !was_asleep }
                    }
                })
            }
            Due::Dormant => {
                (self.process, self.is_asleep) = (AgentProcess::absent(0), true);
                if self.plan.is_fresh {
                    self.launcher.set_conversation(None);
                }
                Some(Sequel::Dormant)
            }
        }
    }

    /// For an on-demand agent that does not run.
    pub fn start(&mut self, now: Instant) {
        self.life.start(now);
    }

    fn respawn(&mut self, was_asleep: bool, registry: &Registry) -> Result<()> {
        let is_new = was_asleep && self.launcher.conversation().is_none();
        let command = self.launcher.command(if is_new { Start::Traceable } else { Start::Again })?;
        self.process = AgentProcess::spawn(command, self.size, &self.line_settings, registry)?;
        self.launcher.notes().iter().for_each(|note| tracing::warn!("{note}"));
        Ok(())
    }

    /// `None` once the process has ended.
    pub fn running_pid(&self) -> Option<i32> {
        self.process.pid()
    }

    /// How the agent ended, unless it runs or is only dormant.
    pub fn end_status(&self) -> Option<ExitStatus> {
        self.process.status().filter(|_| !self.is_asleep || self.life.is_being_stopped())
    }

    pub fn is_dormant(&self) -> bool {
        self.life.is_dormant()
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
