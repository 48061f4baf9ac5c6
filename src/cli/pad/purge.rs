use std::process::ExitCode;
use std::time::Duration;

use crate::cli::Global;
use crate::cli::args::InProject;
use crate::error::Result;
use crate::pad::time::parse_duration;

/// Delete the pads in which nothing has been posted for a while
///
/// A pad that is unreadable, or whose last section has no time, is never purged.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad purge --older-than 30d
  scratchpad pad purge --older-than 12h --project ci --yes")]
pub struct Purge {
    /// How long a pad must have been quiet
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    older_than: Duration,
    #[command(flatten)]
    project: InProject,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Purge {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let store = global.store()?;
        let candidates = store.purge_candidates(self.project.get()?.as_ref(), self.older_than)?;
        global.console().warn_of(&candidates.warnings);
        candidates.purged.iter().for_each(|pad| global.console().note(format_args!("to purge: {pad}")));
        let count = candidates.purged.len();
        if global.confirm(&format!("Delete these {count} pads?"), self.yes || count == 0)? {
            let result = store.purge(candidates, self.older_than)?;
            global.output().print(&result, |text| match result.purged.len() {
                0 => text.line("nothing to purge"),
                count => text.line(format_args!("purged {count} pads")),
            })?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
