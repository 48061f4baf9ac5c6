//! Pads by project, and search.

use askama::Template;
use axum::extract::Query;
use axum::response::Response;
use serde::Deserialize;

use super::show;
use super::visit::{Frame, Request, render};
use crate::pad::{PadRef, Project};
use crate::store::{Hit, PadDigest, ProjectSummary, SearchRequest, SearchResult};

const MOST_HITS: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InProject {
    project: Option<Project>,
}

#[derive(Template)]
#[template(path = "pads.html")]
struct Pads {
    frame: Frame,
    project: Option<Project>,
    projects: Vec<ProjectSummary>,
    digests: Vec<PadDigest>,
}

pub async fn pads(request: Request, Query(InProject { project }): Query<InProject>) -> Response {
    request
        .answer(|visit| {
            let digests = visit.store.digests(project.as_ref(), &visit.unlocked)?;
            let projects = visit.store.project_list()?.projects;
            render(&Pads { frame: visit.frame("pads", "Pads"), project, projects, digests })
        })
        .await
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sought {
    q: String,
    pad: Option<PadRef>,
    regexp: bool,
    word: bool,
    case_sensitive: bool,
}

#[derive(Template)]
#[template(path = "search.html")]
struct Search<'a> {
    frame: Frame,
    sought: &'a Sought,
    found: &'a SearchResult,
    by_pad: Vec<(PadDigest, &'a [Hit])>,
    fault: Option<String>,
    pattern: Option<regex::bytes::Regex>,
}

impl Search<'_> {
    /// The text before the first match, the match, and the rest.
    fn split<'t>(&self, text: &'t str) -> (&'t str, &'t str, &'t str) {
        let found = self.pattern.as_ref().and_then(|pattern| pattern.find(text.as_bytes()));
        let parts = found.and_then(|at| Some((text.get(..at.start())?, text.get(at.range())?, text.get(at.end()..)?)));
        parts.unwrap_or((text, "", ""))
    }
}

pub async fn search(request: Request, Query(sought): Query<Sought>) -> Response {
    request
        .answer(move |visit| {
            let search = SearchRequest {
                pattern: sought.q.clone(),
                regexp: sought.regexp,
                word: sought.word,
                case_sensitive: sought.case_sensitive,
                password: sought.pad.as_ref().and_then(|pad| visit.unlocked.password(pad)),
                pad: sought.pad.clone(),
                limit: MOST_HITS,
                ..SearchRequest::default()
            };
            let (found, fault) = match (!sought.q.trim().is_empty()).then(|| visit.store.search(&search)).transpose() {
                Ok(found) => (found.unwrap_or_default(), None),
                Err(error) => (SearchResult::default(), Some(error.message().to_owned())),
            };
            let groups = found.hits.chunk_by(|one, other| one.pad == other.pad);
            let by_pad = groups.map(|hits| (visit.store.digest(&hits[0].pad, &visit.unlocked), hits)).collect();
            let (frame, pattern) = (visit.frame("search", "Search"), search.compile().ok());
            render(&Search { frame, sought: &sought, found: &found, by_pad, fault, pattern })
        })
        .await
}
