//! A JSON settings file for one launch, with the operator's own merged into it.

use super::arguments::{Argument, last_value};
use super::{Additions, RelayAccess};
use crate::error::{Error, Result};
use crate::host::{LaunchSettings, fill};
use crate::store::locate::variable;
use serde_json::{Value, json};

pub fn add(
    table: &LaunchSettings,
    arguments: &mut Vec<Argument>,
    access: &RelayAccess,
    additions: &mut Additions,
) -> Result<()> {
    let (option, way_in) = (table.option.as_slice(), table.option.as_ref().or(table.variable.as_ref()));
    let way_in = way_in.map_or("", String::as_str);
    // A host reads only one such file, so ours would otherwise replace the operator's.
    let given = last_value(arguments, option).map(str::to_owned).or_else(|| variable(table.variable.as_ref()?));
    let mut settings = given.map_or(Ok(json!({})), |given| read(way_in, &given))?;
    let variables = access.variables.iter().map(|(name, value)| (name.to_string(), json!(value))).collect();
    let folders = access.writable.iter().map(|folder| folder.to_string_lossy()).collect();
    merge(&mut settings, fill(&table.contents, &[("{variables}", variables), ("{folders}", folders)]));

    let file = access.folder.write("settings.json", settings.to_string().as_bytes())?;
    let file = file.to_string_lossy();
    arguments.retain(|argument| !argument.is(option));
    arguments.splice(0..0, option.iter().map(|option| Argument::option(&[option, &file])));
    additions.environment.extend(table.variable.iter().map(|name| (name.clone(), file.to_string())));
    let keys = crate::pad::join(table.contents.as_object().into_iter().flat_map(|contents| contents.keys()), ", ");
    additions.shown.push(format!("{way_in}{}{file} ({keys})", if option.is_empty() { '=' } else { ' ' }));
    Ok(())
}

/// `given` is JSON, or the path of a file that holds some.
fn read(way_in: &str, given: &str) -> Result<Value> {
    let text = match given.trim_start().starts_with('{') {
        true => given.to_owned(),
        false => std::fs::read_to_string(given).map_err(|error| Error::io(format!("{way_in} {given}"), error))?,
    };
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        Error::plain(format!("the agent's {way_in} is not JSON ({error}); mend it, or use `exec --plain`"))
    })
}

pub fn merge(theirs: &mut Value, ours: Value) {
    match (theirs, ours) {
        (Value::Object(theirs), Value::Object(ours)) => {
            ours.into_iter().for_each(|(key, value)| merge(theirs.entry(key).or_insert(Value::Null), value));
        }
        (Value::Array(theirs), Value::Array(ours)) => theirs.extend(ours),
        (theirs, ours) => *theirs = ours,
    }
}
