use std::process::ExitCode;

use super::message::Message;
use crate::cli::args::{Password, Ref};
use crate::cli::output::warn;
use crate::cli::{Global, activity};
use crate::error::Result;
use crate::pad::{Draft, SectionNo, TaskNo};
use crate::store::{Activity, HeldFor, PostRequest};

/// Add a section to a pad
///
/// Whoever wrote the last message may not write the next. Task events (--task-open, --status) are exempt. When this
/// command succeeds, the post is on disk.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad post default-ab3k9x --as backend --re 1 --title 'By cursor' - < answer.md
  scratchpad pad post default-ab3k9x --as pm --task-open --to ios,web --title 'Show the receipt' 'Both apps.'
  scratchpad pad post default-ab3k9x --as ios --task 1 --status done --title 'Receipt done' 'Build 412.'
  scratchpad pad post default-ab3k9x --as ios --resume --ack-rules 63626a5c")]
pub struct Post {
    #[command(flatten)]
    pad: Ref,
    #[command(flatten)]
    message: Message,
    /// Who it is for, or a task's owners; without it, everyone
    #[arg(long, value_name = "NAMES", value_delimiter = ',', conflicts_with = "resume")]
    to: Vec<String>,
    /// The section that it answers, whose author is then addressed too
    #[arg(long, value_name = "N", conflicts_with = "resume")]
    re: Option<SectionNo>,
    /// Open a task, owned by those in --to
    #[arg(long, conflicts_with = "resume")]
    task_open: bool,
    /// The task that it is about
    #[arg(long, value_name = "N", conflicts_with = "resume")]
    task: Option<TaskNo>,
    /// The task's new status: open, wip, blocked, done or dropped
    #[arg(long, conflicts_with = "resume")]
    status: Option<String>,
    #[command(flatten)]
    password: Password,
}

impl Post {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let Post { mut message, to, re, task_open, task, status, .. } = self;
        let (author, store) = (message.author.required()?, global.store()?);
        let draft = message.fill(&store, Draft { to, re, task_open, task, status, ..Draft::default() })?;
        let pad = self.pad.get()?;
        let (posted, opened) = Message::send(&store, HeldFor::Pad(&pad), &author, draft, |draft| {
            let (pad, author, password, opened) = (pad.clone(), author.clone(), self.password.get(), draft.task_open);
            let request =
                PostRequest { pad, author, draft, password, ack_rules: message.ack_rules, rules_digest: None };
            Ok((store.post(&request)?, opened))
        })?;
        activity::record(&store, Activity::posted(&posted.pad, &author, posted.section));
        posted.warnings.iter().for_each(warn);
        global.output().print(&posted, |text| {
            text.optional_field("continued-from", posted.continued_from.as_ref())?;
            text.field("ref", &posted.pad)?;
            text.field("section", posted.section)?;
            text.field("next", posted.next)?;
            text.optional_field(if opened { "opened" } else { "task" }, posted.task.map(|n| format!("T{n}")))
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
