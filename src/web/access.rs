//! Who may use the page, and what a browser may do with what it serves.
//!
//! A browser sends a host's cookies to every port of that host, so no cookie here opens anything by itself.
//! The page's script keeps the token in storage that only this origin can read, and shows it with each request.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};

use super::App;
use super::problem::Problem;
use crate::error::Result;
use crate::server::guard::{FOREIGN_HOST, TokenDigest, header_text, loopback_host};
use crate::server::{blocking, reloaded, request_limit};
use crate::sys::random::new_secret;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

/// How sure the server can be that its visitor is the operator.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    LoggedIn,
    /// Under `--no-auth`.
    Anyone,
    /// That agent has seen the token.
    StartedByAgent,
}

impl Standing {
    /// Why the visitor may not see an agent's screen, or hold, release or restart it.
    pub fn why_no_control(self) -> Option<&'static str> {
        match self {
            Standing::LoggedIn => None,
            Standing::Anyone => {
                Some("an agent's screen and controls need a login; run `scratchpad ui` without `--no-auth`")
            }
            Standing::StartedByAgent => Some(
                "an agent started this page, so it has no screens or controls; run `scratchpad ui` in your own terminal",
            ),
        }
    }
}

pub struct Gate {
    port: u16,
    /// `None` under `--no-auth`.
    token: Option<TokenDigest>,
}

impl Gate {
    /// Also returns the link that opens it.
    pub fn new(port: u16, needs_token: bool) -> Result<(Self, String)> {
        let token = needs_token.then(new_secret).transpose()?;
        let query = token.as_ref().map(|token| format!("?t={token}")).unwrap_or_default();
        let gate = Gate { port, token: token.as_deref().map(TokenDigest::of) };
        Ok((gate, format!("http://127.0.0.1:{port}/{query}")))
    }

    /// Browsers share cookies between the ports of a host, so each page names its own.
    fn cookie_name(&self, purpose: &str) -> String {
        format!("scratchpad_{purpose}_{}", self.port)
    }

    pub fn cookie(&self, purpose: &str, value: String) -> Cookie<'static> {
        Cookie::build((self.cookie_name(purpose), value)).path("/").http_only(true).same_site(SameSite::Strict).build()
    }

    pub fn cookie_in<'a>(&self, jar: &'a CookieJar, purpose: &str) -> Option<&'a str> {
        jar.get(&self.cookie_name(purpose)).map(Cookie::value)
    }
}

pub async fn guard(request: Request, next: Next) -> Response {
    let origin = header_text(request.headers(), header::ORIGIN);
    let only_reads = matches!(*request.method(), Method::GET | Method::HEAD);
    let mut response = match loopback_host(request.headers()) {
        None => Problem::new(StatusCode::FORBIDDEN, FOREIGN_HOST).into_response(),
        Some(host) if !origin.map_or(only_reads, |origin| origin.strip_prefix("http://") == Some(host)) => {
            Problem::new(StatusCode::FORBIDDEN, "the request did not come from this page").into_response()
        }
        Some(_) => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// By the limits as they are now, since Settings can raise them.
pub async fn limit_size(State(app): State<Arc<App>>, mut request: Request, next: Next) -> Response {
    if request.method() != Method::POST {
        return next.run(request).await;
    }
    let limit = match blocking(move || reloaded(&app.store)).await {
        Ok(store) => request_limit(store.config()),
        Err(error) => return Problem::from(error).into_response(),
    };
    DefaultBodyLimit::max(limit).apply(&mut request);
    let response = next.run(request).await;
    if response.status() != StatusCode::PAYLOAD_TOO_LARGE {
        return response;
    }
    Problem::new(response.status(), format!("the request is over {limit} bytes; shorten or split it")).into_response()
}

/// A browser's own navigation cannot show the token. The script on the refusal's page asks again with it.
pub async fn require_login(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    // The link has it in the query, and so has the event stream, for which a script cannot set headers.
    let in_query = request.uri().query().and_then(|query| query.strip_prefix("t="));
    let in_header = header_text(request.headers(), header::AUTHORIZATION).and_then(|text| text.strip_prefix("Bearer "));
    let is_shown = |token: &TokenDigest| in_query.into_iter().chain(in_header).any(|offered| token.admits(offered));
    if app.gate.token.as_ref().is_none_or(is_shown) {
        return next.run(request).await;
    }
    let refusal = "open the link that `scratchpad ui` printed; it changes each time the command starts";
    Problem::new(StatusCode::UNAUTHORIZED, refusal).into_response()
}
