use crate::cli::Global;
use crate::error::Result;
use std::process::ExitCode;

/// Print a nudge's text, and do nothing else
///
/// A nudge is this command so that it is harmless if it ever reaches a shell instead of an agent.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad notification 'new activity — run: scratchpad inbox'")]
pub struct Notification {
    /// What to print
    text: String,
}

impl Notification {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        global.output().print(&serde_json::json!({ "text": self.text }), |text| text.line(&self.text))?;
        Ok(ExitCode::SUCCESS)
    }
}
