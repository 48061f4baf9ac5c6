//! Whose a name is. Names are unique in a store, and two team files may use the same one.

use super::Relay;
use super::file::TeamFile;
use crate::control::record::Record;
use crate::error::{Error, Result};
use crate::pad::join;
use crate::store::Store;
use std::path::{Path, PathBuf};

/// The team file that last launched this name, if it still exists.
fn launched_by(store: &Store, name: &str) -> Option<PathBuf> {
    Record::load(store, name)?.declared?.file.canonicalize().ok()
}

/// The same, if that is not `file`.
pub fn other_team(store: &Store, name: &str, file: &Path) -> Option<PathBuf> {
    launched_by(store, name).filter(|owner| Some(owner) != file.canonicalize().ok().as_ref())
}

pub fn refuse_taken(store: &Store, file: &TeamFile, relays: &[Relay]) -> Result<()> {
    let running = file.members.iter().map(|member| &member.name).filter(|name| super::relay_of(name, relays).is_some());
    let taken: Vec<_> = running.filter_map(|name| Some((name, other_team(store, name, &file.path)?))).collect();
    let Some((_, other)) = taken.first() else { return Ok(()) };
    Err(Error::plain(format!(
        "the team of {} runs agents named {}, so nothing was started; give yours other names in {}, or stop that team",
        other.display(),
        join(taken.iter().map(|(name, _)| name), ", "),
        file.path.display(),
    )))
}

/// A warning for each running agent that this file launched and no longer names.
pub fn left_over(store: &Store, file: &TeamFile, relays: &[Relay]) -> Vec<String> {
    let (own, names) = (file.path.canonicalize().ok(), relays.iter().filter_map(|(_, status)| status.name.as_ref()));
    let unnamed = names.filter(|name| file.members.iter().all(|member| member.name != **name));
    let warning =
        |name| format!("{name} is no longer in the file, and still runs; to end it: scratchpad relay stop {name}");
    unnamed.filter(|name| own.is_some() && launched_by(store, name) == own).map(warning).collect()
}
