//! The tasks and questions of each pad that the operator has to know of.

use std::time::{Duration, Instant};

use scratchpad_proto::{Board, BoardQuestion, BoardTask};

use super::Store;
use super::file::{Open, PadFile};
use crate::error::{Code, Error, Result};
use crate::pad::{Head, Outline, PadRef, Status, Task, join};

/// A writer that was stopped with its lock held must not hide the other pads.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

impl Store {
    /// Tasks that were done before `done_since`, in Unix seconds, are left out.
    pub fn boards(&self, done_since: u64) -> Result<Vec<Board>> {
        self.map_pads(None, patiently(), |pad, file| self.board_in(pad, file, done_since))
    }

    pub fn board(&self, pad: &PadRef, done_since: u64) -> Board {
        self.board_in(pad, self.open_pad(pad, patiently()), done_since)
    }

    fn board_in(&self, pad: &PadRef, file: Result<PadFile>, done_since: u64) -> Board {
        let board = file.and_then(|mut file| {
            let outline = file.outline()?;
            Ok(self.board_of(&file, &outline, done_since, outline.header.password.is_some()))
        });
        board.unwrap_or_else(|error| unreadable_board(pad, &error))
    }

    /// `is_protected` withholds what people wrote.
    pub(super) fn board_of(&self, file: &PadFile, outline: &Outline, done_since: u64, is_protected: bool) -> Board {
        let shown = |text: String| if is_protected { String::new() } else { text };
        let matters = |task: &Task| match task.status {
            Status::Done => task.last_ts.max(0) as u64 >= done_since,
            // A successor carries the unfinished tasks on.
            status => !status.is_finished() && outline.header.continued_by.is_none(),
        };
        let tasks = outline.tasks().into_iter().filter(matters).map(|task| self.board_task(outline, task));
        let question = |head: &Head| BoardQuestion {
            section: head.n,
            from: shown(head.asker().to_string()),
            title: shown(head.title.clone()),
            ts: head.ts.max(0) as u64,
        };
        Board {
            pad: file.pad.to_string(),
            last: outline.last(),
            is_protected,
            problem: None,
            tasks: tasks.map(|task| BoardTask { title: shown(task.title), note: shown(task.note), ..task }).collect(),
            questions: file.open_questions(outline, self.operator()).into_iter().map(question).collect(),
            operator: self.operator().to_string(),
        }
    }

    fn board_task(&self, outline: &Outline, task: Task) -> BoardTask {
        let is_done = task.status == Status::Done;
        let stuck = task.owners.iter().filter(|owner| !is_done && owner.status == Status::Blocked);
        let blocked: Vec<_> = stuck
            .map(|owner| (&owner.author, self.last_word(outline, task.task, &owner.author)))
            .filter(|(owner, word)| word.as_ref().is_none_or(|word| word.author == **owner))
            .collect();
        let owners = task.owners.iter().filter(|owner| is_done || !owner.status.is_finished());
        BoardTask {
            task: task.task,
            note: join(blocked.iter().filter_map(|(_, word)| Some(&word.as_ref()?.title)), "; "),
            ts: task.last_ts.max(0) as u64,
            is_done,
            owners: owners.map(|owner| owner.author.to_string()).collect(),
            blocked: blocked.iter().map(|(owner, _)| owner.to_string()).collect(),
            title: task.title,
        }
    }
}

pub(super) fn patiently() -> Open {
    Open::ReadBy(Some(Instant::now() + LOCK_PATIENCE))
}

pub(super) fn unreadable_board(pad: &PadRef, error: &Error) -> Board {
    let problem = (!error.is(Code::PadNotFound)).then(|| error.message().into());
    Board { pad: pad.to_string(), problem, ..Board::default() }
}
