//! The store on disk, and every operation on it.
//!
//! An operation takes a request and returns a result that serializes as the matching MCP tool's. It never prints.
//! A sandboxed agent can write `projects/`, so nothing found there is trusted.

pub mod address;
mod append;
mod board;
mod chain;
pub mod config;
mod continuation;
mod conversation;
mod create;
mod doctor;
mod file;
mod folders;
mod get;
mod held;
mod inbox;
mod links;
mod list;
pub mod locate;
mod marks;
pub mod markup;
mod notice;
mod operator;
mod password;
pub mod pattern;
mod post;
mod questions;
mod read;
mod remove;
mod retry;
mod rules;
mod search;
mod sections;
mod settings;
mod tail;
mod task_wait;
mod view;
mod wait;
mod waiting;

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use chain::Chain;
pub use config::Config;
pub use create::{CreateRequest, CreateResult};
pub use doctor::{Report, StoreReport};
pub use folders::{Change, Folders, Scope};
pub use get::{GetRequest, GetResult, PadInbox, TasksRequest, TasksResult, WhoResult};
pub use held::HeldFor;
pub use inbox::{InboxResult, UnreadPad};
pub use list::{ListResult, PadSummary, ProjectListResult, ProjectSummary};
pub use marks::Shown;
pub use post::{PostRequest, PostResult};
pub use read::{ReadRequest, ReadResult};
pub use remove::{DeleteResult, PurgeResult};
pub use rules::{RulesResult, RulesScope, SetRulesRequest};
pub use search::{Hit, SearchRequest, SearchResult};
pub use sections::{Position, Sections};
pub use settings::{SETTINGS, Setting};
pub use tail::{Progress, Tail};
pub use task_wait::{TaskWait, TaskWaitResult};
pub use view::{PadDigest, PadView, Unlocked, ViewRequest, Window};
pub use wait::{Look, Reason, Wait, WaitRequest, WaitResult};

use crate::error::{Error, Result};
use crate::pad::{Author, PadRef, Project};
use crate::sys::dir::Dir;

const PROJECTS: &str = "projects";
pub const RELAYS: &str = "relays";
/// Our files beside a project's pads. The Go scratchpad ignores subfolders, and so do watchers of the pads.
pub(crate) const STATE: &str = "_state";

/// A store, with its config as it was when opened. Open it again to pick up a change.
#[derive(Clone, Debug)]
pub struct Store(Arc<Opened>);

#[derive(Clone, Debug)]
struct Opened {
    root: PathBuf,
    config: Config,
    created: bool,
    /// Where the pads really are. This store then holds only the files of this machine's relays.
    remote: Option<address::Address>,
    retry_key: Option<String>,
}

impl Store {
    /// Absolute.
    pub fn root(&self) -> &Path {
        &self.0.root
    }

    pub fn remote(&self) -> Option<&address::Address> {
        self.0.remote.as_ref()
    }

    /// What `SCRATCHPAD_DIR` must be to choose this store.
    pub fn location(&self) -> std::ffi::OsString {
        self.remote().map_or(self.root().into(), |address| address.to_string().into())
    }

    pub fn config(&self) -> &Config {
        &self.0.config
    }

    /// Whether opening this store is what created it.
    pub fn was_created(&self) -> bool {
        self.0.created
    }

    pub fn projects_dir(&self) -> PathBuf {
        self.root().join(PROJECTS)
    }

    pub fn project_dir(&self, pad: &PadRef) -> PathBuf {
        self.project_path(pad.project())
    }

    pub fn pad_path(&self, pad: &PadRef) -> PathBuf {
        self.project_dir(pad).join(pad.file_name())
    }

    pub fn project_path(&self, project: &Project) -> PathBuf {
        self.projects_dir().join(project.as_str())
    }

    fn open_project(&self, project: &Project) -> io::Result<Dir> {
        self.open_projects()?.subdir(project.as_str())
    }

    fn open_projects(&self) -> io::Result<Dir> {
        links::open_folder(self.root(), PROJECTS)
    }

    /// `projects/`, which a store made by the Go scratchpad may lack.
    fn ensure_projects(&self) -> io::Result<Dir> {
        match self.open_projects() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Dir::open(self.root())?.ensure_subdir(PROJECTS),
            opened => opened,
        }
    }

    fn write_error(&self, what: impl Display, cause: io::Error) -> Error {
        write_error(&self.projects_dir(), what, cause)
    }
}

/// A failed write. A refusal is most often an agent's sandbox, so it says what to allow.
fn write_error(folder: &Path, what: impl Display, cause: io::Error) -> Error {
    let refused = matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem);
    let error = Error::io(what, cause);
    if !refused {
        return error;
    }
    error.with_advice(format_args!(
        "Ask the operator to allow writes to {} (Codex: sandbox_workspace_write.writable_roots; Claude Code: \
         sandbox.filesystem.allowWrite). Do not start another store: the other agents would not see it.",
        folder.display()
    ))
}

pub fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

/// An author's name in a form that is safe in a file name.
fn file_key(author: &Author) -> String {
    use sha2::Digest;
    hex::encode(&sha2::Sha256::digest(author.as_str())[..12])
}

/// Up to 16 characters, from `repeatable` if that is given.
fn random_text(alphabet: &str, length: usize, repeatable: Option<[u8; 32]>) -> Result<String> {
    let bytes = repeatable.map_or_else(crate::sys::random::bytes, Ok)?;
    let pick = |pair: &[u8; 2]| alphabet.as_bytes()[usize::from(u16::from_le_bytes(*pair)) % alphabet.len()] as char;
    Ok(bytes.as_chunks().0.iter().take(length).map(pick).collect())
}
