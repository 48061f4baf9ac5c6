//! Printing a page of sections: who reads, the sections, and the command that continues.

use std::io;

use serde::Serialize;

use crate::cli::Global;
use crate::cli::args::Password;
use crate::cli::output::{Output, Text};
use crate::error::Result;
use crate::ops::{Continuation, Filters, Medium, Page, Reader, Reading};
use crate::pad::{Section, join};

const OVERFLOW: &str = "this is more output than your host is sure to pass on, so it stays unread; \
    a read of your relay's store, without --json, --follow or --no-limit, comes in parts";

const LATE: &str = "your host may not pass on what a command prints after waiting, so this stays unread and you will be \
    pointed at it again; under `scratchpad exec`, end your turn instead of waiting";

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Limit {
    /// Under exec, print more than the agent's host passes on; such output is not marked as read
    #[arg(long)]
    no_limit: bool,
}

impl Limit {
    pub fn is_lifted(&self) -> bool {
        self.no_limit
    }
}

pub struct Pager<'a> {
    global: &'a Global,
    password: &'a Password,
    output: Output,
    stops_at_limit: bool,
    has_named_reader: bool,
    has_said_unread: bool,
}

impl Medium for Pager<'_> {
    fn size(&self, section: &Section) -> usize {
        self.output.size(section)
    }

    fn stops_at_limit(&self) -> bool {
        self.stops_at_limit
    }

    fn is_shared(&self) -> bool {
        true
    }
}

impl<'a> Pager<'a> {
    pub fn new(global: &'a Global, lifts_limit: bool, password: &'a Password) -> Self {
        let (output, stops_at_limit) = (global.checked_output(), !lifts_limit && !global.json);
        Pager { global, password, output, stops_at_limit, has_named_reader: false, has_said_unread: false }
    }

    /// Prints the page and, if that works, marks it as shown.
    pub fn show<T: Serialize>(
        &mut self,
        reading: &Reading,
        page: &Page<T>,
        as_text: impl FnOnce(&mut Text) -> io::Result<()>,
    ) -> Result<()> {
        // These come first and on stderr, where `head` does not cut them off.
        if let Some(reader) = page.reader.as_ref().filter(|_| !std::mem::replace(&mut self.has_named_reader, true)) {
            self.global.console().note(introduce(reader));
        }
        if (page.overflows || page.is_late) && !std::mem::replace(&mut self.has_said_unread, true) {
            self.global.console().note(if page.is_late { LATE } else { OVERFLOW });
        }
        let ending = page.continuation.as_ref().map(|rest| (rest.from, self.command(rest)));
        self.output.print(&page.result, |text| {
            as_text(text)?;
            let Some((from, command)) = ending else { return Ok(()) };
            let place = if from.byte == 0 { "before" } else { "inside" };
            text.blank()?;
            text.line(format_args!(
                "[This read stops {place} §{}, to fit your output limit. Run this for the rest:]",
                from.section
            ))?;
            text.line(command)
        })?;
        self.global.check_output_was_taken()?;
        reading.finish(page);
        Ok(())
    }

    fn command(&self, Continuation { pad, from, filters }: &Continuation) -> String {
        let Filters { author, new, section, kind, task } = filters;
        let options = [
            ("section", section.map(|n| n.to_string())),
            ("kind", kind.map(|kind| kind.to_string())),
            ("task", task.map(|n| n.to_string())),
            ("as", author.as_ref().map(ToString::to_string)),
            ("password", self.password.given().map(Into::into)),
            ("dir", self.global.dir.as_ref().map(|dir| dir.display().to_string())),
        ];
        // Joined by `=`, or a value that starts with a dash would read as an option.
        let spell = |(name, value): (_, Option<String>)| Some(format!(" --{name}={}", shlex::try_quote(&value?).ok()?));
        let options: String = options.into_iter().filter_map(spell).collect();
        format!("scratchpad pad read {pad} --from {from}{}{options}", if *new { " --new" } else { "" })
    }
}

fn introduce(Reader { name, has_joined, for_you, more }: &Reader) -> String {
    let standing = if *has_joined { "in this pad" } else { "and have not joined this pad" };
    let numbers = for_you.iter().map(|n| format!("§{n}")).chain((*more > 0).then(|| format!("and {more} more")));
    let news =
        if for_you.is_empty() { "nothing new is for you".into() } else { format!("for you: {}", join(numbers, ", ")) };
    format!("you are \"{name}\" {standing}; {news}")
}
