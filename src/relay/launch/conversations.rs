//! Finds a host's conversations on disk. Every look-up here blocks, so none belongs in the relay's loop.

use super::resume::ID;
use crate::host::{IdForm, Resume};
use crate::sys::peer;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

const LONGEST_FIRST_LINE: u64 = 1 << 20;
/// A package manager's launcher and a shim may stand between the relay and the host.
const GENERATIONS: usize = 3;

/// Whose conversation a command says that it is in.
pub enum Owner {
    /// With the conversation to resume, unless the command gave no proper id.
    Agent(Option<String>),
    /// One of the agent's, in this conversation.
    Subagent(String),
    NestedAgent,
}

#[derive(Clone)]
pub struct Conversations {
    /// The glob for a conversation's file, with its placeholders.
    stored: Option<String>,
    id: IdForm,
    keeps_file_open: bool,
    root_pointer: Option<String>,
}

impl Conversations {
    pub(super) fn of(resume: &Resume) -> Self {
        let stored = resume.stored.as_ref().map(|stored| stored.pattern());
        Self { stored, id: resume.id, keeps_file_open: resume.open_file, root_pointer: resume.root_id.clone() }
    }

    /// The conversation whose file the agent has open and wrote last. `None` at once for a host that keeps none open.
    pub fn open_in(&self, agent_pid: i32) -> Option<String> {
        let files = self.open_files(agent_pid).into_iter();
        self.conversation_of(&files.max_by_key(|file| file.metadata().and_then(|metadata| metadata.modified()).ok())?)
    }

    /// A subagent has an id and a file of its own, and cannot be resumed by itself.
    /// With `agent_pid`, a conversation is a nested agent's if the agent has only others open.
    pub fn owner_of(&self, id: &str, agent_pid: Option<i32>) -> Owner {
        if !self.id.fits(id) {
            return Owner::Agent(None);
        }
        let file = self.root_pointer.as_ref().and_then(|_| self.stored_file(id));
        let root = file.and_then(|file| self.root_in(&file)).unwrap_or_else(|| id.into());
        let open = agent_pid.map(|pid| self.open_files(pid)).unwrap_or_default();
        if !open.is_empty() && !open.iter().any(|file| self.conversation_of(file).as_ref() == Some(&root)) {
            Owner::NestedAgent
        } else if root == id {
            Owner::Agent(Some(root))
        } else {
            Owner::Subagent(root)
        }
    }

    /// Those of the first generation that has any open. The files of a later one are a nested agent's.
    fn open_files(&self, agent_pid: i32) -> Vec<PathBuf> {
        let pattern = self.pattern("*").filter(|_| self.keeps_file_open);
        let Some(pattern) = pattern.and_then(|pattern| glob::Pattern::new(&pattern).ok()) else { return Vec::new() };
        let mut generation = vec![agent_pid];
        for _ in 0..=GENERATIONS {
            let files = generation.iter().copied().flat_map(peer::open_files);
            let stored: Vec<_> = files.filter(|file| pattern.matches_path(file)).collect();
            if !stored.is_empty() {
                return stored;
            }
            generation = generation.into_iter().flat_map(peer::children).collect();
        }
        Vec::new()
    }

    fn conversation_of(&self, file: &Path) -> Option<String> {
        let stem = file.file_stem()?.to_str()?;
        let own = stem.get(stem.len().checked_sub(IdForm::UUID_LENGTH)?..).filter(|id| IdForm::Uuid.fits(id));
        self.root_in(file).or(own.map(str::to_owned))
    }

    pub fn stored_file(&self, id: &str) -> Option<PathBuf> {
        glob::glob(&self.pattern(id).filter(|_| self.id.fits(id))?).ok()?.flatten().next()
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
        first.pointer(pointer)?.as_str().filter(|id| self.id.fits(id)).map(str::to_owned)
    }
}
