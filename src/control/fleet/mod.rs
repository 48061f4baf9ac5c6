//! All the relays and tasks of a store, and what among them needs a person.
//!
//! [`look`] gives a [`Picture`] of one moment, and a [`Subscription`] the updates that keep one current.
//! [`assess`] turns a picture into the rows that `status`, `relay --watch` and the page show.

mod agent_rows;
mod assess;
mod followed;
pub mod launches;
mod pad_rows;
mod picture;
pub mod remote;
mod row;
mod subscription;

pub use assess::{Assessment, assess};
pub use picture::{Member, Picture};
pub use row::{Kind, Row, age, next_age_change};
pub use subscription::Subscription;

use super::{RelayFiles, survey, unix_time_ms};
use crate::error::{Error, Result};
use crate::pad::PadRef;
use crate::store::Store;
use scratchpad_proto::{Board, Event, Life, Status, Update};
use std::time::Duration;

/// For how long a task that is done is news, unless the operator says otherwise.
pub const LATELY: Duration = Duration::from_secs(24 * 3600);

/// `done_since` is in Unix seconds.
pub fn look(store: &Store, done_since: u64) -> Result<Picture> {
    let mut updates = present(store, done_since)?;
    if store.remote().is_some() {
        updates.extend(remote::present(store, done_since));
    }
    Ok(Picture::of(store, updates))
}

/// The boards of at least these pads, without the tasks that are done.
pub fn boards(store: &Store, pads: impl Iterator<Item = PadRef>) -> Result<Vec<Board>> {
    if store.remote().is_none() {
        return Ok(pads.map(|pad| store.board(&pad, u64::MAX)).collect());
    }
    let picture = Picture::of(store, remote::present(store, u64::MAX));
    picture.unreachable().map_or_else(|| Ok(picture.boards().cloned().collect()), |why| Err(Error::plain(why)))
}

/// For a caller that has read the pads already.
pub fn relays(store: &Store) -> Vec<Update> {
    let running = survey::answers(store).into_iter().map(|(files, status, problem)| {
        let life = problem.filter(|_| status.machine.is_none()).map_or(Life::Running, Life::Silent);
        (files, life, status)
    });
    let killed = RelayFiles::with_status(store)
        .into_iter()
        .filter_map(|files| files.last_words().map(|status| (files, Life::Killed, status)));
    running.chain(killed).map(|(files, life, status)| update(&files, Event::Present, life, status)).collect()
}

/// What this machine holds of the store.
fn present(store: &Store, done_since: u64) -> Result<Vec<Update>> {
    let boards = if store.remote().is_none() { store.boards(done_since)? } else { Vec::new() };
    Ok(relays(store).into_iter().chain(boards.into_iter().map(Update::Pad)).collect())
}

fn update(files: &RelayFiles, event: Event, life: Life, status: Status) -> Update {
    Update::Relay { id: files.id.clone(), ts_ms: unix_time_ms(), event, life, status: Box::new(status) }
}
