//! Reading and editing the rules of the store, a project or a pad.

use askama::Template;
use axum::extract::{Form, Query};
use axum::response::{Html, Response};
use serde::Deserialize;

use super::outcome::Outcome;
use super::posting::to_pad;
use super::show;
use super::visit::{Frame, Request, Visit, render, typed};
use crate::error::{Code, Result};
use crate::pad::rules::{Layer, Level, Rules};
use crate::pad::{Author, Draft, PadRef, Project};
use crate::store::{PostRequest, RulesScope, SetRulesRequest};

/// A pad, or else a project, or else the store.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    project: Option<Project>,
    pad: Option<PadRef>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Edit {
    text: String,
    replace: bool,
    notify: bool,
    /// The version that the form showed.
    version: Option<String>,
    /// A newer one, which the person has since been shown and chosen to replace.
    overwrite: Option<String>,
}

#[derive(Template)]
#[template(path = "rules.html")]
struct Editor<'a> {
    frame: Frame,
    target: &'a Target,
    projects: Vec<Project>,
    level: Level,
    own: Option<&'a Layer>,
    inherited: Vec<&'a Layer>,
    version: &'a str,
}

impl Target {
    fn rules(&self, visit: &Visit) -> Result<Rules> {
        let password = self.pad.as_ref().and_then(|pad| visit.password(pad));
        let scope = match (&self.pad, &self.project) {
            (Some(pad), _) => RulesScope::Pad { pad, password: password.as_deref() },
            (None, project) => project.as_ref().map_or(RulesScope::Store, RulesScope::Project),
        };
        Ok(visit.store.rules(scope)?.rules)
    }
}

pub async fn show(request: Request, Query(target): Query<Target>) -> Response {
    request.answer(move |visit| visit.or_ask_password(target.pad.as_ref(), editor(visit, &target))).await
}

fn editor(visit: &Visit, target: &Target) -> Result<Html<String>> {
    visit.check_project(target.project.as_ref())?;
    let rules = target.rules(visit)?;
    let (level, version) = match (&target.pad, &target.project) {
        (Some(_), _) => (Level::Pad, &rules.versions.pad),
        (None, Some(_)) => (Level::Project, &rules.versions.project),
        (None, None) => (Level::Store, &rules.versions.store),
    };
    render(&Editor {
        frame: visit.frame("rules", "Rules"),
        target,
        projects: visit.store.projects()?,
        own: rules.layer(level),
        inherited: rules.layers.iter().filter(|layer| layer.level != level).collect(),
        level,
        version,
    })
}

pub async fn save(request: Request, Query(target): Query<Target>, Form(edit): Form<Edit>) -> Response {
    request.answer(move |visit| write(visit, target, edit)).await
}

fn write(visit: &Visit, Target { project, pad }: Target, edit: Edit) -> Result<Outcome> {
    visit.check_project(project.as_ref())?;
    let Edit { replace, notify, .. } = edit;
    let (text, version) = (typed(&edit.text), edit.overwrite.or(edit.version));
    let Some(pad) = pad else {
        let page = project.as_ref().map_or("/rules".into(), |project| format!("/rules?project={project}"));
        let request = SetRulesRequest { project, text, replace, if_digest: version, notify, by_operator: true };
        let warnings = visit.store.set_rules(&request)?.warnings;
        return Ok(Outcome::to(page).noting(warnings.iter().map(|why| format!("Not every pad was told: {why}"))));
    };
    if text.trim().is_empty() {
        return Err(
            Code::InvalidInput.error("a pad's rules are a section, so they cannot be blank; write that none apply")
        );
    }
    let posted = visit.store.post(&PostRequest {
        author: Author::program(),
        draft: Draft { title: "Pad rules".into(), content: text.into(), set_rules: true, replace, ..Draft::default() },
        password: visit.password(&pad),
        ack_rules: None,
        rules_digest: version,
        pad,
    })?;
    Ok(to_pad(&posted.pad))
}
