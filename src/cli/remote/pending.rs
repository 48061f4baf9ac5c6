//! Remembers a post until its answer has come, so that running the same command again is a retry of it.

use crate::error::{Error, Result};
use crate::store::Store;
use crate::sys::dir::{Access, Dir, read_up_to};
use crate::sys::random::new_secret;
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::time::Duration;

const KEY_LENGTH: usize = 32;
/// After this long, the same command is a new post.
const RETRY_WITHIN: Duration = Duration::from_secs(600);

pub struct Pending {
    pub key: String,
    kept: Option<(Dir, String, File)>,
}

impl Pending {
    pub fn of(store: &Store, command: &impl serde::Serialize) -> Result<Self> {
        let mut key = new_secret()?;
        let name = format!("_{}.pending", hex::encode(&Sha256::digest(serde_json::json!(command).to_string())[..16]));
        let mut keep = || -> io::Result<_> {
            let folder = Dir::open(&store.projects_dir())?;
            let file = folder.file(&name, Access::Create)?;
            // The same command running at the same time is another post, not a retry.
            if file.try_lock().is_err() || !folder.holds(&name, &file.metadata()?) {
                return Ok(None);
            }
            let recent = file.metadata()?.modified()?.elapsed().is_ok_and(|age| age < RETRY_WITHIN);
            match String::from_utf8(read_up_to(&file, KEY_LENGTH as u64)?) {
                Ok(earlier) if earlier.len() == KEY_LENGTH && recent => key = earlier,
                _ => file.write_all_at(key.as_bytes(), 0)?,
            }
            Ok(Some((folder, name.clone(), file)))
        };
        let kept = keep()
            .map_err(|cause| Error::io(format_args!("cannot write in {}", store.projects_dir().display()), cause))?;
        Ok(Self { key, kept })
    }

    pub fn answered(&mut self) {
        let _ = self.kept.take().map(|(folder, name, _lock)| folder.remove_if_present(&name));
    }
}
