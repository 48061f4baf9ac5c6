//! The `setup` table: where a host keeps its skills, hooks and approvals.

use super::{HomePath, Hook, require};
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// The folder of skills.
    pub skills: Option<HomePath>,
    /// One approval in the host's rule language, with `{command}` or `{words}`.
    pub approval: Option<String>,
    pub settings: Option<SettingsFile>,
    pub rules: Option<RuleFile>,
    /// What is left for the operator to do.
    pub note: Option<String>,
}

/// A JSON file of the user's, to whose lists `setup` adds. Places in it are keys joined by dots.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SettingsFile {
    pub file: HomePath,
    /// The events that get the hook.
    #[serde(default)]
    pub hooks: Vec<String>,
    #[serde(default = "usual_hooks_key")]
    pub hooks_at: String,
    pub approvals_at: Option<String>,
}

fn usual_hooks_key() -> String {
    "hooks".into()
}

/// A file that `setup` writes whole.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleFile {
    pub file: HomePath,
    pub text: String,
    #[serde(default, rename = "unsafe")]
    unsafe_signs: Vec<UnsafeSign>,
}

/// The pieces of text by which to know rules that approve too much.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct UnsafeSign {
    has: String,
    lacks: Option<String>,
}

impl Setup {
    pub(super) fn check(&self, hook: Option<&Hook>) -> Result<(), String> {
        let (settings, rules) = (self.settings.as_ref(), self.rules.as_ref());
        let paths = [self.skills.as_ref(), settings.map(|settings| &settings.file), rules.map(|rules| &rules.file)];
        require(paths.iter().any(Option::is_some), "setup writes nothing; give it `skills`, `settings` or `rules`")?;
        require(
            paths.into_iter().flatten().all(HomePath::is_anchored),
            "setup takes paths that start with `/`, `~/` or `${NAME:-~}`",
        )?;
        let approves = settings.is_some_and(|settings| settings.approvals_at.is_some())
            || rules.is_some_and(|rules| rules.text.contains("{approvals}"));
        require(
            approves == self.approval.is_some(),
            "setup.approval goes together with `settings.approvals_at`, or with {approvals} in `rules.text`",
        )?;
        require(
            self.approval.iter().all(|text| text.contains("{command}") || text.contains("{words}")),
            "setup.approval must contain {command} or {words}",
        )?;
        settings.into_iter().try_for_each(|settings| settings.check(hook))?;
        rules.into_iter().try_for_each(RuleFile::check)
    }
}

impl SettingsFile {
    fn check(&self, hook: Option<&Hook>) -> Result<(), String> {
        for event in &self.hooks {
            require(
                hook.is_some_and(|hook| hook.has_event(event)),
                &format!("setup.settings.hooks has {event:?}, which `hook.events` must name too"),
            )?;
        }
        require(
            self.approvals_at.iter().chain([&self.hooks_at]).all(|place| !place.split('.').any(str::is_empty)),
            "setup.settings takes keys joined by dots in `hooks_at` and `approvals_at`",
        )
    }
}

impl RuleFile {
    pub fn is_unsafe(&self, text: &str) -> bool {
        let has = |piece: &String| text.lines().any(|line| !line.trim_start().starts_with('#') && line.contains(piece));
        self.unsafe_signs.iter().any(|sign| has(&sign.has) && !sign.lacks.as_ref().is_some_and(has))
    }

    fn check(&self) -> Result<(), String> {
        require(
            self.text.matches("{stamp}").count() == 1,
            "setup.rules.text must have {stamp} once, in a comment, so that `setup` can tell an unedited file",
        )?;
        require(!self.is_unsafe(&self.text), "setup.rules.text contains what `unsafe` warns of")
    }
}
