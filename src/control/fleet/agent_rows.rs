//! The rows about an agent or its relay.

use super::launches::Launch;
use super::row::fault;
use super::{Kind, LATELY, Member, Picture, Row, age};
use crate::control::record::Joining;
use crate::control::{standstill, unix_time, words};
use crate::pad::PadRef;
use scratchpad_proto::{AgentState, Alert, BoardTask, Cause, Failure, Hold, Status, TaskState, WaitingAt};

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

pub fn running(member: &Member, picture: &Picture) -> Vec<Row> {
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

pub fn notify_failure(member: &Member) -> Option<Row> {
    let failure = member.status.notify_failure.as_ref().filter(|_| !member.is_gone())?;
    let row = fault("alerts", &format!("notify_command failed: {failure}"));
    Some(Row { command: "scratchpad status --since 24h".into(), ..row })
}

/// For an agent that ended unasked along with its relay, and left work or posts on one of its pads.
pub fn died(launch: &Launch, picture: &Picture) -> Option<Row> {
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

pub fn silent(member: &Member, why: &str) -> Row {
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
pub fn killed(member: &Member, picture: &Picture) -> Option<Row> {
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
pub fn at_standstill(member: &Member, picture: &Picture) -> Option<Row> {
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
