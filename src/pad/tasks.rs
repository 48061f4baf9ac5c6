//! Task state, replayed from a pad's task events.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Author, Head, Outline, SectionNo, Status, TaskNo, is_false};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Task {
    pub task: TaskNo,
    pub title: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opener: Option<Author>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opened_section: Option<SectionNo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opened_ts: Option<i64>,
    pub owners: Vec<Owner>,
    pub last_section: SectionNo,
    pub last_ts: i64,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub last_note: String,
    #[serde(skip_serializing_if = "is_false")]
    pub orphaned: bool,
    /// The section and time of the opening, or of the last reopening or handover.
    #[serde(skip)]
    pub assigned: (SectionNo, i64),
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Owner {
    pub author: Author,
    pub status: Status,
    /// The owner's last report since the task was opened or reopened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_section: Option<SectionNo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_ts: Option<i64>,
}

impl Task {
    pub fn is_owned_by(&self, author: &Author) -> bool {
        self.owners.iter().any(|owner| owner.author == *author)
    }

    fn replay(number: TaskNo, events: &[&Head], pad_opener: Option<&Author>) -> Task {
        let opening = events.iter().copied().find(|e| e.status == Some(Status::Open) || e.author.is_program());
        let opener = opening.and_then(|event| match &event.carried {
            _ if !event.author.is_program() => Some(&event.author),
            Some(carried) => carried.opener.as_ref(),
            // The Go scratchpad carries a task without its opener. Someone has to be able to close it.
            None => pad_opener,
        });
        let mut owners: &[Author] = &[];
        let mut reports: BTreeMap<&Author, (Status, &Head)> = BTreeMap::new();
        let (mut verdict, mut assigned) = (None, events[0]);
        for &event in events {
            if !event.to.is_empty() && event.to != owners {
                (owners, assigned) = (&event.to, event);
            }
            let Some(status) = event.status else { continue };
            if event.author.is_program() {
                for (index, owner) in owners.iter().enumerate() {
                    let state = match &event.carried {
                        Some(carried) => carried.states.get(index).copied().flatten(),
                        None => Some(status).filter(|&status| status != Status::Open),
                    };
                    reports.extend(state.map(|state| (owner, (state, event))));
                }
                continue;
            }
            // The operator may do with any task what its opener may.
            let by_opener = opener == Some(&event.author) || event.by_operator;
            if !by_opener || owners.contains(&event.author) {
                reports.insert(&event.author, (status, event));
                if by_opener {
                    verdict = Some(status).filter(|&status| status == Status::Dropped);
                }
                continue;
            }
            verdict = Some(status).filter(|status| status.is_finished());
            if status == Status::Open {
                reports.clear();
                assigned = event;
            }
        }

        let owner = |author: &Author| {
            let report = reports.get(author);
            Owner {
                author: author.clone(),
                status: report.map_or(Status::Open, |(status, _)| *status),
                last_section: report.map(|(_, event)| event.n),
                last_ts: report.map(|(_, event)| event.ts),
            }
        };
        let owners: Vec<Owner> = owners.iter().map(owner).collect();
        let last = events[events.len() - 1];
        Task {
            task: number,
            title: opening.map(|event| event.title.clone()).unwrap_or_default(),
            status: verdict.unwrap_or_else(|| combined(&owners)),
            opener: opener.cloned(),
            opened_section: opening.map(|event| event.n),
            opened_ts: opening.map(|event| event.ts),
            owners,
            last_section: last.n,
            last_ts: last.ts,
            last_note: last.title.clone(),
            orphaned: opening.is_none(),
            assigned: (assigned.n, assigned.ts),
        }
    }
}

fn combined(owners: &[Owner]) -> Status {
    let any = |status| owners.iter().any(|owner| owner.status == status);
    if !owners.is_empty() && owners.iter().all(|owner| owner.status.is_finished()) {
        if any(Status::Done) { Status::Done } else { Status::Dropped }
    } else if any(Status::Blocked) {
        Status::Blocked
    } else if any(Status::Wip) || any(Status::Done) {
        Status::Wip
    } else {
        Status::Open
    }
}

impl Outline {
    pub fn tasks(&self) -> Vec<Task> {
        let mut events: Vec<&Head> = self.heads.iter().filter(|head| head.is_task_event()).collect();
        events.sort_by_key(|event| event.task);
        let replay = |events: &[&Head]| Some(Task::replay(events[0].task?, events, self.opener()));
        events.chunk_by(|a, b| a.task == b.task).filter_map(replay).collect()
    }

    pub fn task(&self, number: TaskNo) -> Option<Task> {
        let events: Vec<_> =
            self.heads.iter().filter(|head| head.is_task_event() && head.task == Some(number)).collect();
        (!events.is_empty()).then(|| Task::replay(number, &events, self.opener()))
    }

    pub fn highest_task(&self) -> TaskNo {
        self.heads.iter().filter_map(|head| head.task).fold(self.header.tasks_from, TaskNo::max)
    }
}
