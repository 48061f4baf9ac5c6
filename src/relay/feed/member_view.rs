//! What a pad's tasks and open questions mean for one name.

use crate::pad::{Author, Head, Owed, Status, Task};
use crate::store::Tail;
use scratchpad_proto::ssh::{Assignment, MemberView, Progress};

/// How many of a name's latest unanswered sections are looked at, since each may cost a read.
const MOST_UNANSWERED: usize = 8;

/// `tasks` are the pad's unfinished ones.
pub fn of(author: &Author, waking: &[&Head], tasks: &[Task], owed: &[Owed], tail: &Tail) -> MemberView {
    let is_delegated = |task: &Task| {
        task.opener.as_ref() == Some(author)
            && task.owners.iter().any(|owner| owner.author != *author && !owner.status.is_finished())
    };
    // The end of a task asks for nothing, though it may be addressed.
    let asks = |head: &&&Head| match head.is_task_event() {
        true => tasks.iter().any(|task| Some(task.task) == head.task),
        false => head.to.contains(author),
    };
    let unanswered = owed.iter().rev().filter(|debt| debt.task.is_none() && debt.from == *author);
    let is_overruled = |task: &&Task| task.is_owned_by(author) && tail.outline().is_overruled(task, author);
    MemberView {
        operator_spoke_in: tail.outline().operator_spoke_to(author),
        overruled: tasks.iter().filter(is_overruled).map(|task| task.task).collect(),
        author: author.to_string(),
        waking: waking.iter().map(|head| (head.n, head.author.to_string())).collect(),
        summons: waking.iter().rfind(asks).map(|head| head.n),
        assignments: tasks.iter().filter_map(|task| assignment(task, author)).collect(),
        has_delegated: tasks.iter().any(is_delegated),
        asked_at: unanswered.take(MOST_UNANSWERED).find(|debt| tail.is_question(debt.section)).map(|debt| debt.ts),
    }
}

fn assignment(task: &Task, author: &Author) -> Option<Assignment> {
    let owner = task.owners.iter().find(|owner| owner.author == *author)?;
    let progress = match owner.status {
        Status::Open => Progress::Open,
        Status::Wip => Progress::Wip,
        Status::Blocked => Progress::Blocked,
        Status::Done | Status::Dropped => return None,
    };
    Some(Assignment {
        task: task.task,
        opener: task.opener.as_ref().map(Author::to_string),
        progress,
        assigned_in: task.assigned.0,
        assigned_at: task.assigned.1,
        reported_in: owner.last_section,
    })
}
