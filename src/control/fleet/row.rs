//! One thing that the operator should know of.

use crate::control::unix_time;
use crate::pad::{PadRef, time};
use serde::Serialize;

/// Worst first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    NeedsYou,
    Stalled,
    Limited,
    Exited,
    Done,
}

impl Kind {
    pub fn label(self) -> &'static str {
        match self {
            Kind::NeedsYou => "NEEDS YOU",
            Kind::Stalled => "STALLED",
            Kind::Limited => "LIMITED",
            Kind::Exited => "EXITED",
            Kind::Done => "DONE",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Row {
    pub kind: Kind,
    /// An agent, a task such as `T4`, or a question such as `§12`.
    pub subject: String,
    /// It may hold what an agent wrote, so it must be escaped.
    pub text: String,
    /// Holds only fixed words, numbers, validated names and refs, and a quoted path from a launch record.
    pub command: String,
    /// The relay's name or pid.
    pub relay: Option<String>,
    /// Where the command must be run, if not here.
    pub machine: Option<String>,
    #[serde(rename = "ref")]
    pub pad: Option<PadRef>,
    pub task: Option<u32>,
    /// Set for a question to the operator.
    pub section: Option<u32>,
    /// When it began or happened, in Unix seconds.
    pub since: Option<u64>,
    /// The id of the relay that it is about.
    #[serde(skip)]
    pub member: Option<String>,
    /// The text holds the age of `since`, and so goes stale.
    #[serde(skip)]
    pub shows_age: bool,
}

/// A row about the store or the setup.
pub(super) fn fault(subject: &str, text: &str) -> Row {
    Row { subject: subject.into(), text: text.into(), command: "scratchpad doctor".into(), ..Row::default() }
}

/// Such as `40s` or `6h`.
pub fn age(then: u64) -> String {
    match unix_time().saturating_sub(then) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds => time::age(0, seconds as i64),
    }
}

/// When `age` will next say something else, in Unix seconds.
pub fn next_age_change(then: u64) -> u64 {
    let seconds = unix_time().saturating_sub(then);
    let unit = [time::DAY as u64, 3600, 60].into_iter().find(|unit| seconds >= *unit).unwrap_or(1);
    then.saturating_add((seconds / unit + 1) * unit)
}
