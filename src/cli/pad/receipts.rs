use crate::cli::Global;
use crate::cli::args::{As, Password, Ref, section_number};
use crate::cli::output::Console;
use crate::control::receipts::{self, Receipt, ReceiptState, ReceiptsRequest};
use crate::control::words;
use crate::error::Result;
use crate::pad::{Addressed, PadRef, SectionNo, join};
use std::process::ExitCode;

/// In one line after a post; agents pay for every word.
const MOST_NAMES: usize = 20;

/// Show what became of a pad's posts, per recipient
///
/// Lists the latest section and the earlier ones that someone has yet to read. A recipient's state is `read`;
/// `submitted` (the agent took the nudge); `unconfirmed` (the nudge has left, with no sign yet that it arrived); `held`,
/// with the reason; `not listening`; or `for the operator`, who reads when they choose. The reason also says which channel carried the latest wake.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad receipts default-ab3k9x
  scratchpad pad receipts default-ab3k9x --section 1")]
pub struct Receipts {
    #[command(flatten)]
    pad: Ref,
    /// Only section N
    #[arg(long, value_name = "N", value_parser = section_number)]
    section: Option<SectionNo>,
    /// Every section, read or not
    #[arg(long, conflicts_with = "section")]
    all: bool,
    #[command(flatten)]
    author: As,
    #[command(flatten)]
    password: Password,
}

impl Receipts {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let request = ReceiptsRequest {
            password: self.password.get(),
            section: self.section,
            author: self.author.optional()?,
            all: self.all,
        };
        let result = receipts::receipts(&global.store()?, &self.pad.get()?, &request)?;
        let rows = result.sections.iter().flat_map(|post| {
            post.receipts.iter().map(|Receipt { recipient, state, reason, channel, .. }| {
                [
                    format!("§{}", post.section),
                    post.author.to_string(),
                    recipient.to_string(),
                    state.to_string(),
                    join(channel.map(words::channel).into_iter().chain(reason.as_deref()), "; "),
                ]
            })
        });
        global.output().print(&result, |text| text.table(["SECTION", "FROM", "TO", "STATE", "REASON"], rows))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// What `post` says at once.
pub fn tell_who_listens(console: Console, receipts: &[Receipt]) {
    let names = |listening: bool| {
        let able =
            receipts.iter().filter(|receipt| receipt.agent.is_none() && receipt.state != ReceiptState::ForOperator);
        let chosen = able.filter(|receipt| (receipt.state != ReceiptState::NotListening) == listening);
        let more = chosen.clone().count().checked_sub(MOST_NAMES + 1).map(|more| format!("and {} more", more + 1));
        Some(join(chosen.take(MOST_NAMES).map(|receipt| receipt.recipient.to_string()).chain(more), ", "))
            .filter(|names| !names.is_empty())
    };
    names(true).inspect(|names| console.note(format_args!("listening: {names}")));
    names(false).inspect(|names| console.note(format_args!("not listening: {names}")));
    for Receipt { recipient, reason, .. } in receipts.iter().filter(|receipt| receipt.agent.is_some()).take(MOST_NAMES)
    {
        console.note(format_args!("cannot work now: {recipient}, {}", reason.as_deref().unwrap_or_default()));
    }
}

/// What `post --confirm` says when its wait is over.
pub fn tell_outcome(console: Console, pad: &PadRef, post: &Addressed, receipts: &[Receipt]) {
    if receipts::all_read(receipts) {
        for (state, caption) in [(ReceiptState::Read, "read by"), (ReceiptState::ForOperator, "left for the operator")]
        {
            let names = join(receipts.iter().filter(|it| it.state == state).map(|it| &it.recipient), ", ");
            if !names.is_empty() {
                console.note(format_args!("{caption}: {names}"));
            }
        }
        return;
    }
    let (n, who) = (
        post.section,
        if receipts.is_empty() { "nobody else follows the pad" } else { "not everyone has read it yet" },
    );
    console.warn(format_args!(
        "§{n} is stored: do not post it again. But {who}; ask later with: scratchpad pad receipts {pad} --section {n}"
    ));
    for Receipt { recipient, state, reason, .. } in receipts {
        console.note(format_args!(
            "  {recipient}: {state}{}",
            reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"))
        ));
    }
}
