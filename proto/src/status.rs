//! What a relay says about itself.

use crate::Ranges;
use serde::{Deserialize, Serialize};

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
    pub agent: AgentState,
    pub restarts: u32,
    /// The host table in use.
    pub host: Option<String>,
    /// The prompt mark of an agent without a host table, once learned.
    pub learned_mark: Option<String>,
    pub nudges: u64,
    pub last_nudge: Option<LastNudge>,
    /// Why nothing is being typed.
    pub held: Option<String>,
    pub watching: Vec<Membership>,
    /// Things the operator should know.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentState {
    #[default]
    Working,
    AtPrompt,
    /// Still, and not at an empty prompt: a dialog, a draft or an unknown layout.
    Waiting,
    Stopped,
    Exited,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastNudge {
    pub line: String,
    /// Unix seconds.
    pub ts: u64,
    pub confirmed_by: String,
}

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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PadState {
    /// Nothing is unread.
    Quiet,
    /// A nudge is on its way.
    Pending,
    Held,
    /// Enter was pressed, and the line was not seen to leave the box.
    Unconfirmed,
    /// The agent took the nudge and has not read yet.
    Submitted,
    /// The pad was deleted or cannot be read.
    Missing,
}
