//! `pad_wait`, the one tool that sleeps. Asleep it is a task on the shared watcher, with no thread of its own.

use std::path::PathBuf;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::JsonObject;
use rmcp::service::RequestContext;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::{Instant, sleep_until};

use super::call::{Call, Entry, InResult, arguments, deliver, describe, given, parsed, task_number, to_json};
use super::http::client_gone;
use crate::error::{Code, Error, Result};
use crate::pad::{PadRef, SectionNo, TaskNo};
use crate::server::blocking;
use crate::server::hub::{Hub, Listener};
use crate::store::{self, Look, Scope, TaskWait, WaitRequest};

const NAME: &str = "pad_wait";

pub const ENTRY: Entry = Entry {
    name: NAME,
    describe: || describe::<Wait>(NAME, false),
    run: |call, given, context| Box::pin(wait_unless_cancelled(call, given, context)),
};

/// Sleep until a pad has sections above `since`, and return them; or with `task`, until that task is closed, and return
/// its `status`. A timeout is `changed: false`, not an error: call again.
/// An agent under `scratchpad exec` is woken without this, and should end its turn instead.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["ref", "since"]))]
struct Wait {
    /// The pad, such as default-ab3k9x
    r#ref: String,
    /// The last section that you have seen. It has no effect with `task`
    since: SectionNo,
    /// Wait for this task instead
    #[serde(deserialize_with = "task_number")]
    #[schemars(with = "TaskNo")]
    task: TaskNo,
    /// With `task`: the statuses to wait for, separated by commas; done if left out
    until: String,
    /// How long to wait, within the store's limit
    timeout_s: i64,
    /// Your name in the pad. Your own sections then never end the wait
    author: String,
    /// What ends the wait: any (the default), me, mine, tasks or task:N
    wake_for: Vec<String>,
    /// Also stop once an answer has been owed to you for this long
    unacked_s: u32,
    /// For a protected pad
    password: String,
}

/// A wait that nobody is left to hear must not mark anything as read.
async fn wait_unless_cancelled(call: Call, given: JsonObject, context: RequestContext<RoleServer>) -> Result<Value> {
    if !given.contains_key("since") && given.get("task").is_none_or(|task| task.is_null() || task == 0) {
        return Err(Code::InvalidInput.error("pass `since`: the last section that you have seen, or 0"));
    }
    tokio::select! {
        biased;
        () = context.ct.cancelled() => Err(Error::plain("the wait was cancelled")),
        () = client_gone(&context) => Err(Error::plain("the wait ended with its connection; call it again")),
        result = arguments::<Wait>(given)?.run(call) => result,
    }
}

impl Wait {
    async fn run(self, call: Call) -> Result<Value> {
        let (pad, author): (PadRef, _) = (self.r#ref.parse()?, parsed(&self.author)?);
        let config = call.store.config();
        let asked = u64::try_from(self.timeout_s).ok().and_then(given).unwrap_or(config.wait_default_s);
        let deadline = Instant::now() + Duration::from_secs(asked.min(config.wait_max_s).min(u32::MAX.into()));
        let hub = call.server.hub.get_or_try_init(async || Hub::start(&call.store, Scope::Pads)).await?;
        let changes = hub.listen();
        if let Some(task) = given(self.task) {
            let until = given(self.until.trim()).unwrap_or("done").split(',').map(str::parse).collect::<Result<_>>()?;
            let (store, password) = (call.store.clone(), given(self.password));
            let wait = blocking(move || store.begin_task_wait(&pad, task, until, password)).await?;
            let file = |wait: &TaskWait| call.store.pad_path(wait.pad());
            let (found, wait) = sleep_until_found(wait, TaskWait::step, file, changes, deadline).await?;
            return to_json(found.unwrap_or_else(|| wait.timed_out()));
        } else if !self.until.is_empty() {
            return Err(Code::InvalidInput.error("`until` goes with `task`"));
        }
        let request = WaitRequest {
            password: given(self.password),
            since: self.since,
            only_new: false,
            author: None,
            wake_for: self.wake_for.join(",").parse()?,
            unacked: given(self.unacked_s).map(|seconds| Duration::from_secs(seconds.into())),
        };

        let path = call.store.pad_path(&pad);
        let ops = call.ops.clone();
        let begin = move || {
            let mut reading = ops.reading(pad, author);
            Ok((reading.begin_wait(WaitRequest { author: reading.who().name(), ..request })?, reading))
        };
        let (wait, mut reading) = blocking(begin).await?;
        let (found, wait) = sleep_until_found(wait, store::Wait::step, |_| path.clone(), changes, deadline).await?;
        blocking(move || {
            let page = reading.woken(found.unwrap_or_else(|| wait.timed_out()), &InResult)?;
            deliver(&reading, &page)
        })
        .await
    }
}

/// `None` at the deadline. `file` is the pad that the wait is at.
async fn sleep_until_found<W: Send + 'static, T: Send + 'static>(
    mut wait: W,
    step: fn(&mut W) -> Result<Look<T>>,
    file: impl Fn(&W) -> PathBuf,
    mut changes: Listener,
    deadline: Instant,
) -> Result<(Option<T>, W)> {
    loop {
        let (look, stepped) = blocking(move || Ok((step(&mut wait)?, wait))).await?;
        wait = stepped;
        let look_again = match look {
            Look::Nothing { .. } if Instant::now() >= deadline => return Ok((None, wait)),
            Look::Nothing { look_again } => look_again,
            Look::Found(found) => return Ok((Some(*found), wait)),
        };
        let (path, alarm) = (file(&wait), look_again.map_or(deadline, |pause| deadline.min(Instant::now() + pause)));
        tokio::select! {
            () = changes.until_touched(&path) => {}
            () = sleep_until(alarm) => {}
        }
    }
}
