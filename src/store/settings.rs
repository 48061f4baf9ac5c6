//! The config keys that a person can edit from the page.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::config::{self, Config};
use super::{Store, rules, write_error};
use crate::error::{Code, Result};
use crate::sys::dir::Dir;
use crate::sys::lock::Lock;

pub struct Setting {
    pub key: &'static str,
    pub meaning: &'static str,
    value: fn(&Config) -> Value,
}

const fn setting(key: &'static str, meaning: &'static str, value: fn(&Config) -> Value) -> Setting {
    Setting { key, meaning, value }
}

pub const SETTINGS: [Setting; 11] = [
    setting("operator", "Your name", |c| json!(c.operator)),
    setting("display_name", "The store's name", |c| json!(c.display_name)),
    setting("default_project", "Project of a new pad", |c| json!(c.default_project)),
    setting("limits.max_title_kb", "Longest title, in KB", |c| json!(c.limits.max_title_bytes / 1024)),
    setting("limits.max_content_kb", "Longest body, in KB", |c| json!(c.limits.max_content_bytes / 1024)),
    setting("limits.max_sections_per_pad", "Sections per pad", |c| json!(c.limits.max_sections_per_pad)),
    setting("limits.max_pads_per_project", "Pads per project", |c| json!(c.limits.max_pads_per_project)),
    setting("limits.warn_at_percent", "Warn when a pad is this full, in percent; 0 for never", |c| {
        json!([c.limits.warn_from_percent.unwrap_or(0)])
    }),
    setting("limits.on_full", "What a full pad does: continue or reject", |c| json!(c.limits.on_full)),
    setting("wait.default_s", "Usual MCP wait, in seconds", |c| json!(c.wait_default_s)),
    setting("wait.max_s", "Longest MCP wait, in seconds", |c| json!(c.wait_max_s)),
];

impl Setting {
    /// The value in force, as a person would type it.
    pub fn text(&self, config: &Config) -> String {
        match (self.value)(config) {
            Value::String(text) => text,
            Value::Array(items) => crate::pad::join(items, ""),
            number => number.to_string(),
        }
    }

    /// `text` as JSON of the same shape as the value in force. Blank is null, which stands for the default.
    fn parse(&self, config: &Config, text: &str) -> Result<Value> {
        let number = |range: std::ops::RangeInclusive<u32>| {
            let (key, least, most) = (self.key, range.start(), range.end());
            let refusal = format!("{key} must be a whole number from {least} to {most}, or blank for the default");
            text.parse().ok().filter(|n| range.contains(n)).ok_or_else(|| Code::InvalidInput.error(refusal))
        };
        Ok(match (self.value)(config) {
            _ if text.is_empty() => Value::Null,
            Value::String(_) => json!(text),
            Value::Array(_) => json!([number(0..=100)?]),
            _ => json!(number(1..=1_000_000)?),
        })
    }
}

impl Store {
    /// Writes the values that differ from those in force. The rest of the file, unknown keys included, is kept.
    pub fn edit_settings(&self, texts: &BTreeMap<String, String>) -> Result<()> {
        let failed = |cause| write_error(self.root(), format_args!("cannot edit {}", config::FILE), cause);
        let invalid = |fault: &str| Code::InvalidInput.error(format!("nothing was saved: {fault}"));
        let root = Dir::open(self.root()).map_err(failed)?;
        Lock::Exclusive.take(root.handle(), None).map_err(failed)?;
        // The file may be a symlink into the operator's dotfiles.
        let path = self.root().join(config::FILE).canonicalize().map_err(failed)?;
        let stored = std::fs::read_to_string(&path).map_err(failed)?;
        let mut json: Value =
            serde_json::from_str(stored.trim_start_matches('\u{feff}')).map_err(|cause| failed(cause.into()))?;
        let before = Config::from_json(json.clone()).map_err(|fault| invalid(&fault))?;

        for (key, text) in texts {
            let setting = SETTINGS.iter().find(|setting| setting.key == key);
            let setting = setting.ok_or_else(|| invalid(&format!("{key:?} cannot be edited here")))?;
            if text.trim() != setting.text(&before) {
                let slot = key.split('.').fold(&mut json, |group, name| {
                    if !group.is_object() {
                        *group = json!({});
                    }
                    &mut group[name]
                });
                *slot = setting.parse(&before, text.trim())?;
            }
        }
        let after = Config::from_json(json.clone()).map_err(|fault| invalid(&fault))?;
        if let Some(warning) = after.warnings.iter().find(|warning| !before.warnings.contains(warning)) {
            return Err(invalid(warning.split("; using").next().unwrap_or(warning)));
        }
        let [before, after] = [before, after].map(|config| Store::new(self.root().into(), config, false, None));
        if let Some(what) = after.over_the_limits()?.difference(&before.over_the_limits()?).next() {
            return Err(invalid(&format!("under these limits {what} would be too large to open; choose higher ones")));
        }
        replace(&path, &format!("{json:#}\n")).map_err(failed)
    }

    /// The rules files and pads that this store's limits keep from being opened.
    fn over_the_limits(&self) -> Result<BTreeSet<String>> {
        let limits = &self.config().limits;
        let projects = self.projects()?.into_iter().map(|project| self.project_path(&project));
        let rules =
            projects.chain([self.root().into()]).map(|folder| (folder.join(rules::FILE), limits.max_content_bytes));
        let pads = self.pads(None)?.into_iter().map(|pad| (self.pad_path(&pad), limits.max_pad_bytes()));
        let too_large = rules.chain(pads).filter(|(path, most)| path.metadata().is_ok_and(|file| file.len() > *most));
        Ok(too_large.map(|(path, _)| path.display().to_string()).collect())
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let mut staged = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    staged.write_all(text.as_bytes())?;
    staged.as_file().sync_all()?;
    Ok(staged.persist(path).map(drop)?)
}
