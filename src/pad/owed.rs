//! Who owes whom an answer.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::{Author, Head, Kind, Marks, Outline, SectionNo, TaskNo};

/// `to` owes `from` an answer.
#[derive(Clone, Debug, Serialize)]
pub struct Owed {
    pub from: Author,
    pub to: Author,
    pub section: SectionNo,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskNo>,
    /// `T1` or `§2`.
    pub what: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    pub ts: i64,
}

/// `last_section` is 0 for someone who has never posted.
#[derive(Clone, Debug, Serialize)]
pub struct Participant {
    pub author: Author,
    pub last_section: SectionNo,
    pub last_ts: i64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub owes: Vec<Owed>,
}

impl Outline {
    /// Tasks that an owner has not reported on, then addressed sections without an answer.
    pub fn owed(&self, marks: &Marks) -> Vec<Owed> {
        let mut owed = Vec::new();
        for task in self.tasks().iter().filter(|task| !task.status.is_finished()) {
            owed.extend(task.owners.iter().filter(|owner| owner.last_section.is_none()).map(|owner| Owed {
                from: task.opener.clone().unwrap_or_default(),
                to: owner.author.clone(),
                section: task.assigned.0,
                task: Some(task.task),
                what: format!("T{}", task.task),
                title: task.title.clone(),
                ts: task.assigned.1,
            }));
        }

        // For each author, the position of their last post, and of their last post to each addressee.
        let mut last_post: BTreeMap<&Author, usize> = BTreeMap::new();
        let mut last_post_to: BTreeMap<(&Author, &Author), usize> = BTreeMap::new();
        for (position, head) in self.heads.iter().enumerate() {
            last_post.insert(&head.author, position);
            last_post_to.extend(head.to.iter().map(|to| ((&head.author, to), position)));
        }
        // A later post is an answer, unless it is about something else and its author never read the question.
        let answered = |position: usize, head: &Head, by: &Author| {
            let later = |last: Option<&usize>| last.is_some_and(|&last| last > position);
            let was_read = || marks.get(by).is_none_or(|mark| mark.settled.contains(head.n));
            later(last_post.get(by)) && (was_read() || later(last_post_to.get(&(by, &head.author))))
        };
        let expects_answer = |head: &Head| !head.is_task_event() && head.kind != Kind::Notice;
        for (position, head) in self.heads.iter().enumerate().filter(|(_, head)| expects_answer(head)) {
            owed.extend(head.to.iter().filter(|to| **to != head.author && !answered(position, head, to)).map(|to| {
                let (from, title) = (head.author.clone(), head.title.clone());
                Owed {
                    from,
                    to: to.clone(),
                    section: head.n,
                    task: None,
                    what: format!("§{}", head.n),
                    title,
                    ts: head.ts,
                }
            }));
        }
        owed
    }

    /// Everyone who has posted, owes an answer or has joined, latest first.
    pub fn participants(&self, owed: &[Owed], marks: &Marks) -> Vec<Participant> {
        let names =
            self.heads.iter().map(|head| &head.author).chain(owed.iter().map(|debt| &debt.to)).chain(marks.keys());
        let describe = |author: Author| {
            let (last_section, last_ts) = self.latest_by(&author).map_or((0, 0), |head| (head.n, head.ts));
            let owes = owed.iter().filter(|debt| debt.to == author).cloned().collect();
            Participant { author, last_section, last_ts, owes }
        };
        let mut participants: Vec<_> = super::outline::distinct(names).into_iter().map(describe).collect();
        participants.sort_by_key(|participant| Reverse(participant.last_section));
        participants
    }
}
