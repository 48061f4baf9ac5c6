//! The copy of a member's role that `up` makes, out of every agent's reach, and the words in which the agent hears it.

use super::record::Record;
use super::words;
use crate::error::{Error, Result};
use crate::pad::{join, printable_lines};
use crate::store::Store;
use crate::sys::user_dirs;
use scratchpad_proto::{self as proto, Order, Request};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The text is given unasked, so it names no more of them than this.
const MOST_LISTED: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Brief {
    pub role: Option<String>,
    /// Every name in the team file.
    pub teammates: Vec<String>,
}

impl Brief {
    fn path(store: &Store, name: &str) -> PathBuf {
        Record::path(store, name).with_extension("role")
    }

    pub fn load(store: &Store, name: &str) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(Self::path(store, name)).ok()?).ok()
    }

    /// Stores the copy, and tells the member's relay if it runs. Says whether that replaced a different one.
    pub fn apply(&self, store: &Store, name: &str) -> Result<bool> {
        let (path, earlier) = (Self::path(store, name), Self::load(store, name));
        if earlier.as_ref() == Some(self) {
            return Ok(false);
        }
        user_dirs::write_private(&path, serde_json::json!(self).to_string().as_bytes())
            .map_err(|cause| Error::io(format_args!("cannot write {}", path.display()), cause))?;
        if let Some((files, _)) = super::named(store, name) {
            super::ask(&files, &Request::Order(Order::LoadBrief))?;
        }
        Ok(earlier.is_some())
    }
}

/// What an agent is told unasked.
pub fn introduction(proto::Brief { name, role, teammates, pads }: &proto::Brief) -> String {
    let pad = |(pad, tasks): &(String, Vec<u32>)| match words::tasks(tasks.iter().copied()) {
        tasks if tasks.is_empty() => pad.clone(),
        tasks => format!("{pad} (your open tasks: {tasks})"),
    };
    let facts = [
        ("Teammates", join(teammates.iter().take(MOST_LISTED), ", ")),
        ("Pads", join(pads.iter().take(MOST_LISTED).map(pad), ", ")),
        ("Your role, from your operator's team file", role.as_deref().unwrap_or_default().trim().into()),
    ];
    let facts = facts.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("{label}: {text}\n"));
    let text = format!(
        "You are \"{}\" in a team that talks through the `scratchpad` command.\n{}\
         `scratchpad whoami` tells your teammates' states and your tasks, and `scratchpad skills docs usage` the rest.",
        name.as_deref().unwrap_or_default(),
        join(facts, ""),
    );
    printable_lines(text.as_bytes())
}
