//! The store's config, with the operator's name.

use std::collections::BTreeMap;

use askama::Template;
use axum::extract::Form;
use axum::response::Response;

use super::outcome::Outcome;
use super::show;
use super::visit::{Frame, Request, render};
use crate::ops::Ops;
use crate::store::{Config, SETTINGS};

#[derive(Template)]
#[template(path = "settings.html")]
struct Settings<'a> {
    frame: Frame,
    config: &'a Config,
}

pub async fn show(request: Request) -> Response {
    request
        .answer(|visit| render(&Settings { frame: visit.frame("settings", "Settings"), config: visit.store.config() }))
        .await
}

/// The script sends only the fields that were edited.
pub async fn save(request: Request, Form(texts): Form<BTreeMap<String, String>>) -> Response {
    request
        .answer(move |visit| {
            if let Some(name) = texts.get("operator") {
                Ops::without_relay(visit.store.clone()).check_operator_name(name.trim())?;
            }
            visit.store.edit_settings(&texts).map(|()| Outcome::to("/settings"))
        })
        .await
}
