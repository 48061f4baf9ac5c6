//! Whether an agent is ready for work, which shows only some time after its start.

use super::relay_of;
use crate::control::{self, RelayFiles, words};
use crate::store::Store;
use scratchpad_proto::{AgentState, Reply, Request, Status};
use serde::Serialize;
use std::time::{Duration, Instant};

/// An agent may show its prompt and then a dialog, or find a fault a second after its start.
const STEADY_FOR: Duration = Duration::from_millis(1500);
/// A slow start looks like a turn, and a turn can take any time.
const PATIENCE: Duration = Duration::from_secs(12);
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
const LAST_ROWS: usize = 6;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Ready,
    Working,
    Dormant,
    Limited,
    NeedsAttach,
    /// With code 0, as a command that runs once does.
    Ended,
    Failed,
}

impl State {
    /// In the order of `up`'s last lines.
    pub const LABELS: [(State, &str); 7] = [
        (State::Ready, "ready"),
        (State::Working, "still starting or working"),
        (State::Dormant, "dormant until addressed"),
        (State::Limited, "at a usage limit"),
        (State::Ended, "ended"),
        (State::NeedsAttach, "needs an attach"),
        (State::Failed, "failed"),
    ];
}

#[derive(Serialize)]
pub struct Readiness {
    pub state: State,
    /// The error, or what the agent waits at.
    pub reason: Option<String>,
    /// The command that deals with it.
    pub command: Option<String>,
}

impl Readiness {
    pub fn failed(reason: String) -> Self {
        Self { state: State::Failed, reason: Some(reason), command: None }
    }

    /// If the agent `is_new`, this waits until its state is steady.
    pub fn of(store: &Store, name: &str, is_new: bool) -> Self {
        let relays = control::asked(store);
        let Some((files, first)) = relay_of(name, &relays) else { return Self::failed("its relay has ended".into()) };
        let status = if is_new { settled(files, first.clone()) } else { first.clone() };
        let state = match status.agent {
            AgentState::Exited if status.exit.is_some_and(|exit| exit.code == Some(0)) => State::Ended,
            AgentState::Exited => return Self::failed(words::state(&status) + &last_rows(files)),
            _ if is_new && status.restarts > 0 => {
                return Self::failed(format!("it exited, and was restarted {}", words::times(status.restarts)));
            }
            _ if !files.is_alive() => return Self::failed("its relay has ended".into()),
            AgentState::AtPrompt => State::Ready,
            AgentState::Working => State::Working,
            AgentState::Dormant => State::Dormant,
            AgentState::Limited => State::Limited,
            AgentState::Waiting | AgentState::Failed | AgentState::Stopped => State::NeedsAttach,
        };
        let reason = matches!(state, State::NeedsAttach | State::Limited).then(|| words::state(&status));
        let can_attach = state == State::NeedsAttach && status.detached;
        Self { state, reason, command: can_attach.then(|| format!("scratchpad relay attach {name}")) }
    }
}

fn settled(files: &RelayFiles, mut status: Status) -> Status {
    let start = Instant::now();
    let mut changed_at = start;
    loop {
        let is_settled = match status.agent {
            AgentState::Dormant | AgentState::Exited => true,
            // Only an agent that got as far as its prompt takes a nudge.
            AgentState::Working if status.nudges == 0 => false,
            _ => changed_at.elapsed() >= STEADY_FOR,
        };
        if is_settled || status.restarts > 0 || start.elapsed() >= PATIENCE {
            return status;
        }
        std::thread::sleep(BETWEEN_LOOKS);
        let Ok((Reply::Status(now), _)) = control::ask(files, &Request::Status) else { return status };
        if now.agent != status.agent {
            changed_at = Instant::now();
        }
        status = *now;
    }
}

/// The end of the screen, which is where a program leaves its error.
fn last_rows(files: &RelayFiles) -> String {
    let Ok((Reply::Screen(screen), _)) = control::ask(files, &Request::Screen) else { return String::new() };
    let rows: Vec<_> = screen.lines().map(str::trim).filter(|row| !row.is_empty()).collect();
    rows[rows.len().saturating_sub(LAST_ROWS)..].iter().flat_map(|row| ["; ", row]).collect()
}
