//! The reads that are due to agents under relays. The relay's status file has them too, so no answer is needed.

use super::{OwnRelay, due_in, published};
use crate::pad::{PadRef, SectionNo};
use crate::store::Store;
use scratchpad_proto::{Report, Status};
use std::collections::BTreeSet;

pub fn of_agent(store: &Store, relay: &OwnRelay) -> std::io::Result<Vec<(PadRef, SectionNo)>> {
    let from_file = || Some(in_statuses([relay.files(store)?.published()?]));
    relay.tell(store, Report::Asked { pad: None }).map(|ack| due_in(&ack)).or_else(|cause| from_file().ok_or(cause))
}

/// `None` if no relay is running.
pub fn of_all(store: &Store) -> Option<Vec<(PadRef, SectionNo)>> {
    let relays = published(store);
    (!relays.is_empty()).then(|| in_statuses(relays.into_iter().map(|(_, status)| status)))
}

fn in_statuses(statuses: impl IntoIterator<Item = Status>) -> Vec<(PadRef, SectionNo)> {
    let unread = statuses.into_iter().flat_map(|status| status.watching).filter(|pad| !pad.unread.is_empty());
    let due: BTreeSet<_> = unread.filter_map(|watching| Some((watching.pad.parse().ok()?, watching.since))).collect();
    due.into_iter().collect()
}
