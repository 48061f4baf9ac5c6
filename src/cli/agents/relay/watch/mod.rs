//! `relay --watch`: a list to move about in on a terminal, and otherwise a table at each change.

mod draw;
mod entries;
mod interactive;

use super::list::{NO_RELAYS, unread};
use crate::cli::Global;
use crate::cli::output::{Text, warn};
use crate::control::fleet::{Member, Picture, Subscription, age};
use crate::control::{RelayInfo, words};
use crate::error::Result;
use crate::host::{program_index, program_name};
use crate::pad::join;
use crate::store::Store;
use scratchpad_proto::{Status, Update};
use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

pub fn run(store: &Store, global: &Global) -> Result<ExitCode> {
    if io::stdin().is_terminal() && io::stdout().is_terminal() && !global.json {
        return interactive::run(store);
    }
    let (mut subscription, mut updates) = Subscription::start(store, None)?;
    let (mut output, mut picture, mut shown) = (global.output(), Picture::of(store, []), None);
    loop {
        for update in &updates {
            if let Update::Unreachable(why) = update {
                warn(format_args!("{why}; trying again"));
            }
        }
        picture.apply(updates);
        let relays: Vec<_> = picture.members().map(Member::info).collect();
        if shown.as_ref() != Some(&relays) {
            output.print(&relays, |text| text.blank().and_then(|()| table(text, &relays)))?;
        }
        shown = Some(relays);
        let Some(next) = subscription.next_to_print()? else { return Ok(ExitCode::SUCCESS) };
        updates = next;
    }
}

fn table(text: &mut Text, relays: &[RelayInfo]) -> io::Result<()> {
    if relays.is_empty() {
        return text.line(NO_RELAYS);
    }
    let row = |RelayInfo { status, problem, .. }: &RelayInfo| {
        let [unread, waiting, last_wake] = traffic(status, |ts| format!("{} ago", age(ts)));
        [title(status), unread, waiting, last_wake, problem.clone().unwrap_or_else(|| state(status))]
    };
    text.table(["AGENT", "UNREAD", "WAITING FOR IT", "LAST WAKE", "STATE"], relays.iter().map(row))
}

fn title(status: &Status) -> String {
    let program = status.command.get(program_index(&status.command)).map_or("", |word| program_name(word));
    let machine = status.machine.as_ref().map_or(String::new(), |machine| format!(" on {machine}"));
    status.name.clone().unwrap_or(format!("{} {program}", status.pid)) + &machine
}

fn state(status: &Status) -> String {
    words::hold(status).map_or_else(|| words::state(status), |why| format!("held: {why}"))
}

/// What is unread, who wrote that, and the last wake.
fn traffic(status: &Status, when: impl Fn(u64) -> String) -> [String; 3] {
    let due = || status.memberships.iter().filter(|pad| !pad.unread.is_empty());
    let last = status.last_nudge.as_ref();
    [
        join(due().map(|pad| format!("{} {}", pad.pad, unread(pad))), "; "),
        join(due().flat_map(|pad| &pad.waiting).collect::<BTreeSet<_>>(), ", "),
        last.map_or(String::new(), |last| format!("{}, {}", when(last.ts), words::evidence(last.confirmed_by))),
    ]
}
