use std::process::ExitCode;

use crate::cli::Global;
use crate::cli::args::{Password, Ref};
use crate::error::Result;
use crate::pad::time::age;
use crate::pad::{Participant, join};
use crate::store::now;

/// Show who is in a pad, when each last posted, and what they owe
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad who default-ab3k9x")]
pub struct Who {
    #[command(flatten)]
    pad: Ref,
    #[command(flatten)]
    password: Password,
}

impl Who {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let who = global.store()?.who(&self.pad.get()?, self.password.get().as_deref())?;
        global
            .output()
            .print(&who, |text| text.table(["AUTHOR", "LAST", "AGE", "OWES"], who.participants.iter().map(row)))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn row(who: &Participant) -> [String; 4] {
    let owes = join(who.owes.iter().map(|debt| format!("{} ({})", debt.what, age(debt.ts, now()))), " · ");
    match who.last_section {
        0 => [who.author.to_string(), "—".into(), "never".into(), owes],
        n => [who.author.to_string(), format!("§{n}"), age(who.last_ts, now()), owes],
    }
}
