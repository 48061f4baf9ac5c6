//! The reads that are due to agents under relays, by their status files, so that no answer is needed.

use super::{OwnRelay, published};
use crate::pad::{PadRef, SectionNo};
use crate::store::Store;
use scratchpad_proto::Status;
use std::collections::BTreeSet;

/// `None` if the relay has no status in this store.
pub fn of_agent(store: &Store, relay: &OwnRelay) -> Option<Vec<(PadRef, SectionNo)>> {
    Some(in_statuses([relay.files(store)?.published()?]))
}

/// `None` if no relay is running.
pub fn of_all(store: &Store) -> Option<Vec<(PadRef, SectionNo)>> {
    let relays = published(store);
    (!relays.is_empty()).then(|| in_statuses(relays.into_iter().map(|(_, status)| status)))
}

fn in_statuses(statuses: impl IntoIterator<Item = Status>) -> Vec<(PadRef, SectionNo)> {
    let unread = statuses.into_iter().flat_map(|status| status.memberships).filter(|pad| !pad.unread.is_empty());
    let due: BTreeSet<_> = unread.filter_map(|watching| Some((watching.pad.parse().ok()?, watching.since))).collect();
    due.into_iter().collect()
}
