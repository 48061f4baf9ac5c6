use crate::cli::Global;
use crate::cli::output::warn;
use crate::cli::skills::SKILL;
use crate::error::Result;
use crate::setup::{Agent, Change, Request};
use serde_json::json;
use std::process::ExitCode;

/// Prepare an agent to use pads unattended: install the skill, a hook and approvals
///
/// The skill tells the agent what a nudge is. The hook tells it of new sections between tool calls, and tells the relay
/// which conversation to resume. The approvals let it read and post without asking; `exec`, `relay` and every command
/// that deletes still ask. Each change is shown, and the rest of each file stays as it is. CLAUDE_CONFIG_DIR, CODEX_HOME
/// and GEMINI_CLI_HOME are honoured.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad setup claude
  scratchpad setup codex --dry-run
  scratchpad setup gemini --undo")]
pub struct Setup {
    /// The agent to prepare
    host: Agent,
    /// Show the changes without making them
    #[arg(long)]
    dry_run: bool,
    /// Take out what `setup` puts in
    #[arg(long)]
    undo: bool,
    /// Also replace, or remove, a skill or rules file that differs from this version's
    #[arg(long)]
    force: bool,
}

impl Setup {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let plan = self.host.plan(SKILL, Request { undo: self.undo, force: self.force })?;
        if !self.dry_run {
            plan.changes.iter().try_for_each(Change::apply)?;
        }
        for path in &plan.kept {
            warn(format_args!("{} differs from this version's and was kept; --force overrides that", path.display()));
        }
        let summary = self.summary(plan.changes.is_empty());
        let changes = plan.changes.iter().map(
            |change| json!({ "path": change.path.to_string_lossy(), "action": change.verb(), "diff": change.diff() }),
        );
        let kept: Vec<_> = plan.kept.iter().map(|path| path.to_string_lossy()).collect();
        let result = json!({ "changes": changes.collect::<Vec<_>>(), "kept": kept, "summary": summary });
        global.output().print(&result, |text| {
            for change in &plan.changes {
                text.heading(format_args!("{} {}", change.verb(), change.path.display()))?;
                if [&change.before, &change.after].into_iter().flatten().any(|contents| contents == SKILL) {
                    text.line("  the skill; `scratchpad skills install --print` shows it")?;
                } else {
                    change.diff().lines().try_for_each(|line| text.line(format_args!("  {line}")))?;
                }
            }
            text.line(&summary)
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn summary(&self, unchanged: bool) -> String {
        let name = self.host.name();
        match self.host {
            _ if unchanged => "nothing to change".into(),
            _ if self.dry_run => "nothing was written; run it without --dry-run to make these changes".into(),
            _ if self.undo => format!("{name} is no longer set up"),
            Agent::Codex => "codex is set up. It runs hooks only once you trust them, and asks at its next start: \
                             scratchpad exec -- codex"
                .into(),
            _ => format!("{name} is set up; start it with: scratchpad exec -- {name}"),
        }
    }
}
