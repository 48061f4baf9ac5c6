//! Ending the agent, starting it again, and ending the relay.

use super::launch::Start;
use super::{Relay, agent::Agent};
use crate::term::screen::Screen;
use mio::Token;
use nix::sys::signal::Signal;
use scratchpad_proto::Reply;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

/// Between the polite signal and SIGKILL.
const GRACE: Duration = Duration::from_secs(3);
/// The rest of a process group ends without telling us.
const GROUP_CHECK: Duration = Duration::from_millis(10);
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
/// A run this long starts the count of failures afresh.
const HEALTHY_RUN: Duration = Duration::from_secs(60);
/// More than a pty holds. A grandchild may go on writing for ever.
const MAX_LAST_OUTPUT: usize = 256 * 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Then {
    Exit,
    Restart,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Running,
    /// The agent was asked to end. `kill_at` is gone once it was killed.
    Ending {
        kill_at: Option<Instant>,
        then: Then,
        whole_group: bool,
    },
    RestartAt(Instant),
    /// The relay ends once the terminal has taken the last output.
    Over,
}

pub struct Life {
    stage: Stage,
    max_restarts: u32,
    failures: u32,
    pub restarts: u32,
    /// A signal asked for the end, so a stalled terminal is not waited for.
    hurried: bool,
    /// When a signal that usually ends an agent was last passed on.
    signalled_at: Option<Instant>,
    /// Clients that wait for their `stop` or `restart` to be carried out.
    waiting: Vec<Token>,
}

impl Life {
    pub fn new(max_restarts: u32) -> Self {
        Self {
            stage: Stage::Running,
            max_restarts,
            failures: 0,
            restarts: 0,
            hurried: false,
            signalled_at: None,
            waiting: Vec::new(),
        }
    }

    pub fn is_ending(&self) -> bool {
        self.stage != Stage::Running
    }

    pub fn ends_for_good(&self) -> bool {
        matches!(self.stage, Stage::Ending { then: Then::Exit, .. })
    }

    pub fn asked_to_end(&mut self) {
        (self.max_restarts, self.signalled_at) = (0, Some(Instant::now()));
        match &mut self.stage {
            Stage::Running => {}
            Stage::Ending { then, .. } => *then = Then::Exit,
            stage => (*stage, self.hurried) = (Stage::Over, true),
        }
    }

    pub fn deadline(&self, now: Instant) -> Option<Instant> {
        match self.stage {
            Stage::Ending { kill_at, .. } => kill_at.map(|at| at.min(now + GROUP_CHECK)),
            Stage::RestartAt(at) => Some(at),
            Stage::Running | Stage::Over => None,
        }
    }
}

impl Relay {
    /// Politely, then firmly.
    pub(super) fn end_agent(&mut self, then: Then, client: Token) {
        self.life.waiting.push(client);
        self.life.hurried = then == Then::Exit;
        let kill_at = match self.life.stage {
            Stage::Ending { kill_at, .. } => kill_at,
            Stage::Running => {
                self.launcher.look_for_conversation(self.agent.job.pid.as_raw());
                self.agent.signal(Signal::SIGTERM);
                self.agent.resume();
                Some(Instant::now() + GRACE)
            }
            Stage::RestartAt(_) | Stage::Over => None,
        };
        self.life.stage = Stage::Ending { kill_at, then, whole_group: true };
    }

    /// The operator's terminal is gone, so the agent's goes too.
    pub(super) fn hang_up(&mut self) {
        tracing::info!("the terminal is gone");
        self.terminal = None;
        self.agent.hang_up();
        self.life.stage = Stage::Ending { kill_at: Some(Instant::now() + GRACE), then: Then::Exit, whole_group: false };
    }

    pub(super) fn drain_output(&mut self) {
        let mut drained = 0;
        self.agent.readable = true;
        while self.agent.readable && drained < MAX_LAST_OUTPUT {
            drained += self.forward_one_read();
        }
    }

    pub(super) fn flush_terminal_briefly(&mut self) {
        let deadline = Instant::now() + Duration::from_millis(500);
        while self.terminal.as_ref().is_some_and(|terminal| terminal.wait_for_room(deadline)) {
            self.show(&[]);
        }
    }

    pub(super) fn agent_ended(&mut self, status: ExitStatus) {
        tracing::info!("the agent ended with {status}");
        self.drain_output();
        self.agent.hang_up();
        self.agent.status = Some(status);
        self.life.hurried |= self.life.signalled_at.is_some_and(|at| at.elapsed() < GRACE);
        if self.terminal.as_ref().is_none_or(|terminal| terminal.shows_output()) {
            self.show(self.waker.view.screen.undo().as_bytes());
        }
        if self.life.stage == Stage::Running {
            self.life.stage = self.after_unasked_end(status);
        }
    }

    fn after_unasked_end(&mut self, status: ExitStatus) -> Stage {
        let life = &mut self.life;
        if status.success() || self.caller.is_some() {
            return Stage::Over;
        }
        if self.agent.started.elapsed() >= HEALTHY_RUN {
            life.failures = 0;
        }
        if life.failures < life.max_restarts {
            let backoff = FIRST_BACKOFF.saturating_mul(2u32.saturating_pow(life.failures)).min(LONGEST_BACKOFF);
            life.failures += 1;
            // Its commands would otherwise run on beside the new agent's.
            self.agent.job.signal(Signal::SIGKILL);
            return Stage::RestartAt(Instant::now() + backoff);
        }
        if life.failures > 0 {
            let failures = life.failures;
            self.alert(&format!("the agent ended with {status} (restarts in a row: {failures}); giving up"));
        } else if self.detached {
            self.alert(&format!("the agent ended with {status}"));
        }
        Stage::Over
    }

    /// Moves the ending or the restart along. Returns the agent's status when the relay is done.
    pub(super) fn supervise(&mut self, now: Instant) -> Option<ExitStatus> {
        self.report_start(now);
        if let Stage::Ending { kill_at, then, whole_group } = self.life.stage {
            let lingers =
                kill_at.is_some() && (self.agent.status.is_none() || whole_group && self.agent.job.group_lives());
            if lingers && kill_at.is_some_and(|at| now >= at) {
                self.agent.job.signal(Signal::SIGKILL);
                self.life.stage = Stage::Ending { kill_at: None, then, whole_group };
                return self.supervise(now);
            }
            if !lingers && self.agent.status.is_some() {
                self.life.stage = if then == Then::Exit { Stage::Over } else { Stage::RestartAt(now) };
            }
        }
        if matches!(self.life.stage, Stage::RestartAt(at) if now >= at) {
            self.restart(now);
        }
        let stalled = self.terminal.as_ref().is_some_and(|terminal| terminal.is_stalled());
        let status = self.agent.status.filter(|_| self.life.stage == Stage::Over && (!stalled || self.life.hurried))?;
        self.flush_terminal_briefly();
        self.save_record();
        self.presence = None;
        self.end_attachment(&format!("the agent ended with {status}"));
        self.answer_waiting(&Reply::Done);
        Some(status)
    }

    fn restart(&mut self, now: Instant) {
        let command = self.launcher.command(Start::Again);
        let spawned =
            command.and_then(|command| Agent::spawn(command, self.size, &self.line_settings, self.poll.registry()));
        match spawned {
            Ok(agent) => {
                tracing::info!("restarted as pid {}", agent.job.pid);
                self.launcher.notes().iter().for_each(|note| tracing::warn!("{note}"));
                (self.agent, self.life.stage, self.told.stale) = (agent, Stage::Running, true);
                self.life.restarts += 1;
                self.waker.agent_restarted(Screen::new(self.size.rows, self.size.columns, now));
                self.repaint_owed = true;
                self.publish();
                self.answer_waiting(&Reply::Done);
            }
            Err(error) => {
                self.life.stage = Stage::Over;
                self.alert(&format!("cannot restart: {error}"));
                self.answer_waiting(&Reply::Refused(format!("the agent has ended, and {error}")));
            }
        }
    }

    fn answer_waiting(&mut self, reply: &Reply) {
        self.life.waiting.drain(..).for_each(|client| self.server.send(client, reply));
        self.server.flush();
    }
}
