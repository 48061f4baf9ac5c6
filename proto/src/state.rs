//! The states of an agent, and the reasons for what its relay does.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentState {
    #[default]
    Working,
    AtPrompt,
    /// For a person: see [`WaitingAt`].
    Waiting,
    /// Its last turn ran into a usage limit.
    Limited,
    /// Its last turn died of an error.
    Failed,
    /// The relay runs, and has not started its agent.
    Dormant,
    /// By a signal, as after Ctrl-Z.
    Stopped,
    Exited,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitingAt {
    /// The host reports one.
    Dialog,
    Draft,
    /// Not the prompt: a menu, a dialog that the host does not report, or a layout that the relay does not know.
    UnknownScreen,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    Login,
    Billing,
    /// The API is overloaded, is failing, or takes no more requests this minute.
    Server,
    /// The conversation no longer fits the model.
    Context,
    Unknown,
    /// The agent crashed in several turns in a row.
    Crashes,
}

/// How an agent ended. One of the two is set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    pub code: Option<i32>,
    /// In the numbering of the relay's system.
    pub signal: Option<i32>,
}

/// A way to get a pointer to an agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    Typing,
    Hook,
    /// The host's own way to start a turn.
    Native,
}

/// Why a wake is not being delivered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hold {
    Paused,
    BrakeSlowed,
    BrakeStopped,
    Limited,
    Failed,
    Exited,
    Stopped,
    ScreenLost,
    OutputStalled,
    LineMode,
    NoPaste,
    Typing,
    Pasting,
    Busy,
    Restless,
    Dialog,
    Draft,
    /// The operator has typed since their last Enter, and the screen may not show all of that.
    PossibleDraft,
    NoPrompt,
    NoMark,
    /// The agent shows a prompt that its host table does not fit.
    TableMisfit,
    NotReading,
    NotTaken,
}

impl Hold {
    /// Whether it ends with nobody's help.
    pub fn passes(self) -> bool {
        matches!(self, Self::BrakeSlowed | Self::Typing | Self::Busy | Self::Restless)
    }
}

/// Something that the operator is told. The details are in the relay's status.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Alert {
    /// A wake has been held for long, on something that does not pass.
    Held,
    /// A nudge was still unread at its first reminder.
    NudgeIgnored,
    /// Nobody is attached, and the agent waits for a person.
    Waiting,
    /// The host reports a turn, and its screen has not changed for long.
    StillScreen,
    Limited,
    Failed,
    Stalled,
    /// Tasks are unfinished, all agents on the pad are at rest, and none has the next move.
    Standstill,
    Exited,
    /// Nobody is attached, and one turn has gone on for long with no command or hook that the relay heard of.
    LongTurn,
    /// The agent draws a prompt that its host table does not fit.
    TableMisfit,
}

/// What a subscriber hears of. Each comes with the relay's whole status.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    /// The first that a subscriber gets, and again after it fell behind and missed some.
    Present,
    /// The agent's state changed.
    State,
    /// Something else in the status did.
    Changed,
    Nudged(Channel),
    Prodded(Channel),
    Alerted(Alert),
    Restarted,
    /// The relay's last.
    Ended,
}

/// What a task's opener is told on the pad.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub pad: String,
    pub opener: String,
    pub owner: String,
    pub tasks: Vec<u32>,
    pub cause: Cause,
}

/// Why a task's owner is not working on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    Stalled { prods: u32 },
    Waiting(WaitingAt),
    StillScreen,
    Limited { until: Option<u64> },
    Failed(Failure),
    Exited(Exit),
}
