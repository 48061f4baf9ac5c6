use std::io;
use std::process::ExitCode;

use crate::cli::Global;
use crate::cli::args::{As, Password, Ref, parsed};
use crate::cli::output::Text;
use crate::error::Result;
use crate::pad::{Author, Head, join, time};
use crate::store::{GetRequest, GetResult, PadInbox};

const SHORT_LIST: usize = 20;

/// Show a pad's state and table of contents, without bodies
///
/// With --as, also shows what is unread for you, what you owe, and what others owe you.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad get default-ab3k9x --as backend
  scratchpad pad get default-ab3k9x --kind task --all")]
pub struct Get {
    #[command(flatten)]
    pad: Ref,
    #[command(flatten)]
    author: As,
    /// List only this kind: message, task, rules, continued or notice
    #[arg(long)]
    kind: Option<String>,
    /// List every section, not just the last 20
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    password: Password,
}

impl Get {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let reading = global.ops()?.reading(self.pad.get()?, self.author.optional()?);
        let (kind, last) = (parsed(self.kind.as_deref())?, (!self.all).then_some(SHORT_LIST));
        let got = reading.get(GetRequest { password: self.password.get(), kind, last, ..GetRequest::default() })?;
        let mut output = global.output();
        output.print(&got, |text| {
            print_state(text, &got)?;
            if let Some((author, inbox)) = reading.who().name().zip(got.inbox.as_ref()) {
                print_inbox(text, &author, inbox, last.unwrap_or(usize::MAX))?;
            }
            text.blank()?;
            print_contents(text, &got.sections, got.omitted)
        })?;
        output.aside(|text| text.unread_rules(got.rules.as_ref()));
        Ok(ExitCode::SUCCESS)
    }
}

fn print_state(text: &mut Text, got: &GetResult) -> io::Result<()> {
    text.field("ref", &got.pad)?;
    text.field("project", &got.project)?;
    text.field("created", time::stamp(got.created_ts))?;
    text.field("sections", got.section_count)?;
    text.field("authors", join(&got.authors, ", "))?;
    text.field("protected", got.protected)?;
    text.field("turn", format_args!("{} (last message: {})", got.turn.waiting_for, got.turn.last_author))
}

fn print_inbox(text: &mut Text, author: &Author, inbox: &PadInbox, most: usize) -> io::Result<()> {
    text.blank()?;
    text.line(format_args!("inbox for {author} (your last post: §{})", inbox.since))?;
    if inbox.unread.is_empty() {
        text.line("nothing unread")?
    } else {
        print_contents(text, &inbox.unread, inbox.omitted)?
    }
    for (caption, debts) in [("you owe:", &inbox.owes), ("waiting on others:", &inbox.awaiting)] {
        text.owed(caption, &debts[..debts.len().min(most)])?;
        if debts.len() > most {
            text.line(format_args!("  ({} more; --all lists them)", debts.len() - most))?;
        }
    }
    Ok(())
}

fn print_contents(text: &mut Text, heads: &[Head], omitted: usize) -> io::Result<()> {
    text.contents(heads)?;
    if omitted > 0 {
        text.line(format_args!("({omitted} earlier sections are not listed; --all lists them)"))?;
    }
    Ok(())
}
