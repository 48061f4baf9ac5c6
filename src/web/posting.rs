//! What a person does to a pad. A post is only written to its file: relays see the change, and the page types nothing.

use std::collections::BTreeSet;

use askama::Template;
use axum::extract::{Form, Path};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;

use super::access::Standing;
use super::outcome::Outcome;
use super::problem::Problem;
use super::visit::{Frame, Request, Visit, render, typed};
use super::{addressees, show};
use crate::error::{Code, Result};
use crate::ops::Ops;
use crate::pad::{Author, Draft, Outline, PadRef, Project, SectionNo, Status, TaskNo, join};
use crate::store::{CreateRequest, PostRequest, PostResult};

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Act {
    #[default]
    Message,
    OpenTask,
    HandOver,
    Reopen,
    Close,
    Drop,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    act: Act,
    task: Option<TaskNo>,
    title: String,
    content: String,
    to: String,
    re: String,
    ack_rules: Option<String>,
}

impl Reply {
    fn draft(&self, outline: &Outline, me: &Author, known: &BTreeSet<String>) -> Result<Draft> {
        let re = Some(self.re.trim().trim_start_matches('§')).filter(|re| !re.is_empty()).map(str::parse).transpose();
        let re = re.map_err(|_| Code::InvalidInput.error(format!("{:?} is not a section's number", self.re)))?;
        let mut to = addressees::parse(&self.to, known)?;
        // An answer belongs to the task that its question is about.
        let task = self.task.or_else(|| outline.section(re?)?.task).filter(|_| self.act != Act::OpenTask);
        let status = match self.act {
            Act::OpenTask | Act::HandOver if to.is_empty() => {
                return Err(Code::TaskNeedsOwner.error("a task needs an owner; name one under To"));
            }
            // Addressees would become the owners.
            Act::Close | Act::Drop if !to.is_empty() => {
                let refusal =
                    "the end of a task goes to its owners, so nothing was posted; clear To, or choose Hand over";
                return Err(Code::InvalidInput.error(refusal));
            }
            Act::Message | Act::OpenTask => None,
            Act::HandOver | Act::Reopen => Some(Status::Open),
            Act::Close => Some(Status::Done),
            Act::Drop => Some(Status::Dropped),
        };
        if self.act == Act::Message && to.is_empty() {
            if let Some(answered) = re.and_then(|n| outline.section(n)) {
                to = addressees::of_reply(answered, me);
            } else if let Some(task) = task.and_then(|n| outline.task(n)) {
                to = task.owners.iter().map(|owner| owner.author.to_string()).collect();
            }
        }
        let is_blank = self.content.trim().is_empty() && self.title.trim().is_empty();
        let content = match task {
            Some(task) if is_blank && self.act == Act::HandOver => {
                format!("T{task} is handed over to {}", join(&to, ", ")).into()
            }
            _ => typed(&self.content).into(),
        };
        Ok(Draft {
            title: self.title.clone(),
            content,
            task_open: self.act == Act::OpenTask,
            status: status.map(|status| status.to_string()),
            to,
            re,
            task,
            ..Draft::default()
        })
    }
}

pub fn to_pad(pad: &PadRef) -> Outcome {
    Outcome::to(format!("/pads/{pad}"))
}

/// With the title that the operator's post would get.
fn titled(draft: Draft) -> Draft {
    Draft { by_operator: false, ..Draft { by_operator: true, ..draft }.completed() }
}

fn post(visit: &Visit, pad: PadRef, reply: Reply) -> Result<PostResult> {
    let (ops, password) = (Ops::without_relay(visit.store.clone()), visit.password(&pad));
    let outline = visit.store.unlocked_outline(&pad, &visit.unlocked)?;
    let named = outline.heads.iter().flat_map(|head| head.to.iter().chain([head.asker()])).cloned();
    let known = named.chain(visit.store.marks(&pad).into_keys()).map(|name| name.to_string()).collect();
    let draft = reply.draft(&outline, visit.store.operator(), &known)?;
    if visit.standing() != Standing::StartedByAgent {
        return Ok(ops.post_as_operator(&pad, draft, password.as_deref())?.post);
    }
    // The agent knows this page's token, so the turn and the rules apply.
    let (author, ack_rules) = (visit.store.operator().clone(), reply.ack_rules);
    let who = ops.identify(Some(&pad), Some(author.clone()));
    Ok(ops
        .post(&who, &PostRequest { pad, author, draft: titled(draft), password, ack_rules, rules_digest: None })?
        .post)
}

pub async fn reply(request: Request, Path(pad): Path<String>, Form(reply): Form<Reply>) -> Response {
    request
        .answer(move |visit| post(visit, pad.parse()?, reply).map(|posted| to_pad(&posted.pad).noting(posted.warnings)))
        .await
}

#[derive(Template)]
#[template(path = "new.html")]
struct NewPadPage {
    frame: Frame,
    projects: Vec<Project>,
    default_project: Project,
}

pub async fn new_pad(request: Request) -> Response {
    request
        .answer(|visit| {
            let (projects, default_project) = (visit.store.projects()?, visit.store.config().default_project.clone());
            render(&NewPadPage { frame: visit.frame("pads", "New pad"), projects, default_project })
        })
        .await
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NewPad {
    title: String,
    content: String,
    project: String,
    protect: bool,
    ack_rules: Option<String>,
}

pub async fn create(request: Request, Form(form): Form<NewPad>) -> Response {
    request
        .answer(move |visit| {
            let NewPad { title, content, project, protect, ack_rules } = form;
            let project = Some(project.trim()).filter(|name| !name.is_empty()).map(str::parse).transpose()?;
            let draft = Draft { title, content: typed(&content).into(), ..Draft::default() };
            let created = if visit.standing() == Standing::StartedByAgent {
                let (Draft { title, content, .. }, author) = (titled(draft), visit.store.operator().clone());
                visit.store.create(&CreateRequest { author, title, content, project, protect, ack_rules })?
            } else {
                visit.store.create_as_operator(draft, project, protect)?
            };
            let unlock = |password: &String| visit.remember_unlocked(visit.store.unlock(&created.pad, password)?);
            let cookie = created.password.as_ref().map(unlock).transpose()?;
            let note =
                created.password.map(|password| format!("Its password is {password} and is shown only this once."));
            Ok((cookie, to_pad(&created.pad).noting(note)))
        })
        .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    section: SectionNo,
}

pub async fn dismiss(request: Request, Path(pad): Path<String>, Form(question): Form<Question>) -> Response {
    request
        .answer(move |visit| {
            if visit.standing() == Standing::StartedByAgent {
                let refusal = "an agent started this page, so it dismisses no question; run `scratchpad ui` yourself";
                return Ok(Problem::new(StatusCode::FORBIDDEN, refusal).into_response());
            }
            let pad = pad.parse()?;
            visit.store.dismiss(&pad, question.section, visit.password(&pad).as_deref())?;
            Ok(to_pad(&pad).into_response())
        })
        .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Password {
    password: String,
}

pub async fn unlock(request: Request, Path(pad): Path<String>, Form(form): Form<Password>) -> Response {
    request
        .answer(move |visit| {
            let pad = pad.parse()?;
            Ok((visit.remember_unlocked(visit.store.unlock(&pad, form.password.trim())?)?, to_pad(&pad)))
        })
        .await
}

pub async fn delete(request: Request, Path(pad): Path<String>) -> Response {
    request
        .answer(move |visit| {
            let pad = pad.parse()?;
            visit.store.authorize(&pad, visit.password(&pad).as_deref())?;
            visit.store.delete(&pad).map(|_| Outcome::to("/pads"))
        })
        .await
}
