//! Times as Unix seconds, and the ways they are written.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::error::{Error, Result};

pub const DAY: i64 = 86_400;

pub fn parse(text: &str) -> Option<i64> {
    text.parse::<Timestamp>().ok().map(Timestamp::as_second)
}

/// Displays as UTC in whole seconds, with `Z`.
pub fn stamp(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap_or_default()
}

/// Rounded down to minutes, hours or days.
pub fn age(then: i64, now: i64) -> String {
    match (now - then).max(0) {
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..DAY => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / DAY),
    }
}

/// `90s`, `1h30m`, `100ms`, `1.5d` or `0`.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let text = text.trim();
    let in_days = |days: &str| Duration::try_from_secs_f64(days.parse::<f64>().ok()? * DAY as f64).ok();
    let parsed = match text {
        "0" => Some(Duration::ZERO),
        _ => text.strip_suffix('d').and_then(in_days).or_else(|| text.parse::<SignedDuration>().ok()?.try_into().ok()),
    };
    // The bound keeps every later sum of a time and a duration in range.
    parsed
        .filter(|duration| duration.as_secs() < 1 << 40)
        .ok_or_else(|| Error::plain(format!("{text:?} is not a duration; write it like 90s, 1h30m, 100ms or 1.5d")))
}
