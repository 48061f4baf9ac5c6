//! The store's projects and pads.

use std::cmp::Reverse;
use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;

use super::Store;
use super::file::{Open, PadFile};
use crate::error::{Code, Error, Result};
use crate::pad::{Author, Outline, PadRef, Project};
use crate::sys::dir::Dir;

/// Below this many pads, starting a thread costs more than it saves.
const PADS_PER_THREAD: usize = 32;
const MAX_THREADS: usize = 4;

#[derive(Debug, Serialize)]
pub struct ListResult {
    /// Latest first.
    pub pads: Vec<PadSummary>,
}

/// For a protected pad, the title, the names and the tasks are withheld.
#[derive(Clone, Debug, Serialize)]
pub struct PadSummary {
    #[serde(rename = "ref")]
    pub pad: PadRef,
    pub project: Project,
    pub title: String,
    pub section_count: usize,
    pub authors: Vec<Author>,
    pub last_author: Author,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_author: Option<Author>,
    pub last_ts: i64,
    pub created_ts: i64,
    pub protected: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_tasks: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continued_by: Option<PadRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continues: Option<PadRef>,
    /// Why the pad cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct ProjectListResult {
    pub projects: Vec<ProjectSummary>,
}

#[derive(Debug, Serialize)]
pub struct ProjectSummary {
    pub name: Project,
    pub pad_count: usize,
}

impl PadSummary {
    pub(super) fn new(pad: &PadRef, outline: Result<Outline>) -> Self {
        let unreadable = outline.as_ref().err().map(Error::to_string);
        let (outline, withheld) = (outline.unwrap_or_default(), Outline::default());
        let protected = outline.header.password.is_some();
        let shown = if protected { &withheld } else { &outline };
        PadSummary {
            pad: pad.clone(),
            project: pad.project().clone(),
            title: shown.title().into(),
            section_count: outline.heads.len(),
            authors: shown.authors(),
            last_author: shown.last_author(),
            turn_author: shown.turn_holder().cloned(),
            last_ts: outline.active_ts(),
            created_ts: outline.header.created,
            protected,
            open_tasks: Some(shown.tasks().iter().filter(|task| !task.status.is_finished()).count()).filter(|&n| n > 0),
            continued_by: outline.header.continued_by.clone(),
            continues: outline.header.continues.clone(),
            unreadable,
        }
    }
}

impl Store {
    pub fn list(&self, project: Option<&Project>) -> Result<ListResult> {
        let summarize =
            |pad: &PadRef, file: Result<PadFile>| PadSummary::new(pad, file.and_then(|mut file| file.outline()));
        let mut pads = self.map_pads(project, Open::Read, summarize)?;
        pads.sort_by_key(|pad| Reverse(pad.last_ts));
        Ok(ListResult { pads })
    }

    pub fn project_list(&self) -> Result<ProjectListResult> {
        let summarize = |name: Project| Ok(ProjectSummary { pad_count: self.pads(Some(&name))?.len(), name });
        Ok(ProjectListResult { projects: self.projects()?.into_iter().map(summarize).collect::<Result<_>>()? })
    }

    /// By name. A file or a symlink in `projects/` is not a project.
    pub fn projects(&self) -> Result<Vec<Project>> {
        let failed = |cause| Error::io(format_args!("cannot list {}", self.projects_dir().display()), cause);
        let folder = match self.open_projects() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            opened => opened.map_err(failed)?,
        };
        let is_folder = |name: &String| self.projects_dir().join(name).symlink_metadata().is_ok_and(|it| it.is_dir());
        let names = folder.names().map_err(failed)?.into_iter().filter(is_folder);
        let mut projects: Vec<Project> = names.filter_map(|name| name.parse().ok()).collect();
        projects.sort();
        Ok(projects)
    }

    /// The pads of one project or of all, by ref.
    pub fn pads(&self, project: Option<&Project>) -> Result<Vec<PadRef>> {
        let mut pads = Vec::new();
        self.each_project(project, |_, found| pads.extend(found))?;
        Ok(pads)
    }

    pub(super) fn pads_in(&self, dir: &Dir, project: &Project) -> Result<Vec<PadRef>> {
        let names = dir.names().map_err(|cause| Error::io(format_args!("cannot list project {project}"), cause))?;
        Ok(names.iter().filter_map(|name| project.pad_in_file(name)).collect())
    }

    fn each_project(&self, only: Option<&Project>, mut visit: impl FnMut(Arc<Dir>, Vec<PadRef>)) -> Result<()> {
        for project in only.map_or_else(|| self.projects(), |project| Ok(vec![project.clone()]))? {
            let dir = match self.open_project(&project) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => continue,
                opened => opened.map_err(|cause| Error::io(format_args!("cannot open project {project}"), cause))?,
            };
            let pads = self.pads_in(&dir, &project)?;
            visit(Arc::new(dir), pads);
        }
        Ok(())
    }

    /// Opens each pad in turn, on several threads if there are many. The results are in order of ref.
    pub(super) fn map_pads<T: Send>(
        &self,
        project: Option<&Project>,
        how: Open,
        visit: impl Fn(&PadRef, Result<PadFile>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let mut results = Vec::new();
        self.each_project(project, |dir, pads| {
            let next = AtomicUsize::new(0);
            let work = || {
                let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                let opened = claimed.map_while(|index| Some((index, self.open_pad_in(&dir, pads.get(index)?, how))));
                let present = opened.filter(|(_, file)| !file.as_ref().is_err_and(|error| error.is(Code::PadNotFound)));
                present.map(|(index, file)| (index, visit(&pads[index], file))).collect::<Vec<_>>()
            };
            let threads = match pads.len() / PADS_PER_THREAD {
                0 | 1 => 1,
                useful => std::thread::available_parallelism().map_or(1, usize::from).min(useful).min(MAX_THREADS),
            };
            let mut done = std::thread::scope(|scope| {
                let helpers: Vec<_> =
                    (1..threads).flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, work)).collect();
                let mut done = work();
                for helper in helpers {
                    done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
                }
                done
            });
            done.sort_by_key(|(index, _)| *index);
            results.extend(done.into_iter().map(|(_, result)| result));
        })?;
        Ok(results)
    }
}
