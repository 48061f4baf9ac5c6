use crate::cli::Global;
use crate::cli::output::warn;
use crate::cli::skills::SKILL;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::setup::{Change, Installer, Plan, Request};
use crate::user_config::UserConfig;
use clap_complete::{ArgValueCandidates, CompletionCandidate};
use serde_json::json;
use std::process::ExitCode;

/// Prepare an agent to use pads unattended: install the skill, a hook and approvals
///
/// The skill tells the agent what a nudge is. The hook tells it of new sections between tool calls, and tells the relay
/// which conversation to resume. The approvals let it read and post without asking; `exec`, `relay` and every command
/// that deletes still ask. Each change is shown, and the rest of each file stays as it is. The variable with which an
/// agent's own folder is moved is honoured.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad setup claude
  scratchpad setup codex --dry-run
  scratchpad setup gemini --undo")]
pub struct Setup {
    /// The agent to prepare: any host whose table has a `setup` part
    #[arg(add = ArgValueCandidates::new(hosts_with_setup))]
    host: String,
    /// Show the changes without making them
    #[arg(long)]
    dry_run: bool,
    /// Take out what `setup` puts in
    #[arg(long)]
    undo: bool,
    /// Also replace, or remove, a skill or rules file that you have edited
    #[arg(long)]
    force: bool,
}

impl Setup {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let hosts = UserConfig::load()?.hosts;
        let (host, table) = hosts.part(&self.host, "setup", |host| host.setup.as_ref()).map_err(Error::plain)?;
        let installer = Installer::new(host, table);
        let plan = installer.plan(SKILL, Request { undo: self.undo, force: self.force }, &hosts)?;
        if !self.dry_run {
            plan.changes.iter().try_for_each(Change::apply)?;
        }
        for path in &plan.kept {
            warn(format_args!("{} has been edited and was kept; --force overrides that", path.display()));
        }
        if let Some(warning) = installer.unsafe_rule() {
            warn(warning);
        }
        let summary = self.summary(host, table.note.as_deref(), &plan);
        let changes = plan.changes.iter().map(
            |change| json!({ "path": change.path.to_string_lossy(), "action": change.verb(), "diff": change.diff() }),
        );
        let kept: Vec<_> = plan.kept.iter().map(|path| path.to_string_lossy()).collect();
        let result = json!({ "changes": changes.collect::<Vec<_>>(), "kept": kept, "summary": summary });
        global.output().print(&result, |text| {
            for change in &plan.changes {
                text.heading(format_args!("{} {}", change.verb(), change.path.display()))?;
                if change.path.ends_with("SKILL.md") {
                    text.line("  the skill; `scratchpad skills install --print` shows it")?;
                } else {
                    change.diff().lines().try_for_each(|line| text.line(format_args!("  {line}")))?;
                }
            }
            text.line(&summary)
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn summary(&self, host: &Host, note: Option<&str>, plan: &Plan) -> String {
        let name = &host.name;
        let start = format!("scratchpad exec -- {}", host.commands.first().unwrap_or(name));
        match note {
            _ if self.undo && !self.dry_run && !plan.kept.is_empty() => format!("{name} is still partly set up"),
            _ if plan.changes.is_empty() => "nothing to change".into(),
            _ if self.dry_run => "nothing was written; run it without --dry-run to make these changes".into(),
            _ if self.undo => format!("{name} is no longer set up"),
            Some(note) => format!("{name} is set up. {}: {start}", note.trim_end_matches('.')),
            None => format!("{name} is set up; start it with: {start}"),
        }
    }
}

fn hosts_with_setup() -> Vec<CompletionCandidate> {
    let Ok(config) = UserConfig::load() else { return Vec::new() };
    config.hosts.iter().filter(|host| host.setup.is_some()).map(|host| CompletionCandidate::new(&host.name)).collect()
}
