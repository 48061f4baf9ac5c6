//! What `up` remembers of a team. It is kept outside the store and the repository, where agents cannot edit it.

use super::files::store_key;
use crate::error::{Code, Error, Result};
use crate::pad::PadRef;
use crate::store::Store;
use crate::sys::{lock::Lock, user_dirs};
use serde::{Deserialize, Serialize};
use std::fs::{DirBuilder, File};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

pub const FILE_NAME: &str = "team.toml";

/// A team as of its last `up`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Team {
    /// In the order of the file.
    pub members: Vec<String>,
    /// The pad that everyone is on: the `[pad]`, or else the only one that the members list.
    pub pad: Option<PadRef>,
    /// The pad that was made for `[pad]`, and then its successors.
    pub made: Vec<PadRef>,
    /// The brief that it was made with.
    pub brief: Option<String>,
}

impl Team {
    pub fn path(store: &Store, team_file: &Path) -> PathBuf {
        let teams = crate::store::locate::state_dir().join("teams").join(store_key(store.root()));
        teams.join(format!("{}.json", store_key(team_file)))
    }

    /// `None` before the first `up`.
    pub fn load(store: &Store, team_file: &Path) -> Result<Option<Self>> {
        let path = Self::path(store, team_file);
        match std::fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|cause| {
                Error::io(path.display(), cause).with_advice("Delete that file, and `up` makes the team a new pad.")
            }),
        }
    }

    /// The team of the nearest `team.toml`, in this folder or above, that has been up. The file itself is not read.
    pub fn nearest(store: &Store) -> Result<Option<Self>> {
        let here = std::env::current_dir().unwrap_or_default();
        let files = here.ancestors().map(|folder| folder.join(FILE_NAME)).filter(|file| file.exists());
        files.filter_map(|file| Self::load(store, &file).transpose()).next().transpose()
    }

    /// Waits for any other `up` of this team, and keeps the next one waiting until the file is dropped.
    pub fn lock(store: &Store, team_file: &Path) -> Result<File> {
        let path = Self::path(store, team_file).with_extension("lock");
        let take = || {
            DirBuilder::new().recursive(true).mode(0o700).create(path.with_file_name(""))?;
            let file = File::create(&path)?;
            Lock::Exclusive.take(&file, None).map(|()| file)
        };
        take().map_err(|cause| Error::io(format_args!("cannot lock {}", path.display()), cause))
    }

    /// The `[pad]`, if the file has one.
    pub fn own_pad(&self) -> Option<&PadRef> {
        self.pad.as_ref().filter(|pad| self.made.last() == Some(pad))
    }

    pub fn save(&self, store: &Store, team_file: &Path) -> Result<()> {
        let path = Self::path(store, team_file);
        user_dirs::write_private(&path, serde_json::json!(self).to_string().as_bytes())
            .map_err(|cause| Error::io(format_args!("cannot write {}", path.display()), cause))
    }

    /// Where the team's posts go now. On a store of another machine, that is the pad as `up` saw it.
    pub fn current_pad(&self, store: &Store) -> Result<Option<PadRef>> {
        let Some(pad) = self.pad.as_ref().filter(|_| store.remote().is_none()) else { return Ok(self.pad.clone()) };
        let deleted = || Code::PadNotFound.error(format!("the team's pad {pad} was deleted; run `scratchpad up`"));
        store.chain_from(pad)?.pop().ok_or_else(deleted).map(Some)
    }
}
