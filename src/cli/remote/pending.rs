//! Remembers a post until its answer has come, so that running the same command again is a retry of it.

use crate::error::{Error, Result};
use crate::store::Store;
use crate::sys::dir::{Access, Dir, read_up_to};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{self, Write};

const KEY_LENGTH: usize = 32;

pub struct Pending {
    pub key: String,
    kept: Option<(Dir, String, File)>,
}

impl Pending {
    pub fn of(store: &Store, command: &impl serde::Serialize) -> Result<Self> {
        let mut random = [0; KEY_LENGTH / 2];
        getrandom::fill(&mut random).map_err(|cause| Error::io("no random numbers", cause.into()))?;
        let mut key = hex::encode(random);
        let name = format!("_{}.pending", hex::encode(&Sha256::digest(serde_json::json!(command).to_string())[..16]));
        let mut keep = || -> io::Result<_> {
            let folder = Dir::open(&store.projects_dir())?;
            let mut file = folder.file(&name, Access::Create)?;
            // The same command running at the same time is another post, not a retry.
            if file.try_lock().is_err() || !folder.holds(&name, &file.metadata()?) {
                return Ok(None);
            }
            match String::from_utf8(read_up_to(&file, KEY_LENGTH as u64)?) {
                Ok(earlier) if earlier.len() == KEY_LENGTH => key = earlier,
                _ => file.write_all(key.as_bytes())?,
            }
            Ok(Some((folder, name.clone(), file)))
        };
        let kept = keep()
            .map_err(|cause| Error::io(format_args!("cannot write in {}", store.projects_dir().display()), cause))?;
        Ok(Self { key, kept })
    }

    pub fn answered(self) {
        let _ = self.kept.map(|(folder, name, _lock)| folder.remove_if_present(&name));
    }
}
