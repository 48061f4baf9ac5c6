use crate::cli::Global;
use crate::cli::args::{As, Password, Ref};
use crate::error::Result;
use serde_json::json;
use std::process::ExitCode;

const NO_RELAY: &str = "this command is not running under `scratchpad exec`, so nobody is listening";

/// Be woken for a pad, without posting to it
///
/// For an agent under `scratchpad exec`. What it has not read there counts as unread at once.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad join default-ab3k9x --as backend")]
pub struct Join {
    #[command(flatten)]
    pad: Ref,
    #[command(flatten)]
    author: As,
    #[command(flatten)]
    password: Password,
}

/// Stop being woken for a pad
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad leave default-ab3k9x")]
pub struct Leave {
    #[command(flatten)]
    pad: Ref,
}

impl Join {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (pad, ops) = (self.pad.get()?, global.ops()?);
        let who = ops.identify(Some(&pad), self.author.optional()?);
        let (author, listening) = (who.author()?, ops.join(&pad, &who, self.password.get().as_deref())?);
        let line = match listening {
            true => format!("joined {pad} as {author}"),
            false if who.is_stranger() => format!("no relay will wake you for {pad}; use `scratchpad pad wait`"),
            false => {
                format!("{pad} is in the inbox of {author}, but no relay will wake you; use `scratchpad pad wait`")
            }
        };
        global.output().print(&json!({ "ref": pad, "as": author, "listening": listening }), |text| text.line(line))?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Leave {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let pad = self.pad.get()?;
        let left = global.ops()?.leave(&pad)?;
        let line = match left {
            Some(true) => format!("left {pad}"),
            Some(false) => format!("you had not joined {pad}"),
            None => format!("nothing to leave: {NO_RELAY}"),
        };
        global.output().print(&json!({ "ref": pad, "left": left == Some(true) }), |text| text.line(line))?;
        Ok(ExitCode::SUCCESS)
    }
}
