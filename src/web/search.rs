//! The search page.

use askama::Template;
use askama::filters::Safe;
use axum::extract::Query;
use axum::response::Response;
use serde::Deserialize;

use super::visit::{Frame, Request, Visit, render};
use super::{markdown, show};
use crate::error::{Code, Result};
use crate::pad::PadRef;
use crate::store::pattern::Pattern;
use crate::store::{Hit, PadDigest, SearchRequest, SearchResult};

const HITS_PER_PAGE: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sought {
    q: String,
    pad: Option<PadRef>,
    regexp: bool,
    word: bool,
    case_sensitive: bool,
    offset: usize,
}

#[derive(Template)]
#[template(path = "search.html")]
struct Search<'a> {
    frame: Frame,
    sought: &'a Sought,
    found: &'a SearchResult,
    by_pad: Vec<(PadDigest, &'a [Hit])>,
    fault: Option<String>,
    pattern: Option<Pattern>,
}

impl Search<'_> {
    fn marked(&self, text: &str) -> Safe<String> {
        Safe(markdown::line_to_html(text, self.pattern.as_ref()))
    }

    /// The parameters that have a pad's page mark what was sought.
    fn terms(&self) -> String {
        let Sought { q, regexp, word, case_sensitive, .. } = self.sought;
        let flags = [("regexp", regexp), ("word", word), ("case_sensitive", case_sensitive)];
        let flags: String =
            flags.iter().filter(|(_, is_set)| **is_set).map(|(name, _)| format!("&{name}=true")).collect();
        format!("q={}{flags}", show::encoded(q))
    }

    fn page_at(&self, offset: usize) -> String {
        let pad = self.sought.pad.as_ref().map(|pad| format!("&pad={pad}")).unwrap_or_default();
        format!("/search?{}{pad}&offset={offset}", self.terms())
    }

    fn previous(&self) -> Option<String> {
        let offset = self.sought.offset.min(self.found.total_hits);
        (offset > 0).then(|| self.page_at(offset.saturating_sub(HITS_PER_PAGE)))
    }

    fn next(&self) -> Option<String> {
        let end = self.sought.offset.saturating_add(HITS_PER_PAGE);
        (end < self.found.total_hits).then(|| self.page_at(end))
    }
}

pub async fn show(request: Request, Query(sought): Query<Sought>) -> Response {
    request.answer(move |visit| visit.or_ask_password(sought.pad.as_ref(), results(visit, &sought))).await
}

fn results(visit: &Visit, sought: &Sought) -> Result<axum::response::Html<String>> {
    let search = SearchRequest {
        pattern: sought.q.clone(),
        regexp: sought.regexp,
        word: sought.word,
        case_sensitive: sought.case_sensitive,
        password: sought.pad.as_ref().and_then(|pad| visit.password(pad)),
        unlocked: visit.unlocked.clone(),
        pad: sought.pad.clone(),
        offset: sought.offset,
        limit: HITS_PER_PAGE,
        ..SearchRequest::default()
    };
    let (found, fault) = match (!sought.q.trim().is_empty()).then(|| visit.store.search(&search)).transpose() {
        Err(error) if error.is(Code::InvalidInput) => (SearchResult::default(), Some(error.message().to_owned())),
        found => (found?.unwrap_or_default(), None),
    };
    let groups = found.hits.chunk_by(|one, other| one.pad == other.pad);
    let by_pad = groups.map(|hits| (visit.store.digest(&hits[0].pad, &visit.unlocked), hits)).collect();
    let (frame, pattern) = (visit.frame("search", "Search"), Pattern::new(&search).ok());
    render(&Search { frame, sought, found: &found, by_pad, fault, pattern })
}
