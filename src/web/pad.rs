//! One pad as a chat.

use askama::Template;
use askama::filters::Safe;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;

use super::visit::{Frame, Request, Visit, render};
use super::{markdown, show};
use crate::control::receipts::{Audience, Receipt};
use crate::error::{Code, Result};
use crate::pad::{Author, Head, Kind, PadRef, SectionNo, Task, TaskNo};
use crate::store::{PadView, ViewRequest, Window};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choice {
    at: Option<SectionNo>,
    before: Option<SectionNo>,
    after: Option<SectionNo>,
    author: Option<String>,
    task: Option<TaskNo>,
    newest_first: bool,
    /// Starts the reply as an answer to this section.
    re: Option<SectionNo>,
    /// A live page asks again for the receipts of sections that it already shows, from this one on.
    receipts: Option<SectionNo>,
    /// The outline is long, and sent only to a page that has it open.
    outline: bool,
}

#[derive(Template)]
#[template(path = "pad.html")]
struct Chat<'a> {
    frame: Frame,
    pad: &'a PadRef,
    choice: &'a Choice,
    view: &'a PadView,
    posts: Vec<Post<'a>>,
    earlier_receipts: Vec<(SectionNo, Vec<Receipt>)>,
    tasks: Vec<Task>,
    holds_turn: bool,
}

struct Post<'a> {
    head: &'a Head,
    /// `None` when the title already says all of it.
    body: Option<Safe<String>>,
    receipts: Vec<Receipt>,
    is_mine: bool,
}

#[derive(Template)]
#[template(path = "locked.html")]
struct Locked<'a> {
    frame: Frame,
    pad: &'a PadRef,
}

impl Chat<'_> {
    /// This pad's address with the same filters, ready for one more parameter.
    fn filtered(&self, flip_order: bool) -> String {
        let Choice { author, task, newest_first, .. } = self.choice;
        let encoded = author.as_ref().and_then(|name| askama::filters::urlencode_strict(name).ok());
        let parameters = [
            encoded.map(|name| format!("author={}&", name.0)),
            task.map(|task| format!("task={task}&")),
            (*newest_first != flip_order).then(|| "newest_first=true&".into()),
        ];
        format!("/pads/{}?{}", self.pad, parameters.into_iter().flatten().collect::<String>())
    }

    /// The lowest and highest number shown.
    fn span(&self) -> (SectionNo, SectionNo) {
        let numbers = || self.posts.iter().map(|post| post.head.n);
        (numbers().min().unwrap_or(0), numbers().max().or(self.choice.after).unwrap_or(0))
    }

    fn authors(&self) -> Vec<Author> {
        self.view.outline.authors()
    }
}

pub async fn show(request: Request, Path(pad): Path<String>, Query(choice): Query<Choice>) -> Response {
    request.answer(move |visit| chat(visit, &pad.parse()?, &choice)).await
}

fn chat(visit: &Visit, pad: &PadRef, choice: &Choice) -> Result<Response> {
    let window = choice.at.map(Window::At).or(choice.before.map(Window::Before)).or(choice.after.map(Window::After));
    let request = ViewRequest { window: window.unwrap_or_default(), author: choice.author.clone(), task: choice.task };
    let view = match visit.store.view(pad, &visit.unlocked, &request) {
        Err(error) if error.is(Code::Unauthorized) => {
            let locked = Locked { frame: visit.frame("pads", pad.to_string()), pad };
            return Ok((StatusCode::FORBIDDEN, render(&locked)?).into_response());
        }
        viewed => viewed?,
    };
    let (outline, audience) = (&view.outline, Audience::of(&visit.store, pad));
    let receipts = |head: &Head| {
        let mut receipts = audience.receipts(&outline.addressed(head));
        // The page keeps no read mark, so the person's own receipt would never turn to read.
        receipts.retain(|receipt| !visit.is_me(&receipt.recipient));
        receipts
    };
    let mut posts = Vec::new();
    for (head, section) in view.sections.heads().zip(view.sections.iter()) {
        let section = section?;
        let body = (section.text().trim() != head.title.trim()).then(|| Safe(markdown::to_html(&section.content)));
        posts.push(Post { head, body, receipts: receipts(head), is_mine: visit.is_me(&head.author) });
    }
    if choice.newest_first {
        posts.reverse();
    }
    let is_shown = |head: &&Head| choice.receipts.is_some_and(|from| head.n >= from) && Some(head.n) <= choice.after;
    let mut tasks = outline.tasks();
    tasks.sort_by_key(|task| task.status.is_finished());
    let chat = Chat {
        frame: visit.frame("pads", show::line(outline.title())),
        earlier_receipts: outline.heads.iter().filter(is_shown).map(|head| (head.n, receipts(head))).collect(),
        holds_turn: outline.turn_holder().is_some_and(|holder| visit.is_me(holder)),
        view: &view,
        pad,
        choice,
        posts,
        tasks,
    };
    Ok(render(&chat)?.into_response())
}
