//! The live page. The server renders every view; the script fetches a view again when the store changes.
#![forbid(unsafe_code)]

mod access;
mod addressees;
mod agents;
mod assets;
mod control;
mod events;
mod lists;
mod markdown;
mod outcome;
mod overview;
mod pad;
mod posting;
mod problem;
mod rules;
mod search;
mod settings;
mod show;
mod visit;

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Router, middleware};

use crate::error::Result;
use crate::server::Loopback;
use crate::store::Store;
use access::Gate;
pub use access::Standing;
use events::Events;
use visit::Sessions;

struct App {
    store: Store,
    gate: Gate,
    standing: Standing,
    sessions: Sessions,
    events: Events,
}

/// Listening, and not yet serving.
pub struct Site {
    /// Logs its visitor in.
    pub link: String,
    listener: Loopback,
    app: Arc<App>,
}

impl Site {
    pub async fn bind(store: Store, port: u16, needs_token: bool, standing: Standing) -> Result<Self> {
        let listener = Loopback::bind(port, "--port").await?;
        let (gate, link) = Gate::new(listener.port, needs_token)?;
        let app = App { events: Events::start(&store)?, store, gate, standing, sessions: Sessions::default() };
        Ok(Site { link, listener, app: Arc::new(app) })
    }

    pub async fn serve(self) -> Result<()> {
        let routes = Router::new()
            .route("/", get(overview::show))
            .route("/pads", get(lists::pads))
            .route("/new", get(posting::new_pad).post(posting::create))
            .route("/agents/{target}", get(control::show).post(control::order))
            .route("/screens/{id}", get(control::screen))
            .route("/search", get(search::show))
            .route("/pads/{pad}", get(pad::show))
            .route("/pads/{pad}/latest", get(events::latest))
            .route("/pads/{pad}/reply", post(posting::reply))
            .route("/pads/{pad}/dismiss", post(posting::dismiss))
            .route("/pads/{pad}/unlock", post(posting::unlock))
            .route("/pads/{pad}/delete", post(posting::delete))
            .route("/rules", get(rules::show).post(rules::save))
            .route("/settings", get(settings::show).post(settings::save))
            .route("/events", get(events::stream))
            .fallback(async || problem::Problem::not_found())
            .layer(middleware::from_fn_with_state(self.app.clone(), access::require_login))
            .route("/assets/{version}/{name}", get(assets::serve))
            .layer(middleware::from_fn_with_state(self.app.clone(), access::limit_size))
            .layer(middleware::from_fn(access::guard));
        self.listener.serve(routes.with_state(self.app)).await
    }
}
