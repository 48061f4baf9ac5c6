//! The unfinished tasks that the agent owns: which one to prod it about, how often, and who has been told what.

use crate::pad::{PadRef, TaskNo};
use scratchpad_proto::ssh::{Assignment, MemberView, Progress, Scan};
use scratchpad_proto::{Cause, Notice, OwnedTask, TaskState};
use std::collections::BTreeMap;
use std::time::Instant;

const PRODS_PER_STATUS: u32 = 2;
const PRODS_PER_TASK: u32 = 6;
/// A notice wakes the opener, who may wake the owner, who may report and stall again. This ends that ring.
const STALL_NOTICES_PER_TASK: u32 = 3;

struct Task {
    assignment: Assignment,
    /// When its status last changed, or its owner last reported.
    moved_at: Instant,
    prods: u32,
    prods_since_status: u32,
    /// The operator has pressed a key or spoken to it since the owner's last report, and may have told it to stop.
    is_overruled: bool,
    /// What its opener was last told, while that still holds.
    told: Option<Cause>,
    stall_notices: u32,
}

/// One name on one pad.
#[derive(Default)]
struct Owner {
    tasks: BTreeMap<TaskNo, Task>,
    has_delegated: bool,
    asked_at: Option<i64>,
    operator_spoke_in: Option<u32>,
    /// Its pad is deleted or cannot be read, so a prod would point at nothing.
    is_missing: bool,
}

#[derive(Default)]
pub struct Tasks {
    owners: BTreeMap<(PadRef, String), Owner>,
    /// The pads on which anyone's task is unfinished, each with its last section.
    unfinished: BTreeMap<PadRef, u32>,
}

/// The task that the agent should be working on.
pub struct Focus {
    pub pad: PadRef,
    pub task: TaskNo,
    pub moved_at: Instant,
    /// Since its status last changed.
    pub prods: u32,
    pub may_be_prodded: bool,
}

impl Tasks {
    pub fn scanned(&mut self, pad: &PadRef, scan: &Scan, now: Instant) {
        // A pad that cannot be read for a moment must not refill its tasks' budgets.
        let owners = self.owners.iter_mut().filter(|((owned_in, _), _)| owned_in == pad);
        owners.for_each(|(_, owner)| owner.is_missing = scan.last.is_none());
        self.unfinished.remove(pad);
        let Some(last) = scan.last else { return };
        self.unfinished.extend(scan.has_unfinished_tasks.then(|| (pad.clone(), last)));
        for view in &scan.views {
            let key = (pad.clone(), view.author.clone());
            // It is one agent, so what the operator says on one pad goes for its tasks on the others too.
            if self.owners.get(&key).is_some_and(|owner| owner.operator_spoke_in < view.operator_spoke_in) {
                let others = self.owners.iter_mut().filter(|(other, _)| **other != key);
                others.flat_map(|(_, owner)| owner.tasks.values_mut()).for_each(|task| task.is_overruled = true);
            }
            self.owners.entry(key).or_default().update(view, now);
        }
    }

    pub fn leave(&mut self, pad: &PadRef) {
        self.owners.retain(|(owned_in, _), _| owned_in != pad);
        self.unfinished.remove(pad);
    }

    pub fn operator_key(&mut self) {
        self.all_mut().for_each(|task| task.is_overruled = true);
    }

    /// The operator asks for another try.
    pub fn release(&mut self, now: Instant) {
        for task in self.all_mut() {
            (task.prods_since_status, task.moved_at, task.told, task.is_overruled) = (0, now, None, false);
        }
    }

    /// Prods go to one task at a time, so an agent that ignores them costs two, however many tasks it has.
    pub fn focus(&self) -> Option<Focus> {
        let owners = self.owners.iter().filter(|(_, owner)| !owner.is_missing);
        let tasks = owners.flat_map(|((pad, _), owner)| owner.tasks.values().map(move |task| (pad, task)));
        let waits = self.waits();
        let active = tasks.filter(|(_, task)| task.state(waits) == TaskState::Active);
        let (pad, task) = active.min_by_key(|(_, task)| task.assignment.progress != Progress::Wip)?;
        let has_budget = task.prods_since_status < PRODS_PER_STATUS && task.prods < PRODS_PER_TASK;
        let may_be_prodded = has_budget && !task.is_overruled;
        let (moved_at, prods) = (task.moved_at, task.prods_since_status);
        Some(Focus { pad: pad.clone(), task: task.assignment.task, moved_at, prods, may_be_prodded })
    }

    pub fn prodded(&mut self, pad: &PadRef, number: TaskNo) {
        let owners = self.owners.iter_mut().filter(|((owned_in, _), _)| owned_in == pad);
        for task in owners.filter_map(|(_, owner)| owner.tasks.get_mut(&number)) {
            (task.prods, task.prods_since_status) = (task.prods + 1, task.prods_since_status + 1);
        }
    }

    /// The pads on which anyone's task is unfinished, each with its last section.
    pub fn unfinished(&self) -> &BTreeMap<PadRef, u32> {
        &self.unfinished
    }

    /// Whether it has none of its own, and waits for none that it opened.
    pub fn are_over(&self) -> bool {
        !self.owns_any() && !self.waits().has_delegated
    }

    pub fn owns_any(&self) -> bool {
        self.owners.values().any(|owner| !owner.tasks.is_empty())
    }

    /// What has been told of its tasks and still holds.
    pub fn told(&self) -> impl Iterator<Item = Cause> {
        self.owners.values().flat_map(|owner| owner.tasks.values()).filter_map(|task| task.told)
    }

    /// One notice per pad and opener, for the tasks of which they have not been told this. `None`: all is well again.
    /// While a turn `is_retrying`, what was told of the failure stands, and nothing more is told of it.
    pub fn notices(&mut self, cause: Option<Cause>, is_retrying: bool) -> Vec<Notice> {
        let is_stall = |cause| matches!(cause, Some(Cause::Stalled { .. } | Cause::Waiting(_) | Cause::StillScreen));
        let waits = self.waits();
        let mut notices: Vec<Notice> = Vec::new();
        for ((pad, name), owner) in &mut self.owners {
            for task in owner.tasks.values_mut() {
                // A stall lasts until the task moves, whatever else its owner does meanwhile.
                if !is_stall(task.told) {
                    task.told.take_if(|told| Some(*told) != cause);
                }
                let Some(cause) = cause.filter(|cause| task.told != Some(*cause)) else { continue };
                if is_stall(Some(cause)) {
                    let is_news = !is_stall(task.told) && task.stall_notices < STALL_NOTICES_PER_TASK;
                    if !is_news || task.state(waits) != TaskState::Active {
                        continue;
                    }
                    task.stall_notices += 1;
                } else if is_retrying && !matches!(cause, Cause::Exited(_)) {
                    continue;
                }
                task.told = Some(cause);
                let Some(opener) = task.assignment.opener.clone().filter(|opener| opener != name) else { continue };
                let notice = Notice { pad: pad.to_string(), opener, owner: name.clone(), tasks: Vec::new(), cause };
                let is_same = |it: &Notice| (&it.pad, &it.opener, &it.owner) == (&notice.pad, &notice.opener, name);
                let index = notices.iter().position(is_same).unwrap_or(notices.len());
                notices.extend((index == notices.len()).then_some(notice));
                notices[index].tasks.push(task.assignment.task);
            }
        }
        notices
    }

    pub fn owned(&self, pad: &str, name: &str, is_stalled: bool) -> Vec<OwnedTask> {
        let owner = pad.parse().ok().and_then(|pad| self.owners.get(&(pad, name.into())));
        let waits = self.waits();
        let owned = |task: &Task| {
            let state = task.state(waits);
            let state = if is_stalled && state == TaskState::Active { TaskState::Stalled } else { state };
            OwnedTask { task: task.assignment.task, state, prods: task.prods }
        };
        owner.filter(|owner| !owner.is_missing).into_iter().flat_map(|owner| owner.tasks.values()).map(owned).collect()
    }

    /// Across all of its pads and names, since it is one agent.
    fn waits(&self) -> Waits {
        let owners = || self.owners.values();
        Waits {
            has_delegated: owners().any(|it| it.has_delegated),
            asked_at: owners().filter_map(|it| it.asked_at).max(),
        }
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut Task> {
        self.owners.values_mut().flat_map(|owner| owner.tasks.values_mut())
    }
}

/// What the agent is waiting for from others.
#[derive(Clone, Copy)]
struct Waits {
    has_delegated: bool,
    asked_at: Option<i64>,
}

impl Task {
    fn state(&self, waits: Waits) -> TaskState {
        // A message from before the task was assigned is not what holds it up.
        let has_asked = waits.asked_at >= Some(self.assignment.assigned_at);
        match self.assignment.progress {
            Progress::Blocked => TaskState::Blocked,
            _ if waits.has_delegated || has_asked => TaskState::Waiting,
            Progress::Open | Progress::Wip => TaskState::Active,
        }
    }

    fn update(&mut self, new: &Assignment, now: Instant) {
        let old = std::mem::replace(&mut self.assignment, new.clone());
        if (old.progress, old.assigned_in) != (new.progress, new.assigned_in) {
            self.prods_since_status = 0;
        }
        if old != *new {
            (self.moved_at, self.told) = (now, None);
        }
        self.is_overruled &= old.reported_in == new.reported_in;
    }
}

impl Owner {
    fn update(&mut self, view: &MemberView, now: Instant) {
        (self.has_delegated, self.asked_at) = (view.has_delegated, view.asked_at);
        let has_heard_more =
            std::mem::replace(&mut self.operator_spoke_in, view.operator_spoke_in) != view.operator_spoke_in;
        let mut earlier = std::mem::take(&mut self.tasks);
        for assignment in &view.assignments {
            // A message counts once, so that `release` outlasts the next scan.
            let is_news = has_heard_more || !earlier.contains_key(&assignment.task);
            let mut task = earlier.remove(&assignment.task).unwrap_or_else(|| Task {
                assignment: assignment.clone(),
                moved_at: now,
                prods: 0,
                prods_since_status: 0,
                is_overruled: false,
                told: None,
                stall_notices: 0,
            });
            task.update(assignment, now);
            task.is_overruled |= is_news && view.overruled.contains(&assignment.task);
            self.tasks.insert(assignment.task, task);
        }
    }
}
