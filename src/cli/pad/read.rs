use std::process::ExitCode;

use super::pager::{Limit, Pager};
use crate::cli::Global;
use crate::cli::args::{As, Password, Ref, exit_on_interrupt, parsed, section_number, task_number};
use crate::error::{Code, Result};
use crate::ops::Reading;
use crate::pad::{PadRef, SectionNo, TaskNo};
use crate::store::{ReadRequest, ReadResult, WaitRequest};

/// Print a pad's sections
///
/// The filters combine. With --as, the sections printed are marked as read. Under `scratchpad exec` they are marked
/// without it, and a read stops where the agent's host would cut it off and ends with the command that continues.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad read default-ab3k9x --new --as backend
  scratchpad pad read default-ab3k9x --since 12
  scratchpad pad read default-ab3k9x --last 3 --follow")]
pub struct Read {
    #[command(flatten)]
    pad: Ref,
    #[command(flatten)]
    author: As,
    /// Only sections by others that you have not been shown
    #[arg(long)]
    new: bool,
    /// Only sections above N
    #[arg(long, value_name = "N", value_parser = section_number)]
    since: Option<SectionNo>,
    /// Start at this section, or at this byte of its body, as a read that was cut says to
    #[arg(long, value_name = "N[:BYTE]", conflicts_with_all = ["since", "last"])]
    from: Option<String>,
    /// Only section N
    #[arg(long, value_name = "N", conflicts_with_all = ["since", "follow"], value_parser = section_number)]
    section: Option<SectionNo>,
    /// Only the last N sections that match
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    /// Only this kind: message, task, rules, continued or notice
    #[arg(long)]
    kind: Option<String>,
    /// Only the thread of task N
    #[arg(long, value_name = "N", value_parser = task_number)]
    task: Option<TaskNo>,
    /// Keep printing sections as they are posted, into the pad's successors
    #[arg(long)]
    follow: bool,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    password: Password,
}

impl Read {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let pad = self.pad.get()?;
        let mut reading = global.ops()?.reading(pad.clone(), self.author.optional()?);
        let request = ReadRequest {
            password: self.password.get(),
            section: self.section,
            since: self.since,
            from: parsed(self.from.as_deref())?,
            kind: parsed(self.kind.as_deref())?,
            task: self.task.filter(|&n| n > 0),
            new_to: self.new.then(|| reading.who().author()).transpose()?,
            last: self.last,
        };
        let mut pager = Pager::new(global, self.limit.is_lifted() || self.follow, &self.password);
        let page = reading.read(&request, &pager)?;
        pager.show(&reading, &page, |text| text.sections(&page.result.sections))?;
        if self.follow {
            exit_on_interrupt()?;
            follow(reading, pager, pad, page.result.last.max(request.above().unwrap_or(0)), &request)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn follow(
    mut reading: Reading,
    mut pager: Pager,
    mut pad: PadRef,
    mut since: SectionNo,
    filters: &ReadRequest,
) -> Result<()> {
    let mut visited = Vec::new();
    // Headers are not trusted, and could lead in a circle.
    while !visited.contains(&pad) {
        let request = WaitRequest { password: filters.password.clone(), since, ..WaitRequest::default() };
        let mut wait = reading.begin_wait(request)?;
        let successor: PadRef = loop {
            let mut woken = match wait.next(None) {
                Err(end) if end.is(Code::PadContinued) => {
                    break end.fact("continued_by").unwrap_or_default().parse()?;
                }
                woken => woken?,
            };
            woken.sections.retain(|head| filters.admits(head));
            if !woken.sections.is_empty() {
                let page = reading.woken(woken, &pager)?.map(ReadResult::from);
                let page = reading.after_sleep(page);
                pager.show(&reading, &page, |text| text.sections(&page.result.sections))?;
            }
        };
        reading.move_to(successor.clone());
        visited.push(std::mem::replace(&mut pad, successor));
        since = 0;
    }
    Ok(())
}
