//! What a named agent needs to come back after its relay has gone. It holds no value from the environment.

use crate::control::files::store_key;
use crate::control::worktree::Worktree;
use crate::host::prompt::Prompt;
use crate::pad::{Author, PadRef, Seen};
use crate::store::Store;
use crate::sys::user_dirs;
use scratchpad_proto::{Exit, Membership};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// A pad to join, with what that name has seen there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joining {
    #[serde(rename = "ref")]
    pub pad: PadRef,
    #[serde(rename = "as")]
    pub author: Author,
    pub seen: Seen,
}

impl Joining {
    pub fn of(membership: &Membership) -> Option<Self> {
        let seen = Seen::from(&membership.seen[..]);
        Some(Self { pad: membership.pad.parse().ok()?, author: membership.author.parse().ok()?, seen })
    }
}

/// What a team file asked for, beyond the command, the folder and the pads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declared {
    pub options: Vec<String>,
    /// Their names only.
    pub variables: Vec<String>,
    #[serde(default)]
    pub file: PathBuf,
    pub worktree: Option<Worktree>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub command: Vec<String>,
    pub folder: PathBuf,
    pub conversation: Option<String>,
    /// The pads named at launch. `pads` follows the agent's own joining and leaving.
    pub launched_on: Vec<(PadRef, Author)>,
    pub declared: Option<Declared>,
    pub pads: Vec<Joining>,
    pub learned: Option<Prompt>,
    /// It was cut short in a turn, and has to be told to carry on.
    pub mid_turn: bool,
    /// How the agent ended, once it has.
    pub ended: Option<String>,
    /// That, and when in Unix seconds, if nobody asked it to end.
    pub died: Option<(Exit, u64)>,
}

impl Record {
    /// `name` has been checked to be a plain word.
    pub fn path(store: &Store, name: &str) -> PathBuf {
        crate::store::locate::state_dir().join("launches").join(store_key(store.root())).join(format!("{name}.json"))
    }

    pub fn load(store: &Store, name: &str) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(Self::path(store, name)).ok()?).ok()
    }

    pub fn save(&self, store: &Store, name: &str) -> std::io::Result<()> {
        user_dirs::write_private(&Self::path(store, name), &serde_json::to_vec_pretty(self)?)
    }
}
