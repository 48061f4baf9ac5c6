//! Reading the rules in force, and writing the two rules files.

use std::io::{self, ErrorKind, Write};

use serde::Serialize;

use super::append::Scratch;
use super::config::{self, FileRulesWriter};
use super::file::{Open, PadFile};
use super::{PROJECTS, Store, links, now, write_error};
use crate::error::{Code, Error, Result};
use crate::pad::rules::{Layer, Level, Rules};
use crate::pad::time::DAY;
use crate::pad::{Author, Head, Kind, Outline, PadRef, Project, Section, SectionNo};
use crate::sys::dir::Dir;
use crate::sys::lock::Lock;

pub(super) const FILE: &str = "_rules.md";

#[derive(Clone, Copy, Debug)]
pub enum RulesScope<'a> {
    Store,
    Project(&'a Project),
    Pad { pad: &'a PadRef, password: Option<&'a str> },
}

#[derive(Clone, Debug)]
pub struct SetRulesRequest {
    /// `None` for the store's rules.
    pub project: Option<Project>,
    /// Blank text deletes the file.
    pub text: String,
    pub replace: bool,
    pub if_digest: Option<String>,
    pub notify: bool,
    /// A person at the web page may write whatever the config allows agents.
    pub by_operator: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct RulesResult {
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub pad: Option<PadRef>,
    /// The section that has just set a pad's rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<SectionNo>,
    #[serde(flatten)]
    pub rules: Rules,
    /// After a write: how many pads were told of it, and how many were not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notified: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

fn level_and_source(project: Option<&Project>) -> (Level, String) {
    project.map_or((Level::Store, FILE.into()), |project| (Level::Project, format!("{PROJECTS}/{project}/{FILE}")))
}

impl Store {
    pub fn rules(&self, scope: RulesScope) -> Result<RulesResult> {
        let (pad, rules) = match scope {
            RulesScope::Store => (None, self.file_rules(None)?),
            RulesScope::Project(project) => (None, self.file_rules(Some(project))?),
            RulesScope::Pad { pad, password } => {
                let mut file = self.open_to_read(pad, password)?;
                let outline = file.outline()?;
                (Some(pad.clone()), self.pad_rules(&file, &outline)?)
            }
        };
        Ok(RulesResult { pad, rules, ..RulesResult::default() })
    }

    /// The store's rules, and a project's on top of them.
    pub(super) fn file_rules(&self, project: Option<&Project>) -> Result<Rules> {
        let max = self.config().limits.max_content_bytes;
        let bytes = links::read(self.root(), FILE, max.saturating_add(1));
        let rules = Rules::default().with(self.layer(None, bytes)?);
        let Some(project) = project else { return Ok(rules) };
        let bytes = self.open_project(project).and_then(|dir| dir.read(FILE, max.saturating_add(1)));
        Ok(rules.with(self.layer(Some(project), bytes)?))
    }

    fn layer(&self, project: Option<&Project>, bytes: io::Result<Vec<u8>>) -> Result<Layer> {
        let (level, source) = level_and_source(project);
        let bytes = match bytes {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|cause| Error::io(format_args!("cannot read {source}"), cause))?,
        };
        self.check_rules_size(&source, bytes.len())?;
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| Error::plain(format!("{source} is not UTF-8 text; save it as UTF-8")))?;
        Ok(Layer::from_file(level, source, &text))
    }

    fn check_rules_size(&self, source: &str, size: usize) -> Result<()> {
        let max = self.config().limits.max_content_bytes;
        if size as u64 > max {
            return Err(Code::ContentTooLarge.error(format!("{source} may hold {max} bytes; shorten the rules")));
        }
        Ok(())
    }

    pub(super) fn pad_rules(&self, file: &PadFile, outline: &Outline) -> Result<Rules> {
        let mut sections = outline.rules_sections();
        let layer = match sections.next() {
            Some(head) => Layer::from_section(&file.section(head)?),
            None => Layer::from_file(Level::Pad, String::new(), ""),
        };
        let history = sections.map(|head| head.n).collect();
        Ok(Rules { history, ..self.file_rules(Some(file.pad.project()))?.with(layer) })
    }

    /// The pad's rules, if `author` has yet to acknowledge them.
    pub(super) fn unread_rules(
        &self,
        file: &PadFile,
        outline: &Outline,
        author: Option<&Author>,
    ) -> Result<Option<Rules>> {
        let Some(author) = author else { return Ok(None) };
        let rules = self.pad_rules(file, outline)?;
        Ok(rules.are_new_to(author, &outline.heads, self.config().rules.reack).then_some(rules))
    }

    pub fn set_rules(&self, request: &SetRulesRequest) -> Result<RulesResult> {
        let (project, policy) = (request.project.as_ref(), &self.config().rules);
        let (level, source) = level_and_source(project);
        if !request.by_operator && project.map_or(policy.store, |_| policy.project) == FileRulesWriter::Ui {
            return Err(Code::RulesReadonly.error(format!(
                "the {level} rules are the operator's; they can edit {source}, or set rules.{level} to \"agent\" in {}",
                config::FILE
            )));
        }
        let mut layer = Layer::from_file(level, source.clone(), &request.text);
        layer.replace |= request.replace;
        if layer.text.contains('\0') {
            return Err(Code::InvalidInput.error("rules are text, and cannot contain a NUL byte"));
        }
        self.check_rules_size(&source, layer.to_file().len())?;
        // Checked before the lock too, so that a refused write does not create the project.
        let check = || {
            self.file_rules(project)
                .and_then(|old| old.check_version(level, request.if_digest.as_deref()).map(|()| old))
        };
        check()?;

        let folder = project.map_or(self.root().into(), |_| self.projects_dir());
        let failed = |cause| write_error(&folder, format_args!("cannot write {source}"), cause);
        let dir = match project {
            Some(project) => self.ensure_projects().and_then(|projects| projects.ensure_subdir(project.as_str())),
            None => Dir::open(self.root()),
        };
        let dir = dir.map_err(failed)?;
        // The file is replaced by rename, so the lock that spans the comparison and the write is on its folder.
        Lock::Exclusive.take(dir.handle(), None).map_err(failed)?;
        let old = check()?;
        replace_file(&dir, &layer).map_err(failed)?;
        drop(dir);

        let mut result = RulesResult { rules: old.clone().with(layer), ..RulesResult::default() };
        if request.notify {
            let pads = self.pads(project)?;
            let changed = result.rules.digest != old.digest;
            let outcomes = pads.iter().filter(|_| changed).map(|pad| self.post_notice(pad, level));
            let told = outcomes.filter_map(|told| told.map_err(|error| result.warnings.push(error.to_string())).ok());
            let notified = told.filter(|&told| told).count();
            (result.notified, result.skipped) = (Some(notified), Some(pads.len() - notified));
        }
        Ok(result)
    }

    /// False for a pad that is continued, full or long quiet.
    fn post_notice(&self, pad: &PadRef, level: Level) -> Result<bool> {
        let mut file = self.open_pad(pad, Open::Write)?;
        let (outline, config, now) = (file.outline()?, self.config(), now());
        if outline.header.continued_by.is_some()
            || outline.heads.len() >= config.limits.max_sections_per_pad
            || now - outline.active_ts() > i64::from(config.rules.notify_active_days) * DAY
        {
            return Ok(false);
        }
        let head = Head::by_program(outline.next(), Kind::Notice, format!("The {level} rules changed"), now);
        let body = format!("Read them with `scratchpad pad rules {pad}` before you post again.");
        self.append_notice(file, &outline, Section::new(head, body)).map(|()| true)
    }
}

fn replace_file(dir: &Dir, layer: &Layer) -> io::Result<()> {
    if layer.text.is_empty() {
        dir.remove_if_present(FILE)?;
    } else {
        let staged = Scratch { dir, name: format!("{FILE}.new") };
        let mut file = dir.fresh_file(&staged.name)?;
        file.write_all(layer.to_file().as_bytes())?;
        file.sync_data()?;
        dir.rename(&staged.name, dir, FILE)?;
    }
    dir.handle().sync_all()
}
