//! What follows any use of a pad: the read marks move, and the agent's relay hears of it.

use super::{OwnRelay, to_ranges};
use crate::pad::{Author, Seen};
use crate::store::{Activity, Store};
use scratchpad_proto::Act;

/// The error is a warning for the agent: what it did has succeeded, but nothing will wake it.
pub fn record(store: &Store, relay: Option<&OwnRelay>, activity: &Activity) -> Result<(), String> {
    store.record(activity);
    let (Some(relay), Activity { pad, author, shown, posted }) = (relay, activity) else { return Ok(()) };
    let start = author.as_ref().and_then(|author| store.starting_point_now(pad, author)).unwrap_or_else(Seen::default);
    let author_name = author.as_ref().map(Author::to_string);
    let act =
        Act::Used { pad: pad.to_string(), author: author_name, start: to_ranges(&start), shown: to_ranges(shown) };
    let ack = relay.tell(store, act).map_err(|cause| {
        let name =
            author.as_ref().map_or("NAME".into(), |author| shlex::try_quote(author.as_str()).unwrap_or_default());
        format!(
            "registration failed, so nobody is listening for you on {pad}: {cause}. \
             Arm a wait instead: scratchpad pad wait {pad} --new --as {name}"
        )
    })?;
    // A nudge's `pad read` names no author, and only the relay knows whose reading that was.
    let others =
        ack.authors.iter().filter_map(|name| name.parse::<Author>().ok()).filter(|name| Some(name) != author.as_ref());
    for reader in others.filter(|_| posted.is_none()) {
        store.record(&Activity::showed(pad, Some(&reader), shown.clone()));
    }
    Ok(())
}
