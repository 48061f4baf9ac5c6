//! How a running agent differs from what its team file says now.

use super::file::Member;
use crate::control::record::{Declared, Record};
use crate::control::team::Team;
use crate::pad::PadRef;
use scratchpad_proto::Status;
use std::collections::BTreeSet;
use std::path::Path;

/// Judged by the launch record, since an agent can write what the store says of it.
pub fn of(
    member: &Member,
    (folder, declared): (&Path, &Declared),
    team: &Team,
    record: &Record,
    status: &Status,
) -> Vec<&'static str> {
    let environment = crate::sys::peer::environment(status.pid as i32);
    let is_set =
        |(name, value)| environment.as_ref().is_none_or(|entries| entries.contains(&format!("{name}={value}")));
    // A relay follows the team's pad into its successors by itself.
    let latest = |(pad, author): (&PadRef, &str)| {
        (team.made.last().filter(|_| team.made.contains(pad)).unwrap_or(pad).clone(), author.to_owned())
    };
    let launched_on: BTreeSet<_> = record.launched_on.iter().map(|(pad, name)| latest((pad, name.as_str()))).collect();
    let own_pad = team.own_pad().map(|pad| (pad, member.name.as_str()));
    // An agent that was started by hand has no earlier file to differ from.
    let then = record.declared.as_ref().unwrap_or(declared);
    let checks = [
        ("command", record.command == member.command),
        ("folder", record.folder == folder),
        ("environment", then.variables == declared.variables && member.environment.iter().all(is_set)),
        ("pads", launched_on == member.pads().chain(own_pad).map(latest).collect()),
        ("options", then.options == declared.options),
    ];
    checks.into_iter().filter(|(_, same)| !same).map(|(what, _)| what).collect()
}
