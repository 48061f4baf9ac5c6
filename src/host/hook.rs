//! The `hook` table: what a host sends to `inbox --hook`, and what it takes back.

use super::outcome::Conditions;
use super::template::placeholders;
use super::{OutcomeRules, fill, require};
use scratchpad_proto::{HookEvent, HookOrigin, SessionStart, ToolChange};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    /// By the host's own name for each.
    events: BTreeMap<String, Event>,
    /// Tools that run a subagent to its end, in a host whose events do not name the subagent.
    #[serde(default)]
    delegating_tools: Vec<String>,
    /// How the host's settings name a hook that runs `{command}`.
    #[serde(default = "bare_command")]
    entry: Value,
    /// How they name a hook that runs `inbox --listen` in the background, and wakes the model with its output.
    pub(super) listener: Option<Value>,
    #[serde(default)]
    input: InputFields,
    #[serde(default = "usual_output")]
    output: Value,
    /// What the hook prints at a conversation's start reaches the model too.
    #[serde(default)]
    pub start_adds_context: bool,
    /// A compaction counts as such a start.
    #[serde(default)]
    pub starts_after_compaction: bool,
    approval: Option<Approval>,
    neighbours: Option<Neighbours>,
}

/// For a host that can run other conversations beside the agent's, with the same hooks.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Neighbours {
    /// The variable that tells a hook which of the host's processes runs it.
    process_variable: String,
    /// What the start of such a conversation looks like.
    start: Conditions,
}

/// How the hook lets a pad command run without a dialog.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Approval {
    /// The host's tool for shell commands.
    tool: String,
    output: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    ConversationStarted,
    ToolStarted,
    ToolFinished,
    /// The last of the calls that the model made together.
    LastToolFinished,
    NoToolRunning,
    TurnEnded,
    Prompted,
    Working,
    Blocked,
    Idle,
    ApprovalWanted,
}

/// JSON pointers into what the host sends.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct InputFields {
    event: String,
    conversation: String,
    subagent: String,
    tool: String,
    command: String,
}

impl Default for InputFields {
    fn default() -> Self {
        Self {
            event: "/hook_event_name".into(),
            conversation: "/session_id".into(),
            subagent: "/agent_id".into(),
            tool: "/tool_name".into(),
            command: "/tool_input/command".into(),
        }
    }
}

fn bare_command() -> Value {
    "{command}".into()
}

fn usual_output() -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": "{event}", "additionalContext": "{pointer}" } })
}

/// JSON, or plain text for a string.
fn printed(output: &Value) -> String {
    output.as_str().map_or_else(|| output.to_string(), str::to_owned)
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

    pub fn has_event(&self, name: &str) -> bool {
        self.events.contains_key(name)
    }

    pub(super) fn reports_outcomes(&self) -> bool {
        self.events.values().any(|event| *event == Event::Idle)
    }

    /// `None` also for an event that only tells whose tools run, or asks for an approval.
    pub fn event_named(&self, name: &str) -> Option<HookEvent> {
        match self.events.get(name)? {
            Event::ConversationStarted => Some(HookEvent::ConversationStarted),
            Event::ToolFinished | Event::LastToolFinished => Some(HookEvent::ToolFinished),
            Event::TurnEnded => Some(HookEvent::TurnEnded),
            Event::Prompted => Some(HookEvent::Prompted),
            Event::Working => Some(HookEvent::Working),
            Event::Blocked => Some(HookEvent::Blocked),
            Event::Idle => Some(HookEvent::Idle(None)),
            Event::ToolStarted | Event::NoToolRunning | Event::ApprovalWanted => None,
        }
    }

    pub fn event_in(&self, input: &Value, outcomes: Option<&OutcomeRules>) -> Option<HookEvent> {
        let outcome = || Some(outcomes?.judge(std::iter::once(((), input.clone())))?.1);
        match self.event_named(input.pointer(&self.input.event)?.as_str()?)? {
            HookEvent::Idle(_) => Some(HookEvent::Idle(outcome())),
            event => Some(event),
        }
    }

    /// The shell command that the host asks about, and what to print if it may run.
    pub fn request_in<'a>(&self, input: &'a Value) -> Option<(&'a str, String)> {
        let (text, approval) = (|pointer| input.pointer(pointer)?.as_str(), self.approval.as_ref()?);
        let asks = self.events.get(text(&self.input.event)?) == Some(&Event::ApprovalWanted);
        (asks && text(&self.input.tool)? == approval.tool)
            .then_some((text(&self.input.command)?, printed(&approval.output)))
    }

    pub fn conversation_in(&self, input: &Value) -> Option<String> {
        input.pointer(&self.input.conversation)?.as_str().map(str::to_owned)
    }

    pub fn origin_in(&self, input: &Value) -> HookOrigin {
        let text = |pointer: &str| input.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let (tool, command) = (text(&self.input.tool), text(&self.input.command));
        let delegates = self.delegating_tools.iter().any(|name| name == tool);
        let tools = self.events.get(text(&self.input.event)).and_then(|event| match event {
            Event::ToolStarted if delegates => Some(ToolChange::DelegationStarted),
            Event::ToolStarted => Some(ToolChange::Started {
                names_scratchpad: [tool, command].iter().any(|it| it.contains("scratchpad")),
            }),
            Event::ToolFinished => delegates.then_some(ToolChange::DelegationEnded),
            Event::LastToolFinished | Event::NoToolRunning | Event::TurnEnded => Some(ToolChange::AllEnded),
            // Compaction is such a start too, and comes in the middle of a turn.
            Event::ConversationStarted => None,
            Event::Prompted | Event::Working | Event::Blocked | Event::Idle | Event::ApprovalWanted => None,
        });
        let subagent = input.pointer(&self.input.subagent).filter(|id| !id.is_null()).map(Value::to_string);
        let process = self.neighbours.as_ref().and_then(|it| std::env::var(&it.process_variable).ok());
        let is_beside = self.neighbours.as_ref().is_some_and(|it| it.start.hold_for(input));
        let start = if is_beside { SessionStart::Beside } else { SessionStart::Instead };
        let start = (self.event_in(input, None) == Some(HookEvent::ConversationStarted)).then_some(start);
        HookOrigin { subagent, tools, process, start }
    }

    /// What to print so that the host shows `pointer` to its model.
    pub fn answer(&self, input: &Value, pointer: &str) -> String {
        let event = input.pointer(&self.input.event).cloned().unwrap_or_default();
        printed(&fill(&self.output, &[("{event}", event), ("{pointer}", pointer.into())]))
    }

    pub(super) fn check(&self, host: &str) -> Result<(), String> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        require(
            host.starts_with(|first: char| first.is_ascii_alphanumeric()) && host.chars().all(is_plain),
            "hook puts the host's name into a shell command, so name it with letters, digits, `-`, `_` and `.`",
        )?;
        require(!self.events.is_empty(), "hook.events is empty; name at least one of the host's events")?;
        require(
            placeholders(&self.entry) == ["{command}"],
            "hook.entry must have one value that is exactly \"{command}\"",
        )?;
        require(
            self.approval.is_some() == self.events.values().any(|event| *event == Event::ApprovalWanted),
            "hook.approval goes together with an `approval_wanted` event",
        )?;
        let InputFields { event, conversation, subagent, tool, command } = &self.input;
        require(
            [event, conversation, subagent, tool, command].iter().all(|pointer| pointer.starts_with('/')),
            "hook.input takes JSON pointers, which start with `/`",
        )?;
        require(
            placeholders(&self.output).into_iter().filter(|name| *name != "{event}").eq(["{pointer}"]),
            "hook.output must have the string \"{pointer}\", once, and may have \"{event}\"",
        )
    }
}
