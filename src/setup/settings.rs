//! Adds elements to the lists of a host's JSON settings, or takes them out. Comments and layout stay.

use super::Change;
use crate::error::{Error, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

/// One element of a list.
pub struct Entry {
    /// The keys that lead to the list. There is at least one.
    keys: Vec<String>,
    value: Value,
    /// If it is a hook, the command that it runs.
    command: Option<String>,
}

pub fn edit(change: Change, entries: &[Entry], undo: bool) -> Result<Change> {
    let fault = |cause: String| {
        Error::plain(format!("{}: {cause}. Nothing was changed; mend the file and try again", change.path.display()))
    };
    let before = change.before.as_deref().unwrap_or_default();
    let json = before.trim_start_matches('\u{feff}');
    let byte_order_mark = &before[..before.len() - json.len()];
    let options = ParseOptions { allow_missing_commas: false, ..Default::default() };
    let root = CstRootNode::parse(json, &options).map_err(|error| fault(error.to_string()))?;
    let object = root.object_value_or_create().ok_or_else(|| fault("it is not a JSON object".into()))?;
    let untouched = root.to_string();
    for entry in entries {
        if undo { entry.remove_from(&object) } else { entry.add_to(&object).map_err(fault)? }
    }
    let after = match root.to_string() {
        text if text == untouched => return Ok(change),
        text if text.split_whitespace().collect::<String>() == "{}" && !change.path.is_symlink() => None,
        text => Some(format!("{byte_order_mark}{text}")),
    };
    Ok(Change { after, ..change })
}

impl Entry {
    pub fn new<'a>(keys: impl Iterator<Item = &'a str>, value: Value, command: Option<String>) -> Self {
        Self { keys: keys.map(str::to_owned).collect(), value, command }
    }

    fn add_to(&self, root: &CstObject) -> Result<(), String> {
        let (mut object, last) = (root.clone(), self.keys.len() - 1);
        for (depth, key) in self.keys[..last].iter().enumerate() {
            let inner = property(&object, key, CstInputValue::Object(Vec::new())).object_value();
            object = inner.ok_or_else(|| format!("`{}` is not an object", self.keys[..=depth].join(".")))?;
        }
        let list = property(&object, &self.keys[last], CstInputValue::Array(Vec::new())).array_value();
        let list = list.ok_or_else(|| format!("`{}` is not a list", self.keys.join(".")))?;
        if !list.elements().iter().any(|element| self.is(element)) {
            if list.elements().is_empty() {
                list.ensure_multiline();
            }
            list.append(input(&self.value));
        }
        Ok(())
    }

    /// A list or object that this leaves blank goes too.
    fn remove_from(&self, root: &CstObject) {
        let (mut object, mut properties) = (Some(root.clone()), Vec::new());
        for key in &self.keys {
            let Some(property) = object.and_then(|object| last_named(&object, key)) else { return };
            object = property.object_value();
            properties.push(property);
        }
        let list = properties.last().and_then(CstObjectProp::array_value);
        let ours: Vec<_> = list.iter().flat_map(|list| list.elements()).filter(|element| self.is(element)).collect();
        if ours.is_empty() {
            return;
        }
        ours.into_iter().for_each(CstNode::remove);
        for emptied in properties.into_iter().rev() {
            let is_blank = |node: &CstNode| node.is_token() || node.is_whitespace() || node.is_newline();
            if emptied.value().is_some_and(|value| value.children().iter().all(is_blank)) {
                emptied.remove();
            }
        }
    }

    /// A hook is ours by its command, whatever timeout or matcher the user has given it since.
    fn is(&self, element: &CstNode) -> bool {
        element.to_serde_value().is_some_and(|value| {
            value == self.value || self.command.as_ref().is_some_and(|command| runs_only(&value, command))
        })
    }
}

/// A list in which the user has put a second hook beside ours is theirs.
fn runs_only(hook: &Value, command: &str) -> bool {
    match hook {
        Value::Object(fields) => fields.values().any(|field| runs_only(field, command)),
        Value::Array(items) => matches!(&items[..], [only] if runs_only(only, command)),
        _ => hook == command,
    }
}

/// Of a repeated key, hosts read the last.
fn last_named(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|property| property.decoded_name().as_deref() == Some(name))
}

fn property(object: &CstObject, name: &str, empty: CstInputValue) -> CstObjectProp {
    last_named(object, name).unwrap_or_else(|| object.append(name, empty))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(values) => CstInputValue::Array(values.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
