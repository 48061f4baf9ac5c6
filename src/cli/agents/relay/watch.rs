use super::list::{NO_RELAYS, age, unread};
use crate::cli::{Global, output::Text};
use crate::control::{self, RelayInfo, words};
use crate::error::Result;
use crate::host::{program_index, program_name};
use crate::pad::join;
use crate::store::Store;
use scratchpad_proto::{AgentState, Status};
use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::process::ExitCode;
use std::time::Duration;

/// Whether an agent is working shows only on its screen, which raises no event here.
const REFRESH: Duration = Duration::from_millis(500);
const MAX_EXITED: usize = 20;

pub fn run(store: &Store, global: &Global) -> Result<ExitCode> {
    let (mut output, redraws) = (global.output(), std::io::stdout().is_terminal() && !global.json);
    let mut shown: Option<Vec<RelayInfo>> = None;
    loop {
        let mut relays = control::survey(store);
        let replaced = |old: &Status| {
            relays.iter().any(|new| new.status.pid == old.pid || old.name.is_some() && new.status.name == old.name)
        };
        let mut exited: Vec<_> =
            shown.iter().flatten().filter(|old| !replaced(&old.status)).take(MAX_EXITED).cloned().collect();
        exited
            .iter_mut()
            .for_each(|old| (old.status.agent, old.status.hold, old.problem) = (AgentState::Exited, None, None));
        relays.extend(exited);
        if redraws || shown.as_ref() != Some(&relays) {
            output.print(&relays, |text| {
                if redraws {
                    text.redraw(|text| table(text, &relays))
                } else {
                    text.blank().and_then(|()| table(text, &relays))
                }
            })?;
        }
        shown = Some(relays);
        std::thread::sleep(REFRESH);
    }
}

fn table(text: &mut Text, relays: &[RelayInfo]) -> std::io::Result<()> {
    if relays.is_empty() {
        return text.line(NO_RELAYS);
    }
    let row = |RelayInfo { status, problem, .. }: &RelayInfo| {
        let program = status.command.get(program_index(&status.command)).map_or("", |word| program_name(word));
        let machine = status.machine.as_ref().map_or(String::new(), |machine| format!(" on {machine}"));
        let due = || status.memberships.iter().filter(|pad| !pad.unread.is_empty());
        let held = words::hold(status).map(|why| format!("held: {why}"));
        [
            status.name.clone().unwrap_or(format!("{} {program}", status.pid)) + &machine,
            join(due().map(|pad| format!("{} {}", pad.pad, unread(pad))), "; "),
            join(due().flat_map(|pad| &pad.waiting).collect::<BTreeSet<_>>(), ", "),
            status
                .last_nudge
                .as_ref()
                .map_or(String::new(), |last| format!("{} ago, {}", age(last.ts), words::evidence(last.confirmed_by))),
            problem.clone().or(held).unwrap_or(words::state(status)),
        ]
    };
    text.table(["AGENT", "UNREAD", "WAITING FOR IT", "LAST WAKE", "STATE"], relays.iter().map(row))
}
