//! Times as Unix seconds, and the ways they are written.

use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Deserializer, de::Error as _};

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

/// A moment given as a duration before `now`, in RFC 3339, or as a local date with an optional time.
pub fn parse_moment(text: &str, now: i64, zone: impl FnOnce() -> TimeZone) -> Result<i64> {
    let ago = || Some(now - parse_duration(text).ok()?.as_secs() as i64);
    let local = || Some(zone().to_timestamp(text.parse().ok()?).ok()?.as_second());
    parse(text).or_else(ago).or_else(local).ok_or_else(|| {
        Error::plain(format!("{text:?} is not a time; write it like 2h, 2026-07-01, 2026-07-01T10:30 or in RFC 3339"))
    })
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

/// For a config file. The bound keeps the products of a duration and a count in range too.
pub fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    const LONGEST: Duration = Duration::from_secs(720 * 3600);
    let text = String::deserialize(deserializer)?;
    match parse_duration(&text).map_err(D::Error::custom)? {
        duration if duration <= LONGEST => Ok(duration),
        _ => Err(D::Error::custom(format!("{text:?} is not a duration of up to 720h"))),
    }
}
