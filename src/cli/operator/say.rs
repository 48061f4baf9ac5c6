use std::process::ExitCode;

use super::Speech;
use crate::cli::Global;
use crate::cli::args::section_number;
use crate::control::receipts::{Receipt, ReceiptState};
use crate::error::Result;
use crate::pad::{SectionNo, join};

/// Post as the operator, with no title and outside the turn rule
///
/// It goes to the pad of the team in this folder, or else to the only pad that fits, and prints who will hear it.
/// Without --to it is for everyone who is running, and starts no dormant helper. It is refused inside an agent.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad say 'Add CSV export'
  scratchpad say --to ios,web 'Stop, and leave the receipt as it is.'
  scratchpad say --pad default-ab3k9x - < notes.md")]
pub struct Say {
    #[command(flatten)]
    pub(super) speech: Speech,
    /// Who it is for; without it, everyone
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    to: Vec<String>,
    /// The section that it answers, whose author is then addressed too
    #[arg(long, value_name = "N", value_parser = section_number)]
    re: Option<SectionNo>,
}

impl Say {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (posted, _) = self.speech.post(global, &self.to, self.re)?;
        let others = posted.receipts.iter().filter(|receipt| receipt.state != ReceiptState::ForOperator);
        let (hearing, rest): (Vec<&Receipt>, _) = others.partition(|receipt| receipt.is_on_its_way());
        global.output().print(&posted, |text| {
            text.field("ref", &posted.post.pad)?;
            text.field("section", posted.post.section)?;
            let names = join(hearing.iter().map(|receipt| &receipt.recipient), ", ");
            text.field("will hear it", if names.is_empty() { "nobody for now" } else { &names })?;
            rest.iter().try_for_each(|Receipt { recipient, state, reason, .. }| {
                text.line(format_args!("{state}: {recipient} ({})", reason.as_deref().unwrap_or_default()))
            })
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
