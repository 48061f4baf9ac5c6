use std::process::ExitCode;

use clap_complete::Shell;
use serde_json::json;

use super::Global;
use crate::error::Result;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad completion bash > ~/.local/share/bash-completion/completions/scratchpad
  scratchpad completion fish > ~/.config/fish/completions/scratchpad.fish")]
pub struct Completion {
    /// The shell
    shell: Shell,
}

impl Completion {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::command(), "scratchpad", &mut script);
        global.output().print(&json!({ "script": String::from_utf8_lossy(&script) }), |text| text.verbatim(&script))?;
        Ok(ExitCode::SUCCESS)
    }
}
