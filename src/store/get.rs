//! Views of one pad that are worked out from its heads: its state, its tasks, its people.

use serde::Serialize;

use super::{Sections, Store, marks};
use crate::error::{Code, Error, Result};
use crate::pad::rules::Rules;
use crate::pad::{Author, Head, Kind, Outline, Owed, PadRef, Participant, Project, SectionNo, Task, TaskNo, Turn};

#[derive(Clone, Debug, Default)]
pub struct GetRequest {
    pub password: Option<String>,
    pub author: Option<Author>,
    /// Filters `sections` only.
    pub kind: Option<Kind>,
    /// Keeps only the last so many of `sections`, and of the inbox.
    pub last: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct GetResult {
    #[serde(rename = "ref")]
    pub pad: PadRef,
    pub project: Project,
    pub created_ts: i64,
    pub section_count: usize,
    pub authors: Vec<Author>,
    pub last_author: Author,
    pub last_ts: i64,
    pub protected: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continues: Option<PadRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continued_by: Option<PadRef>,
    pub turn: Turn,
    pub sections: Vec<Head>,
    /// How many earlier entries `last` cut from `sections`.
    #[serde(skip_serializing_if = "is_zero")]
    pub omitted: usize,
    pub participants: Vec<Participant>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inbox: Option<PadInbox>,
    /// Present while the author has not acknowledged them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<Rules>,
}

#[derive(Debug, Serialize)]
pub struct PadInbox {
    /// The author's last post, or 0.
    pub since: SectionNo,
    pub unread: Vec<Head>,
    #[serde(skip_serializing_if = "is_zero")]
    pub omitted: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub owes: Vec<Owed>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub awaiting: Vec<Owed>,
}

#[derive(Clone, Debug, Default)]
pub struct TasksRequest {
    pub password: Option<String>,
    /// One task, with its thread.
    pub task: Option<TaskNo>,
    pub open_only: bool,
}

#[derive(Debug, Serialize)]
pub struct TasksResult {
    #[serde(rename = "ref")]
    pub pad: PadRef,
    pub tasks: Vec<Task>,
    #[serde(skip_serializing_if = "Sections::is_empty")]
    pub thread: Sections,
}

#[derive(Debug, Serialize)]
pub struct WhoResult {
    #[serde(rename = "ref")]
    pub pad: PadRef,
    pub participants: Vec<Participant>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// The last `count` of `heads`, and how many came before them.
fn keep_last(heads: Vec<&Head>, count: Option<usize>) -> (Vec<Head>, usize) {
    let omitted = count.map_or(0, |count| heads.len().saturating_sub(count));
    (heads.into_iter().skip(omitted).cloned().collect(), omitted)
}

impl Store {
    /// Checks that the pad exists and, if it is protected, that `password` opens it.
    pub fn authorize(&self, pad: &PadRef, password: Option<&str>) -> Result<()> {
        self.open_to_read(pad, password).map(drop)
    }

    /// The pad that takes posts now: `pad` itself, or the last of those that continue it.
    pub fn latest_of(&self, pad: &PadRef) -> Result<PadRef> {
        let gone = || {
            Code::PadNotFound
                .error(format!("there is no pad {pad}, or none that continues it; see `scratchpad pad list`"))
        };
        self.chain_from(pad)?.pop().ok_or_else(gone)
    }

    /// The pad without its bodies.
    pub fn outline(&self, pad: &PadRef, password: Option<&str>) -> Result<Outline> {
        self.open_to_read(pad, password)?.outline()
    }

    pub fn get(&self, pad: &PadRef, request: &GetRequest) -> Result<GetResult> {
        let mut file = self.open_to_read(pad, request.password.as_deref())?;
        let (outline, marks) = (file.outline()?, file.marks());
        let owed = outline.owed(&marks);
        let inbox = request.author.as_ref().map(|me| {
            let (unread, omitted) =
                keep_last(outline.unread(me, &marks::starting_point(&marks, &outline, me)), request.last);
            PadInbox {
                since: outline.latest_by(me).map_or(0, |head| head.n),
                unread,
                omitted,
                owes: owed.iter().filter(|debt| debt.to == *me).cloned().collect(),
                awaiting: owed.iter().filter(|debt| debt.from == *me).cloned().collect(),
            }
        });
        let listed = outline.heads.iter().filter(|head| request.kind.is_none_or(|kind| kind == head.kind));
        let (sections, omitted) = keep_last(listed.collect(), request.last);
        Ok(GetResult {
            pad: pad.clone(),
            project: pad.project().clone(),
            created_ts: outline.header.created,
            section_count: outline.heads.len(),
            authors: outline.authors(),
            last_author: outline.last_author(),
            last_ts: outline.last_ts(),
            protected: outline.header.password.is_some(),
            continues: outline.header.continues.clone(),
            continued_by: outline.header.continued_by.clone(),
            turn: outline.turn(),
            sections,
            omitted,
            participants: outline.participants(&owed, &marks),
            inbox,
            rules: self.unread_rules(&file, &outline, request.author.as_ref())?,
        })
    }

    pub fn tasks(&self, pad: &PadRef, request: &TasksRequest) -> Result<TasksResult> {
        let mut file = self.open_to_read(pad, request.password.as_deref())?;
        let mut outline = file.outline()?;
        let Some(n) = request.task else {
            let mut tasks = outline.tasks();
            tasks.retain(|task| !(request.open_only && task.status.is_finished()));
            return Ok(TasksResult { pad: pad.clone(), tasks, thread: Sections::default() });
        };
        let missing = || Error::plain(format!("pad {pad} has no T{n}; `scratchpad pad tasks {pad}` lists its tasks"));
        let task = outline.task(n).ok_or_else(missing)?;
        let gaps = marks::gaps(&outline.heads, 1);
        outline.heads.retain(|head| head.task == Some(n));
        Ok(TasksResult { pad: pad.clone(), tasks: vec![task], thread: Sections::load(file, outline.heads, gaps)? })
    }

    pub fn who(&self, pad: &PadRef, password: Option<&str>) -> Result<WhoResult> {
        let mut file = self.open_to_read(pad, password)?;
        let (outline, marks) = (file.outline()?, file.marks());
        Ok(WhoResult { pad: pad.clone(), participants: outline.participants(&outline.owed(&marks), &marks) })
    }
}
