//! One pad as a chat.

use std::collections::BTreeSet;

use askama::Template;
use askama::filters::Safe;
use axum::extract::{Path, Query};
use axum::response::{Html, Response};
use serde::Deserialize;

use super::access::Standing;
use super::visit::{Frame, Request, Visit, render};
use super::{addressees, markdown, show};
use crate::control::receipts::{Audience, Receipt};
use crate::error::{Code, Result};
use crate::pad::{Author, Head, Kind, PadRef, SectionNo, Task, TaskNo};
use crate::store::pattern::Pattern;
use crate::store::{PadView, SearchRequest, ViewRequest, Window};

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
    /// The search whose matches are marked.
    q: String,
    regexp: bool,
    word: bool,
    case_sensitive: bool,
}

impl Choice {
    fn sought(&self) -> Option<Pattern> {
        let Choice { regexp, word, case_sensitive, .. } = *self;
        Pattern::new(&SearchRequest {
            pattern: self.q.clone(),
            regexp,
            word,
            case_sensitive,
            ..SearchRequest::default()
        })
        .ok()
    }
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
    /// Who can be addressed: the authors, and those who only listen so far.
    addressees: BTreeSet<String>,
    /// The pad that this one continues, if it still exists and may have sections that pass the filter.
    predecessor: Option<&'a PadRef>,
    /// For a pad that is continued: the one that takes posts now, and the number there of the section in `re`.
    onward: Option<(PadRef, Option<SectionNo>)>,
    sought: Option<&'a Pattern>,
    waits_for_turn: bool,
}

struct Post<'a> {
    head: &'a Head,
    /// `None` when it is only the start of the body.
    title: Option<Safe<String>>,
    /// `None` when the title already says all of it.
    body: Option<Safe<String>>,
    receipts: Vec<Receipt>,
    is_mine: bool,
    /// Who gets a reply that names nobody.
    reply_to: String,
}

impl Chat<'_> {
    /// This pad's address with the same filters, ready for one more parameter.
    fn filtered(&self, flip_order: bool) -> String {
        self.filtered_at(self.pad, flip_order)
    }

    fn filtered_at(&self, pad: &PadRef, flip_order: bool) -> String {
        let Choice { author, task, newest_first, .. } = self.choice;
        let parameters = [
            author.as_ref().map(|name| format!("author={}&", show::encoded(name))),
            task.map(|task| format!("task={task}&")),
            (*newest_first != flip_order).then(|| "newest_first=true&".into()),
        ];
        format!("/pads/{pad}?{}", parameters.into_iter().flatten().collect::<String>())
    }

    /// The lowest and highest number shown.
    fn span(&self) -> (SectionNo, SectionNo) {
        let numbers = || self.posts.iter().map(|post| post.head.n);
        (numbers().min().unwrap_or(0), numbers().max().or(self.choice.after).unwrap_or(0))
    }

    fn marked(&self, line: impl ToString) -> Safe<String> {
        Safe(markdown::line_to_html(&line.to_string(), self.sought))
    }

    fn chosen_task(&self) -> Option<&Task> {
        self.tasks.iter().find(|task| Some(task.task) == self.choice.task)
    }

    /// The pad that has this task now, if it was carried over.
    fn carrier(&self, task: &Task) -> Option<&PadRef> {
        self.view.outline.header.continued_by.as_ref().filter(|_| !task.status.is_finished())
    }

    fn authors(&self) -> Vec<Author> {
        self.view.outline.authors()
    }
}

pub async fn show(request: Request, Path(pad): Path<String>, Query(choice): Query<Choice>) -> Response {
    request
        .answer(move |visit| {
            let pad = pad.parse()?;
            visit.or_ask_password(Some(&pad), chat(visit, &pad, &choice))
        })
        .await
}

fn chat(visit: &Visit, pad: &PadRef, choice: &Choice) -> Result<Html<String>> {
    let window = choice.at.map(Window::At).or(choice.before.map(Window::Before)).or(choice.after.map(Window::After));
    let request = ViewRequest { window: window.unwrap_or_default(), author: choice.author.clone(), task: choice.task };
    let view = visit.store.view(pad, &visit.unlocked, &request)?;
    if let Some(task) = choice.task.filter(|task| !(1..=view.outline.highest_task()).contains(task)) {
        return Err(Code::NoSuchTask.error(format!("pad {pad} has no task T{task}")));
    }
    let sought = choice.sought();
    let (outline, audience) = (&view.outline, Audience::of(&visit.store, pad));
    let addressed = outline.addressing();
    let receipts = |head: &Head| {
        let mut receipts = audience.receipts(&addressed(head));
        // The page keeps no read mark, so the person's own receipt would never turn to read.
        receipts.retain(|receipt| !visit.is_me(&receipt.recipient));
        receipts
    };
    let mut posts = Vec::new();
    for (head, section) in view.sections.heads().zip(view.sections.iter()) {
        let section = section?;
        let has_title = section.has_own_title();
        let has_body = !has_title || section.text().trim() != head.title.trim();
        posts.push(Post {
            title: has_title.then(|| Safe(markdown::line_to_html(&head.title, sought.as_ref()))),
            body: has_body.then(|| Safe(markdown::to_html(&section.content, sought.as_ref()))),
            receipts: receipts(head),
            is_mine: visit.is_me(&head.author),
            reply_to: addressees::of_reply(head, visit.store.operator()).join(", "),
            head,
        });
    }
    if choice.newest_first {
        posts.reverse();
    }
    let is_shown = |head: &&Head| choice.receipts.is_some_and(|from| head.n >= from) && Some(head.n) <= choice.after;
    let mut tasks = outline.tasks();
    tasks.sort_by_key(|task| task.status.is_finished());
    let header = &outline.header;
    let has_history = |earlier: &&PadRef| {
        choice.task.is_none_or(|task| task <= header.tasks_from) && visit.store.check_exists(earlier).is_ok()
    };
    let onward = || visit.store.carried_to(pad, choice.re, visit.password(pad).as_deref()).ok();
    let names = outline.authors().into_iter().chain(visit.store.marks(pad).into_keys());
    render(&Chat {
        addressees: names.filter(|name| !visit.is_me(name)).map(|name| name.to_string()).collect(),
        predecessor: header.continues.as_ref().filter(has_history),
        onward: header.continued_by.as_ref().and_then(|_| onward()),
        sought: sought.as_ref(),
        frame: visit.frame("pads", show::line(outline.title())),
        earlier_receipts: outline.heads.iter().filter(is_shown).map(|head| (head.n, receipts(head))).collect(),
        waits_for_turn: visit.standing() == Standing::StartedByAgent
            && outline.turn_holder().is_some_and(|holder| visit.is_me(holder)),
        view: &view,
        pad,
        choice,
        posts,
        tasks,
    })
}
