use crate::cli::{Global, output::Text};
use crate::control::{self, RelayInfo, fleet::age, words};
use crate::error::Result;
use crate::pad::Seen;
use crate::pad::join;
use crate::store::Store;
use crate::sys::user_dirs;
use scratchpad_proto::{Membership, PadState};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub fn run(store: &Store, global: &Global) -> Result<ExitCode> {
    let relays = control::survey(store);
    global.output().print(&relays, |text| {
        if relays.is_empty() {
            text.line(NO_RELAYS)?;
        }
        relays.iter().try_for_each(|relay| describe(text, relay))
    })?;
    Ok(ExitCode::SUCCESS)
}

pub const NO_RELAYS: &str = "no relay is running on this store; start one with: scratchpad exec -- codex";

fn describe(text: &mut Text, RelayInfo { status, socket, problem }: &RelayInfo) -> std::io::Result<()> {
    let command = shlex::try_join(status.command.iter().map(String::as_str)).unwrap_or_default();
    text.heading(format_args!("▸ pid {}  {command}", status.pid))?;
    let short = |socket: &PathBuf| {
        socket.strip_prefix(user_dirs::home()).map_or(socket.clone(), |rest| Path::new("~").join(rest))
    };
    let learned =
        status.learned_mark.as_ref().map(|mark| format!("learned mark {mark:?}, a weaker check than a host table"));
    let table = status.host.as_ref().map(|host| match status.alerts.contains(&scratchpad_proto::Alert::TableMisfit) {
        true => words::misfit(status),
        false => format!("host table {host}"),
    });
    let last = status
        .last_nudge
        .as_ref()
        .map(|last| format!(", last {} ago {}: {}", age(last.ts), words::channel(last.channel), last.line));
    let restarts = (status.restarts > 0).then(|| format!("restarts: {}", status.restarts));
    let agent = [Some(words::state(status)), status.detached.then(|| "detached".into()), restarts];
    let rows = [
        ("name", status.name.clone()),
        ("machine", status.machine.clone()),
        ("socket", socket.as_ref().map(|socket| short(socket).display().to_string())),
        ("problem", problem.as_ref().map(|problem| format!("{problem}; this is what it last wrote down"))),
        ("agent", Some(join(agent.iter().flatten(), ", "))),
        ("prompt", table.or(learned)),
        ("channel", status.native_channel.then(|| "native, beside typing".into())),
        ("added", Some(status.additions.join(" ")).filter(|added| !added.is_empty())),
        ("nudges", Some(format!("{}{}", status.nudges, last.unwrap_or_default()))),
        ("holding", words::hold(status)),
    ];
    let notes = status.notes.iter().map(|note| ("note", Some(note.clone())));
    for (label, value) in rows.into_iter().chain(notes) {
        value.map_or(Ok(()), |value| text.line(format_args!("  {label:<8} {value}")))?;
    }
    text.line(if status.memberships.is_empty() {
        "  watching nothing: the agent has not posted to or joined a pad"
    } else {
        "  watching"
    })?;
    status.memberships.iter().try_for_each(|pad| {
        text.line(format_args!("    {:<19} as {:<7} from §{:<4} {}", pad.pad, pad.author, pad.since, pad_state(pad)))
    })
}

fn pad_state(pad: &Membership) -> String {
    let state = match pad.state {
        PadState::Quiet => return "quiet".into(),
        PadState::Missing => return "missing".into(),
        PadState::Pending => "pending",
        PadState::Held => "held",
        PadState::Unconfirmed => "unconfirmed",
        PadState::Submitted => "submitted",
    };
    let carried = pad.latest_wake.as_ref().filter(|_| matches!(pad.state, PadState::Unconfirmed | PadState::Submitted));
    let channel = carried.map_or(String::new(), |it| format!(", {}", words::channel(it.channel)));
    format!("{state}: {} from {}{channel}", unread(pad), pad.waiting.join(", "))
}

/// Such as `§4-6, §9`.
pub fn unread(pad: &Membership) -> String {
    let sections = Seen::from(&pad.unread[..]);
    let ranges = sections.ranges().map(|range| range.into_inner());
    join(ranges.map(|(first, last)| if first == last { format!("§{first}") } else { format!("§{first}-{last}") }), ", ")
}
