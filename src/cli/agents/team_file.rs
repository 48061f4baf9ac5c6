//! A team file, as `up` and `down` read it.

use super::exec::Restart;
use crate::control::record::Declared;
use crate::control::relay_name;
use crate::error::{Error, Result};
use crate::pad::{Author, PadRef, Selectors};
use crate::store::locate::expand;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Team {
    agent: Vec<Member>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Member {
    pub name: String,
    #[serde(deserialize_with = "words")]
    pub command: Vec<String>,
    /// Absolute, once read.
    #[serde(default)]
    pub folder: PathBuf,
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    #[serde(default)]
    pads: Vec<Joining>,
    #[serde(default)]
    restart: Restart,
    wake_for: Option<Selectors>,
    host: Option<String>,
    #[serde(default)]
    plain: bool,
    #[serde(default)]
    log: bool,
    /// Where it is declared.
    #[serde(skip)]
    file: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { ref = \"default-ab3k9x\" }")]
struct Joining {
    #[serde(rename = "ref")]
    pad: PadRef,
    #[serde(rename = "as")]
    author: Option<Author>,
}

fn words<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a command is a string or a list of strings")]
    enum Written {
        Line(String),
        Words(Vec<String>),
    }
    let words = match Written::deserialize(deserializer)? {
        Written::Line(line) => shlex::split(&line),
        Written::Words(words) => Some(words),
    };
    words
        .filter(|words| !words.is_empty())
        .ok_or_else(|| serde::de::Error::custom("the command is empty or has an unclosed quote"))
}

pub fn read(path: &Path) -> Result<Vec<Member>> {
    let fault = |cause: String| Error::plain(format!("{}: {}", path.display(), cause.trim_end()));
    let text = std::fs::read_to_string(path).map_err(|cause| Error::io(path.display(), cause))?;
    let Team { agent: mut members } = toml::from_str(&text).map_err(|cause| fault(cause.to_string()))?;
    let file = std::path::absolute(path).map_err(|cause| Error::io(path.display(), cause))?;
    let beside = file.with_file_name("");
    let mut names = BTreeSet::new();
    for member in &mut members {
        relay_name(&member.name).map_err(|cause| fault(format!("{:?}: {cause}", member.name)))?;
        if !names.insert(member.name.clone()) {
            return Err(fault(format!("two agents are named {}", member.name)));
        }
        let folder = if member.folder.starts_with("~") { expand(&member.folder)? } else { beside.join(&member.folder) };
        member.file = file.to_string_lossy().into_owned().into();
        member.folder = folder.canonicalize().unwrap_or(folder);
    }
    Ok(members)
}

impl Member {
    /// Each pad and the name to join it under, which is the agent's own unless the file says otherwise.
    pub fn pads(&self) -> impl Iterator<Item = (&PadRef, &str)> {
        self.pads
            .iter()
            .map(|joining| (&joining.pad, joining.author.as_ref().map_or(self.name.as_str(), Author::as_str)))
    }

    pub fn declared(&self) -> Declared {
        let options = [
            (self.restart == Restart::OnFailure).then(|| "--restart=on-failure".into()),
            self.wake_for.as_ref().map(|selectors| format!("--wake-for={selectors}")),
            self.host.as_ref().map(|host| format!("--host={host}")),
            self.plain.then(|| "--plain".into()),
            self.log.then(|| "--log".into()),
        ];
        let variables = self.environment.keys().cloned().collect();
        Declared { options: options.into_iter().flatten().collect(), variables, file: self.file.clone() }
    }

    pub fn exec_options(&self) -> Vec<String> {
        let declared = self.declared();
        let about = [format!("--name={}", self.name), format!("--declared={}", serde_json::json!(declared))];
        let joins = self.pads().map(|(pad, author)| format!("--join={pad}={author}"));
        about.into_iter().chain(declared.options).chain(joins).collect()
    }
}
