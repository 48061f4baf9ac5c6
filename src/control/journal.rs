//! What has happened to a store's agents, for `status --since`. It is outside the store, so no sandbox can write it.

use super::events::{EventLine, EventName};
use super::files::store_key;
use crate::store::{Store, locate::state_dir};
use scratchpad_proto::AgentState;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;

/// At this size the file is set aside, replacing the one before it.
const MAX_BYTES: u64 = 512 * 1024;

pub struct Journal {
    current: PathBuf,
    previous: PathBuf,
}

impl Journal {
    pub fn of(store: &Store) -> Self {
        let current = state_dir().join("journal").join(format!("{}.jsonl", store_key(store.root())));
        Self { previous: current.with_extension("1.jsonl"), current }
    }

    /// The ordinary round of wakes and turns is left out, or it would crowd out the rest.
    pub fn keeps(line: &EventLine) -> bool {
        match line.event {
            EventName::State => {
                matches!(line.state, Some(AgentState::Limited | AgentState::Failed | AgentState::Exited))
            }
            EventName::Prodded | EventName::Alerted | EventName::Restarted => true,
            EventName::Present | EventName::Changed | EventName::Nudged | EventName::Ended => false,
        }
    }

    /// One write in append mode, so the lines of several relays do not mix.
    pub fn append(&self, line: &EventLine) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.current.with_file_name(""))?;
        let mut file = File::options().append(true).create(true).open(&self.current)?;
        file.write_all(format!("{}\n", serde_json::to_string(line)?).as_bytes())?;
        let written = file.metadata()?;
        // The lock and the second look keep two relays from both setting a file aside.
        if written.len() >= MAX_BYTES && file.try_lock().is_ok() && self.current.metadata()?.ino() == written.ino() {
            fs::rename(&self.current, &self.previous)?;
        }
        Ok(())
    }

    /// Oldest first. A line that was cut short is passed over.
    pub fn since(&self, unix_seconds: u64) -> Vec<EventLine> {
        let texts = [&self.previous, &self.current].map(|path| fs::read(path).unwrap_or_default());
        let lines = texts.iter().flat_map(|text| text.split(|byte| *byte == b'\n'));
        let events = lines.filter_map(|line| serde_json::from_slice::<EventLine>(line).ok());
        events.filter(|line| line.ts >= unix_seconds as f64).collect()
    }
}
