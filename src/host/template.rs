//! The parts of a host's table that are filled in when they are used.

use crate::store::locate::{expand_home, variable};
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;

/// A path that starts with `/`, `~` or `${NAME:-default}`, or else is relative to the working folder.
/// The default may be such a path itself.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct HomePath {
    variable: Option<String>,
    /// What stands at the start unless that variable is set.
    start: String,
    /// The same, where it has a variable of its own.
    inner: Option<Box<HomePath>>,
    rest: String,
}

impl TryFrom<String> for HomePath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let Some(reference) = text.strip_prefix("${") else {
            super::require(!text.starts_with('$'), &format!("write the start of {text:?} as ~ or ${{NAME:-default}}"))?;
            let (start, rest) = text.split_at(usize::from(text == "~" || text.starts_with("~/")));
            return Ok(Self { variable: None, start: start.into(), inner: None, rest: rest.into() });
        };
        let mut depth = 1;
        let closes = |letter| {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            depth == 0
        };
        let parts = reference.split_once(closes).and_then(|(inside, rest)| Some((inside.split_once(":-")?, rest)));
        let ((name, default), rest) =
            parts.ok_or_else(|| format!("write the variable in {text:?} as ${{NAME:-default}}"))?;
        let inner = default.starts_with('$').then(|| Self::try_from(default.to_owned())).transpose()?.map(Box::new);
        Ok(Self { variable: Some(name.into()), start: default.into(), inner, rest: rest.into() })
    }
}

impl HomePath {
    pub fn path(&self) -> PathBuf {
        (self.expanded_start() + &self.rest).into()
    }

    /// As a glob, in which a `[` in the name of the user's home is only a character.
    pub fn pattern(&self) -> String {
        let is_from_table = self.variable.as_deref().and_then(variable).is_none() && self.inner.is_none();
        match self.start.strip_prefix('~').filter(|_| is_from_table) {
            Some(below_home) => glob::Pattern::escape(&expand("~")) + below_home + &self.rest,
            None if is_from_table => self.start.clone() + &self.rest,
            None => glob::Pattern::escape(&self.expanded_start()) + &self.rest,
        }
    }

    /// The part that the table wrote, after its start.
    pub(super) fn template(&self) -> String {
        self.rest.clone()
    }

    /// Whether it means the same in every working folder.
    pub(super) fn is_anchored(&self) -> bool {
        self.inner.as_deref().is_some_and(Self::is_anchored)
            || self.start.starts_with(['~', '/'])
            || self.start.is_empty() && self.rest.starts_with('/')
    }

    fn expanded_start(&self) -> String {
        let default = || self.inner.as_ref().map_or(self.start.clone(), |inner| inner.path().to_string_lossy().into());
        expand(&self.variable.as_deref().and_then(variable).unwrap_or_else(default))
    }
}

fn expand(path: &str) -> String {
    let expanded: PathBuf = expand_home(path.as_ref()).unwrap_or(path.into()).components().collect();
    expanded.to_string_lossy().into()
}

/// Replaces each string that is exactly a placeholder with that placeholder's value.
pub fn fill(template: &Value, values: &[(&str, Value)]) -> Value {
    match template {
        Value::Array(items) => items.iter().map(|item| fill(item, values)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), fill(field, values))).collect(),
        _ => values.iter().find(|(name, _)| template == name).map_or(template, |(_, value)| value).clone(),
    }
}

/// The strings of a template that look like `{this}`.
pub(super) fn placeholders(template: &Value) -> Vec<&str> {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|letter| letter.is_ascii_lowercase() || letter == '_');
    match template {
        Value::Array(items) => items.iter().flat_map(placeholders).collect(),
        Value::Object(fields) => fields.values().flat_map(placeholders).collect(),
        Value::String(text) if text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).is_some_and(is_name) => {
            vec![text]
        }
        _ => Vec::new(),
    }
}

/// Refuses a `{name}` in the words of `key` that nothing would fill in.
pub(super) fn require_known(key: &str, words: &[String], known: &[&str]) -> Result<(), String> {
    let names = words.iter().flat_map(|word| {
        let opens = word.match_indices('{').filter(|(at, _)| !word[..*at].ends_with('$'));
        opens.filter_map(|(at, _)| word[at..].find('}').map(|length| &word[at..=at + length]))
    });
    let is_name = |it: &&str| it.len() > 2 && it.chars().all(|it| it.is_ascii_alphabetic() || "{_}".contains(it));
    match names.filter(is_name).find(|name| !known.contains(name)) {
        Some(unknown) => Err(format!("{key} has {unknown}; it takes {}", known.join(" and "))),
        None => Ok(()),
    }
}
