//! Deleting pads.

use std::io::{self, ErrorKind};
use std::time::Duration;

use serde::Serialize;

use super::file::{Open, PadFile, not_found, open_locked};
use super::{STATE, Store, now};
use crate::error::{Code, Result};
use crate::pad::{PadRef, Project};
use crate::sys::dir::Dir;

#[derive(Debug, Serialize)]
pub struct DeleteResult {
    pub deleted: PadRef,
}

#[derive(Debug, Default, Serialize)]
pub struct PurgeResult {
    pub purged: Vec<PadRef>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Removes a pad and whatever is kept beside it.
fn unlink(dir: &Dir, pad: &PadRef) -> io::Result<()> {
    dir.remove_if_present(&pad.file_name())?;
    let Ok(state) = dir.subdir(STATE) else { return Ok(()) };
    let prefix = format!("{}.", pad.id());
    state.names()?.iter().filter(|name| name.starts_with(&prefix)).try_for_each(|name| state.remove_if_present(name))
}

/// `Err` says why the pad's age is unknown.
fn is_older(file: &mut PadFile, age: Duration) -> Result<bool> {
    let outline = file.outline()?;
    if outline.last_ts() == 0 {
        return Err(crate::error::Error::plain(format!("the last section of pad {} has no time", file.pad)));
    }
    // Text in a body can have been read as a last section, so an earlier, newer one also keeps the pad.
    Ok(outline.heads.iter().all(|head| head.ts < now() - age.as_secs() as i64))
}

impl Store {
    /// Fails with `pad_not_found` unless something has the pad's name, readable or not.
    pub fn check_exists(&self, pad: &PadRef) -> Result<()> {
        self.pad_path(pad).symlink_metadata().map(drop).map_err(|_| not_found(pad))
    }

    pub fn delete(&self, pad: &PadRef) -> Result<DeleteResult> {
        self.check_exists(pad)?;
        let failed = |cause| self.write_error(format_args!("cannot delete {pad}"), cause);
        let dir = self.open_project(pad.project()).map_err(failed)?;
        // The lock keeps a rewrite in progress from bringing the pad back. What cannot be opened has no writer.
        let locked = open_locked(&dir, pad, Open::Read);
        if locked.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::NotFound) {
            return Err(not_found(pad));
        }
        unlink(&dir, pad).map_err(failed)?;
        Ok(DeleteResult { deleted: pad.clone() })
    }

    /// What [`Store::purge`] would be given. A pad that is unreadable or undated is never among them.
    pub fn purge_candidates(&self, project: Option<&Project>, older_than: Duration) -> Result<PurgeResult> {
        let mut result = PurgeResult::default();
        let check = |pad: &PadRef, file: Result<PadFile>| Ok(is_older(&mut file?, older_than)?.then(|| pad.clone()));
        for outcome in self.map_pads::<Result<_>>(project, Open::Read, check)? {
            match outcome {
                Ok(old) => result.purged.extend(old),
                Err(error) => result.warnings.push(format!("{error}; it is kept")),
            }
        }
        Ok(result)
    }

    /// Deletes those of `candidates` that are still old: someone may have posted while a person was deciding.
    pub fn purge(&self, candidates: PurgeResult, older_than: Duration) -> Result<PurgeResult> {
        let mut result = PurgeResult { purged: Vec::new(), warnings: candidates.warnings };
        for pad in candidates.purged {
            let mut file = match self.open_pad(&pad, Open::Read) {
                Err(error) if error.is(Code::PadNotFound) => continue,
                opened => opened?,
            };
            if is_older(&mut file, older_than).unwrap_or(false) {
                unlink(&file.dir, &pad)
                    .map_err(|cause| self.write_error(format_args!("cannot delete {pad}"), cause))?;
                result.purged.push(pad);
            }
        }
        Ok(result)
    }
}
