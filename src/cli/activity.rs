//! Where a command reports what it did in a pad, and passes on what the agent's relay says.

use super::output::{note, warn};
use crate::control::ssh::far_end;
use crate::control::{self, OwnRelay};
use crate::error::{Error, Result};
use crate::store::{Activity, Store};
use crate::wake::pointer::pointer;
use scratchpad_proto::ssh::{Answer, Question};
use scratchpad_proto::{Ack, Report};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

/// One warning is enough, and a relay that does not answer is not waited for twice.
static RELAY_FAILED: AtomicBool = AtomicBool::new(false);

fn own_relay() -> Option<OwnRelay> {
    OwnRelay::from_env().filter(|_| !RELAY_FAILED.load(Ordering::Relaxed))
}

/// Says whether a relay wakes the agent for that pad.
pub fn record(store: &Store, activity: Activity) -> bool {
    let outcome = match far_end::caller() {
        None => control::record(store, own_relay().as_ref(), &activity),
        Some(caller) => {
            control::record_through(store, &activity, |report| match caller.ask(Question::Report(report))? {
                Answer::Ack(ack) => Ok(ack),
                _ => Err(std::io::Error::other("the caller sent something else")),
            })
        }
    };
    RELAY_FAILED.fetch_or(outcome.is_err(), Ordering::Relaxed);
    outcome.inspect_err(|warning| warn(warning)).unwrap_or(false)
}

/// Hands the report of a command that ran on another machine to this agent's relay, if there is one.
pub fn pass_on(store: &Store, report: Report) -> Result<Ack> {
    let told = own_relay().map_or(Ok(Ack::default()), |relay| relay.tell(store, report));
    RELAY_FAILED.fetch_or(told.is_err(), Ordering::Relaxed);
    told.map_err(|cause| Error::plain(cause.to_string()))
}

/// A busy agent hears of new sections through each command that it runs.
pub fn mention_due(dir: Option<&Path>) {
    let ack = own_relay().and_then(|relay| relay.tell(&Store::existing(dir)?, Report::Asked { pad: None }).ok());
    if let Some(due) = ack.map(|ack| control::due_in(&ack)).filter(|due| !due.is_empty()) {
        note(pointer(&due));
    }
}
