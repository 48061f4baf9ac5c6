//! The `hook` table: what a host sends to `inbox --hook`, and what it takes back.

use super::template::placeholders;
use super::{fill, require};
use scratchpad_proto::HookEvent;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    /// By the host's own name for each.
    events: BTreeMap<String, HookEvent>,
    /// How the host's settings name a hook that runs `{command}`.
    entry: Value,
    #[serde(default)]
    input: InputFields,
    #[serde(default = "usual_output")]
    output: Value,
}

/// JSON pointers into what the host sends.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct InputFields {
    event: String,
    conversation: String,
    subagent: String,
}

impl Default for InputFields {
    fn default() -> Self {
        Self { event: "/hook_event_name".into(), conversation: "/session_id".into(), subagent: "/agent_id".into() }
    }
}

fn usual_output() -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": "{event}", "additionalContext": "{pointer}" } })
}

impl Hook {
    pub fn command(host: &str) -> String {
        // The host also runs it outside `exec`, where the program may not be on the PATH.
        format!("scratchpad inbox --hook {host} 2>/dev/null || true")
    }

    /// One element of an event's list in the host's settings.
    pub fn entry(&self, host: &str) -> Value {
        fill(&self.entry, &[("{command}", Self::command(host).into())])
    }

    pub fn event_named(&self, name: &str) -> Option<HookEvent> {
        self.events.get(name).copied()
    }

    pub fn event_in(&self, input: &Value) -> Option<HookEvent> {
        self.event_named(input.pointer(&self.input.event)?.as_str()?)
    }

    pub fn conversation_in(&self, input: &Value) -> Option<String> {
        input.pointer(&self.input.conversation)?.as_str().map(str::to_owned)
    }

    pub fn is_from_subagent(&self, input: &Value) -> bool {
        input.pointer(&self.input.subagent).is_some_and(|id| !id.is_null())
    }

    /// What to print so that the host shows `pointer` to its model: JSON, or plain text if the template is a string.
    pub fn answer(&self, input: &Value, pointer: &str) -> String {
        let event = input.pointer(&self.input.event).cloned().unwrap_or_default();
        match fill(&self.output, &[("{event}", event), ("{pointer}", pointer.into())]) {
            Value::String(text) => text,
            output => output.to_string(),
        }
    }

    pub(super) fn check(&self, host: &str) -> Result<(), String> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        require(
            host.starts_with(|first: char| first.is_ascii_alphanumeric()) && host.chars().all(is_plain),
            "hook puts the host's name into a shell command, so name it with letters, digits, `-`, `_` and `.`",
        )?;
        require(!self.events.is_empty(), "hook.events is empty; name at least one of the host's events")?;
        require(placeholders(&self.entry) == ["{command}"], "hook.entry must have the string \"{command}\", once")?;
        let InputFields { event, conversation, subagent } = &self.input;
        require(
            [event, conversation, subagent].iter().all(|pointer| pointer.starts_with('/')),
            "hook.input takes JSON pointers, which start with `/`",
        )?;
        require(
            placeholders(&self.output).into_iter().filter(|name| *name != "{event}").eq(["{pointer}"]),
            "hook.output must have the string \"{pointer}\", once, and may have \"{event}\"",
        )
    }
}
