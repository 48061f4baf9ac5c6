use std::process::ExitCode;

use crate::cli::Global;
use crate::cli::args::Ref;
use crate::error::Result;

/// Delete a pad for good
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad delete default-ab3k9x --yes")]
pub struct Delete {
    #[command(flatten)]
    pad: Ref,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Delete {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (pad, store) = (self.pad.get()?, global.store()?);
        store.check_exists(&pad)?;
        if global.confirm(&format!("Delete {pad}?"), self.yes)? {
            global.output().print(&store.delete(&pad)?, |text| text.line(format_args!("deleted {pad}")))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
