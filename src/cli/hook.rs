//! `inbox --hook HOST`: tells an agent who it is and what is unread, and the relay of its conversation.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use scratchpad_proto::{HookEvent, Report};
use serde_json::Value;

use super::Global;
use crate::control::brief::introduction;
use crate::control::{self, OwnRelay};
use crate::error::{Error, Result};
use crate::host::{Hook, Hosts, OutcomeRules};
use crate::setup::runs_only_pad_commands;
use crate::store::Store;
use crate::user_config::UserConfig;
use crate::wake::pointer::pointer;

/// The host waits for its hook, so neither an open stdin nor a hung relay may keep it longer.
const PATIENCE: Duration = Duration::from_secs(3);

pub fn run(host: &str, global: &Global) -> Result<ExitCode> {
    let ((hook, outcomes), dir, (sender, receiver)) = (tables_of(host)?, global.dir.clone(), mpsc::channel());
    std::thread::spawn(move || sender.send(respond(&hook, outcomes.as_ref(), dir)));
    if let Ok(Some(answer)) = receiver.recv_timeout(PATIENCE) {
        let _ = writeln!(io::stdout(), "{answer}");
    }
    Ok(ExitCode::SUCCESS)
}

fn tables_of(host: &str) -> Result<(Hook, Option<OutcomeRules>)> {
    let find = |hosts: Hosts| {
        hosts.part(host, "hook", |host| host.hook.as_ref()).map(|(host, hook)| (hook.clone(), host.outcome.clone()))
    };
    match UserConfig::hosts_with(host) {
        Ok(hosts) => find(hosts).map_err(Error::plain),
        // A slip in the config must not cut running agents off from their relays.
        Err(fault) => Hosts::with(Vec::new()).and_then(find).map_err(|_| fault),
    }
}

/// Tells the relay of the event, and returns what to print.
/// Every failure is silence: the relay still has the wake, and types it when the turn ends.
fn respond(hook: &Hook, outcomes: Option<&OutcomeRules>, dir: Option<PathBuf>) -> Option<String> {
    // Read even outside `exec`, or the host would be writing to a closed pipe.
    let input = read_input()?;
    if let Some((command, approval)) = hook.request_in(&input) {
        return runs_only_pad_commands(command).then_some(approval);
    }
    let (event, relay) = (hook.event_in(&input, outcomes), relay_for(hook, &input)?);
    // Any other event still tells which conversation this is, and whose tools run.
    let report = event.map_or(Report::Asked { pad: None }, Report::Hook);
    let store = Store::existing(dir.as_deref())?;
    let ack = relay.tell(&store, report).ok()?;
    let is_heard = event == Some(HookEvent::ToolFinished)
        || event == Some(HookEvent::ConversationStarted) && hook.start_adds_context;
    let brief = ack.brief.as_ref().filter(|_| is_heard && relay.tell(&store, Report::Briefed).is_ok());
    let due = Some(control::due_in(&ack)).filter(|due| is_heard && !due.is_empty());
    let texts: Vec<_> =
        brief.map(|it| introduction(&it.brief)).into_iter().chain(due.map(|due| pointer(&due))).collect();
    (!texts.is_empty()).then(|| hook.answer(&input, &texts.join("\n")))
}

/// The relay, as the hook of this host speaks to it.
pub fn own_relay(host: &str) -> Result<Option<OwnRelay>> {
    let (hook, _) = tables_of(host)?;
    Ok(read_input().and_then(|input| relay_for(&hook, &input)))
}

fn relay_for(hook: &Hook, input: &Value) -> Option<OwnRelay> {
    Some(OwnRelay::from_env()?.in_hook(hook.origin_in(input), hook.conversation_in(input)))
}

fn read_input() -> Option<Value> {
    let input = Some(io::stdin().lock()).filter(|input| !input.is_terminal())?;
    serde_json::Deserializer::from_reader(input).into_iter().next()?.ok()
}
