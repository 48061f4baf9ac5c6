//! Live values for shell completion.

use crate::control;
use crate::pad::printable;
use crate::store::Store;
use clap_complete::CompletionCandidate;

fn candidate(value: impl ToString, help: &str) -> CompletionCandidate {
    CompletionCandidate::new(value.to_string()).help(Some(printable(help).into_owned().into()))
}

pub fn pads() -> Vec<CompletionCandidate> {
    let pads = Store::existing(None).and_then(|store| store.list(None).ok()).into_iter().flat_map(|listed| listed.pads);
    pads.map(|pad| candidate(&pad.pad, &pad.title)).collect()
}

pub fn relays() -> Vec<CompletionCandidate> {
    let relays = Store::existing(None).into_iter().flat_map(|store| control::published(&store));
    let name = |name: &String| name.chars().all(|c| c.is_ascii_graphic());
    let local = relays.filter(|(_, status)| status.machine.is_none());
    local
        .map(|(files, status)| {
            candidate(status.name.filter(name).unwrap_or(files.pid().to_string()), &status.command.join(" "))
        })
        .collect()
}
