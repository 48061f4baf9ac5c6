use std::process::ExitCode;
use std::time::{Duration, Instant};

use super::message::Message;
use super::receipts::{tell_outcome, tell_who_listens};
use crate::cli::args::{Password, Ref, section_number, task_number};
use crate::cli::{EXIT_UNREAD, Global};
use crate::control::receipts::{self, Posted};
use crate::error::Result;
use crate::pad::time::parse_duration;
use crate::pad::{Draft, SectionNo, TaskNo};
use crate::store::{HeldFor, PostRequest};

/// Add a section to a pad
///
/// Whoever wrote the last message may not write the next. Task events (--task-open, --status) are exempt. With
/// --status, the title and the body may be left out. When this command succeeds, the post is on disk.
#[derive(clap::Args)]
#[command(mut_arg("title", |title| title.required_unless_present("status")))]
#[command(mut_arg("body", |body| body.required_unless_present("status")))]
#[command(after_long_help = "Examples:
  scratchpad pad post default-ab3k9x --as backend --re 1 --title 'By cursor' - < answer.md
  scratchpad pad post default-ab3k9x --as pm --task-open --to ios,web --title 'Show the receipt' 'Both apps.'
  scratchpad pad post default-ab3k9x --as ios --task T1 --status wip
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
    #[arg(long, value_name = "N", conflicts_with = "resume", value_parser = section_number)]
    re: Option<SectionNo>,
    /// Open a task, owned by those in --to
    #[arg(long, conflicts_with = "resume")]
    task_open: bool,
    /// The task that it is about
    #[arg(long, value_name = "N", conflicts_with = "resume", value_parser = task_number)]
    task: Option<TaskNo>,
    /// The task's new status: open, wip, blocked, done or dropped
    #[arg(long, conflicts_with = "resume")]
    status: Option<String>,
    /// Wait up to this long for every recipient to read it; if they do not, exit with 4. The post is stored either way
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    confirm: Option<Duration>,
    #[command(flatten)]
    password: Password,
}

impl Post {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let Post { mut message, to, re, task_open, task, status, .. } = self;
        let (pad, store, ops) = (self.pad.get()?, global.store()?, global.ops()?);
        let who = ops.identify(Some(&pad), message.author.optional()?);
        let author = who.author()?;
        let draft = message.fill(global, Draft { to, re, task_open, task, status, ..Draft::default() })?;
        let (Posted { post: posted, mut receipts }, opened) =
            Message::send(&store, HeldFor::Pad(&pad), &author, draft, |draft| {
                let (pad, author, password, opened) =
                    (pad.clone(), author.clone(), self.password.get(), draft.task_open);
                let request =
                    PostRequest { pad, author, draft, password, ack_rules: message.ack_rules, rules_digest: None };
                Ok((ops.post(&who, &request)?, opened))
            })?;
        global.console().warn_of(&posted.warnings);
        let mut output = global.output();
        output.plain(|text| {
            text.optional_field("continued-from", posted.continued_from.as_ref())?;
            text.field("ref", &posted.pad)?;
            text.field("section", posted.section)?;
            text.field("next", posted.next)?;
            text.optional_field(if opened { "opened" } else { "task" }, posted.task.map(|n| format!("T{n}")))
        })?;
        tell_who_listens(global.console(), &receipts);
        if let Some(patience) = self.confirm {
            receipts = receipts::confirm(&store, &posted.pad, &posted.addressed, Instant::now() + patience);
            tell_outcome(global.console(), &posted.pad, &posted.addressed, &receipts);
        }
        let unread = self.confirm.is_some() && !receipts::all_read(&receipts);
        output.print(&Posted { post: posted, receipts }, |_| Ok(()))?;
        Ok(if unread { EXIT_UNREAD.into() } else { ExitCode::SUCCESS })
    }
}
