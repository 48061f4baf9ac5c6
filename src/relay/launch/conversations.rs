//! Finds a host's conversations on disk. Every look-up here blocks, so none belongs in the relay's loop.

use super::resume::{ID, UUID_LENGTH, is_id};
use crate::host::Resume;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

const LONGEST_FIRST_LINE: u64 = 1 << 20;
/// A package manager's launcher and a shim may stand between the relay and the host.
const GENERATIONS: u8 = 3;

#[derive(Clone)]
pub struct Conversations {
    /// The glob for a conversation's file, with its placeholders.
    stored: Option<String>,
    keeps_file_open: bool,
    root_pointer: Option<String>,
}

impl Conversations {
    pub(super) fn of(resume: &Resume) -> Self {
        let stored = resume.stored.as_ref().map(|stored| stored.pattern());
        Self { stored, keeps_file_open: resume.open_file, root_pointer: resume.root_id.clone() }
    }

    /// The conversation whose file the agent has open and wrote last. `None` at once for a host that keeps none open.
    pub fn open_in(&self, agent_pid: i32) -> Option<String> {
        let pattern = glob::Pattern::new(&self.pattern("*").filter(|_| self.keeps_file_open)?).ok()?;
        let files = crate::sys::peer::open_files(agent_pid, GENERATIONS);
        let stored = files.into_iter().filter(|file| pattern.matches_path(file));
        let newest = stored.max_by_key(|file| file.metadata().and_then(|metadata| metadata.modified()).ok())?;
        let stem = newest.file_stem()?.to_str()?;
        let own = stem.get(stem.len().checked_sub(UUID_LENGTH)?..).filter(|id| is_id(id));
        self.root_in(&newest).or(own.map(str::to_owned))
    }

    /// The conversation to resume for `id`, or `None` if that text is no id.
    /// A subagent has an id and a file of its own, and cannot be resumed by itself.
    pub fn root_of(&self, id: &str) -> Option<String> {
        let file = self.root_pointer.as_ref().and_then(|_| self.stored_file(id));
        is_id(id).then(|| file.and_then(|file| self.root_in(&file)).unwrap_or_else(|| id.into()))
    }

    pub fn stored_file(&self, id: &str) -> Option<PathBuf> {
        glob::glob(&self.pattern(id).filter(|_| is_id(id))?).ok()?.flatten().next()
    }

    /// A host saves nothing until the first message, and refuses to resume what it has not saved.
    pub(super) fn can_resume(&self, id: &str) -> bool {
        self.stored.is_none() || self.stored_file(id).is_some()
    }

    fn pattern(&self, id: &str) -> Option<String> {
        Some(self.stored.as_ref()?.replace(ID, id).replace("{short_id}", id.get(..8).unwrap_or(id)))
    }

    fn root_in(&self, file: &Path) -> Option<String> {
        let pointer = self.root_pointer.as_ref()?;
        let line = BufReader::new(File::open(file).ok()?.take(LONGEST_FIRST_LINE)).lines().next()?.ok()?;
        let first: serde_json::Value = serde_json::from_str(&line).ok()?;
        first.pointer(pointer)?.as_str().filter(|id| is_id(id)).map(str::to_owned)
    }
}
