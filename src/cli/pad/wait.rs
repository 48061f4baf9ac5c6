use std::process::ExitCode;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::pager::{Limit, Pager};
use crate::cli::args::{As, Password, Ref, exit_on_interrupt, section_number, task_number};
use crate::cli::{EXIT_CLOSED_OTHERWISE, EXIT_TIMEOUT, Global};
use crate::error::Result;
use crate::pad::time::parse_duration;
use crate::pad::{SectionNo, Status, TaskNo};
use crate::store::{Look, TaskWaitResult, WaitRequest};

/// Sleep until a pad has new sections, and print them; or until a task is closed
///
/// Returns at once if there are some already. Your own sections never end the wait. An agent that runs under
/// `scratchpad exec` is woken without this.
///
/// With --task and --until it waits for that task instead, also in the pads that continue this one. A task that is
/// closed always ends the wait: with exit code 5 if its status is not in --until, as when it was dropped.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad wait default-ab3k9x --new --as frontend --timeout 10m
  scratchpad pad wait default-ab3k9x --since 4 --as pm --wake-for me,tasks --unacked 30m
  scratchpad pad wait default-ab3k9x --task 1 --until done,blocked --timeout 2h")]
pub struct Wait {
    #[command(flatten)]
    pad: Ref,
    #[command(flatten)]
    author: As,
    /// Wait for sections above N; this, --new or --task is required
    #[arg(long, value_name = "N", required_unless_present_any = ["new", "task", "until"], value_parser = section_number)]
    since: Option<SectionNo>,
    /// Wait for sections that you have not been shown
    #[arg(long)]
    new: bool,
    /// Wait for this task
    #[arg(long, value_name = "N", value_parser = task_number, requires = "until")]
    #[arg(conflicts_with_all = ["since", "new", "wake_for", "unacked"])]
    task: Option<TaskNo>,
    /// The task's statuses that end the wait well, separated by commas
    #[arg(long, value_name = "STATUS", value_delimiter = ',', requires = "task")]
    #[arg(value_parser = PossibleValuesParser::new(Status::WORDS).try_map(|word| word.parse::<Status>()))]
    until: Vec<Status>,
    /// Give up after this long, with exit code 3; 0 never does
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// What ends the wait: any, me, mine, opened, tasks or task:N [default: any]
    #[arg(long, value_name = "SELECTORS")]
    wake_for: Vec<String>,
    /// Also stop once an answer has been owed to you for this long
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    unacked: Option<Duration>,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    password: Password,
}

impl Wait {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let deadline = global.deadline(self.timeout);
        exit_on_interrupt()?;
        let pad = self.pad.get()?;
        if let Some(task) = self.task {
            let wait = global.store()?.begin_task_wait(&pad, task, self.until, self.password.get())?;
            return report_task(global, &wait.finish(deadline)?);
        }
        let mut reading = global.ops()?.reading(pad.clone(), self.author.optional()?);
        let request = WaitRequest {
            password: self.password.get(),
            since: self.since.unwrap_or(0),
            only_new: self.new,
            author: reading.who().name(),
            wake_for: self.wake_for.join(",").parse()?,
            unacked: self.unacked.filter(|age| !age.is_zero()),
        };
        let mut wait = reading.begin_wait(request)?;
        let (found, has_slept) = match wait.step()? {
            Look::Found(found) => (*found, false),
            Look::Nothing { .. } => (wait.next(deadline)?, true),
        };

        let mut pager = Pager::new(global, self.limit.is_lifted(), &self.password);
        let page = reading.woken(found, &pager)?;
        let page = if has_slept { reading.after_sleep(page) } else { page };
        let woken = &page.result;
        pager.show(&reading, &page, |text| text.sections(&woken.sections))?;
        global.output().aside(|text| {
            if !woken.changed {
                text.line(format_args!("timed out; sections in {pad}: {}", woken.section_count))?;
            }
            if !woken.skipped.is_empty() {
                text.line("also posted, but not selected:")?;
                text.contents(&woken.skipped)?;
            }
            text.owed("still unanswered:", &woken.unacked)?;
            text.unread_rules(woken.rules.as_ref())
        });
        Ok(if woken.changed { ExitCode::SUCCESS } else { EXIT_TIMEOUT.into() })
    }
}

fn report_task(global: &Global, result: &TaskWaitResult) -> Result<ExitCode> {
    let line = result.task.as_ref().map(|task| format!("T{}  {}  {}", task.task, task.status, task.title));
    let line = line.unwrap_or_else(|| format!("pad {} is locked", result.pad));
    global.output().print(result, |text| if result.changed { text.line(&line) } else { Ok(()) })?;
    if !result.changed {
        global.output().aside(|text| text.line(format_args!("timed out; {line}")));
        return Ok(EXIT_TIMEOUT.into());
    }
    Ok(if result.reached { ExitCode::SUCCESS } else { EXIT_CLOSED_OTHERWISE.into() })
}
