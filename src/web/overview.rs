//! The first screen: who is waiting for whom, and whether anything needs the person in charge.

use askama::Template;
use axum::response::Response;

use super::agents::Agent;
use super::show;
use super::visit::{Frame, Request, render};
use crate::control;
use crate::pad::{Owed, Status, Task};
use crate::store::{PadDigest, now};

const OVERDUE_SECONDS: i64 = 30 * 60;
const RECENT_PADS: usize = 8;
const MOST_ROWS: usize = 50;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    frame: Frame,
    agents: Vec<Agent<'a>>,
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
        self.asked_of_me.len() + self.blocked.len() + self.agents.iter().filter(|agent| agent.trouble.is_some()).count()
    }
}

pub async fn show(request: Request) -> Response {
    request
        .answer(|visit| {
            let (relays, digests) = (control::survey(&visit.store), visit.store.digests(None, &visit.unlocked)?);
            let mut owed: Vec<_> =
                digests.iter().flat_map(|pad| pad.owed.iter().map(move |owed| (pad, owed))).collect();
            owed.sort_by_key(|(_, owed)| owed.ts);
            let debts = owed.into_iter().map(|(digest, owed)| {
                let (pad, mut watched) =
                    (&digest.summary.pad, relays.iter().flat_map(|relay| &relay.status.memberships));
                let is_relayed = watched.any(|on| on.author == owed.to.as_str() && on.pad == pad.to_string());
                let is_heard = is_relayed || visit.store.is_waiting(pad, &owed.to);
                Debt { digest, owed, is_overdue: now() - owed.ts > OVERDUE_SECONDS, is_heard }
            });
            let (asked_of_me, debts) = debts.partition(|debt| visit.is_me(&debt.owed.to));
            let mut tasks: Vec<_> =
                digests.iter().flat_map(|pad| pad.open_tasks.iter().map(move |task| (pad, task))).collect();
            tasks.sort_by_key(|(_, task)| task.assigned.1);
            render(&Overview {
                frame: visit.frame("overview", "Overview"),
                agents: relays.iter().map(|relay| Agent::new(relay, &digests)).collect(),
                blocked: tasks.iter().copied().filter(|(_, task)| task.status == Status::Blocked).collect(),
                asked_of_me,
                debts,
                tasks,
                digests: &digests,
            })
        })
        .await
}
