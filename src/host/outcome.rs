//! How a turn ended, read from the records that a host appends to its conversation's file, or from its hook's input.

use super::require;
use scratchpad_proto::{Failure, Outcome};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutcomeRules {
    rules: Vec<Rule>,
    #[serde(default)]
    resets: Vec<Reset>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    r#where: Conditions,
    is: Kind,
    #[serde(default)]
    resumes_by_itself: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Success,
    Limited,
    Login,
    Billing,
    Server,
    Context,
    Unknown,
}

/// Where a record says when a usage limit resets.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Reset {
    at: String,
    #[serde(default)]
    r#where: Conditions,
}

/// JSON pointers, each with a glob for its value. A value that is no string counts as its JSON text.
#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct Conditions(BTreeMap<String, String>);

impl Conditions {
    pub(super) fn hold_for(&self, record: &Value) -> bool {
        self.0.iter().all(|(pointer, pattern)| {
            let text = record.pointer(pointer).map(|value| value.as_str().map_or(value.to_string(), str::to_owned));
            text.is_some_and(|text| glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(&text)))
        })
    }
}

impl OutcomeRules {
    pub(super) fn check(&self) -> Result<(), String> {
        require(self.rules.iter().all(|rule| !rule.r#where.0.is_empty()), "outcome.rules has an empty `where`")?;
        let conditions = self.rules.iter().map(|rule| &rule.r#where).chain(self.resets.iter().map(|it| &it.r#where));
        let mut pairs = conditions.flat_map(|conditions| &conditions.0);
        let mut pointers = pairs.clone().map(|(pointer, _)| pointer).chain(self.resets.iter().map(|reset| &reset.at));
        require(pointers.all(|it| it.starts_with('/')), "outcome takes JSON pointers, which start with a slash")?;
        pairs.try_for_each(|(_, pattern)| match glob::Pattern::new(pattern) {
            Ok(_) => Ok(()),
            Err(fault) => Err(format!("outcome has the pattern {pattern:?}: {fault}")),
        })
    }

    /// `records` come newest first. Returns the key of the first that a rule fits, and what it says.
    pub fn judge<K>(&self, mut records: impl Iterator<Item = (K, Value)>) -> Option<(K, Outcome)> {
        let (key, record, rule) =
            records.find_map(|(key, record)| Some((key, record.clone(), self.rule_for(&record)?)))?;
        let outcome = match rule.is {
            Kind::Success => Outcome::Success,
            Kind::Limited => {
                // A record from an earlier turn would be about an earlier limit.
                let same_turn = records.map(|(_, record)| record).take_while(|record| self.rule_for(record).is_none());
                let until = std::iter::once(record).chain(same_turn).find_map(|record| self.reset_in(&record));
                Outcome::Limited { until, resumes_by_itself: rule.resumes_by_itself }
            }
            Kind::Login => Outcome::Failed(Failure::Login),
            Kind::Billing => Outcome::Failed(Failure::Billing),
            Kind::Server => Outcome::Failed(Failure::Server),
            Kind::Context => Outcome::Failed(Failure::Context),
            Kind::Unknown => Outcome::Failed(Failure::Unknown),
        };
        Some((key, outcome))
    }

    fn rule_for(&self, record: &Value) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.r#where.hold_for(record))
    }

    fn reset_in(&self, record: &Value) -> Option<u64> {
        let mut fitting = self.resets.iter().filter(|reset| reset.r#where.hold_for(record));
        fitting.find_map(|reset| unix_time_in(record.pointer(&reset.at)?))
    }
}

/// Seconds or milliseconds, as a number or as text, or else an RFC 3339 time.
fn unix_time_in(value: &Value) -> Option<u64> {
    /// As seconds this is past the year 5000, and as milliseconds it is in 1973.
    const FIRST_MILLISECONDS: f64 = 1e11;
    let from_text =
        |text: &str| text.parse().ok().or_else(|| Some(text.parse::<jiff::Timestamp>().ok()?.as_second() as f64));
    let number = value.as_f64().or_else(|| from_text(value.as_str()?))?;
    Some(if number < FIRST_MILLISECONDS { number } else { number / 1000.0 } as u64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_reset_is_read_however_a_host_writes_it() {
        let forms = json!([1800000000, 1800000000.5, 1800000000123_u64, "1800000000", "2027-01-15T09:00:00+01:00"]);
        assert!(forms.as_array().unwrap().iter().all(|form| unix_time_in(form) == Some(1_800_000_000)));
        assert_eq!(unix_time_in(&json!("soon")), None);
    }
}
