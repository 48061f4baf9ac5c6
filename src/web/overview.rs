//! The first screen: the rows of `scratchpad status`, the agents, and who is waiting for whom.

use std::collections::HashSet;

use askama::Template;
use axum::response::Response;
use scratchpad_proto::Update;

use super::agents::{Agent, Pads, by_ref};
use super::show;
use super::visit::{Frame, Request, Visit, render};
use crate::control::fleet::{self, Kind, Picture, Row};
use crate::control::unix_time;
use crate::error::Result;
use crate::pad::{Owed, Task};
use crate::store::{PadDigest, now};

const OVERDUE_SECONDS: i64 = 30 * 60;
const RECENT_PADS: usize = 8;
const MOST_ROWS: usize = 50;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    frame: Frame,
    needs: &'a [Row],
    done: &'a [Row],
    summary: String,
    agents: Vec<Agent<'a>>,
    /// The oldest of `debt_count`.
    debts: Vec<Debt<'a>>,
    debt_count: usize,
    /// Oldest first.
    tasks: Vec<(&'a PadDigest, &'a Task)>,
    digests: &'a [PadDigest],
    pads: &'a Pads<'a>,
}

struct Debt<'a> {
    digest: &'a PadDigest,
    owed: &'a Owed,
    is_overdue: bool,
    /// Whether a relay or a wait would wake whoever owes it.
    is_heard: bool,
}

impl Overview<'_> {
    fn pad_of(&self, row: &Row) -> Option<&PadDigest> {
        self.pads.get(row.pad.as_ref()?).copied()
    }
}

/// What `status` looks at, with the pads that this visitor has unlocked. Each pad is read once.
pub fn look(visit: &Visit) -> Result<(Vec<PadDigest>, Picture)> {
    let done_since = unix_time().saturating_sub(fleet::LATELY.as_secs());
    let mut digests = visit.store.digests(None, &visit.unlocked, done_since)?;
    let boards = digests.iter_mut().map(|digest| Update::Pad(std::mem::take(&mut digest.board)));
    let picture = Picture::of(&visit.store, fleet::relays(&visit.store).into_iter().chain(boards));
    Ok((digests, picture))
}

pub async fn show(request: Request) -> Response {
    request
        .answer(|visit| {
            let (digests, picture) = look(visit)?;
            let (found, pads) = (fleet::assess(&picture), by_ref(&digests));
            let (needs, done) = found.rows.split_at(found.rows.partition_point(|row| row.kind < Kind::Done));
            let relays = || picture.members().filter(|it| !it.is_gone());
            let memberships = relays().flat_map(|relay| &relay.status.memberships);
            let relayed: HashSet<_> = memberships.map(|it| (it.pad.as_str(), it.author.as_str())).collect();
            let mut owed: Vec<_> =
                digests.iter().flat_map(|pad| pad.owed.iter().map(move |owed| (pad, owed))).collect();
            owed.sort_by_key(|(_, owed)| owed.ts);
            let debts = owed.iter().take(MOST_ROWS).map(|&(digest, owed)| {
                let pad = &digest.summary.pad;
                let is_heard =
                    relayed.contains(&(&pad.to_string(), owed.to.as_str())) || visit.store.is_waiting(pad, &owed.to);
                Debt { digest, owed, is_overdue: now() - owed.ts > OVERDUE_SECONDS, is_heard }
            });
            let mut tasks: Vec<_> =
                digests.iter().flat_map(|pad| pad.open_tasks.iter().map(move |task| (pad, task))).collect();
            tasks.sort_by_key(|(_, task)| task.assigned.1);
            render(&Overview {
                frame: visit.frame("overview", "Overview"),
                summary: found.summary(),
                agents: relays().map(|relay| Agent::new(relay, needs, &pads)).collect(),
                debts: debts.collect(),
                debt_count: owed.len(),
                digests: &digests,
                pads: &pads,
                needs,
                done,
                tasks,
            })
        })
        .await
}
