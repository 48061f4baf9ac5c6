//! Claude Code: its own environment and a writable store, through `--settings`.

use super::arguments::{Argument, last_value};
use super::{Additions, Needs};
use crate::error::{Error, Result};
use crate::setup::{Agent, SESSION_START};
use serde_json::{Value, json};

const SETTINGS: [&str; 1] = ["--settings"];

pub fn add(arguments: &mut Vec<Argument>, needs: &Needs, additions: &mut Additions) -> Result<()> {
    // A second `--settings` replaces the first, so the user's are folded into ours.
    let mut settings = last_value(arguments, &SETTINGS).map_or(Ok(json!({})), read_settings)?;
    // The agents view moves a session to a daemon that keeps the first launch's environment.
    let variables = needs.variables.iter().map(|(name, value)| (name.to_string(), json!(value)));
    let ours = json!({
        "env": Value::from_iter(variables),
        "sandbox": { "filesystem": { "allowWrite": needs.writable } },
        // `/clear` and `/resume` change the conversation, and a restart must follow.
        "hooks": { SESSION_START: [Agent::Claude.hook()] },
    });
    merge(&mut settings, ours);
    // A file, because a command line is public and this holds the launch's secret.
    let file = needs.private.write("settings.json", settings.to_string().as_bytes())?;
    arguments.retain(|argument| !argument.is(&SETTINGS));
    arguments.insert(0, Argument::option(&[SETTINGS[0], &file.to_string_lossy()]));
    additions.shown.push(format!("--settings {} (env, sandbox.filesystem.allowWrite, a hook)", file.display()));
    Ok(())
}

fn read_settings(value: &str) -> Result<Value> {
    let text = match value.trim_start().starts_with('{') {
        true => value.to_owned(),
        false => std::fs::read_to_string(value).map_err(|error| Error::io(format!("--settings {value}"), error))?,
    };
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        Error::plain(format!("Claude's --settings is not JSON ({error}); mend it, or use `exec --plain`"))
    })
}

fn merge(theirs: &mut Value, ours: Value) {
    match (theirs, ours) {
        (Value::Object(theirs), Value::Object(ours)) => {
            ours.into_iter().for_each(|(key, value)| merge(theirs.entry(key).or_insert(Value::Null), value));
        }
        (Value::Array(theirs), Value::Array(ours)) => theirs.extend(ours),
        (theirs, ours) => *theirs = ours,
    }
}
