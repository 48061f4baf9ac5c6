//! The `launch` table: what `exec` adds so that a host's commands reach the relay and the store.

use super::load::built_in_file;
use super::template::{placeholders, require_known};
use super::{HomePath, is_variable_name, require};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Launch {
    /// A word with `{folder}` is repeated for each folder that the agent must be able to write.
    pub arguments: Vec<String>,
    /// Options of the operator's with which `arguments` are left out.
    pub unless: Vec<String>,
    pub environment: BTreeMap<String, String>,
    /// Built-in files to write for the launch. `{files}` is their folder.
    files: Vec<String>,
    pub settings: Option<LaunchSettings>,
    /// By the variable's name.
    pub inline: BTreeMap<String, InlineSettings>,
    pub adapter: Option<Adapter>,
}

/// Additions to the lists of the settings that a host takes as JSON in a variable.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InlineSettings {
    pub lists: BTreeMap<String, Vec<String>>,
    /// A file whose lists of the same names the variable would replace, so that they must be carried over.
    pub overrides: Option<HomePath>,
}

/// A JSON file for one launch. The operator's own, given in the same way, is merged into it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LaunchSettings {
    pub option: Option<String>,
    pub variable: Option<String>,
    pub contents: Value,
}

/// Code for what no table can say.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Adapter {
    Codex,
}

impl Launch {
    /// Each file's name and contents.
    pub fn files(&self) -> impl Iterator<Item = (&str, &'static [u8])> {
        self.files.iter().filter_map(|name| Some((name.as_str(), built_in_file(name)?)))
    }

    pub(super) fn check(&self) -> Result<(), String> {
        require(
            self.environment.keys().all(|name| is_variable_name(name) && !name.starts_with("SCRATCHPAD_")),
            "launch.environment takes variables' bare names, and none that starts with SCRATCHPAD_",
        )?;
        require(self.inline.keys().all(|name| is_variable_name(name)), "launch.inline takes variables' bare names")?;
        for list in self.inline.values().flat_map(|settings| settings.lists.values()) {
            require_known("launch.inline", list, &["{files}"])?;
        }
        require_known("launch.arguments", &self.arguments, &["{folder}", "{files}"])?;
        require(
            self.files().count() == self.files.len(),
            "launch.files takes only files that are built in; give a file of your own by its path, in `arguments`",
        )?;
        let Some(settings) = &self.settings else { return Ok(()) };
        let has_one_way_in = match (&settings.option, &settings.variable) {
            (Some(option), None) => option.starts_with('-'),
            (None, Some(variable)) => is_variable_name(variable),
            _ => false,
        };
        require(has_one_way_in, "launch.settings needs either `option`, starting with `-`, or `variable`")?;
        require(settings.contents.is_object(), "launch.settings.contents must be a table")?;
        match placeholders(&settings.contents).into_iter().find(|name| !["{variables}", "{folders}"].contains(name)) {
            Some(unknown) => Err(format!(
                "launch.settings.contents has {unknown}; it takes {{variables}}, {{folders}} and, from a `hook` table, {{hook}} and {{listener}}"
            )),
            None => Ok(()),
        }
    }
}
