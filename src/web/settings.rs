//! The store's config, and the person's own name.

use std::collections::BTreeMap;

use askama::Template;
use axum::extract::Form;
use axum::response::{Redirect, Response};
use serde::Deserialize;

use super::show;
use super::visit::{Frame, Request, render};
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

pub async fn save(request: Request, Form(texts): Form<BTreeMap<String, String>>) -> Response {
    request.answer(move |visit| visit.store.edit_settings(&texts).map(|()| Redirect::to("/settings"))).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Name {
    author: String,
}

pub async fn save_name(request: Request, Form(name): Form<Name>) -> Response {
    request.answer(move |visit| Ok((visit.remember_name(&name.author.trim().parse()?), Redirect::to("/")))).await
}
