//! What follows any use of a pad: the agent's relay hears of it, and the read marks move.

use super::{OwnRelay, to_ranges};
use crate::pad::Author;
use crate::store::{Activity, Store};
use scratchpad_proto::{Ack, Report};

/// Says whether a relay wakes the agent for this pad.
///
/// The error is a warning for the agent: what it did has succeeded, but nothing will wake it.
pub fn record(store: &Store, relay: Option<&OwnRelay>, activity: &Activity) -> Result<bool, String> {
    let Some(relay) = relay else {
        store.record(activity);
        return Ok(false);
    };
    record_through(store, activity, |report| relay.tell(store, report))
}

/// The marks move after `tell`: over ssh, its answer is the proof that the sections reached their reader.
pub fn record_through(
    store: &Store,
    activity: &Activity,
    tell: impl FnOnce(Report) -> std::io::Result<Ack>,
) -> Result<bool, String> {
    let Activity { pad, author, shown, posted } = activity;
    let start = author.as_ref().and_then(|author| store.starting_point_now(pad, author)).unwrap_or_default();
    let name = author.as_ref().map(Author::to_string);
    let told =
        tell(Report::Used { pad: pad.to_string(), author: name, start: to_ranges(&start), shown: to_ranges(shown) });
    store.record(activity);
    let ack = told.map_err(|cause| {
        let name =
            author.as_ref().map_or("NAME".into(), |author| shlex::try_quote(author.as_str()).unwrap_or_default());
        format!(
            "registration failed, so nobody is listening for you on {pad}: {cause}. \
             Arm a wait instead: scratchpad pad wait {pad} --new --as {name}"
        )
    })?;
    // A nudge's `pad read` names no author, and only the relay knows whose reading that was.
    let names = ack.authors.iter().filter_map(|name| name.parse::<Author>().ok());
    for reader in names.filter(|name| Some(name) != author.as_ref() && posted.is_none() && !shown.is_empty()) {
        store.record(&Activity::showed(pad, Some(&reader), shown.clone()));
    }
    Ok(!ack.authors.is_empty())
}
