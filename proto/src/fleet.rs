//! What is known of all the relays and tasks of a store, as a series of updates.

use crate::{Event, Status};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Update {
    Relay {
        /// Differs for each launch.
        id: String,
        /// Unix milliseconds.
        ts_ms: u64,
        event: Event,
        life: Life,
        status: Box<Status>,
    },
    /// The files of a killed relay have been removed.
    Cleared {
        id: String,
    },
    Pad(Board),
    /// Everything that was there at the start has been told.
    Current,
    /// Why a store on another machine cannot be reached. What it has told no longer holds.
    Unreachable(String),
}

/// What has become of a relay itself, whatever the state of its agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Life {
    Running,
    /// Why it gives no answer. Its status is what it last wrote down.
    Silent(String),
    /// It is gone, and has left its files.
    Killed,
    Ended,
}

/// The tasks of one pad that are unfinished or were done lately, and its open questions. A pad that is gone has none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Board {
    pub pad: String,
    /// The number of its last section.
    pub last: u32,
    /// If so, titles, notes and askers are empty.
    pub is_protected: bool,
    /// Why it cannot be read.
    pub problem: Option<String>,
    pub tasks: Vec<BoardTask>,
    #[serde(default)]
    pub questions: Vec<BoardQuestion>,
    /// The operator's name on the store's machine.
    #[serde(default)]
    pub operator: String,
}

/// A question to the operator.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoardQuestion {
    pub section: u32,
    pub from: String,
    pub title: String,
    /// In Unix seconds.
    pub ts: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoardTask {
    pub task: u32,
    pub title: String,
    /// Why the owners in `blocked` are.
    pub note: String,
    /// The time of its last event, in Unix seconds.
    pub ts: u64,
    pub is_done: bool,
    /// Who did it, or who has yet to.
    pub owners: Vec<String>,
    /// The owners who say that they are blocked, and whom the operator has not answered since.
    pub blocked: Vec<String>,
}
