//! What a command that runs under a relay tells it, and what the relay answers.

use crate::{Failure, Ranges, SealedBrief};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Report {
    Used {
        pad: String,
        /// Joins the pad under this name.
        author: Option<String>,
        /// What that author had seen before, should this be what joins them.
        start: Ranges,
        /// The sections this command showed or wrote.
        shown: Ranges,
    },
    Left {
        pad: String,
    },
    /// Changes nothing, and only asks. With a pad, the answer also describes the agent's place in it.
    Asked {
        pad: Option<String>,
    },
    /// The host ran its hook.
    Hook(HookEvent),
    /// The connection stays, and is sent `Reply::Wake` until `Reply::Done`.
    Listen(Listening),
    /// Asks for the brief, due or not.
    Whoami,
    /// The brief has been passed on to the agent.
    Briefed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Listening {
    /// For one pointer, which the host acts on at once.
    Once,
    /// For every pointer. The listener keeps one until the turn is over, and it can be recalled until then.
    Always,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookEvent {
    ConversationStarted,
    ToolFinished,
    TurnEnded,
    /// The host has taken a prompt. Only the screen will tell when that turn is over.
    Prompted,
    /// These three are the host's state until it reports the next.
    Working,
    Blocked,
    /// With how the last turn ended, if the host says.
    Idle(Option<Outcome>),
}

/// How a turn ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Success,
    /// `until` is in Unix seconds.
    Limited {
        until: Option<u64>,
        resumes_by_itself: bool,
    },
    Failed(Failure),
}

/// What a command knows about who ran it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The host's own name for the conversation that ran the command.
    pub conversation: Option<String>,
    /// The command and its ancestors, nearest first, as far as they have the relay's address in their environment.
    pub lineage: Vec<Process>,
    /// The program that started the last of those. `None` if it cannot be seen, as in a sandbox.
    pub started_by: Option<String>,
    /// Only a hook has this.
    pub hook: Option<HookOrigin>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    /// Its bare name, or that of the script if it is a runner such as `node`.
    pub program: String,
    /// Those of the hosts' `command_variable`s that it was started with.
    pub host_variables: Vec<String>,
    /// It has a controlling terminal and, where that can be seen, a terminal as its standard input.
    pub has_terminal: bool,
}

/// What a host tells its hook about who is at work.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HookOrigin {
    /// The host's name for the subagent whose event this is.
    pub subagent: Option<String>,
    pub tools: Option<ToolChange>,
    /// Which of the host's processes sent it, for a host that runs several conversations side by side.
    pub process: Option<String>,
    pub start: Option<SessionStart>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SessionStart {
    /// A conversation that has nothing to do with the agent's, unless it is the launch's first.
    Beside,
    /// One that takes the place of another.
    Instead,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ToolChange {
    Started {
        /// The tool's name or its command has the word `scratchpad`.
        names_scratchpad: bool,
    },
    /// None of this agent's or subagent's calls is running any more.
    AllEnded,
    /// The agent waits for a subagent whose events look like its own.
    DelegationStarted,
    DelegationEnded,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ack {
    /// The command only inherited the agent's environment, so the relay ignored its report and tells it of nothing due.
    pub is_stranger: bool,
    /// The name that the agent was launched under, with `exec --as`.
    pub name: Option<String>,
    /// The names under which the agent has joined the pad in question.
    pub authors: Vec<String>,
    /// The sections of that pad that wake the agent and that it was not shown.
    pub unread: Ranges,
    pub due: Vec<Due>,
    pub output: OutputLimit,
    /// While the agent has to be told who it is.
    pub brief: Option<Box<SealedBrief>>,
}

/// How much of a command's output the agent's host passes on to its model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutputLimit {
    /// Of stdout and stderr together. `None` is no limit.
    pub bytes: Option<u32>,
    /// For a host that also cuts output by its lines.
    pub lines: Option<u32>,
    /// How long a command must stay alive after printing to a terminal, or the host loses the end.
    pub linger_ms: u32,
}

/// A pad with unread sections above `since`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Due {
    pub pad: String,
    pub since: u32,
}
