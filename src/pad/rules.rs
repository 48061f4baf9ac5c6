//! Rules at three levels, their digests, and who still has to acknowledge them.

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Author, Head, Kind, Outline, Section, SectionNo, is_false, join, keywords};
use crate::error::{Code, Result};

const REPLACE_MARKER: &str = "<!-- rules: replace -->";
const NO_VERSION: &str = "none";

keywords! {
    Level, "rules level" {
        Store = "store",
        Project = "project",
        Pad = "pad",
    }
}

keywords! {
    /// When an author has to acknowledge the rules again.
    #[derive(Default)]
    Reack, "value of rules.reack" {
        #[default]
        OnChange = "on-change",
        Once = "once",
    }
}

fn token(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..4])
}

/// The rules of one level.
#[derive(Clone, Debug, Serialize)]
pub struct Layer {
    pub level: Level,
    pub source: String,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<Author>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<SectionNo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ts: Option<i64>,
    #[serde(skip_serializing_if = "is_false")]
    pub replace: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub superseded: bool,
}

impl Layer {
    pub fn from_file(level: Level, source: String, file: &str) -> Self {
        let file = file.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let after_marker = file.trim().strip_prefix(REPLACE_MARKER);
        let (text, replace) = (after_marker.unwrap_or(&file).trim().into(), after_marker.is_some());
        Layer { level, source, text, author: None, section: None, ts: None, replace, superseded: false }
    }

    pub fn from_section(section: &Section) -> Self {
        let head = &section.head;
        Layer {
            level: Level::Pad,
            source: format!("§{}", head.n),
            text: section.text().trim().into(),
            author: Some(head.author.clone()),
            section: Some(head.n),
            ts: Some(head.ts),
            replace: head.replace,
            superseded: false,
        }
    }

    pub fn to_file(&self) -> String {
        if self.replace { format!("{REPLACE_MARKER}\n{}\n", self.text) } else { format!("{}\n", self.text) }
    }

    fn version(&self) -> String {
        if self.text.is_empty() { NO_VERSION.into() } else { token(&self.to_file()) }
    }
}

/// The version of each level that applies, for `--if-digest`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Versions {
    pub store: String,
    pub project: String,
    pub pad: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Rules {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub layers: Vec<Layer>,
    /// The texts in force.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// Empty when no rules are in force.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub digest: String,
    /// The pad's earlier rules sections, latest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<SectionNo>,
    pub versions: Versions,
}

impl Rules {
    /// These rules with one level set. A blank layer counts for nothing but its version.
    pub fn with(mut self, layer: Layer) -> Self {
        *match layer.level {
            Level::Store => &mut self.versions.store,
            Level::Project => &mut self.versions.project,
            Level::Pad => &mut self.versions.pad,
        } = layer.version();
        self.layers.retain(|old| old.level != layer.level);
        self.layers.extend(Some(layer).filter(|layer| !layer.text.is_empty()));
        self.layers.sort_by_key(|layer| layer.level as u8);

        let first_in_force = self.layers.iter().rposition(|layer| layer.replace).unwrap_or(0);
        self.layers.iter_mut().enumerate().for_each(|(index, layer)| layer.superseded = index < first_in_force);
        self.text = join(self.layers[first_in_force..].iter().map(|layer| &layer.text), "\n\n");
        self.digest = if self.text.is_empty() { String::new() } else { token(&self.text) };
        self
    }

    pub fn layer(&self, level: Level) -> Option<&Layer> {
        self.layers.iter().find(|layer| layer.level == level)
    }

    /// Whether `author` has yet to acknowledge these rules in a pad with these sections.
    pub fn are_new_to(&self, author: &Author, heads: &[Head], reack: Reack) -> bool {
        let acknowledges = |head: &Head| {
            reack == Reack::Once || head.acked.as_ref().is_some_and(|acked| acked.eq_ignore_ascii_case(&self.digest))
        };
        !self.digest.is_empty()
            && !author.is_program()
            && !heads.iter().any(|head| head.author == *author && acknowledges(head))
    }

    pub fn check_acknowledged(&self, given: Option<&str>) -> Result<()> {
        let Rules { digest, text, .. } = self;
        if digest.is_empty() || given.is_some_and(|given| given.trim().eq_ignore_ascii_case(digest)) {
            return Ok(());
        }
        let message = format!("read these rules, then pass --ack-rules {digest}\n\n{text}\n");
        Err(Code::RulesUnread.error(message).with_fact("digest", digest).with_fact("text", text))
    }

    /// Refuses a write that is not based on the level's current version.
    pub fn check_version(&self, level: Level, given: Option<&str>) -> Result<()> {
        let current = self.layer(level);
        let version = current.map_or(NO_VERSION.into(), Layer::version);
        if given.is_some_and(|given| given.trim().eq_ignore_ascii_case(&version)) {
            return Ok(());
        }
        let text = current.map_or("", |layer| &layer.text);
        let message = format!(
            "the {level} rules are at version {version}; base your text on them and pass --if-digest {version}"
        );
        let error = Code::RulesConflict.error(format!("{message}\n\n{text}").trim_end());
        Err(error.with_fact("version", version).with_fact("text", text))
    }
}

impl Outline {
    /// The pad's rules sections, latest first.
    pub fn rules_sections(&self) -> impl Iterator<Item = &Head> {
        self.heads.iter().rev().filter(|head| head.kind == Kind::Rules)
    }
}
