use std::process::ExitCode;

use crate::cli::Global;
use crate::cli::args::InProject;
use crate::error::Result;

/// List pads, latest first
///
/// A protected pad's title and authors are withheld.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad list
  scratchpad pad list --project shop --json")]
pub struct List {
    #[command(flatten)]
    project: InProject,
}

impl List {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let listed = global.store()?.list(self.project.get()?.as_ref())?;
        global.console().warn_of(listed.pads.iter().filter_map(|pad| pad.unreadable.as_ref()));
        global.output().print(&listed, |text| text.pads(&listed.pads))?;
        Ok(ExitCode::SUCCESS)
    }
}
