//! Where a command reports what it did in a pad, and passes on what the agent's relay says.

use super::output::{note, warn};
use crate::control::{self, OwnRelay};
use crate::store::{Activity, Store};
use crate::wake::pointer::pointer;
use scratchpad_proto::Act;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

/// One warning is enough, and a relay that does not answer is not waited for twice.
static RELAY_FAILED: AtomicBool = AtomicBool::new(false);

/// Says whether a relay has heard of it.
pub fn record(store: &Store, activity: Activity) -> bool {
    let relay = OwnRelay::from_env().filter(|_| !RELAY_FAILED.load(Ordering::Relaxed));
    let outcome = control::record(store, relay.as_ref(), &activity).inspect_err(|warning| warn(warning));
    RELAY_FAILED.fetch_or(outcome.is_err(), Ordering::Relaxed);
    relay.is_some() && outcome.is_ok()
}

/// A busy agent hears of new sections through each command that it runs.
pub fn mention_due(dir: Option<&Path>) {
    let relay = OwnRelay::from_env().filter(|_| !RELAY_FAILED.load(Ordering::Relaxed));
    let ack = relay.and_then(|relay| relay.tell(&Store::open(dir).ok()?, Act::Asked).ok());
    if let Some(due) = ack.map(|ack| control::due_in(&ack)).filter(|due| !due.is_empty()) {
        note(pointer(&due));
    }
}
