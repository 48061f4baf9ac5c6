use std::io;
use std::process::ExitCode;

use super::pager::{Limit, Pager};
use crate::cli::Global;
use crate::cli::args::{As, Password, Ref, task_number};
use crate::cli::output::Text;
use crate::error::Result;
use crate::pad::time::age;
use crate::pad::{Owner, Task, TaskNo, join};
use crate::store::{Sections, TasksRequest, TasksResult, now};

/// List a pad's tasks, or show one with its thread
///
/// An owner is shown with its status, and while the task is unfinished, with the time since it reported or got the task.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad tasks default-ab3k9x --open
  scratchpad pad tasks default-ab3k9x --task 1 --as ios")]
pub struct Tasks {
    #[command(flatten)]
    pad: Ref,
    /// Only tasks that are neither done nor dropped
    #[arg(long)]
    open: bool,
    /// Show task N and every section about it
    #[arg(long, value_name = "N", value_parser = task_number)]
    task: Option<TaskNo>,
    #[command(flatten)]
    author: As,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    password: Password,
}

impl Tasks {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let pad = self.pad.get()?;
        let request =
            TasksRequest { password: self.password.get(), task: self.task.filter(|&n| n > 0), open_only: self.open };
        if request.task.is_none() {
            let found = global.store()?.tasks(&pad, &request)?;
            let header = ["TASK", "STATUS", "OWNERS", "SECTIONS", "TITLE"];
            global.output().print(&found, |text| text.table(header, found.tasks.iter().map(row)))?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut reading = global.ops()?.reading(pad, self.author.optional()?);
        let mut pager = Pager::new(global, self.limit.is_lifted(), &self.password);
        let page = reading.tasks(&request, &pager)?;
        let TasksResult { tasks, thread, .. } = &page.result;
        pager.show(&reading, &page, |text| tasks.iter().try_for_each(|task| print_thread(text, task, thread)))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn row(task: &Task) -> [String; 5] {
    let owner = |Owner { author, status, last_ts, .. }: &Owner| match task.status.is_finished() || status.is_finished()
    {
        true => format!("{author}:{status}"),
        false => format!("{author}:{status}({})", age(last_ts.unwrap_or(task.assigned.1), now())),
    };
    let sections = format!("§{}->§{}", task.opened_section.unwrap_or(0), task.last_section);
    [
        format!("T{}", task.task),
        task.status.to_string(),
        join(task.owners.iter().map(owner), " "),
        sections,
        task.title.clone(),
    ]
}

fn print_thread(text: &mut Text, task: &Task, thread: &Sections) -> io::Result<()> {
    text.heading(format_args!("T{}  {}  {}", task.task, task.status, task.title))?;
    match task.opener.as_ref().zip(task.opened_section) {
        Some((opener, section)) => text.line(format_args!("opened by {opener} in §{section}"))?,
        None => text.line("this pad does not say who opened it")?,
    }
    task.owners.iter().try_for_each(|owner| text.line(format_args!("  {:16} {}", owner.author, owner.status)))?;
    text.blank()?;
    text.sections(thread)
}
