use std::process::ExitCode;
use std::time::Duration;

use super::args::{As, InProject, deadline, exit_on_interrupt};
use super::output::warn;
use super::{EXIT_TIMEOUT, Global};
use crate::error::Result;
use crate::pad::time::parse_duration;

/// Print the `pad read` commands that are due, across all pads
///
/// A pad is due when you have posted, read or been addressed there, and it holds a section for you that you have not
/// been shown.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad inbox --as backend
  scratchpad inbox --as backend --wait --timeout 10m")]
pub struct Inbox {
    #[command(flatten)]
    author: As,
    #[command(flatten)]
    project: InProject,
    /// Sleep until something is due
    #[arg(long)]
    wait: bool,
    /// Give up waiting after this long, with exit code 3
    #[arg(long, requires = "wait", value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
}

impl Inbox {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (author, project, store) = (self.author.required()?, self.project.get()?, global.store()?);
        let inbox = if self.wait {
            exit_on_interrupt()?;
            store.wait_for_inbox(&author, project.as_ref(), deadline(self.timeout), None)?
        } else {
            store.inbox(&author, project.as_ref())?
        };
        inbox.warnings.iter().for_each(warn);
        let mut output = global.output();
        output.print(&inbox, |text| inbox.pads.iter().try_for_each(|due| text.line(&due.command)))?;
        if inbox.pads.is_empty() {
            output.aside(|text| text.line(format_args!("nothing is unread for {author}")));
        }
        Ok(if self.wait && inbox.pads.is_empty() { EXIT_TIMEOUT.into() } else { ExitCode::SUCCESS })
    }
}
