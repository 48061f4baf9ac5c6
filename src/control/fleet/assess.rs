//! Works out what needs a person. Status files and pads can be forged, so no text of theirs gets into a command.

use super::launches::Launch;
use super::{Kind, LATELY, Member, Picture, Row, age};
use crate::control::record::Joining;
use crate::control::{standstill, unix_time, words};
use crate::pad::{PadRef, join};
use scratchpad_proto::{AgentState, Alert, Board, BoardTask, Cause, Failure, Hold, Life, Status, TaskState, WaitingAt};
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
    for (board, pad) in picture.boards().filter_map(|board| Some((board, board.pad.parse::<PadRef>().ok()?))) {
        rows.extend(board.problem.as_ref().map(|problem| Row { pad: Some(pad.clone()), ..fault("pad", problem) }));
        for task in &board.tasks {
            let about = AboutTask { board, pad: &pad, task };
            rows.extend(about.done_or_blocked());
            let is_left =
                |owner: &&String| !task.blocked.contains(owner) && !attended.contains(&(&*board.pad, &***owner));
            let left = task.owners.iter().filter(|_| !task.is_done).filter(is_left);
            rows.extend(left.map(|owner| about.left_by(owner, running_names.contains(owner), &launches)));
        }
    }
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

fn fault(subject: &str, text: &str) -> Row {
    Row { subject: subject.into(), text: text.into(), command: "scratchpad doctor".into(), ..Row::default() }
}

/// `operation` is a subcommand of `relay`.
fn agent_row(member: &Member, kind: Kind, text: impl Into<String>, operation: &str) -> Row {
    let Status { machine, agent_since, .. } = &member.status;
    Row {
        kind,
        subject: member.target(),
        text: machine.as_ref().map_or(String::new(), |machine| format!("on {machine}: ")) + &text.into(),
        command: format!("scratchpad relay {operation} {}", member.target()),
        relay: Some(member.target()),
        machine: machine.clone(),
        since: Some(*agent_since),
        member: Some(member.id.clone()),
        ..Row::default()
    }
}

/// Such as `, owns T2, T5`.
fn owns(tasks: impl IntoIterator<Item = u32>) -> String {
    Some(words::tasks(tasks)).filter(|tasks| !tasks.is_empty()).map_or(String::new(), |tasks| format!(", owns {tasks}"))
}

fn running(member: &Member, picture: &Picture) -> Vec<Row> {
    if let Some(row) = trouble(member) {
        return vec![row];
    }
    let Status { memberships, agent_since, detached, attended, hold, .. } = &member.status;
    let idle = format!("{} idle {}", member.target(), age(*agent_since));
    let tasks = memberships.iter().flat_map(|it| it.tasks.iter().map(move |task| (&it.pad, task)));
    let stuck = tasks.filter_map(|(pad, task)| {
        let (why, operation) = match (task.state, task.prods) {
            (TaskState::Stalled, _) if *hold == Some(Hold::Paused) => ("paused".into(), "release"),
            (TaskState::Stalled, 0) => {
                ("not prodded".into(), if *detached && !attended { "release" } else { "screen" })
            }
            (TaskState::Stalled, prods) => (format!("prodded {}", words::times(prods)), "screen"),
            (TaskState::Waiting, _) if waits_in_vain(member, pad, picture) => ("and nobody works".into(), ""),
            _ => return None,
        };
        let (pad, place) =
            (pad.parse::<PadRef>().ok()?, if memberships.len() > 1 { format!(" in {pad}") } else { String::new() });
        let mut row = agent_row(member, Kind::Stalled, format!("{idle}{place}, {why}"), operation);
        if task.state == TaskState::Waiting {
            row.command = format!("scratchpad pad who {pad}");
        }
        Some(Row { subject: format!("T{}", task.task), pad: Some(pad), task: Some(task.task), shows_age: true, ..row })
    });
    stuck.collect()
}

/// While a teammate is limited, failed or at a dialog, no relay reports a standstill, so the waiting task needs a row.
fn waits_in_vain(member: &Member, pad: &str, picture: &Picture) -> bool {
    let is_on_pad = |it: &&Member| !it.is_gone() && it.status.memberships.iter().any(|it| it.pad == pad);
    let team = || picture.members().filter(is_on_pad);
    let is_moving = |it: &Member| it.status.agent == AgentState::Working || it.status.wake_pending;
    member.status.agent == AgentState::AtPrompt
        && team().any(|it| trouble(it).is_some())
        && team().all(|it| !is_moving(it) || trouble(it).is_some())
}

fn notify_failure(member: &Member) -> Option<Row> {
    let failure = member.status.notify_failure.as_ref().filter(|_| !member.is_gone())?;
    let row = fault("alerts", &format!("notify_command failed: {failure}"));
    Some(Row { command: "scratchpad status --since 24h".into(), ..row })
}

/// For an agent that ended unasked along with its relay, and left work or posts on one of its pads.
fn died(launch: &Launch, picture: &Picture) -> Option<Row> {
    let (exit, at) = launch.record.died.filter(|(_, at)| unix_time() < at + LATELY.as_secs())?;
    let is_missed = |joining: &Joining| {
        let board = picture.boards().find(|board| board.pad == joining.pad.to_string());
        board.is_some_and(|board| !joining.seen.contains(board.last) || board.tasks.iter().any(|task| !task.is_done))
    };
    launch.record.pads.iter().any(is_missed).then(|| Row {
        kind: Kind::Exited,
        command: launch.command(),
        relay: Some(launch.name.clone()),
        since: Some(at),
        ..fault(&launch.name, &format!("{} {}", words::exit(exit), words::clock(at)))
    })
}

/// The worst of what is wrong with an agent whose relay runs.
fn trouble(member: &Member) -> Option<Row> {
    let status = &member.status;
    let owns = owns(status.memberships.iter().flat_map(|it| &it.tasks).map(|task| task.task));
    let row = |kind, text: String, operation| Some(agent_row(member, kind, text + &owns, operation));
    let (look, has) = (if status.detached { "attach" } else { "screen" }, |alert| status.alerts.contains(&alert));
    let lasting = |what: String| {
        let row = row(Kind::NeedsYou, format!("{what} for {}", age(status.agent_since)), look)?;
        Some(Row { shows_age: true, ..row })
    };
    let has_unread = status.memberships.iter().any(|it| !it.unread.is_empty());
    let is_held = has(Alert::Held) || status.wake_pending && status.hold.is_some_and(|hold| !hold.passes());
    match (status.agent, status.hold) {
        (AgentState::Exited, _) => {
            let how = status.exit.map_or("ended".into(), words::exit);
            row(Kind::Exited, format!("{how} {}", words::clock(status.agent_since)), "restart")
        }
        (AgentState::Stopped, _) => Some(stopped(member)),
        (AgentState::Failed, _) if status.failure == Some(Failure::Crashes) => {
            row(Kind::NeedsYou, words::state(status), "release")
        }
        (AgentState::Failed, _)
            if has(Alert::Failed) || matches!(status.failure, Some(Failure::Login | Failure::Billing)) =>
        {
            row(Kind::NeedsYou, words::state(status), look)
        }
        (_, Some(Hold::BrakeStopped)) => {
            row(Kind::NeedsYou, format!("loop brake after {} wakes", status.brake_limit), "release")
        }
        (_, Some(Hold::Paused)) if has_unread => row(Kind::NeedsYou, "paused, with unread posts".into(), "release"),
        (AgentState::Limited, _) => {
            let until = status.limited_until.map(|until| format!("until {}", words::clock(until)));
            row(Kind::Limited, until.unwrap_or("no reset time".into()), "screen")
        }
        // The relay is still trying again.
        (AgentState::Failed, _) => None,
        _ if has(Alert::TableMisfit) => {
            let row = row(Kind::NeedsYou, "its host table does not fit its prompt".into(), "")?;
            Some(Row { command: words::probe_command(status), ..row })
        }
        (AgentState::Waiting, _) if holds_work_up(status) => lasting(match status.waiting_at {
            Some(at @ (WaitingAt::Dialog | WaitingAt::Draft)) => words::cause(Cause::Waiting(at)),
            // Shorter than elsewhere, so that the row fits in 80 columns.
            _ => "at an unknown screen".into(),
        }),
        _ if has(Alert::StillScreen) => row(Kind::NeedsYou, "claims to work, on a still screen".into(), look),
        _ if has(Alert::LongTurn) => lasting("in one turn".into()),
        _ if is_held => row(Kind::NeedsYou, words::hold(status).unwrap_or("a wake is held".into()), look),
        _ if has(Alert::NudgeIgnored) => row(Kind::NeedsYou, "was nudged and has not read".into(), look),
        _ => None,
    }
}

/// Someone at the agent's terminal may write a draft or open a menu, as long as nothing waits behind it.
fn holds_work_up(status: &Status) -> bool {
    let mut tasks = status.memberships.iter().flat_map(|it| &it.tasks);
    let is_awaited = status.wake_pending && status.hold != Some(Hold::Typing)
        || tasks.any(|task| task.state == TaskState::Stalled || task.state == TaskState::Active && !status.attended);
    match status.waiting_at {
        Some(WaitingAt::Dialog) => true,
        Some(WaitingAt::Draft) => is_awaited,
        Some(WaitingAt::UnknownScreen) | None => is_awaited || !status.attended,
    }
}

fn stopped(member: &Member) -> Row {
    match member.status.detached {
        true => agent_row(member, Kind::NeedsYou, "stopped by a signal", "attach"),
        false => Row { command: "fg".into(), ..agent_row(member, Kind::NeedsYou, "suspended in its own terminal", "") },
    }
}

fn silent(member: &Member, why: &str) -> Row {
    let status = &member.status;
    // A relay in the foreground stops along with its agent.
    if status.agent == AgentState::Stopped && !status.detached {
        return stopped(member);
    }
    // A relay of another version has no status that we can read, and is not just stopped. Pid 0 means a whole group.
    let may_be_stopped = !status.command.is_empty() && status.pid > 1;
    let command = if may_be_stopped { format!("kill -CONT {}", status.pid) } else { "scratchpad relay".into() };
    Row { command, since: None, ..agent_row(member, Kind::NeedsYou, format!("its relay: {why}"), "") }
}

/// `None` if a later launch under its name has come and gone.
fn killed(member: &Member, picture: &Picture) -> Option<Row> {
    let launch =
        member.name().filter(|_| member.files.is_some()).and_then(|name| Launch::named(picture.store(), &name));
    if launch.as_ref().is_some_and(|launch| launch.record.ended.is_some()) && member.status.agent != AgentState::Exited
    {
        return None;
    }
    // Its own list of tasks is out of date.
    let tasks = picture.boards().flat_map(|board| {
        let is_its =
            |task: &&BoardTask| !task.is_done && task.owners.iter().any(|owner| member.is_on(&board.pad, owner));
        board.tasks.iter().filter(is_its).map(|task| task.task)
    });
    let row = agent_row(member, Kind::Exited, format!("its relay was killed{}", owns(tasks)), "");
    Some(Row { command: launch.map_or("scratchpad doctor --fix".into(), |launch| launch.command()), ..row })
}

/// The alert stands until a pad moves, so whether the others still rest is checked here.
fn at_standstill(member: &Member, picture: &Picture) -> Option<Row> {
    if !member.status.alerts.contains(&Alert::Standstill) {
        return None;
    }
    let relays: Vec<_> = picture.members().filter(|it| !it.is_gone()).map(|it| it.status.clone()).collect();
    let has_work =
        |pad: &String| picture.boards().any(|it| it.pad == *pad && it.tasks.iter().any(|task| !task.is_done));
    let pads: Vec<_> = member.status.memberships.iter().map(|it| it.pad.clone()).filter(has_work).collect();
    let pad: PadRef = standstill::witness(&relays, &pads).and(pads.first())?.parse().ok()?;
    let mut tasks = relays.iter().flat_map(|it| &it.memberships).flat_map(|it| &it.tasks);
    let view = if tasks.any(|task| task.state == TaskState::Waiting) { "who" } else { "tasks" };
    let row = fault("team", "standstill: all rest, with work left");
    let since = Some(member.status.agent_since);
    Some(Row { command: format!("scratchpad pad {view} {pad}"), pad: Some(pad), since, ..row })
}

struct AboutTask<'a> {
    board: &'a Board,
    pad: &'a PadRef,
    task: &'a BoardTask,
}

impl AboutTask<'_> {
    fn row(&self, kind: Kind, text: String) -> Row {
        let Self { pad, task: BoardTask { task, ts, .. }, .. } = *self;
        let (subject, command) = (format!("T{task}"), format!("scratchpad pad read {pad} --task {task}"));
        Row {
            kind,
            subject,
            text,
            command,
            pad: Some(pad.clone()),
            task: Some(*task),
            since: Some(*ts),
            ..Row::default()
        }
    }

    fn done_or_blocked(&self) -> Option<Row> {
        let BoardTask { title, note, ts, is_done, owners, blocked, .. } = self.task;
        Some(match (is_done, self.board.is_protected) {
            (true, true) => self.row(Kind::Done, format!("in a protected pad ({})", words::clock(*ts))),
            (true, false) => self.row(Kind::Done, format!("{title} ({}, {})", owners.join(", "), words::clock(*ts))),
            _ if blocked.is_empty() => return None,
            (false, true) => self.row(Kind::NeedsYou, "blocked, in a protected pad".into()),
            (false, false) => self.row(Kind::NeedsYou, format!("{} blocked: {note}", blocked.join(", "))),
        })
    }

    /// For an owner whom no relay would wake.
    fn left_by(&self, owner: &str, is_running: bool, launches: &[Launch]) -> Row {
        let shown = if self.board.is_protected { "its owner" } else { owner };
        if is_running {
            return self.row(Kind::Stalled, format!("{shown} has not joined the pad"));
        }
        let row = self.row(Kind::Exited, format!("{shown} has no relay"));
        match launches.iter().find(|launch| launch.is_on(&self.board.pad, owner)) {
            Some(launch) => Row { command: launch.command(), relay: Some(launch.name.clone()), ..row },
            None => row,
        }
    }
}
