//! States and reasons as sentences. Everything before this point handles them as values.

use super::unix_time;
use crate::pad::{Author, join};
use jiff::{Timestamp, tz::TimeZone};
use nix::sys::signal::Signal;
use scratchpad_proto::{
    AgentState, Alert, Cause, Channel, Evidence, Exit, Failure, Hold, Notice, Status, TaskState, WaitingAt,
};

/// A sentence names at most this many tasks.
const MOST_TASKS: usize = 8;
/// A time that is further off than this needs its date.
const SAME_DAY_SECONDS: u64 = 18 * 3600;

/// Why the relay's wakes are held, if they are.
pub fn hold(status: &Status) -> Option<String> {
    let sentence = match status.hold? {
        Hold::Paused => "paused by `relay hold`; `relay release` resumes",
        Hold::BrakeSlowed => "loop brake: the burst of wakes is spent, so they come slowly; a key refills it",
        Hold::BrakeStopped => {
            return Some(format!(
                "loop brake: {} wakes with no operator action; `relay release` resumes",
                status.brake_limit
            ));
        }
        Hold::Limited | Hold::Failed => return Some(state(status)),
        Hold::Exited => "the agent has exited",
        Hold::Stopped => "the agent is stopped",
        Hold::ScreenLost => "the screen is unknown until the agent redraws it",
        Hold::OutputStalled => "the terminal is not taking the agent's output",
        Hold::LineMode => "the agent's terminal is in line mode",
        Hold::NoPaste => "the agent has not switched on bracketed paste",
        Hold::Typing => "the operator is typing",
        Hold::Pasting => "a paste from the operator's terminal has begun and not ended",
        Hold::Busy => "the agent is busy with a turn",
        Hold::Restless => "the screen is still changing",
        Hold::Dialog => "the agent shows a dialog",
        Hold::Draft => "a draft is in the input box",
        Hold::PossibleDraft => {
            "a draft may be in the input box, where it would not show; Enter or `relay release` says that there is none"
        }
        Hold::NoPrompt => "the empty prompt is not on screen: a dialog, a menu or an unknown layout",
        Hold::NoMark => {
            "unknown layout: no host table fits and no prompt mark is learned; \
             submit one line yourself, or see `scratchpad probe`"
        }
        Hold::TableMisfit => return Some(misfit(status)),
        Hold::NotReading => "the agent is not reading its input",
        Hold::NotTaken => "not delivered: the agent did not take the line; it is in the inbox and will be tried again",
    };
    Some(sentence.into())
}

pub fn misfit(status: &Status) -> String {
    format!(
        "the host table {} does not fit the prompt that this version or mode of the agent draws, so nothing is typed{}; \
         `{}` prints one that does",
        status.host.as_deref().unwrap_or_default(),
        if status.native_channel { ", and only its native channel wakes it" } else { "" },
        probe_command(status),
    )
}

pub fn probe_command(status: &Status) -> String {
    let program = status.command.get(..=crate::host::program_index(&status.command)).unwrap_or_default();
    let start = ["scratchpad", "probe", "--host", status.host.as_deref().unwrap_or_default(), "--"];
    shlex::try_join(start.into_iter().chain(program.iter().map(String::as_str))).unwrap_or_default()
}

/// The same, if the hold will not end with nobody's help.
pub fn lasting_hold(status: &Status) -> Option<String> {
    // An agent shows these while it starts. If one lasts, there is an alert.
    let is_starting = |hold| {
        status.agent == AgentState::Working
            && matches!(hold, Hold::Exited | Hold::LineMode | Hold::NoPaste | Hold::NotReading | Hold::NoPrompt)
    };
    status.hold.filter(|hold| !hold.passes() && !is_starting(*hold)).and_then(|_| hold(status))
}

/// Such as `at its prompt`, `limited until 14:00` or `failed: login`.
pub fn state(status: &Status) -> String {
    match status.agent {
        AgentState::Working if status.alerts.contains(&Alert::StillScreen) => cause(Cause::StillScreen),
        AgentState::Working => "working".into(),
        AgentState::AtPrompt => "at its prompt".into(),
        AgentState::Waiting => cause(Cause::Waiting(status.waiting_at.unwrap_or(WaitingAt::UnknownScreen))),
        AgentState::Limited => cause(Cause::Limited { until: status.limited_until }),
        AgentState::Failed => cause(Cause::Failed(status.failure.unwrap_or(Failure::Unknown))),
        AgentState::Dormant => "dormant".into(),
        AgentState::Stopped => "stopped".into(),
        AgentState::Exited => status.exit.map_or("exited".into(), |how| cause(Cause::Exited(how))),
    }
}

pub fn cause(cause: Cause) -> String {
    match cause {
        Cause::Stalled { prods: 0 } => "idle, not prodded".into(),
        Cause::Stalled { prods } => format!("idle, prodded {}", times(prods)),
        Cause::Waiting(WaitingAt::Dialog) => "at a dialog".into(),
        Cause::Waiting(WaitingAt::Draft) => "at a draft".into(),
        Cause::Waiting(WaitingAt::UnknownScreen) => "at a dialog or an unknown screen".into(),
        Cause::StillScreen => "working by its own word, on a still screen".into(),
        Cause::Limited { until: Some(until) } => format!("limited until {}", clock(until)),
        Cause::Limited { until: None } => "limited, with no reset time".into(),
        Cause::Failed(kind) => format!("failed: {}", failure(kind)),
        Cause::Exited(how) => format!("exited: {}", exit(how)),
    }
}

pub fn failure(failure: Failure) -> &'static str {
    match failure {
        Failure::Login => "login",
        Failure::Billing => "billing",
        Failure::Server => "server error",
        Failure::Context => "context full",
        Failure::Unknown => "unknown error",
        Failure::Crashes => "crashes in every turn",
    }
}

/// Such as `SIGKILL` or `code 1`.
pub fn exit(exit: Exit) -> String {
    match exit.signal {
        Some(number) => Signal::try_from(number).map_or(format!("signal {number}"), |signal| signal.to_string()),
        None => format!("code {}", exit.code.unwrap_or_default()),
    }
}

pub fn evidence(evidence: Evidence) -> &'static str {
    match evidence {
        Evidence::BoxEmptied => "the line left the box",
        Evidence::Read => "the agent's read",
    }
}

pub fn channel(channel: Channel) -> &'static str {
    match channel {
        Channel::Typing => "by typing",
        Channel::Hook => "by the host's hook",
        Channel::Native => "by the native channel",
    }
}

pub fn times(count: u32) -> String {
    match count {
        1 => "once".into(),
        2 => "twice".into(),
        count => format!("{count} times"),
    }
}

/// The local time of day, such as `09:40`, or `Jan 9 09:40` if it is not near.
pub fn clock(unix_seconds: u64) -> String {
    let format = if unix_seconds.abs_diff(unix_time()) < SAME_DAY_SECONDS { "%H:%M" } else { "%b %-d %H:%M" };
    let moment = i64::try_from(unix_seconds).ok().and_then(|seconds| Timestamp::from_second(seconds).ok());
    moment.unwrap_or_default().to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

/// Such as `T2, T5`.
pub fn tasks(numbers: impl IntoIterator<Item = u32>) -> String {
    let numbers: Vec<_> = numbers.into_iter().collect();
    let more = (numbers.len() > MOST_TASKS).then(|| format!("and {} more", numbers.len() - MOST_TASKS));
    join(numbers.iter().take(MOST_TASKS).map(|number| format!("T{number}")).chain(more), ", ")
}

/// What the operator is told.
pub fn alert(alert: Alert, status: &Status) -> String {
    let what = match alert {
        Alert::Held => hold(status).unwrap_or_default(),
        Alert::TableMisfit => misfit(status),
        Alert::NudgeIgnored => "it was nudged and has not read; it may have hit a usage limit".into(),
        Alert::Waiting => format!("it is {}, and nobody is attached", state(status)),
        Alert::StillScreen => "it says that it works, and its screen has long been still".into(),
        Alert::LongTurn => "it has long been in one turn, with no sign of progress".into(),
        Alert::Limited | Alert::Failed => state(status),
        Alert::Stalled => format!("it has stopped short, {}", state(status)),
        Alert::Standstill => {
            "every agent on its pads is at rest, and unfinished tasks are blocked, wait, or have no running owner"
                .into()
        }
        Alert::Exited if status.restarts > 0 => {
            format!("{} (restarts: {}); it is not started again", state(status), status.restarts)
        }
        Alert::Exited => state(status),
    };
    let waits = status.memberships.iter().filter(|it| !it.unread.is_empty()).map(|it| {
        let verb = if it.waiting.len() == 1 { "waits" } else { "wait" };
        format!("{} {verb} for {} on {}", it.waiting.join(", "), it.author, it.pad)
    });
    let owns = status.memberships.iter().filter(|it| !it.tasks.is_empty()).map(|it| {
        let prods: u32 = it.tasks.iter().filter(|task| task.state == TaskState::Stalled).map(|task| task.prods).sum();
        let prodded = if prods > 0 { format!(", prodded {}", times(prods)) } else { String::new() };
        format!("; it owns {} on {}{prodded}", tasks(it.tasks.iter().map(|task| task.task)), it.pad)
    });
    let waits = Some(join(waits, "; ")).filter(|waits| !waits.is_empty()).map_or(String::new(), |waits| waits + ": ");
    format!("{waits}{what}{}", join(owns, ""))
}

/// The title and body of the section that tells a task's opener.
pub fn notice(notice: &Notice, owner: &Author) -> (String, String) {
    let advice = match notice.cause {
        Cause::Limited { .. } => "It carries on by itself after the reset. If the work cannot wait, hand it over.",
        _ => "It will not go on by itself. Hand the work over to another agent, or tell your operator.",
    };
    let title = format!("{} held up by {owner}: {}", tasks(notice.tasks.iter().copied()), cause(notice.cause));
    (title, format!("{advice} This notice needs no answer."))
}
