use super::exec::AgentCommand;
use crate::cli::{Global, output::Text};
use crate::error::Result;
use crate::host::{program_index, program_name};
use crate::pad::time::parse_duration;
use crate::relay::probe::{self, Findings};
use crate::user_config::UserConfig;
use std::process::ExitCode;
use std::time::Duration;

/// Find out whether an agent can be woken
///
/// Starts the agent out of sight, waits for its empty prompt, pastes a line, checks that the input box holds it, and
/// takes it back. Enter is never pressed. For an agent without a host table it prints one. Exits with 1 if a step fails.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad probe -- codex
  scratchpad probe --timeout 1m -- my-agent --model small")]
pub struct Probe {
    /// How long to wait for the prompt
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, default_value = "20s")]
    timeout: Duration,
    #[command(flatten)]
    agent: AgentCommand,
}

impl Probe {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (settings, words) = (UserConfig::load()?, &self.agent.words);
        let findings = probe::run(words, self.agent.host(&settings.hosts)?, settings, self.timeout)?;
        global.output().print(&findings, |text| report(text, &findings, program_name(&words[program_index(words)])))?;
        Ok(if findings.wakeable { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn report(text: &mut Text, findings: &Findings, program: &str) -> std::io::Result<()> {
    for step in &findings.steps {
        text.line(format_args!("{:<10} {:<7} {}", step.step, if step.ok { "ok" } else { "failed" }, step.detail))?;
    }
    text.blank()?;
    if !findings.wakeable || findings.prompt.is_some() {
        findings.screen.lines().try_for_each(|row| text.line(format_args!("  | {row}")))?;
        text.blank()?;
    }
    if !findings.wakeable {
        return text.line(format_args!(
            "{program} cannot be woken, for the reason above. If the screen shows a dialog, answer it in a normal run and probe again."
        ));
    }
    text.line(format_args!("{program} can be woken. Enter was not pressed."))?;
    let Some(prompt) = &findings.prompt else { return Ok(()) };
    text.line(format_args!(
        "If the screen above is its main prompt and not a question, add this to {}:",
        UserConfig::path().display()
    ))?;
    text.blank()?;
    let prompt =
        serde::Serialize::serialize(prompt, toml_edit::ser::ValueSerializer::new()).map_err(std::io::Error::other)?;
    text.line(format_args!("[hosts.{}]", toml_edit::Key::new(program)))?;
    text.line(format_args!("commands = [{}]", toml_edit::Value::from(program)))?;
    text.line(format_args!("prompt = {prompt}"))
}
