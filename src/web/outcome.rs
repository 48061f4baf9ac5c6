//! What an accepted form is answered with.

use axum::http::header;
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::json;

/// A redirect, unless there is something to say as well. The script then shows that on the page that it goes to.
pub struct Outcome {
    next: String,
    notes: Vec<String>,
}

impl Outcome {
    pub fn to(next: impl Into<String>) -> Self {
        Outcome { next: next.into(), notes: Vec::new() }
    }

    pub fn noting(self, notes: impl IntoIterator<Item = String>) -> Self {
        Outcome { notes: notes.into_iter().collect(), ..self }
    }
}

impl IntoResponse for Outcome {
    fn into_response(self) -> Response {
        if self.notes.is_empty() {
            return Redirect::to(&self.next).into_response();
        }
        json_response(json!({ "next": self.next, "notes": self.notes }))
    }
}

pub fn json_response(value: serde_json::Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}
