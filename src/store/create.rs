//! Opening a new pad.

use std::fs::File;
use std::io::{self, ErrorKind, Write};

use serde::Serialize;

use super::append::Scratch;
use super::{STATE, Store, now, password, random_text};
use crate::error::{Code, Result};
use crate::pad::{Author, Draft, Header, Outline, PadRef, Project, Section, SectionNo, Seen, Turn};
use crate::sys::dir::{Access, Dir};
use crate::sys::lock::Lock;

const ID_ALPHABET: &str = "abcdefghijkmnpqrstuvwxyz23456789";

#[derive(Clone, Debug)]
pub struct CreateRequest {
    pub author: Author,
    pub title: String,
    pub content: Vec<u8>,
    /// `None` for the config's default.
    pub project: Option<Project>,
    pub protect: bool,
    pub ack_rules: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct CreateResult {
    #[serde(rename = "ref")]
    pub pad: PadRef,
    pub project: Project,
    pub pad_id: String,
    pub section: SectionNo,
    pub next: SectionNo,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<String>,
    pub turn: Turn,
}

impl Store {
    pub fn create(&self, request: &CreateRequest) -> Result<CreateResult> {
        let author = &request.author;
        let draft = Draft { title: request.title.clone(), content: request.content.clone(), ..Draft::default() };
        self.check_draft(&draft)?;
        let project = request.project.as_ref().unwrap_or(&self.config().default_project);
        let rules = self.file_rules(Some(project))?;
        rules.check_acknowledged(request.ack_rules.as_deref())?;

        let mut header = Header::new(now(), author.clone());
        let (password, hash) = request.protect.then(password::generate).transpose()?.unzip();
        header.password = hash;
        let mut head = draft.head(author, &Outline::default(), header.created)?;
        head.acked = (!rules.digest.is_empty()).then(|| rules.digest.into());

        let failed = |cause| self.write_error(format_args!("cannot create a pad in project {project}"), cause);
        let projects = self.ensure_projects().map_err(failed)?;
        let dir = projects.ensure_subdir(project.as_str()).map_err(failed)?;
        // Held from the count to the new file, so that racing creators cannot pass the limit.
        Lock::Exclusive.take(dir.handle(), None).map_err(failed)?;
        let count = dir.names().map_err(failed)?.iter().filter_map(|name| project.pad_in_file(name)).count();
        if count >= self.config().limits.max_pads_per_project {
            let message =
                format!("project {project} is at its limit of pads; use another --project, or purge old pads");
            return Err(Code::LimitExceeded.error(message));
        } else if count == 0 {
            projects.handle().sync_all().map_err(failed)?;
        }
        let (pad, _) = self.publish(&dir, project, &header, &[Section::new(head, draft.content)])?;
        self.mark_seen(&pad, author, &Seen::up_to(1));
        let (project, pad_id) = (project.clone(), pad.id().into());
        Ok(CreateResult { pad, project, pad_id, section: 1, next: 2, password, turn: Turn::after(Some(author)) })
    }

    /// Writes a pad under a new id. It appears whole, synced, and locked until the returned file is dropped.
    pub(super) fn publish(
        &self,
        dir: &Dir,
        project: &Project,
        header: &Header,
        sections: &[Section],
    ) -> Result<(PadRef, File)> {
        let mut bytes = header.to_string().into_bytes();
        bytes.extend(sections.iter().flat_map(|section| section.to_file(header.newline)));
        loop {
            let pad: PadRef = format!("{project}-{}", random_text(ID_ALPHABET, 6)?).parse()?;
            match write_new(dir, &pad, &bytes) {
                Ok(file) => return Ok((pad, file)),
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                Err(cause) => return Err(self.write_error(format_args!("cannot write a new pad in {project}"), cause)),
            }
        }
    }
}

fn write_new(dir: &Dir, pad: &PadRef, bytes: &[u8]) -> io::Result<File> {
    let state = dir.ensure_subdir(STATE)?;
    let staged = Scratch { dir: &state, name: format!("{}.new", pad.id()) };
    let mut file = state.file(&staged.name, Access::CreateNew)?;
    Lock::Exclusive.take(&file, None)?;
    file.write_all(bytes)?;
    file.sync_data()?;
    state.link(&staged.name, dir, &pad.file_name())?;
    dir.handle().sync_all().inspect_err(|_| drop(dir.remove_if_present(&pad.file_name())))?;
    Ok(file)
}
