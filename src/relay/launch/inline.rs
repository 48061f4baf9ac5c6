//! Settings that a host takes as JSON in a variable, with the operator's own merged into them.

use super::settings::merge;
use crate::error::{Error, Result};
use crate::host::InlineSettings;
use crate::store::locate::variable;
use serde_json::{Map, Value};
use std::io::ErrorKind;

/// The value for the variable `name`. `fill` completes each string of the table's.
pub fn value(name: &str, table: &InlineSettings, fill: &impl Fn(&String) -> String) -> Result<String> {
    let mut settings = Map::new();
    if let Some(file) = table.overrides.as_ref().map(|file| file.path()) {
        settings = match std::fs::read_to_string(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Map::new(),
            text => parse(&file.to_string_lossy(), &text.map_err(|error| Error::io(file.display(), error))?)?,
        };
        settings.retain(|key, _| table.lists.contains_key(key));
    }
    settings.extend(parse(name, &variable(name).unwrap_or_default())?);
    let mut settings = Value::Object(settings);
    merge(
        &mut settings,
        table.lists.iter().map(|(key, items)| (key, items.iter().map(fill).collect::<Value>())).collect(),
    );
    Ok(settings.to_string())
}

fn parse(source: &str, text: &str) -> Result<Map<String, Value>> {
    let parsed: std::result::Result<Option<_>, _> =
        jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default());
    parsed.map(Option::unwrap_or_default).map_err(|error| {
        Error::plain(format!("the agent's {source} is not a JSON object ({error}); mend it, or use `exec --plain`"))
    })
}
