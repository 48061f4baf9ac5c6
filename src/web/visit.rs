//! One request by one person: the pads they have unlocked, and the store as it is now.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use askama::Template;
use axum::extract::FromRequestParts;
use axum::http::{HeaderName, StatusCode, request::Parts};
use axum::response::{Html, IntoResponse, Response};
use axum_extra::extract::CookieJar;

use super::App;
use super::access::Standing;
use super::problem::Problem;
use super::show;
use crate::error::{Code, Error, Result};
use crate::pad::{Author, PadRef, Project};
use crate::server::guard::header_text;
use crate::server::{blocking, reloaded};
use crate::store::{Store, Unlocked};
use crate::sys::random::new_secret;

const SESSION: &str = "session";
const BROWSER_KEY: HeaderName = HeaderName::from_static("scratchpad-browser");

/// It takes both parts. The cookie ends when the browser closes, but other ports of this host receive it too.
/// The key is one that the page's script made, and only this origin can read.
#[derive(PartialEq, Eq, Hash)]
struct SessionId {
    cookie: String,
    browser_key: String,
}

/// What each browser has unlocked. Only a right password adds to it, and it is never written to disk.
#[derive(Default)]
pub struct Sessions(Mutex<HashMap<SessionId, Unlocked>>);

impl Sessions {
    fn all(&self) -> MutexGuard<'_, HashMap<SessionId, Unlocked>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Request {
    app: Arc<App>,
    jar: CookieJar,
    browser_key: Option<String>,
}

pub struct Visit {
    pub store: Store,
    pub unlocked: Unlocked,
    request: Request,
}

/// What every page shows around its content.
#[derive(Default)]
pub struct Frame {
    pub store_name: String,
    pub title: String,
    /// Which link of the bar is lit.
    pub place: &'static str,
    pub me: String,
}

#[derive(Template)]
#[template(path = "locked.html")]
struct Locked<'a> {
    frame: Frame,
    pad: &'a PadRef,
}

impl FromRequestParts<Arc<App>> for Request {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Infallible> {
        let browser_key = header_text(&parts.headers, BROWSER_KEY).filter(|key| !key.is_empty()).map(str::to_owned);
        Ok(Request { app: app.clone(), jar: CookieJar::from_headers(&parts.headers), browser_key })
    }
}

impl Request {
    fn session(&self) -> Option<SessionId> {
        let cookie = self.app.gate.cookie_in(&self.jar, SESSION)?.into();
        Some(SessionId { cookie, browser_key: self.browser_key.clone()? })
    }

    pub async fn answer<R: IntoResponse>(self, respond: impl FnOnce(&Visit) -> Result<R> + Send + 'static) -> Response {
        let work = move || {
            let unlocked = self.session().and_then(|id| self.app.sessions.all().get(&id).cloned()).unwrap_or_default();
            let visit = Visit { store: reloaded(&self.app.store)?, unlocked, request: self };
            respond(&visit).map(IntoResponse::into_response)
        };
        blocking(work).await.unwrap_or_else(|error| Problem::from(error).into_response())
    }
}

impl Visit {
    pub fn frame(&self, place: &'static str, title: impl Into<String>) -> Frame {
        let me = self.store.operator().to_string();
        Frame { store_name: self.store.config().display_name.clone(), title: title.into(), place, me }
    }

    pub fn is_me(&self, author: &Author) -> bool {
        self.store.operator() == author
    }

    pub fn standing(&self) -> Standing {
        self.request.app.standing
    }

    pub fn password(&self, pad: &PadRef) -> Option<String> {
        self.store.password_of(pad, &self.unlocked)
    }

    /// In place of a page about a pad that is locked, the form that unlocks it and then shows that page.
    pub fn or_ask_password(&self, pad: Option<&PadRef>, page: Result<Html<String>>) -> Result<Response> {
        match (page, pad) {
            (Err(error), Some(pad)) if error.is(Code::Unauthorized) => {
                let locked = Locked { frame: self.frame("pads", pad.to_string()), pad };
                Ok((StatusCode::FORBIDDEN, render(&locked)?).into_response())
            }
            (page, _) => page.map(IntoResponse::into_response),
        }
    }

    /// A mistyped name must not pass for an empty project, or make a new one.
    pub fn check_project(&self, project: Option<&Project>) -> Result<()> {
        let projects = self.store.projects()?;
        match project.filter(|name| !projects.contains(name) && **name != self.store.config().default_project) {
            Some(name) => Err(Error::plain(format!("there is no project `{name}`; Pads lists those that exist"))),
            None => Ok(()),
        }
    }

    /// The session gets a new id, so that one planted in the browser beforehand opens nothing.
    pub fn remember_unlocked(&self, unlocked: Unlocked) -> Result<CookieJar> {
        let (Request { app, browser_key, .. }, cookie) = (&self.request, new_secret()?);
        let browser_key = browser_key.clone().ok_or_else(|| Error::plain("unlocking a pad needs JavaScript"))?;
        let mut sessions = app.sessions.all();
        let mut all = self.request.session().and_then(|old| sessions.remove(&old)).unwrap_or_default();
        all.extend(unlocked);
        sessions.insert(SessionId { cookie: cookie.clone(), browser_key }, all);
        Ok(CookieJar::new().add(app.gate.cookie(SESSION, cookie)))
    }
}

pub fn render(page: &impl Template) -> Result<Html<String>> {
    page.render().map(Html).map_err(|cause| Error::plain(format!("cannot render the page: {cause}")))
}

/// A form's text with the line ends that pads use.
pub fn typed(text: &str) -> String {
    text.replace("\r\n", "\n")
}
