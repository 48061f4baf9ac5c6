//! The page's static files, compiled in.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

use super::problem::Problem;

macro_rules! assets {
    ($($media_type:literal: $($name:literal),+;)+) => {
        &[$($(($name, $media_type, include_str!(concat!("assets/", $name))),)+)+]
    };
}

const ASSETS: &[(&str, &str, &str)] = assets! {
    "text/css; charset=utf-8": "base.css", "pad.css";
    "text/javascript; charset=utf-8": "app.js", "chat.js", "composer.js", "dom.js", "drafts.js", "forms.js", "keys.js",
        "live.js", "login.js", "notify.js", "screen.js", "theme.js";
    "image/svg+xml": "icon.svg";
};

static VERSION: LazyLock<String> = LazyLock::new(|| {
    hex::encode(&ASSETS.iter().fold(Sha256::new(), |hash, (_, _, text)| hash.chain_update(text)).finalize()[..6])
});

/// It changes with the files, so a browser can keep them for good.
pub fn url(name: &str) -> String {
    format!("/assets/{}/{name}", *VERSION)
}

pub async fn serve(Path((version, wanted)): Path<(String, String)>) -> Response {
    match ASSETS.iter().find(|(name, ..)| *name == wanted && version == *VERSION) {
        Some(&(_, media_type, text)) => {
            let headers = [(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "max-age=31536000, immutable")];
            (headers, text).into_response()
        }
        None => Problem::not_found().into_response(),
    }
}
