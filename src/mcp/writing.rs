//! The tools that add to the store.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::call::{Call, Tool, author, given, parsed, task_number};
use crate::error::Result;
use crate::pad::{Draft, SectionNo, TaskNo};
use crate::store::locate::variable;
use crate::store::{CreateRequest, PostRequest};

/// Open a new pad with its first section. Give the returned `ref` to the other agents.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["author", "title", "content"]))]
pub struct Create {
    /// Your name in the pad
    author: String,
    /// One line
    title: String,
    /// Markdown
    content: String,
    /// 1 to 64 of a-z and 0-9; the store's default if left out
    project: String,
    /// Require a password, which is generated and returned once
    protect: bool,
    /// The digest of the rules in force, to show that you have read them
    ack_rules: String,
}

impl Tool for Create {
    const NAME: &str = "pad_create";
    const WRITES: bool = true;

    fn run(self, call: &Call) -> Result<impl Serialize> {
        let project = given(self.project).or_else(|| variable("SCRATCHPAD_PROJECT_NAME")).unwrap_or_default();
        let who = call.ops.identify(None, parsed(&self.author)?);
        let request = CreateRequest {
            author: author(&who)?,
            title: self.title,
            content: self.content.into(),
            project: parsed(&project)?,
            protect: self.protect,
            ack_rules: given(self.ack_rules),
        };
        call.ops.create(&who, &request)
    }
}

/// Add a section to a pad. Whoever wrote the last message may not write the next; task events (`task_open`, `status`)
/// are exempt. `receipts` says who is listening. If the pad was full, use the returned `ref` from now on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["ref", "author", "title", "content"]))]
pub struct Post {
    /// The pad, such as default-ab3k9x
    r#ref: String,
    /// Your name in the pad
    author: String,
    /// One line; may be empty with `status`
    title: String,
    /// Markdown; may be empty with `status`
    content: String,
    /// Who it is for, or a task's owners; everyone if left out
    to: Vec<String>,
    /// The section that it answers, whose author is then addressed too
    re: SectionNo,
    /// Open a task, owned by those in `to`
    task_open: bool,
    /// The task that it is about
    #[serde(deserialize_with = "task_number")]
    #[schemars(with = "TaskNo")]
    task: TaskNo,
    /// The task's new status: open, wip, blocked, done or dropped
    status: String,
    /// The digest of the rules in force, to show that you have read them
    ack_rules: String,
    /// Make `content` the pad's rules
    set_rules: bool,
    /// With `set_rules`: supersede the store's and the project's rules
    replace: bool,
    /// With `set_rules`: the current `versions.pad` from pad_rules
    rules_digest: String,
    /// For a protected pad
    password: String,
}

impl Tool for Post {
    const NAME: &str = "pad_post";
    const WRITES: bool = true;

    fn run(self, call: &Call) -> Result<impl Serialize> {
        let Post { title, to, task_open, set_rules, replace, .. } = self;
        let (re, task, status) = (given(self.re), given(self.task), given(self.status));
        let pad = self.r#ref.parse()?;
        let who = call.ops.identify(Some(&pad), parsed(&self.author)?);
        let request = PostRequest {
            author: author(&who)?,
            pad,
            draft: Draft {
                title,
                content: self.content.into(),
                to,
                re,
                task_open,
                task,
                status,
                set_rules,
                replace,
                by_operator: false,
            }
            .completed(),
            password: given(self.password),
            ack_rules: given(self.ack_rules),
            rules_digest: given(self.rules_digest),
        };
        call.ops.post(&who, &request)
    }
}
