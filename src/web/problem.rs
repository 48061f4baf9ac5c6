//! A refusal as a page. The script lifts it into the form that caused it, so what was typed stays.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use super::show;
use super::visit::{Frame, render};
use crate::error::{Code, Error};

#[derive(Template)]
#[template(path = "problem.html")]
pub struct Problem {
    frame: Frame,
    status: StatusCode,
    message: String,
    way_on: Option<WayOn>,
}

enum WayOn {
    AcceptRules { text: String, digest: String },
    Overwrite { text: String, version: String },
    Successor(String),
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        let (place, title) = match status {
            // The script knows this place, and logs in if it can.
            StatusCode::UNAUTHORIZED => ("login", "Log in"),
            StatusCode::UNPROCESSABLE_ENTITY => ("", "That did not work"),
            _ => ("", status.canonical_reason().unwrap_or_default()),
        };
        let frame = Frame { store_name: "Scratchpad".into(), title: title.into(), place, ..Frame::default() };
        Problem { frame, status, message: message.into(), way_on: None }
    }

    pub fn not_found() -> Self {
        Problem::new(StatusCode::NOT_FOUND, "there is no such page")
    }
}

/// The store's messages name command-line flags. Those that a person meets here are put in the page's terms.
impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let fact = |key| error.fact(key).unwrap_or_default().to_owned();
        let conflict = |message: &str, way_on| Problem { way_on, ..Problem::new(StatusCode::CONFLICT, message) };
        match error.code() {
            Some(Code::RulesUnread) => conflict(
                "rules apply in this pad; read them before you post",
                Some(WayOn::AcceptRules { text: fact("text"), digest: fact("digest") }),
            ),
            Some(Code::RulesConflict) => conflict(
                "these rules changed while you were editing; they now read",
                Some(WayOn::Overwrite { text: fact("text"), version: fact("version") }),
            ),
            Some(Code::PadContinued) => conflict("this pad is full", Some(WayOn::Successor(fact("continued_by")))),
            Some(Code::NotYourTurn) => conflict(error.message(), None),
            Some(Code::Unauthorized) => {
                Problem::new(StatusCode::FORBIDDEN, "the pad is protected, and the password is missing or wrong")
            }
            Some(Code::PadNotFound) => {
                Problem::new(StatusCode::NOT_FOUND, "this pad has been deleted, or never existed")
            }
            Some(Code::InvalidRef) => Problem::new(StatusCode::NOT_FOUND, error.message()),
            Some(_) => Problem::new(StatusCode::BAD_REQUEST, error.message()),
            // The message says what is wrong with a file or a relay. The server itself is fine.
            None if error.io_kind().is_none() => Problem::new(StatusCode::UNPROCESSABLE_ENTITY, error.message()),
            None => Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error.message()),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, render(&self).map_err(|_| self.message)).into_response()
    }
}
