//! Sleeping until a task is closed, in whichever pad of a chain that happens.

use std::time::Instant;

use serde::Serialize;

use super::wait::sleep_until_found;
use super::{Chain, Look, Store, Tail};
use crate::error::{Code, Result};
use crate::pad::{PadRef, Status, Task, TaskNo};

pub struct TaskWait {
    store: Store,
    chain: Chain,
    password: Option<String>,
    task: TaskNo,
    until: Vec<Status>,
}

#[derive(Debug, Serialize)]
pub struct TaskWaitResult {
    /// The pad that holds the task's latest state.
    #[serde(rename = "ref")]
    pub pad: PadRef,
    /// False after a timeout.
    pub changed: bool,
    /// False too if the task was closed in a way that was not waited for.
    pub reached: bool,
    /// `None` after a timeout on a pad that was locked throughout.
    #[serde(flatten)]
    pub task: Option<Task>,
}

impl Store {
    /// The wait ends at a status in `until`, and in any case once the task is closed.
    pub fn begin_task_wait(
        &self,
        pad: &PadRef,
        task: TaskNo,
        until: Vec<Status>,
        password: Option<String>,
    ) -> Result<TaskWait> {
        Ok(TaskWait { store: self.clone(), chain: Chain::begin(self, pad, password.clone())?, password, task, until })
    }

    /// A successor does not carry closed tasks, so they are looked up in the pads before it.
    fn closed_earlier(&self, tail: &Tail, number: TaskNo, password: Option<&str>) -> Result<(PadRef, Task)> {
        let (mut header, mut passed) = (tail.outline().header.clone(), Vec::new());
        while let Some(pad) = header.continues.filter(|pad| number <= header.tasks_from && !passed.contains(pad)) {
            let outline = self.outline(&pad, password)?;
            if let Some(task) = outline.task(number).filter(|task| task.status.is_finished()) {
                return Ok((pad, task));
            }
            passed.push(pad);
            header = outline.header;
        }
        let pad = tail.pad();
        Err(Code::NoSuchTask.error(format!("pad {pad} has no T{number}; `scratchpad pad tasks {pad}` lists its tasks")))
    }
}

impl TaskWait {
    pub fn finish(mut self, deadline: Option<Instant>) -> Result<TaskWaitResult> {
        let folder = self.store.project_dir(self.chain.tail().pad());
        Ok(sleep_until_found(&mut None, &folder, deadline, || self.step())?.unwrap_or_else(|| self.timed_out()))
    }

    /// Looks once, for a caller that watches the pads itself, from before the first step.
    pub fn step(&mut self) -> Result<Look<TaskWaitResult>> {
        self.chain.look(|tail| {
            let (pad, task) = match (tail.outline().task(self.task), tail.continued_by()) {
                (Some(task), _) if task.status.is_finished() => (tail.pad().clone(), task),
                (_, Some(_)) => return Ok(None),
                (Some(task), None) => (tail.pad().clone(), task),
                (None, None) => self.store.closed_earlier(tail, self.task, self.password.as_deref())?,
            };
            let reached = self.until.contains(&task.status);
            Ok((reached || task.status.is_finished()).then_some(TaskWaitResult {
                pad,
                changed: true,
                reached,
                task: Some(task),
            }))
        })
    }

    /// The pad that is followed now.
    pub fn pad(&self) -> &PadRef {
        self.chain.tail().pad()
    }

    pub fn timed_out(&self) -> TaskWaitResult {
        let task = self.chain.tail().outline().task(self.task);
        TaskWaitResult { pad: self.pad().clone(), changed: false, reached: false, task }
    }
}
