//! A team file, as `up` and `down` read it.

use crate::cli::agents::exec::Restart;
use crate::control::record::Declared;
use crate::control::relay_name;
use crate::control::worktree::Worktree;
use crate::error::{Error, Result};
use crate::host::{Host, Hosts};
use crate::pad::{Author, PadRef, Project, Selectors};
use crate::store::locate::expand;
use serde::{Deserialize, Deserializer};
use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// An agent is told its role at every start, in one piece of output that no host cuts short.
const LONGEST_ROLE: usize = 4000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TeamFile {
    pub pad: Option<PadTable>,
    #[serde(rename = "agent")]
    pub members: Vec<Member>,
    /// Absolute.
    #[serde(skip)]
    pub path: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PadTable {
    pub title: String,
    pub project: Option<Project>,
    brief: Option<String>,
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
    role: Option<String>,
    role_file: Option<PathBuf>,
    #[serde(default, rename = "worktree")]
    pub has_worktree: bool,
    #[serde(default)]
    start: Start,
    #[serde(default, deserialize_with = "some_duration")]
    stop_after: Option<Duration>,
    #[serde(default)]
    pub fresh: bool,
    /// Where it is declared.
    #[serde(skip)]
    file: PathBuf,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Start {
    #[default]
    AtOnce,
    OnDemand,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { ref = \"default-ab3k9x\" }")]
struct Joining {
    #[serde(rename = "ref")]
    pad: PadRef,
    #[serde(rename = "as")]
    author: Option<Author>,
}

fn words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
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

fn some_duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    crate::pad::time::duration(deserializer).map(Some)
}

/// With plain line ends and no blank margins. `None` if nothing is left.
fn tidied(text: &str) -> Option<String> {
    Some(text.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n")).filter(|text| !text.is_empty())
}

impl TeamFile {
    pub fn read(path: &Path) -> Result<Self> {
        let fault = |cause: String| Error::plain(format!("{}: {}", path.display(), cause.trim_end()));
        let text = std::fs::read_to_string(path).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => Error::io(path.display(), cause).with_advice("`scratchpad team init` writes one."),
            _ => Error::io(path.display(), cause),
        })?;
        let mut team: Self = toml::from_str(&text).map_err(|cause| fault(cause.to_string()))?;
        team.path = std::path::absolute(path).map_err(|cause| Error::io(path.display(), cause))?;
        if team.pad.as_ref().is_some_and(|pad| pad.title.trim().is_empty()) {
            return Err(fault("the title of [pad] is blank".into()));
        }
        let mut names = BTreeSet::new();
        for member in &mut team.members {
            member.check(team.pad.is_some()).map_err(|cause| fault(format!("{:?}: {cause}", member.name)))?;
            if !names.insert(member.name.clone()) {
                return Err(fault(format!("two agents are named {}", member.name)));
            }
            member.file = team.path.to_string_lossy().into_owned().into();
            let folder = member.resolve(&member.folder)?;
            member.folder = folder.canonicalize().unwrap_or(folder);
        }
        Ok(team)
    }
}

impl PadTable {
    pub fn brief(&self) -> Option<String> {
        self.brief.as_deref().and_then(tidied)
    }
}

impl Member {
    fn check(&self, has_team_pad: bool) -> Result<(), String> {
        relay_name(&self.name)?;
        if has_team_pad {
            self.name.parse::<Author>().map_err(|error| error.message().to_owned())?;
        }
        let fault = if self.role.is_some() && self.role_file.is_some() {
            "it has both `role` and `role_file`; keep one"
        } else if !self.is_on_demand() && (self.stop_after.is_some() || self.fresh) {
            "`stop_after` and `fresh` need start = \"on-demand\""
        } else if self.stop_after.is_some_and(|idle| idle.as_millis() == 0) {
            "`stop_after` must be above 0; leave it out to keep the agent running"
        } else if self.is_on_demand() && !has_team_pad && self.pads.is_empty() {
            "it is on no pad, so nothing could start it; add a [pad] table, or give it `pads`"
        } else {
            return Ok(());
        };
        Err(fault.into())
    }

    fn resolve(&self, path: &Path) -> Result<PathBuf> {
        if path.starts_with("~") { expand(path) } else { Ok(self.file.with_file_name("").join(path)) }
    }

    pub fn is_on_demand(&self) -> bool {
        self.start == Start::OnDemand
    }

    pub fn host<'a>(&self, hosts: &'a Hosts) -> Option<&'a Host> {
        self.host.as_ref().map_or_else(|| hosts.started_by(&self.command), |name| hosts.named(name))
    }

    pub fn role(&self) -> Result<Option<String>> {
        let name = &self.name;
        let read = |file: &PathBuf| {
            let path = self.resolve(file)?;
            std::fs::read_to_string(&path).map_err(|cause| {
                Error::io(format_args!("cannot read the role_file of {name}, {}", path.display()), cause)
            })
        };
        let written = self.role_file.as_ref().map(read).transpose()?.or(self.role.clone());
        match written.as_deref().and_then(tidied) {
            Some(role) if role.len() > LONGEST_ROLE => Err(Error::plain(format!(
                "the role of {name} has {} bytes, and the most is {LONGEST_ROLE}; let it name a file for the agent to read",
                role.len()
            ))),
            role => Ok(role),
        }
    }

    /// Each pad that it lists and the name to join it under, which is the agent's own unless the file says otherwise.
    pub fn pads(&self) -> impl Iterator<Item = (&PadRef, &str)> {
        self.pads
            .iter()
            .map(|joining| (&joining.pad, joining.author.as_ref().map_or(self.name.as_str(), Author::as_str)))
    }

    pub fn declared(&self, worktree: Option<&Worktree>) -> Declared {
        let options = [
            (self.restart == Restart::OnFailure).then(|| "--restart=on-failure".into()),
            self.wake_for.as_ref().map(|selectors| format!("--wake-for={selectors}")),
            self.host.as_ref().map(|host| format!("--host={host}")),
            self.plain.then(|| "--plain".into()),
            self.log.then(|| "--log".into()),
            self.is_on_demand().then(|| "--on-demand".into()),
            self.stop_after.map(|idle| format!("--stop-after={}ms", idle.as_millis())),
            self.fresh.then(|| "--fresh".into()),
        ];
        Declared {
            options: options.into_iter().flatten().collect(),
            variables: self.environment.keys().cloned().collect(),
            file: self.file.clone(),
            worktree: worktree.cloned(),
        }
    }
}
