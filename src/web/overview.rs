//! The first screen: who is waiting for whom, and whether anything needs the person in charge.

use askama::Template;
use axum::response::Response;
use scratchpad_proto::Update;

use super::agents::Agent;
use super::show;
use super::visit::{Frame, Request, render};
use crate::control::fleet::{self, Picture, Row};
use crate::error::Result;
use crate::pad::{Owed, Status, Task};
use crate::store::{PadDigest, Store, now};

const OVERDUE_SECONDS: i64 = 30 * 60;
const RECENT_PADS: usize = 8;
const MOST_ROWS: usize = 50;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    frame: Frame,
    agents: Vec<Agent<'a>>,
    /// What needs a person, and is about neither a running agent nor one of `blocked`.
    other_needs: Vec<&'a Row>,
    /// Each list is oldest first.
    asked_of_me: Vec<Debt<'a>>,
    blocked: Vec<(&'a PadDigest, &'a Task)>,
    debts: Vec<Debt<'a>>,
    tasks: Vec<(&'a PadDigest, &'a Task)>,
    digests: &'a [PadDigest],
}

struct Debt<'a> {
    digest: &'a PadDigest,
    owed: &'a Owed,
    is_overdue: bool,
    /// Whether a relay or a wait would wake whoever owes it.
    is_heard: bool,
}

impl Overview<'_> {
    fn needs(&self) -> usize {
        let troubles: usize = self.agents.iter().map(|agent| agent.troubles.len()).sum();
        self.asked_of_me.len() + self.blocked.len() + self.other_needs.len() + troubles
    }
}

/// Only the pads that may hold something for a person are read a second time.
fn picture(store: &Store, digests: &[PadDigest]) -> Result<Picture> {
    let matters = |it: &&PadDigest| it.locked || !it.open_tasks.is_empty() || it.summary.unreadable.is_some();
    let boards = fleet::boards(store, digests.iter().filter(matters).map(|it| it.summary.pad.clone()))?;
    Ok(Picture::of(store, fleet::relays(store).into_iter().chain(boards.into_iter().map(Update::Pad))))
}

pub async fn show(request: Request) -> Response {
    request
        .answer(|visit| {
            let digests = visit.store.digests(None, &visit.unlocked)?;
            let picture = picture(&visit.store, &digests)?;
            let (rows, relays) = (fleet::assess(&picture).rows, || picture.members().filter(|it| !it.is_gone()));
            let mut owed: Vec<_> =
                digests.iter().flat_map(|pad| pad.owed.iter().map(move |owed| (pad, owed))).collect();
            owed.sort_by_key(|(_, owed)| owed.ts);
            let debts = owed.into_iter().map(|(digest, owed)| {
                let pad = &digest.summary.pad;
                let is_relayed = relays().any(|relay| relay.is_on(&pad.to_string(), owed.to.as_str()));
                let is_heard = is_relayed || visit.store.is_waiting(pad, &owed.to);
                Debt { digest, owed, is_overdue: now() - owed.ts > OVERDUE_SECONDS, is_heard }
            });
            let (asked_of_me, debts) = debts.partition(|debt| visit.is_me(&debt.owed.to));
            let mut tasks: Vec<_> =
                digests.iter().flat_map(|pad| pad.open_tasks.iter().map(move |task| (pad, task))).collect();
            tasks.sort_by_key(|(_, task)| task.assigned.1);
            let blocked: Vec<_> = tasks.iter().copied().filter(|(_, task)| task.status == Status::Blocked).collect();
            let is_shown_elsewhere = |row: &Row| match &row.member {
                Some(id) => relays().any(|relay| relay.id == *id),
                None => blocked
                    .iter()
                    .any(|(it, task)| (row.pad.as_ref(), row.task) == (Some(&it.summary.pad), Some(task.task))),
            };
            render(&Overview {
                frame: visit.frame("overview", "Overview"),
                agents: relays().map(|relay| Agent::new(relay, &rows, &digests)).collect(),
                other_needs: rows.iter().filter(|row| !is_shown_elsewhere(row)).collect(),
                blocked,
                asked_of_me,
                debts,
                tasks,
                digests: &digests,
            })
        })
        .await
}
