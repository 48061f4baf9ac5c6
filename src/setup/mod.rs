//! What a host's own configuration needs so that an unattended agent can use pads: a skill, a hook and approvals.
#![forbid(unsafe_code)]

mod approvals;
mod change;
mod pad_commands;
mod settings;
mod stamp;

pub use change::Change;
pub use pad_commands::runs_only_pad_commands;

use crate::error::Result;
use crate::host::{Hook, Host, Hosts, RuleFile, Setup};
use scratchpad_proto::HookEvent;
use settings::Entry;
use std::path::PathBuf;

#[derive(Clone, Copy)]
pub struct Request {
    pub undo: bool,
    /// Also replace or remove a file of ours that the user has edited.
    pub force: bool,
}

#[derive(Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    /// Files under our names that the user has edited.
    pub kept: Vec<PathBuf>,
}

/// Sets up one host, and tells what is set up already.
pub struct Installer<'a> {
    host: &'a Host,
    table: &'a Setup,
}

/// The skill as `setup` writes it.
pub fn stamped_skill(skill: &str) -> String {
    stamp::stamped(&format!("{skill}\n<!-- {{stamp}} -->\n"))
}

impl<'a> Installer<'a> {
    pub fn new(host: &'a Host, table: &'a Setup) -> Self {
        Self { host, table }
    }

    /// `None` for a host without a `setup` table.
    pub fn of(host: &'a Host) -> Option<Self> {
        Some(Self::new(host, host.setup.as_ref()?))
    }

    /// Reads every file and writes none, so that a fault in one leaves all as they are.
    pub fn plan(&self, skill: &str, request: Request, all_hosts: &Hosts) -> Result<Plan> {
        let mut plan = Plan::default();
        let skill_file = self.skill_file().filter(|_| !(request.undo && self.shares_skill(all_hosts)));
        let rules = self.table.rules.as_ref().map(|rules| (rules.file.path(), self.rules_text(rules)));
        for (path, text) in skill_file.map(|path| (path, stamped_skill(skill))).into_iter().chain(rules) {
            let mut change = Change::of(path)?;
            // `skills install` writes the skill without a stamp.
            let is_ours = |present: &String| *present == text || present == skill || stamp::is_unedited(present);
            if request.force || change.before.as_ref().is_none_or(is_ours) {
                change.after = (!request.undo).then_some(text);
                plan.changes.push(change);
            } else {
                plan.kept.push(change.path);
            }
        }
        if let Some(settings) = &self.table.settings {
            let approvals = settings.approvals_at.iter().flat_map(|list| {
                self.approvals().into_iter().map(|approval| Entry::new(list.split('.'), approval.into(), None))
            });
            let entries: Vec<_> = approvals.chain(self.hooks(|_| true)).collect();
            plan.changes.push(settings::edit(Change::of(settings.file.path())?, &entries, request.undo)?);
        }
        plan.changes.retain(|change| change.before != change.after);
        Ok(plan)
    }

    /// Whether `setup` would add a hook that tells of a new conversation.
    pub fn lacks_conversation_hook(&self) -> bool {
        !self.has_all(&self.hooks(|event| event == Some(HookEvent::ConversationStarted)))
    }

    /// A warning, if the installed rules approve more than pads.
    pub fn unsafe_rule(&self) -> Option<String> {
        let rules = self.table.rules.as_ref()?;
        let (path, name) = (rules.file.path(), &self.host.name);
        let text = std::fs::read_to_string(&path).ok().filter(|text| rules.is_unsafe(text))?;
        let remedy = match stamp::is_unedited(&text) {
            true => format!("`scratchpad setup {name}` replaces it"),
            false => format!("move your own rules to another file, then run `scratchpad setup {name} --force`"),
        };
        Some(format!("{} has an unsafe rule, which lets other commands run without asking; {remedy}", path.display()))
    }

    fn approvals(&self) -> Vec<String> {
        self.table.approval.iter().flat_map(|template| approvals::written_as(template)).collect()
    }

    fn rules_text(&self, rules: &RuleFile) -> String {
        stamp::stamped(&rules.text.replace("{approvals}", &self.approvals().join("\n")))
    }

    fn hooks(&self, is_wanted: impl Fn(Option<HookEvent>) -> bool) -> Vec<Entry> {
        let (Some(settings), Some(hook)) = (&self.table.settings, &self.host.hook) else { return Vec::new() };
        let entry = |event: &String| {
            let list = settings.hooks_at.split('.').chain([event.as_str()]);
            Entry::new(list, hook.entry(&self.host.name), Some(Hook::command(&self.host.name)))
        };
        settings.hooks.iter().filter(|name| is_wanted(hook.event_named(name))).map(entry).collect()
    }

    fn has_all(&self, entries: &[Entry]) -> bool {
        let Some(settings) = self.table.settings.as_ref().filter(|_| !entries.is_empty()) else { return true };
        let added = Change::of(settings.file.path()).and_then(|file| settings::edit(file, entries, false));
        added.is_ok_and(|change| change.before == change.after)
    }

    fn skill_file(&self) -> Option<PathBuf> {
        Some(self.table.skills.as_ref()?.path().join("scratchpad/SKILL.md"))
    }

    fn is_set_up(&self) -> bool {
        let hooks = self.hooks(|_| true);
        self.table.rules.as_ref().is_some_and(|rules| rules.file.path().exists())
            || !hooks.is_empty() && self.has_all(&hooks)
    }

    /// Whether another host that is set up reads the same file.
    fn shares_skill(&self, all_hosts: &Hosts) -> bool {
        let mut others = all_hosts.iter().filter(|other| other.name != self.host.name).filter_map(Installer::of);
        others.any(|other| other.skill_file() == self.skill_file() && other.is_set_up())
    }
}
