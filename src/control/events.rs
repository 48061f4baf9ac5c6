//! A relay's event as one line of JSON: what `relay events` prints, and what the journal keeps.

use super::words;
use scratchpad_proto::{AgentState, Alert, Channel, Event, Status};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventName {
    Present,
    State,
    Changed,
    Nudged,
    Prodded,
    Alerted,
    Restarted,
    Ended,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventLine {
    /// Unix seconds, to the millisecond.
    pub ts: f64,
    /// The relay's name, or else its pid.
    pub name: String,
    pub event: EventName,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<AgentState>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alert: Option<Alert>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub channel: Option<Channel>,
    /// The state or the alert in words, for people.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl EventLine {
    pub fn new(ts_ms: u64, event: Event, status: &Status) -> Self {
        let (name, alert, channel) = match event {
            Event::Present => (EventName::Present, None, None),
            Event::State => (EventName::State, None, None),
            Event::Changed => (EventName::Changed, None, None),
            Event::Nudged(channel) => (EventName::Nudged, None, Some(channel)),
            Event::Prodded(channel) => (EventName::Prodded, None, Some(channel)),
            Event::Alerted(alert) => (EventName::Alerted, Some(alert), None),
            Event::Restarted => (EventName::Restarted, None, None),
            Event::Ended => (EventName::Ended, None, None),
        };
        let state = matches!(event, Event::Present | Event::State).then_some(status.agent);
        Self {
            ts: ts_ms as f64 / 1000.0,
            name: status.name.clone().unwrap_or(status.pid.to_string()),
            event: name,
            state,
            alert,
            channel,
            text: alert.map(|alert| words::alert(alert, status)).or(state.map(|_| words::state(status))),
        }
    }
}
