//! `inbox --hook HOST`: tells an agent of unread sections between tool calls, and the relay of its conversation.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use scratchpad_proto::Report;
use serde::Deserialize;
use serde_json::json;

use super::Global;
use crate::control::{self, OwnRelay};
use crate::error::{Error, Result};
use crate::setup::{Agent, HOOK_MEMORY_VARIABLE};
use crate::store::Store;
use crate::sys::user_dirs;
use crate::wake::pointer::pointer;

/// The host waits for its hook, so neither an open stdin nor a hung relay may keep it longer.
const PATIENCE: Duration = Duration::from_secs(3);
const REPEAT_AFTER: Duration = Duration::from_secs(60);

/// What all three hosts send on stdin.
#[derive(Default, Deserialize)]
struct Event {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    /// Set inside a subagent, which is not who the pointer is for.
    agent_id: Option<String>,
}

pub fn run(host: &str, global: &Global) -> Result<ExitCode> {
    let agent = Agent::named(host).ok_or_else(|| {
        Error::plain(format!("there is no hook format for {host:?}; there are: claude, codex, gemini"))
    })?;
    let (dir, (sender, receiver)) = (global.dir.clone(), mpsc::channel());
    std::thread::spawn(move || sender.send(news(agent, dir)));
    if let Ok(Some(text)) = receiver.recv_timeout(PATIENCE) {
        let output = json!({ "hookEventName": agent.after_tool_event(), "additionalContext": text });
        let _ = writeln!(io::stdout(), "{}", json!({ "hookSpecificOutput": output }));
    }
    Ok(ExitCode::SUCCESS)
}

/// Every failure is silence: the relay still has the wake, and types it when the turn ends.
fn news(agent: Agent, dir: Option<PathBuf>) -> Option<String> {
    // Read even outside `exec`, or the host would be writing to a closed pipe.
    let event = read_event().unwrap_or_default();
    let relay = OwnRelay::from_env().filter(|_| event.agent_id.is_none())?.in_conversation(event.session_id);
    let due = control::due_in(&relay.tell(&Store::existing(dir.as_deref())?, Report::Asked { pad: None }).ok()?);
    if due.is_empty() || event.hook_event_name.is_some_and(|name| name != agent.after_tool_event()) {
        return None;
    }
    let text = pointer(&due);
    if let Some(memory) = std::env::var_os(HOOK_MEMORY_VARIABLE).map(PathBuf::from) {
        if was_just_told(&memory, &text) {
            return None;
        }
        let _ = user_dirs::write_private(&memory, text.as_bytes());
    }
    Some(text)
}

fn read_event() -> Option<Event> {
    let input = Some(io::stdin().lock()).filter(|input| !input.is_terminal())?;
    serde_json::Deserializer::from_reader(input).into_iter().next()?.ok()
}

fn was_just_told(memory: &Path, text: &str) -> bool {
    let age = memory.metadata().and_then(|file| file.modified()).ok().and_then(|written| written.elapsed().ok());
    age.is_some_and(|age| age < REPEAT_AFTER) && std::fs::read_to_string(memory).is_ok_and(|told| told == text)
}
