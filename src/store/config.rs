//! `scratchpad.config.json`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::links;
use crate::error::{Error, Result};
use crate::pad::rules::Reack;
use crate::pad::{Author, Project, keywords};

pub const FILE: &str = "scratchpad.config.json";
pub(super) const GUIDE_FILE: &str = "config.md";
pub const GUIDE: &str = include_str!("../../docs/config.md");
const TYPE: &str = "scratchpad";
const VERSION: u64 = 1;
const DISPLAY_NAME: &str = "Scratchpad";
const INSTANCE: &str = "scratchpad";
const KB: u64 = 1024;
const MAX_BYTES: u64 = KB * KB;
const GROUPS: [&str; 5] = ["limits", "wait", "tcp", "ui", "rules"];

keywords! {
    OnFull, "value of limits.on_full" {
        Continue = "continue",
        Reject = "reject",
    }
}

keywords! {
    /// Who may write a rules file.
    FileRulesWriter, "writer of a rules file" {
        Ui = "ui",
        Agent = "agent",
    }
}

keywords! {
    PadRulesWriter, "writer of a pad's rules" {
        Opener = "opener",
        Any = "any",
    }
}

#[derive(Clone, Debug)]
pub struct Config {
    pub display_name: String,
    pub instance: String,
    pub dir: Option<PathBuf>,
    pub default_project: Project,
    pub operator: Author,
    pub limits: Limits,
    pub wait_default_s: u64,
    pub wait_max_s: u64,
    pub tcp_port: u16,
    pub tcp_token_digests: Vec<String>,
    pub tcp_allowed_origins: Vec<String>,
    pub ui_port: u16,
    pub ui_no_auth: bool,
    pub rules: RulesPolicy,
    /// Keys and values that were ignored.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Limits {
    pub max_title_bytes: u64,
    pub max_content_bytes: u64,
    pub max_sections_per_pad: usize,
    pub max_pads_per_project: usize,
    /// How full a pad is, in percent, when posts start to warn.
    pub warn_from_percent: Option<usize>,
    pub on_full: OnFull,
}

#[derive(Clone, Debug, Serialize)]
pub struct RulesPolicy {
    pub store: FileRulesWriter,
    pub project: FileRulesWriter,
    pub pad: PadRulesWriter,
    pub reack: Reack,
    pub notify_active_days: u32,
}

impl Limits {
    /// A larger file is listed but not opened.
    pub fn max_pad_bytes(&self) -> u64 {
        let section = self.max_title_bytes.saturating_add(self.max_content_bytes).saturating_add(8 * KB);
        section.saturating_mul(self.max_sections_per_pad as u64).max(256 * KB * KB)
    }
}

/// The config of a new store.
pub(super) fn initial(display_name: Option<&str>, instance: Option<&str>) -> Result<String> {
    let or = |given: Option<&str>, default| {
        given.map(str::trim).filter(|name| !name.is_empty()).unwrap_or(default).to_owned()
    };
    let (display_name, instance) = (or(display_name, DISPLAY_NAME), or(instance, INSTANCE));
    let config = json!({"type": TYPE, "version": VERSION, "display_name": display_name, "instance": instance});
    Config::from_json(config.clone()).map_err(Error::plain)?;
    Ok(format!("{config:#}\n"))
}

/// Hands out values by dotted key and removes them, so that what is left over is unknown.
struct Keys(Value);

impl Keys {
    /// `None` if the key is missing, blank or not above zero.
    fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, String> {
        let (group, name) = match key.split_once('.') {
            Some((group, name)) => (self.0.get_mut(group), name),
            None => (Some(&mut self.0), key),
        };
        match group.and_then(|group| group.as_object_mut()?.shift_remove(name)) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) if text.trim().is_empty() => Ok(None),
            Some(Value::Number(number)) if number.as_f64() <= Some(0.0) => Ok(None),
            Some(value) => serde_json::from_value(value).map_err(|cause| format!("`{key}`: {cause}")),
        }
    }

    fn or<T: DeserializeOwned>(&mut self, key: &str, default: T) -> Result<T, String> {
        Ok(self.take(key)?.unwrap_or(default))
    }

    fn unknown(&self) -> Vec<String> {
        let of_entry = |(key, value): (&String, &Value)| match value {
            Value::Object(group) if GROUPS.contains(&&**key) => {
                group.keys().map(|name| format!("{key}.{name}")).collect()
            }
            Value::Null => Vec::new(),
            _ => vec![key.clone()],
        };
        self.0.as_object().into_iter().flatten().flat_map(of_entry).collect()
    }
}

impl Config {
    /// `None` if `root` has no config file.
    pub(super) fn load(root: &Path) -> Result<Option<Config>> {
        let path = root.join(FILE);
        let text = match links::read(root, FILE, MAX_BYTES).and_then(|bytes| std::io::read_to_string(&bytes[..])) {
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            read => read.map_err(|cause| Error::io(format_args!("cannot read {}", path.display()), cause))?,
        };
        let json = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| cause.to_string());
        json.and_then(Config::from_json).map(Some).map_err(|fault| {
            Error::plain(format!(
                "cannot load {}: {fault}; `scratchpad skills docs config` lists the keys",
                path.display()
            ))
        })
    }

    pub(super) fn from_json(json: Value) -> Result<Config, String> {
        if !json.is_object() {
            return Err("it is not a JSON object".into());
        }
        let mut keys = Keys(json);
        if keys.take::<String>("type")?.is_some_and(|kind| kind != TYPE) {
            return Err(format!("`type` is not \"{TYPE}\", so the file belongs to another program"));
        }
        if keys.or("version", VERSION)? > VERSION {
            return Err(format!("`version` is above {VERSION}, so the store needs a newer scratchpad"));
        }
        let mut warnings = Vec::new();
        let on_full = keys.or("limits.on_full", OnFull::Continue).unwrap_or_else(|fault| {
            warnings.push(format!("{FILE}: {fault}; using `continue`"));
            OnFull::Continue
        });
        let percents = keys.take::<Vec<i64>>("limits.warn_at_percent")?.filter(|list| !list.is_empty());
        let percents = percents.unwrap_or(vec![80]).into_iter().filter(|percent| (1..=100).contains(percent));
        let mut config = Config {
            display_name: keys.or("display_name", DISPLAY_NAME.into())?,
            instance: keys.or("instance", INSTANCE.into())?,
            dir: keys.take("dir")?,
            default_project: keys.or("default_project", "default".parse().map_err(|e: Error| e.to_string())?)?,
            operator: keys.or("operator", Author::operator())?,
            limits: Limits {
                max_title_bytes: keys.or("limits.max_title_kb", 4u64)?.saturating_mul(KB),
                max_content_bytes: keys.or("limits.max_content_kb", 64u64)?.saturating_mul(KB),
                max_sections_per_pad: keys.or("limits.max_sections_per_pad", 1000)?,
                max_pads_per_project: keys.or("limits.max_pads_per_project", 1000)?,
                warn_from_percent: percents.min().map(|percent| percent as usize),
                on_full,
            },
            wait_default_s: keys.or("wait.default_s", 60)?,
            wait_max_s: keys.or("wait.max_s", 300)?,
            tcp_port: keys.or("tcp.port", 6710)?,
            tcp_token_digests: keys.or("tcp.token_digests", Vec::new())?,
            tcp_allowed_origins: keys.or("tcp.allowed_origins", Vec::new())?,
            ui_port: keys.or("ui.port", 6711)?,
            ui_no_auth: keys.or("ui.no_auth", false)?,
            rules: RulesPolicy {
                store: keys.or("rules.store", FileRulesWriter::Ui)?,
                project: keys.or("rules.project", FileRulesWriter::Ui)?,
                pad: keys.or("rules.pad", PadRulesWriter::Opener)?,
                reack: keys.or("rules.reack", Reack::OnChange)?,
                notify_active_days: keys.or("rules.notify_active_days", 7)?,
            },
            warnings,
        };
        if config.instance.contains(|c: char| c == '/' || c.is_control()) {
            return Err("`instance` names a socket file, so it cannot contain `/` or a control character".into());
        }
        config.warnings.extend(keys.unknown().iter().map(|key| format!("{FILE}: unknown key {key:?} is ignored")));
        Ok(config)
    }
}
