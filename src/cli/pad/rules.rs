use std::process::ExitCode;

use crate::cli::Global;
use crate::cli::args::{As, Password, Ref};
use crate::cli::rules::{Setting, print};
use crate::error::Result;
use crate::pad::Draft;
use crate::store::{PostRequest, RulesResult, RulesScope};

/// Show the rules in force in a pad, or set the pad's own
///
/// Only the pad's opener can set them, unless the config says `rules.pad: "any"`.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad rules default-ab3k9x
  scratchpad pad rules default-ab3k9x --as pm --set '- Reply with --re.' --if-digest none")]
pub struct Rules {
    #[command(flatten)]
    pad: Ref,
    #[command(flatten)]
    setting: Setting,
    #[command(flatten)]
    author: As,
    /// The title of the section that holds the new rules
    #[arg(long, default_value = "Pad rules", allow_hyphen_values = true)]
    title: String,
    /// The digest of the rules in force, to show that you have read them
    #[arg(long, value_name = "DIGEST", requires = "set")]
    ack_rules: Option<String>,
    #[command(flatten)]
    password: Password,
}

impl Rules {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (pad, password, store) = (self.pad.get()?, self.password.get(), global.store()?);
        let rules_of = |pad| store.rules(RulesScope::Pad { pad, password: password.as_deref() });
        let Setting { set: Some(text), if_digest, replace } = self.setting else {
            return print(global, &rules_of(&pad)?);
        };

        let ops = global.ops()?;
        let who = ops.identify(Some(&pad), self.author.optional()?);
        let (author, content) = (who.author()?, global.text_or_stdin(text)?);
        let request = PostRequest {
            pad,
            author,
            draft: Draft { title: self.title, content, set_rules: true, replace, ..Draft::default() },
            password: password.clone(),
            ack_rules: self.ack_rules,
            rules_digest: if_digest,
        };
        let posted = ops.post(&who, &request)?.post;
        let warnings = posted.warnings.clone();
        print(global, &RulesResult { section: Some(posted.section), warnings, ..rules_of(&posted.pad)? })
    }
}
