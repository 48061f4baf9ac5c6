//! The rows about a pad: its questions and its tasks.

use super::launches::Launch;
use super::row::fault;
use super::{Kind, Row};
use crate::control::words;
use crate::pad::PadRef;
use scratchpad_proto::{Board, BoardQuestion, BoardTask};
use std::collections::HashSet;

/// Who there is to do the tasks.
pub struct Team<'a> {
    /// The pads and names of the agents that run, or that have a row of their own.
    pub attended: HashSet<(&'a str, &'a str)>,
    pub running_names: &'a HashSet<String>,
    pub launches: &'a [Launch],
}

pub fn of(board: &Board, team: &Team) -> Vec<Row> {
    let Ok(pad) = board.pad.parse::<PadRef>() else { return Vec::new() };
    let mut rows =
        Vec::from_iter(board.problem.as_ref().map(|why| Row { pad: Some(pad.clone()), ..fault("pad", why) }));
    rows.extend(board.questions.iter().map(|question| asked(board, &pad, question)));
    for task in &board.tasks {
        let about = AboutTask { board, pad: &pad, task };
        rows.extend(about.done_or_blocked());
        let is_left = |owner: &&String| !task.blocked.contains(owner) && !team.attended.contains(&(&board.pad, owner));
        rows.extend(
            task.owners.iter().filter(|_| !task.is_done).filter(is_left).map(|owner| about.left_by(owner, team)),
        );
    }
    rows
}

fn asked(board: &Board, pad: &PadRef, BoardQuestion { section, from, title, ts }: &BoardQuestion) -> Row {
    Row {
        subject: format!("§{section}"),
        text: if board.is_protected {
            "a question, in a protected pad".into()
        } else {
            format!("{from} asks you: {title}")
        },
        command: format!("scratchpad pad read {pad} --section {section}"),
        pad: Some(pad.clone()),
        section: Some(*section),
        since: Some(*ts),
        ..Row::default()
    }
}

struct AboutTask<'a> {
    board: &'a Board,
    pad: &'a PadRef,
    task: &'a BoardTask,
}

impl AboutTask<'_> {
    fn row(&self, kind: Kind, text: String) -> Row {
        let Self { pad, task: BoardTask { task, ts, .. }, .. } = *self;
        let (subject, command) = (format!("T{task}"), format!("scratchpad pad read {pad} --task {task}"));
        Row {
            kind,
            subject,
            text,
            command,
            pad: Some(pad.clone()),
            task: Some(*task),
            since: Some(*ts),
            ..Row::default()
        }
    }

    fn done_or_blocked(&self) -> Option<Row> {
        let BoardTask { title, note, ts, is_done, owners, blocked, .. } = self.task;
        Some(match (is_done, self.board.is_protected) {
            (true, true) => self.row(Kind::Done, format!("in a protected pad ({})", words::clock(*ts))),
            (true, false) => self.row(Kind::Done, format!("{title} ({}, {})", owners.join(", "), words::clock(*ts))),
            _ if blocked.is_empty() => return None,
            (false, true) => self.row(Kind::NeedsYou, "blocked, in a protected pad".into()),
            (false, false) => self.row(Kind::NeedsYou, format!("{} blocked: {note}", blocked.join(", "))),
        })
    }

    /// For an owner whom no relay would wake.
    fn left_by(&self, owner: &str, team: &Team) -> Row {
        let shown = if self.board.is_protected { "its owner" } else { owner };
        if owner.to_lowercase() == self.board.operator.to_lowercase() {
            let title = if self.board.is_protected { "in a protected pad" } else { &self.task.title };
            return self.row(Kind::NeedsYou, format!("your task: {title}"));
        } else if team.running_names.contains(owner) {
            return self.row(Kind::Stalled, format!("{shown} has not joined the pad"));
        }
        let row = self.row(Kind::Exited, format!("{shown} has no relay"));
        match team.launches.iter().find(|launch| launch.is_on(&self.board.pad, owner)) {
            Some(launch) => Row { command: launch.command(), relay: Some(launch.name.clone()), ..row },
            None => row,
        }
    }
}
