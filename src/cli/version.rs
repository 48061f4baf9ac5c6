use std::process::ExitCode;

use serde_json::json;

use super::Global;
use crate::error::Result;

/// Print the version
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad version --json")]
pub struct Version {}

impl Version {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let version = env!("CARGO_PKG_VERSION");
        global.output().print(&json!({ "version": version }), |text| text.line(version))?;
        Ok(ExitCode::SUCCESS)
    }
}
