//! Pads by project.

use askama::Template;
use axum::extract::Query;
use axum::response::Response;
use serde::Deserialize;

use super::show;
use super::visit::{Frame, Request, render};
use crate::pad::Project;
use crate::store::{PadDigest, ProjectSummary};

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
            visit.check_project(project.as_ref())?;
            let digests = visit.store.digests(project.as_ref(), &visit.unlocked, u64::MAX)?;
            let projects = visit.store.project_list()?.projects;
            render(&Pads { frame: visit.frame("pads", "Pads"), project, projects, digests })
        })
        .await
}
