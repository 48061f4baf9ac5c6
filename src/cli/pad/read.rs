use std::process::ExitCode;

use crate::cli::args::{As, Password, Ref, exit_on_interrupt, parsed};
use crate::cli::output::Output;
use crate::cli::{Global, activity};
use crate::error::{Code, Result};
use crate::pad::{Author, PadRef, SectionNo, Seen, TaskNo};
use crate::store::{Activity, ReadRequest, ReadResult, Store, WaitRequest};

/// Print a pad's sections
///
/// The filters combine. With --as, the sections printed are marked as read.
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
    #[arg(long, value_name = "N")]
    since: Option<SectionNo>,
    /// Only section N
    #[arg(long, value_name = "N", conflicts_with_all = ["since", "follow"])]
    section: Option<SectionNo>,
    /// Only the last N sections that match
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    /// Only this kind: message, task, rules, continued or notice
    #[arg(long)]
    kind: Option<String>,
    /// Only the thread of task N
    #[arg(long, value_name = "N")]
    task: Option<TaskNo>,
    /// Keep printing sections as they are posted, into the pad's successors
    #[arg(long)]
    follow: bool,
    #[command(flatten)]
    password: Password,
}

struct Reader {
    store: Store,
    author: Option<Author>,
    output: Output,
}

impl Read {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let pad = self.pad.get()?;
        let request = ReadRequest {
            password: self.password.get(),
            section: self.section,
            since: self.since,
            kind: parsed(self.kind.as_deref())?,
            task: self.task.filter(|&n| n > 0),
            new_to: self.new.then(|| self.author.required()).transpose()?,
            last: self.last,
        };
        let mut reader = Reader { store: global.store()?, author: self.author.optional()?, output: global.output() };
        let read = reader.store.read(&pad, &request)?;
        reader.show(&read)?;
        if self.follow {
            exit_on_interrupt()?;
            reader.follow(pad, read.last.max(self.since.unwrap_or(0)), &request)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Reader {
    fn record(&self, pad: &PadRef, shown: Seen) {
        activity::record(&self.store, Activity::showed(pad, self.author.as_ref(), shown));
    }

    fn show(&mut self, read: &ReadResult) -> Result<()> {
        self.output.print(read, |text| text.sections(&read.sections))?;
        self.record(&read.pad, read.sections.numbers());
        Ok(())
    }

    fn follow(&mut self, mut pad: PadRef, mut since: SectionNo, filters: &ReadRequest) -> Result<()> {
        let mut visited = Vec::new();
        // Headers are not trusted, and could lead in a circle.
        while !visited.contains(&pad) {
            let request = WaitRequest { password: filters.password.clone(), since, ..WaitRequest::default() };
            let mut wait = self.store.begin_wait(&pad, request)?;
            self.record(&pad, Seen::default());
            let successor = loop {
                let mut sections = match wait.next(None) {
                    Err(end) if end.is(Code::PadContinued) => {
                        break end.fact("continued_by").unwrap_or_default().parse()?;
                    }
                    woken => woken?.sections,
                };
                let last = sections.heads().last().map_or(0, |head| head.n);
                sections.retain(|head| filters.admits(head));
                if !sections.is_empty() {
                    self.show(&ReadResult { pad: pad.clone(), sections, last })?;
                }
            };
            visited.push(std::mem::replace(&mut pad, successor));
            since = 0;
        }
        Ok(())
    }
}
