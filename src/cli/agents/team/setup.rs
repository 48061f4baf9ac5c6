//! Offers the `setup` that a team's hosts lack.

use super::file::Member;
use crate::cli::Global;
use crate::cli::output::{Stream, note, warn};
use crate::cli::skills::SKILL;
use crate::error::Result;
use crate::host::{Host, Hosts};
use crate::setup::{Change, Installer, Request};

/// A team also runs without it, so a fault here is only a warning.
pub fn offer(members: &[Member], hosts: &Hosts, global: &Global) {
    let is_used = |host: &&Host| members.iter().filter_map(|it| it.host(hosts)).any(|used| used.name == host.name);
    for host in hosts.iter().filter(is_used) {
        offer_for(host, hosts, global)
            .unwrap_or_else(|error| warn(format_args!("cannot set {} up: {error}", host.name)));
    }
}

fn offer_for(host: &Host, hosts: &Hosts, global: &Global) -> Result<()> {
    let (name, Some(installer)) = (&host.name, Installer::of(host)) else { return Ok(()) };
    let plan = || installer.plan(SKILL, Request { undo: false, force: false }, hosts).map(|plan| plan.changes);
    let changes = plan()?;
    if changes.is_empty() {
        return Ok(());
    }
    let lack = format!("{name} is not fully set up, and may stop to ask before it reads or posts");
    // A script that captures the output would hang on a question that nobody sees.
    if !global.can_ask() || !global.console().is_terminal(Stream::Stderr) {
        warn(format_args!("{lack}; run `scratchpad setup {name}`"));
        return Ok(());
    }
    note(format_args!("{lack}. `scratchpad setup {name}` would:"));
    changes.iter().for_each(|change| note(format_args!("  {} {}", change.verb(), change.path.display())));
    if global.ask(&format!("Set {name} up now?"))? {
        // The files may have changed while the question stood.
        plan()?.iter().try_for_each(Change::apply)?;
        let remark = host.setup.as_ref().and_then(|setup| setup.note.as_deref()).unwrap_or_default();
        note(format!("{name} is set up. {remark}").trim_end());
    }
    Ok(())
}
