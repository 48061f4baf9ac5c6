use std::io;
use std::process::ExitCode;

use crate::cli::args::{As, Password, Ref};
use crate::cli::output::Text;
use crate::cli::{Global, activity};
use crate::error::Result;
use crate::pad::{Owner, Status, Task, TaskNo, join};
use crate::store::{Activity, Sections, TasksRequest};

/// List a pad's tasks, or show one with its thread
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
    #[arg(long, value_name = "N")]
    task: Option<TaskNo>,
    #[command(flatten)]
    author: As,
    #[command(flatten)]
    password: Password,
}

impl Tasks {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (pad, author, store) = (self.pad.get()?, self.author.optional()?, global.store()?);
        let request =
            TasksRequest { password: self.password.get(), task: self.task.filter(|&n| n > 0), open_only: self.open };
        let found = store.tasks(&pad, &request)?;
        global.output().print(&found, |text| match request.task {
            Some(_) => found.tasks.iter().try_for_each(|task| print_thread(text, task, &found.thread)),
            None => text.table(["TASK", "STATUS", "OWNERS", "SECTIONS", "TITLE"], found.tasks.iter().map(row)),
        })?;
        if request.task.is_some() {
            activity::record(&store, Activity::showed(&pad, author.as_ref(), found.thread.numbers()));
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn row(task: &Task) -> [String; 5] {
    let owner =
        |owner: &Owner| format!("{}:{}", owner.author, if owner.status == Status::Done { "done" } else { "..." });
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
