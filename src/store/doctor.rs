//! A report on the installation and the store. It writes nothing, and a fault is a finding instead of an error.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::config::{self, Config, RulesPolicy};
use super::file::Open;
use super::locate::{self, Location, Source};
use super::{PROJECTS, PadSummary, STATE, Store};
use crate::error::Code;
use crate::pad::rules::Level;
use crate::pad::{PadRef, Project};
use crate::sys::dir::Dir;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub binary: String,
    pub version: &'static str,
    /// The `scratchpad` that a shell would run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_path: Option<String>,
    /// That is not this binary.
    pub path_shadow: bool,
    pub cwd: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dir_flag: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dir_env: Option<String>,
    pub default_dir: String,
    pub default_dir_state: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_pointer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dir: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dir_source: Option<Source>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolve_error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub marker_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub marker_error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub projects_dir: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub socket: Option<String>,
    pub socket_live: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub store: Option<StoreReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub content: Vec<PadSummary>,
    /// Each fault with its remedy, or one line that says there are none.
    pub verdict: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub orphan_sockets: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed_sockets: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct StoreReport {
    pub exists: bool,
    pub writable: bool,
    pub project_count: usize,
    pub pad_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_pad: Option<PadRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_pad_parse: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub list_warnings: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub oversized_pads: Vec<PadRef>,
    pub store_rules: bool,
    /// The projects that have rules.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub project_rules: Vec<Project>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub rules_digest: String,
    pub rules_policy: RulesPolicy,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub strays: Vec<String>,
    /// Interrupted posts that were moved out of their pads.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub torn_posts: Vec<String>,
}

fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().display().to_string()
}

fn find_on_path() -> Option<PathBuf> {
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    std::env::split_paths(&std::env::var_os("PATH")?).map(|dir| dir.join("scratchpad")).find(is_program)
}

impl Report {
    /// `more` adds the caller's own findings, if there is a store.
    pub fn new(dir_flag: Option<&Path>, with_content: bool, more: impl FnOnce(&Store, &mut Report)) -> Report {
        let (binary, on_path) = (std::env::current_exe().unwrap_or_default(), find_on_path());
        let default_dir = locate::default_root().unwrap_or_default();
        let default_config = Config::load(&default_dir);
        let mut report = Report {
            version: env!("CARGO_PKG_VERSION"),
            path_shadow: on_path.as_ref().is_some_and(|found| found.canonicalize().ok() != binary.canonicalize().ok()),
            binary: text(binary),
            on_path: on_path.map(text),
            cwd: text(std::env::current_dir().unwrap_or_default()),
            dir_flag: dir_flag.map(text),
            dir_env: locate::variable(locate::DIR_VARIABLE),
            default_dir: text(default_dir),
            default_dir_state: match default_config {
                Ok(Some(_)) => "initialized",
                Ok(None) => "missing",
                Err(_) => "broken",
            },
            config_pointer: default_config.ok().flatten().and_then(|config| config.dir).map(text),
            ..Report::default()
        };
        match locate::locate(dir_flag) {
            Ok(location) => report.examine(location, with_content, more),
            Err(error) => report.resolve_error = Some(error.to_string()),
        }
        report.verdict.extend(report.resolve_error.iter().chain(&report.marker_error).cloned());
        if report.verdict.is_empty() {
            report.verdict.push("the store is in order".into());
        }
        match &report.on_path {
            None => report.verdict.push("no `scratchpad` is on PATH, so agents cannot run it by name".into()),
            Some(other) if report.path_shadow => {
                report.verdict.push(format!("`scratchpad` on PATH is another binary: {other}"))
            }
            Some(_) => {}
        }
        report
    }

    fn examine(
        &mut self,
        Location { root, source, config, remote }: Location,
        with_content: bool,
        more: impl FnOnce(&Store, &mut Report),
    ) {
        (self.dir, self.dir_source, self.marker_file) =
            (Some(text(&root)), Some(source), Some(text(root.join(config::FILE))));
        if let Some(address) = remote {
            self.dir = Some(address.to_string());
            self.verdict.push(format!("the pads are on {}; run doctor there to check them", address.host));
            if let Ok(Some(config)) = config {
                more(&Store::new(root, config, false, Some(address)), self);
            }
            return;
        }
        let store = match config {
            Ok(Some(config)) => Store::new(root, config, false, None),
            Ok(None) if source == Source::Default => {
                return self.verdict.push("there is no store yet; the first command creates it".into());
            }
            Ok(None) => return self.resolve_error = Some(locate::not_a_store(&root).to_string()),
            Err(error) => return self.marker_error = Some(error.to_string()),
        };
        let config = store.config();
        let socket = store.root().join(format!("{}.sock", config.instance));
        (self.display_name, self.instance) = (Some(config.display_name.clone()), Some(config.instance.clone()));
        (self.socket_live, self.socket) = (crate::sys::socket::connect(&socket).is_ok(), Some(text(socket)));
        self.projects_dir = Some(text(store.projects_dir()));
        self.verdict.extend(config.warnings.iter().cloned());

        let pads = store
            .list(None)
            .map(|listed| listed.pads)
            .map_err(|error| self.verdict.push(error.to_string()))
            .unwrap_or_default();
        let found = store.examine(&pads, &mut self.verdict);
        if !found.writable {
            self.verdict.push(format!(
                "{} cannot be written, so pads can be read but not posted to",
                text(store.projects_dir())
            ));
        }
        self.verdict.extend(found.list_warnings.iter().map(|fault| format!("{fault}; repair or delete it")));
        self.verdict
            .extend(found.strays.iter().map(|path| format!("{path} is not a pad or a project, and is ignored")));
        self.verdict
            .extend(found.torn_posts.iter().map(|path| format!("{path} holds an interrupted post; it can be deleted")));
        self.content = if with_content { pads } else { Vec::new() };
        self.store = Some(found);
        more(&store, self);
    }
}

impl Store {
    fn examine(&self, pads: &[PadSummary], faults: &mut Vec<String>) -> StoreReport {
        let projects = self.projects().unwrap_or_default();
        let mut rules_of =
            |project| self.file_rules(project).map_err(|error| faults.push(error.to_string())).unwrap_or_default();
        let store_rules = rules_of(None);
        let project_rules =
            projects.iter().filter(|name| rules_of(Some(name)).layer(Level::Project).is_some()).cloned().collect();
        faults.dedup();
        let undated = pads.iter().filter(|pad| pad.unreadable.is_none() && pad.last_ts == 0);
        faults.extend(
            undated.map(|pad| format!("the last section of pad {} has no valid `<!-- ts: … -->` line", pad.pad)),
        );

        let unreadable = pads.iter().filter(|pad| pad.unreadable.is_some());
        let is_oversized =
            |pad: &PadRef| self.open_pad(pad, Open::Peek).is_err_and(|error| error.is(Code::ContentTooLarge));
        let projects_dir = Dir::open(&self.projects_dir());
        let mut report = StoreReport {
            exists: true,
            writable: projects_dir
                .as_ref()
                .map_or_else(|_| Dir::open(self.root()).is_ok_and(|root| root.is_writable()), Dir::is_writable),
            project_count: projects.len(),
            pad_count: pads.len(),
            last_pad: pads.first().map(|pad| pad.pad.clone()),
            last_pad_parse: pads.first().map(|pad| pad.unreadable.clone().unwrap_or("ok".into())),
            list_warnings: unreadable.clone().filter_map(|pad| pad.unreadable.clone()).collect(),
            oversized_pads: unreadable.map(|pad| pad.pad.clone()).filter(is_oversized).collect(),
            store_rules: !store_rules.layers.is_empty(),
            project_rules,
            rules_digest: store_rules.digest,
            rules_policy: self.config().rules.clone(),
            strays: Vec::new(),
            torn_posts: Vec::new(),
        };

        let foreign = |dir: &Dir| dir.names().unwrap_or_default().into_iter().filter(|name| !name.starts_with('_'));
        let not_projects =
            projects_dir.iter().flat_map(foreign).filter(|name| !projects.iter().any(|known| known.as_str() == name));
        report.strays.extend(not_projects.map(|name| format!("{PROJECTS}/{name}")));
        for project in &projects {
            let Ok(dir) = self.open_project(project) else { continue };
            let strays = foreign(&dir).filter(|name| project.pad_in_file(name).is_none() && dir.subdir(name).is_err());
            report.strays.extend(strays.map(|name| format!("{PROJECTS}/{project}/{name}")));
            let torn =
                dir.subdir(STATE).into_iter().flat_map(|state| foreign(&state)).filter(|name| name.ends_with(".torn"));
            report.torn_posts.extend(torn.map(|name| format!("{PROJECTS}/{project}/{STATE}/{name}")));
        }
        report
    }
}
