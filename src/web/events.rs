//! Tells open pages that the store changed. An event names pads and holds none of their text.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::sync::broadcast::{self, error::RecvError};

use super::App;
use super::outcome::json_response;
use super::visit::Request;
use crate::error::Result;
use crate::pad::PadRef;
use crate::server::blocking;
use crate::server::hub::Hub;
use crate::store::{Change, Scope, Store};

const BACKLOG: usize = 64;
/// In place of a list of pads, when any may have changed.
const ANY_PAD: &str = "null";
/// A page that hears nothing for much longer knows that its link is dead. A relay that hangs shows by then, too.
const HEARTBEAT: Duration = Duration::from_secs(15);

/// Each event is a JSON array of the pads whose files changed. It is empty when only marks, relays or rules did.
pub struct Events(broadcast::Sender<Arc<str>>);

impl Events {
    pub fn start(store: &Store) -> Result<Self> {
        let (mut changes, store) = (Hub::start(store, Scope::Everything)?.listen(), store.clone());
        let sender = broadcast::Sender::new(BACKLOG);
        let events = Events(sender.clone());
        tokio::spawn(async move {
            loop {
                let (change, store) = (changes.next().await, store.clone());
                if sender.receiver_count() > 0 {
                    let pads = blocking(move || changed_pads(&store, &change)).await.ok().flatten();
                    let _ = sender.send(json!(pads).to_string().into());
                }
            }
        });
        Ok(events)
    }
}

fn changed_pads(store: &Store, change: &Change) -> Result<Option<Vec<PadRef>>> {
    matches!(change, Change::Files(_)).then(|| change.pads(store)).transpose()
}

pub async fn stream(State(app): State<Arc<App>>) -> Response {
    let later = stream::unfold(app.events.0.subscribe(), async |mut events| match events.recv().await {
        Ok(pads) => Some((Event::default().data(pads), events)),
        Err(RecvError::Lagged(_)) => Some((Event::default().data(ANY_PAD), events)),
        Err(RecvError::Closed) => None,
    });
    // The store may have moved between the page's rendering and this connection.
    let events = stream::iter([Event::default().data(ANY_PAD)]).chain(later);
    let heartbeat = KeepAlive::new().interval(HEARTBEAT).event(Event::default().data("[]"));
    Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(heartbeat).into_response()
}

/// What a notification says of a pad, or of the one that continues it.
pub async fn latest(request: Request, Path(pad): Path<String>) -> Response {
    request
        .answer(move |visit| {
            let summary = visit.store.digest(&visit.store.latest_of(&pad.parse()?)?, &visit.unlocked).summary;
            Ok(json_response(json!({
                "pad": summary.pad,
                "count": summary.section_count,
                "title": summary.title,
                "author": summary.last_author,
                "mine": visit.is_me(&summary.last_author),
            })))
        })
        .await
}
