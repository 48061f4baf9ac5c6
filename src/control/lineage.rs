//! What a command can see of the processes that led to it.
//!
//! The command looks, and not the relay, because a report that comes as a file has no sender to look at.

use super::RelayFiles;
use super::own::{HOST_VARIABLES, OwnRelay, RELAY_VARIABLE};
use crate::host::{program_index, program_name};
use crate::store::Store;
use crate::sys::peer;
use scratchpad_proto::{Origin, Process};

/// An origin with only `lineage` and `started_by`.
pub fn of_this_command() -> Origin {
    let own_pid = std::process::id() as i32;
    let own = std::env::vars_os().map(|(name, value)| format!("{}={}", name.display(), value.display())).collect();
    let mut seen: Vec<(i32, Vec<String>)> = vec![(own_pid, own)];
    let address = std::env::var(RELAY_VARIABLE).ok();
    let mut heirs = 1;
    for pid in peer::lineage(own_pid).skip(1) {
        let environment = peer::environment(pid).unwrap_or_default();
        let is_ours = value(&environment, RELAY_VARIABLE).map(|theirs| Some(theirs) == address.as_deref());
        seen.push((pid, environment));
        match is_ours {
            Some(true) => heirs = seen.len(),
            Some(false) => break,
            // A process may hide or overwrite its environment, so the line can go on above it.
            None => {}
        }
    }
    let (heirs, above) = seen.split_at(heirs);
    // A host may give its MCP servers the address and no other variable.
    let names = heirs.iter().find_map(|(_, environment)| value(environment, HOST_VARIABLES)).unwrap_or_default();
    let describe = |(pid, environment): &(i32, Vec<String>)| Process {
        program: program(*pid).unwrap_or_default(),
        host_variables: names.split(',').filter(|name| value(environment, name).is_some()).map(Into::into).collect(),
        has_terminal: peer::has_terminal(*pid),
    };
    let started_by = above.first().and_then(|(pid, _)| program(*pid));
    Origin { lineage: heirs.iter().map(describe).collect(), started_by, ..Origin::default() }
}

/// Whether an agent runs this command. Its host may have taken the relay's variable away, so the parents count too.
pub fn is_inside_agent(store: &Store) -> bool {
    let sockets: Vec<_> =
        RelayFiles::live(store).iter().map(|files| format!("{}#", files.socket().display())).collect();
    let is_agent = |environment: Vec<String>| {
        value(&environment, RELAY_VARIABLE)
            .is_some_and(|address| sockets.iter().any(|socket| address.starts_with(socket)))
    };
    OwnRelay::from_env().is_some()
        || peer::lineage(std::process::id() as i32).filter_map(peer::environment).any(is_agent)
}

fn value<'a>(environment: &'a [String], name: &str) -> Option<&'a str> {
    environment.iter().find_map(|entry| entry.strip_prefix(name)?.strip_prefix('=')).filter(|value| !value.is_empty())
}

fn program(pid: i32) -> Option<String> {
    let words = peer::arguments(pid)?;
    Some(program_name(words.get(program_index(&words))?).into())
}
