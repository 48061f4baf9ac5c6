//! The launch records of a store's named agents. They are outside the store, so no sandbox can write them.

use crate::control::record::Record;
use crate::control::relay_name;
use crate::store::Store;

pub struct Launch {
    pub name: String,
    pub record: Record,
}

impl Launch {
    pub fn named(store: &Store, name: &str) -> Option<Self> {
        let name = relay_name(name).ok()?;
        Some(Self { record: Record::load(store, &name)?, name })
    }

    pub fn all(store: &Store) -> Vec<Self> {
        let entries = Record::path(store, "any").with_file_name("").read_dir().into_iter().flatten().flatten();
        entries.filter_map(|entry| Self::named(store, entry.file_name().to_str()?.strip_suffix(".json")?)).collect()
    }

    pub fn is_on(&self, pad: &str, author: &str) -> bool {
        self.record.pads.iter().any(|it| it.author.as_str() == author && it.pad.to_string() == pad)
    }

    /// Only its team file knows the environment of such an agent.
    pub fn is_from_team_file(&self) -> bool {
        self.record.declared.is_some()
    }

    /// What brings it back once its relay has gone.
    pub fn command(&self) -> String {
        if self.is_from_team_file() {
            "scratchpad up".into()
        } else {
            format!("scratchpad relay restart {}", self.name)
        }
    }
}
