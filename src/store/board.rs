//! The tasks of each pad that the operator has to know of.

use std::time::{Duration, Instant};

use scratchpad_proto::{Board, BoardTask};

use super::Store;
use super::file::{Open, PadFile};
use crate::error::{Code, Result};
use crate::pad::{PadRef, Status, Task};

/// A writer that was stopped with its lock held must not hide the other pads.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

impl Store {
    /// Tasks that were done before `done_since`, in Unix seconds, are left out.
    pub fn boards(&self, done_since: u64) -> Result<Vec<Board>> {
        self.map_pads(None, patiently(), |pad, file| board(pad, file, done_since))
    }

    pub fn board(&self, pad: &PadRef, done_since: u64) -> Board {
        board(pad, self.open_pad(pad, patiently()), done_since)
    }
}

fn patiently() -> Open {
    Open::ReadBy(Some(Instant::now() + LOCK_PATIENCE))
}

fn board(pad: &PadRef, file: Result<PadFile>, done_since: u64) -> Board {
    let empty = Board { pad: pad.to_string(), ..Board::default() };
    let outline = match file.and_then(|mut file| file.outline()) {
        Ok(outline) => outline,
        Err(error) if error.is(Code::PadNotFound) => return empty,
        Err(error) => return Board { problem: Some(error.message().into()), ..empty },
    };
    let is_protected = outline.header.password.is_some();
    let matters = |task: &Task| match task.status {
        Status::Done => task.last_ts.max(0) as u64 >= done_since,
        // A successor carries the unfinished tasks on.
        status => !status.is_finished() && outline.header.continued_by.is_none(),
    };
    let tasks = outline.tasks().into_iter().filter(matters).map(|task| board_task(task, is_protected)).collect();
    Board { last: outline.last(), is_protected, tasks, ..empty }
}

fn board_task(task: Task, is_protected: bool) -> BoardTask {
    let is_done = task.status == Status::Done;
    let owners = |is_meant: &dyn Fn(Status) -> bool| {
        task.owners.iter().filter(|owner| is_meant(owner.status)).map(|owner| owner.author.to_string()).collect()
    };
    let (owners, blocked) =
        (owners(&|status| is_done || !status.is_finished()), owners(&|status| !is_done && status == Status::Blocked));
    let (title, note) = if is_protected { Default::default() } else { (task.title, task.last_note) };
    BoardTask { task: task.task, title, note, ts: task.last_ts.max(0) as u64, is_done, owners, blocked }
}
