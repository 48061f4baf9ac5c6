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

    pub fn all_but(store: &Store, is_left_out: impl Fn(&str) -> bool) -> Vec<Self> {
        let entries = Record::path(store, "any").with_file_name("").read_dir().into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned()));
        names.filter(|name| !is_left_out(name)).filter_map(|name| Self::named(store, &name)).collect()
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
        let Some(declared) = &self.record.declared else { return format!("scratchpad relay restart {}", self.name) };
        let file = declared.file.to_str().filter(|file| !file.is_empty()).and_then(|file| shlex::try_quote(file).ok());
        format!("scratchpad up {}", file.as_deref().unwrap_or("team.toml"))
    }
}
