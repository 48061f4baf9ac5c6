//! Works out what needs a person. Status files and pads can be forged, so no text of theirs gets into a command.

use super::agent_rows::{at_standstill, died, killed, notify_failure, running, silent};
use super::launches::Launch;
use super::pad_rows::{self, Team};
use super::row::fault;
use super::{Kind, Member, Picture, Row};
use crate::pad::join;
use scratchpad_proto::{AgentState, Hold, Life};
use std::collections::{BTreeMap, HashSet};

pub struct Assessment<'a> {
    /// Worst first, and within a kind the oldest first. Exits and what is done have the latest first.
    pub rows: Vec<Row>,
    /// The running agents that no row is about.
    pub healthy: Vec<&'a Member>,
}

impl Assessment<'_> {
    /// Such as `3 agents are fine: 2 working, 1 at the prompt`.
    pub fn summary(&self) -> String {
        let mut counts = BTreeMap::<_, usize>::new();
        for member in &self.healthy {
            let doing = match member.status.agent {
                _ if member.status.hold == Some(Hold::Paused) => "paused",
                AgentState::AtPrompt => "at the prompt",
                AgentState::Waiting => "with an operator",
                AgentState::Failed => "retrying after an error",
                AgentState::Dormant => "dormant",
                _ => "working",
            };
            *counts.entry(doing).or_default() += 1;
        }
        let counts = join(counts.iter().rev().map(|(doing, count)| format!("{count} {doing}")), ", ");
        match self.healthy.len() {
            0 if self.rows.iter().any(|row| row.member.is_some()) => "no other agent is running".into(),
            0 => "no agent is running".into(),
            1 => format!("1 agent is fine: {counts}"),
            many => format!("{many} agents are fine: {counts}"),
        }
    }
}

pub fn assess(picture: &Picture) -> Assessment<'_> {
    let running_names: HashSet<_> = picture.members().filter(|it| !it.is_gone()).filter_map(Member::name).collect();
    let launches = Launch::all_but(picture.store(), |name| running_names.contains(name));
    let (mut rows, mut healthy, mut attended) = (Vec::new(), Vec::new(), HashSet::new());
    for member in picture.members() {
        let own = match &member.life {
            Life::Running => running(member, picture),
            Life::Silent(why) => vec![silent(member, why)],
            Life::Killed => killed(member, picture).into_iter().collect(),
            Life::Ended => Vec::new(),
        };
        if !member.is_gone() || !own.is_empty() {
            attended.extend(member.status.memberships.iter().map(|it| (it.pad.as_str(), it.author.as_str())));
            healthy.extend(own.is_empty().then_some(member));
        }
        rows.extend(own);
    }
    rows.extend(picture.members().filter(|it| !it.is_gone()).filter_map(|member| at_standstill(member, picture)));
    rows.extend(picture.members().find_map(notify_failure));
    let team = Team { attended, running_names: &running_names, launches: &launches };
    rows.extend(picture.boards().flat_map(|board| pad_rows::of(board, &team)));
    let has_row = |launch: &&Launch| rows.iter().any(|row| row.relay.as_ref() == Some(&launch.name));
    let deaths: Vec<_> = launches.iter().filter(|it| !has_row(it)).filter_map(|it| died(it, picture)).collect();
    rows.extend(deaths);
    rows.extend(picture.unreachable().map(|why| Row { command: "scratchpad pad list".into(), ..fault("store", why) }));
    rows.sort_by_key(|row| {
        // An old pad may have many tasks that nobody will take up again, and those must not bury last night's crash.
        let is_latest_first = row.kind == Kind::Done || row.kind == Kind::Exited;
        let since = i128::from(row.since.unwrap_or(0));
        (row.kind, row.member.is_none() && row.task.is_some(), if is_latest_first { -since } else { since })
    });
    healthy.sort_by_cached_key(|member| member.target());
    Assessment { rows, healthy }
}
