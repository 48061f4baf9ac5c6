//! What a host's own configuration needs so that an unattended agent can use pads: a skill, a hook and approvals.
#![forbid(unsafe_code)]

mod approvals;
mod change;
mod settings;

pub use change::Change;

use crate::error::Result;
use crate::store::locate::variable;
use crate::sys::user_dirs;
use serde_json::{Value, json};
use settings::Entry;
use std::path::PathBuf;

/// Fires on every new, resumed or cleared conversation, so the relay knows which one to come back to.
pub const SESSION_START: &str = "SessionStart";
/// Names the file, private to one launch, in which the hook keeps the pointer that it gave last.
pub const HOOK_MEMORY_VARIABLE: &str = "SCRATCHPAD_HOOK_MEMORY";
const HOOK_SECONDS: u32 = 10;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
}

#[derive(Clone, Copy)]
pub struct Request {
    pub undo: bool,
    /// Also replace or remove a file of ours that has other contents.
    pub force: bool,
}

#[derive(Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    /// Files under our names that were edited, or written by another version.
    pub kept: Vec<PathBuf>,
}

impl Agent {
    pub fn named(name: &str) -> Option<Self> {
        clap::ValueEnum::from_str(name, false).ok()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    pub fn after_tool_event(self) -> &'static str {
        if self == Self::Gemini { "AfterTool" } else { "PostToolUse" }
    }

    /// One element of an event's list in the host's `hooks` object.
    pub fn hook(self) -> Value {
        // The host also runs it outside `exec`, where the program may not be on the PATH.
        let command = format!("scratchpad inbox --hook {} 2>/dev/null || true", self.name());
        let timeout = if self == Self::Gemini { HOOK_SECONDS * 1000 } else { HOOK_SECONDS };
        json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] })
    }

    /// Reads every file and writes none, so that a fault in one leaves all as they are.
    pub fn plan(self, skill: &str, request: Request) -> Result<Plan> {
        let mut plan = Plan::default();
        let skill = (!(request.undo && self.shares_skill())).then(|| (self.skill_file(), skill.to_owned()));
        for (path, text) in skill.into_iter().chain(self.rules_file()) {
            let mut change = Change::of(path)?;
            if change.before.as_ref().is_some_and(|present| *present != text) && !request.force {
                plan.kept.push(change.path);
            } else {
                change.after = (!request.undo).then_some(text);
                plan.changes.push(change);
            }
        }
        plan.changes.push(settings::edit(Change::of(self.settings_file())?, &self.entries(), request.undo)?);
        plan.changes.retain(|change| change.before != change.after);
        Ok(plan)
    }

    pub fn reports_conversations(self) -> bool {
        let entry = [Entry::new("hooks", SESSION_START, self.hook())];
        let added = Change::of(self.settings_file()).and_then(|file| settings::edit(file, &entry, false));
        added.is_ok_and(|change| change.before == change.after)
    }

    fn settings_file(self) -> PathBuf {
        self.folder().join(if self == Self::Codex { "hooks.json" } else { "settings.json" })
    }

    fn entries(self) -> Vec<Entry> {
        let hooks = [SESSION_START, self.after_tool_event()].map(|event| Entry::new("hooks", event, self.hook()));
        let rules = approvals::claude().filter(|_| self == Self::Claude);
        rules.map(|rule| Entry::new("permissions", "allow", rule.into())).chain(hooks).collect()
    }

    fn rules_file(self) -> Option<(PathBuf, String)> {
        match self {
            Self::Claude => None,
            Self::Codex => Some((self.folder().join("rules/scratchpad.rules"), approvals::codex())),
            Self::Gemini => Some((self.folder().join("policies/scratchpad.toml"), approvals::gemini())),
        }
    }

    fn skill_file(self) -> PathBuf {
        let folder = match self {
            Self::Claude => self.folder(),
            Self::Codex => user_dirs::home().join(".agents"),
            Self::Gemini => self.folder().with_file_name(".agents"),
        };
        folder.join("skills/scratchpad/SKILL.md")
    }

    /// Whether another host that is set up reads the same file.
    fn shares_skill(self) -> bool {
        [Self::Codex, Self::Gemini].into_iter().any(|other| {
            other != self
                && other.skill_file() == self.skill_file()
                && other.rules_file().is_some_and(|(path, _)| path.exists())
        })
    }

    fn folder(self) -> PathBuf {
        let chosen = |name| variable(name).map(PathBuf::from);
        match self {
            Self::Claude => chosen("CLAUDE_CONFIG_DIR").unwrap_or_else(|| user_dirs::home().join(".claude")),
            Self::Codex => chosen("CODEX_HOME").unwrap_or_else(|| user_dirs::home().join(".codex")),
            Self::Gemini => chosen("GEMINI_CLI_HOME").unwrap_or_else(user_dirs::home).join(".gemini"),
        }
    }
}
