use std::process::ExitCode;

use clap_complete::env::Shells;
use serde_json::json;

use super::Global;
use crate::error::{Error, Result};

pub const VARIABLE: &str = "SCRATCHPAD_COMPLETE";
/// Loaded from `fpath`, the script runs on the first Tab, and must answer that one too.
const ZSH_AUTOLOAD: &str = "[[ $funcstack[1] != _scratchpad ]] || _clap_dynamic_completer_scratchpad \"$@\"\n";
const PROGRAM: &str = "scratchpad";

/// Print a shell's completion script
///
/// It completes commands and options, the refs of your pads and the names of running relays.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad completion bash > ~/.local/share/bash-completion/completions/scratchpad
  scratchpad completion zsh > ~/.zfunc/_scratchpad
  scratchpad completion fish > ~/.config/fish/completions/scratchpad.fish")]
pub struct Completion {
    /// The shell
    #[arg(value_parser = ["bash", "elvish", "fish", "powershell", "zsh"])]
    shell: String,
}

impl Completion {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (mut script, shells) = (Vec::new(), Shells::builtins());
        let shell = shells.completer(&self.shell).expect("clap admits only these names");
        let written = shell.write_registration(VARIABLE, PROGRAM, PROGRAM, PROGRAM, &mut script);
        written.map_err(|cause| Error::io("cannot make the script", cause))?;
        if self.shell == "zsh" {
            script.extend(ZSH_AUTOLOAD.bytes());
        }
        global.output().print(&json!({ "script": String::from_utf8_lossy(&script) }), |text| text.verbatim(&script))?;
        Ok(ExitCode::SUCCESS)
    }
}
