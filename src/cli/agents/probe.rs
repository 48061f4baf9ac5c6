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
/// takes it back. Enter is never pressed. For a prompt that no host table fits it prints one. Exits with 1 if a step fails.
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
    if !findings.wakeable || findings.prompt.is_some() || findings.start_screen {
        findings.screen.lines().try_for_each(|row| text.line(format_args!("  | {row}")))?;
        text.blank()?;
    }
    text.line(verdict(findings, program))?;
    let Some(prompt) = findings.prompt.as_ref().filter(|_| findings.wakeable || findings.misfit.is_some()) else {
        return Ok(());
    };
    text.line(format_args!(
        "If the screen above is its main prompt, and its box looks the same after a turn, add this to {}:",
        UserConfig::path().display()
    ))?;
    text.blank()?;
    let prompt =
        serde::Serialize::serialize(prompt, toml_edit::ser::ValueSerializer::new()).map_err(std::io::Error::other)?;
    text.line(format_args!("[hosts.{}]", toml_edit::Key::new(findings.misfit.as_deref().unwrap_or(program))))?;
    if findings.misfit.is_none() {
        text.line(format_args!("commands = [{}]", toml_edit::Value::from(program)))?;
    }
    text.line(format_args!("prompt = {prompt}"))
}

fn verdict(findings: &Findings, program: &str) -> String {
    let next = "Under `exec` its prompt is learned from the first line that you submit";
    match &findings.misfit {
        Some(table) if findings.start_screen => format!(
            "The host table {table} does not fit this version of {program}. This is a start screen, whose box will move: \
             probe it again with the option that resumes a conversation."
        ),
        Some(table) => {
            format!("The host table {table} does not fit this version of {program}, so nothing is typed to it.")
        }
        None if !findings.wakeable => format!(
            "{program} cannot be woken at this screen, for the reason above. If the screen shows a dialog, answer it in a normal run and probe again."
        ),
        None if findings.start_screen => {
            format!("{program} takes a line on its start screen, whose box will move, so no table is printed. {next}.")
        }
        None if findings.prompt.is_some() => {
            format!("{program} can be woken if this field is its prompt, which only an Enter would show. {next}.")
        }
        None => format!("{program} can be woken. Enter was not pressed."),
    }
}
