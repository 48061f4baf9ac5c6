use std::ffi::OsString;
use std::process::ExitCode;

use clap::builder::BoolishValueParser;

use super::Global;
use crate::error::{Code, Result};
use crate::pad::Project;
use crate::store::{RulesResult, RulesScope, SetRulesRequest};

/// Show or set the rules for the whole store
///
/// Agents must acknowledge the rules in force before they post. Setting them here needs `rules.store: "agent"` in the
/// config.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad rules
  scratchpad rules --set '- Keep a post under 300 words.' --if-digest none")]
pub struct StoreRules {
    #[command(flatten)]
    file: RulesFile,
}

impl StoreRules {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        self.file.run(global, None)
    }
}

/// The arguments that set rules at any level.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Setting {
    /// The new rules; `-` reads them from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub set: Option<OsString>,
    /// The version that you are replacing, as shown without --set
    #[arg(long, value_name = "VERSION", requires = "set")]
    pub if_digest: Option<String>,
    /// Supersede the levels above instead of adding to them
    #[arg(long, requires = "set")]
    pub replace: bool,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct RulesFile {
    #[command(flatten)]
    setting: Setting,
    /// Post a notice of the change in each active pad
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_value = "true")]
    #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new(), action = clap::ArgAction::Set)]
    notify: bool,
}

impl RulesFile {
    pub fn run(self, global: &Global, project: Option<Project>) -> Result<ExitCode> {
        let (store, Setting { set, if_digest, replace }) = (global.store()?, self.setting);
        let result = match set {
            None => store.rules(project.as_ref().map_or(RulesScope::Store, RulesScope::Project))?,
            Some(text) => {
                let text = String::from_utf8(global.text_or_stdin(text)?)
                    .map_err(|_| Code::InvalidInput.error("the rules are not UTF-8 text"))?;
                let notify = self.notify;
                store.set_rules(&SetRulesRequest { project, text, replace, if_digest, notify, by_operator: false })?
            }
        };
        print(global, &result)
    }
}

pub fn print(global: &Global, result: &RulesResult) -> Result<ExitCode> {
    global.console().warn_of(&result.warnings);
    global.output().print(result, |text| {
        text.optional_field("section", result.section)?;
        if let Some((notified, skipped)) = result.notified.zip(result.skipped) {
            text.line(format_args!("notified {notified} pads, skipped {skipped}"))?;
        }
        text.rules(&result.rules)
    })?;
    Ok(ExitCode::SUCCESS)
}
