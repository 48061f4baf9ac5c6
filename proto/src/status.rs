//! What a relay says about itself.

use crate::{AgentState, Alert, Channel, Exit, Failure, Hold, Ranges, WaitingAt};
use serde::{Deserialize, Serialize};

/// Times are in Unix seconds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub name: Option<String>,
    /// The host name, for a relay that runs on another machine.
    pub machine: Option<String>,
    /// As the operator gave it. For display only.
    pub command: Vec<String>,
    /// What the relay added to the command, secrets left out.
    pub additions: Vec<String>,
    pub detached: bool,
    /// The agent is started when something is addressed to it.
    pub on_demand: bool,
    /// The agent has a terminal that someone may be watching.
    pub attended: bool,
    pub agent: AgentState,
    /// When the agent entered that state.
    pub agent_since: u64,
    pub waiting_at: Option<WaitingAt>,
    /// When a usage limit resets, if the host says.
    pub limited_until: Option<u64>,
    pub failure: Option<Failure>,
    pub exit: Option<Exit>,
    pub restarts: u32,
    /// The host table in use.
    pub host: Option<String>,
    /// The prompt mark of an agent without a host table, once learned.
    pub learned_mark: Option<String>,
    /// The host's native channel would take a pointer.
    pub native_channel: bool,
    pub nudges: u64,
    pub prods: u64,
    pub last_nudge: Option<LastNudge>,
    /// Why nothing is being delivered.
    pub hold: Option<Hold>,
    /// How many wakes the loop brake allows without the operator; 0 for any number.
    pub brake_limit: u32,
    /// A nudge or a prod is due and has not been delivered.
    pub wake_pending: bool,
    /// What the operator has been told and is still so.
    pub alerts: Vec<Alert>,
    /// Why the latest `notify_command` failed, if it did.
    pub notify_failure: Option<String>,
    #[serde(rename = "watching")]
    pub memberships: Vec<Membership>,
    /// Faults of the relay's surroundings, as the system or a library worded them.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastNudge {
    pub line: String,
    pub ts: u64,
    pub channel: Channel,
    pub confirmed_by: Evidence,
}

/// What shows that an agent took a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Evidence {
    #[serde(rename = "the line left the box")]
    BoxEmptied,
    #[serde(rename = "the agent's read")]
    Read,
}

/// One name on one pad.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Membership {
    #[serde(rename = "ref")]
    pub pad: String,
    #[serde(rename = "as")]
    pub author: String,
    pub since: u32,
    pub state: PadState,
    /// The last section that the relay has looked at.
    pub last: u32,
    /// Sections that the agent was shown.
    pub seen: Ranges,
    /// Sections that wake the agent and that it was not shown.
    pub unread: Ranges,
    /// Who wrote the unread sections.
    pub waiting: Vec<String>,
    /// The latest wake that pointed at this pad.
    pub latest_wake: Option<LatestWake>,
    /// The unfinished tasks that this name owns.
    pub tasks: Vec<OwnedTask>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LatestWake {
    pub channel: Channel,
    /// What was unread between its leaving and the agent's read.
    pub sections: Ranges,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PadState {
    /// Nothing is unread.
    Quiet,
    /// A nudge is on its way.
    Pending,
    Held,
    /// The nudge has left, and nothing shows that the agent took it.
    Unconfirmed,
    /// The agent took the nudge and has not read yet.
    Submitted,
    /// The pad was deleted or cannot be read.
    Missing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct OwnedTask {
    pub task: u32,
    pub state: TaskState,
    /// How often the agent was prodded about it.
    pub prods: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    /// The next move is its owner's.
    Active,
    /// Its owner waits for an answer, or for a task that it opened.
    Waiting,
    Blocked,
    /// Its owner rests on it, and prods have failed or are not allowed.
    Stalled,
}
