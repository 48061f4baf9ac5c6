//! Opening a new pad.

use std::fs::File;
use std::io::{self, ErrorKind, Write};

use serde::Serialize;

use super::append::Scratch;
use super::{STATE, Shown, Store, now, password, random_text};
use crate::error::{Code, Result};
use crate::pad::{Author, Draft, Header, Outline, PadRef, Project, Section, SectionNo, Seen, Turn};
use crate::sys::dir::Dir;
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
        self.create_by(request, false)
    }

    pub(super) fn create_by(&self, request: &CreateRequest, by_operator: bool) -> Result<CreateResult> {
        let CreateRequest { author, title, content, .. } = request;
        let draft = Draft { title: title.clone(), content: content.clone(), by_operator, ..Draft::default() };
        self.check_draft(&draft)?;
        let project = request.project.as_ref().unwrap_or(&self.config().default_project);
        let rules = self.file_rules(Some(project))?;
        if !by_operator {
            rules.check_acknowledged(request.ack_rules.as_deref())?;
        }

        let mut header = Header::new(now(), author.clone());
        let (password, hash) =
            request.protect.then(|| password::generate(self.repeatable(&draft, "password"))).transpose()?.unzip();
        header.password = hash;
        let mut head = draft.head(author, &Outline::default(), header.created)?;
        head.key = self.key_of(&draft);
        head.acked = (!rules.digest.is_empty() && !by_operator).then(|| rules.digest.into());

        let failed = |cause| self.write_error(format_args!("cannot create a pad in project {project}"), cause);
        let projects = self.ensure_projects().map_err(failed)?;
        let dir = projects.ensure_subdir(project.as_str()).map_err(failed)?;
        // Held from the count to the new file, so that racing creators cannot pass the limit.
        Lock::Exclusive.take(dir.handle(), None).map_err(failed)?;
        let created = |pad: PadRef| {
            let (project, pad_id, password) = (project.clone(), pad.id().into(), password.clone());
            CreateResult { pad, project, pad_id, section: 1, next: 2, password, turn: Turn::after(Some(author)) }
        };
        let first_choice = new_ref(project, self.repeatable(&draft, "id"))?;
        if self.earlier_try(&first_choice, &draft).is_ok_and(|earlier| earlier.is_some()) {
            return Ok(created(first_choice));
        }
        let count = dir.names().map_err(failed)?.iter().filter_map(|name| project.pad_in_file(name)).count();
        if count >= self.config().limits.max_pads_per_project {
            let message =
                format!("project {project} is at its limit of pads; use another --project, or purge old pads");
            return Err(Code::LimitExceeded.error(message));
        } else if count == 0 {
            projects.handle().sync_all().map_err(failed)?;
        }
        let (pad, _) =
            self.publish(&dir, project, &header, &[Section::new(head, draft.content)], Some(first_choice))?;
        self.mark_shown(&pad, author, Seen::default(), &Shown { sections: Seen::up_to(1), ..Shown::default() });
        Ok(created(pad))
    }

    /// Writes a pad under a new id. It appears whole, synced, and locked until the returned file is dropped.
    pub(super) fn publish(
        &self,
        dir: &Dir,
        project: &Project,
        header: &Header,
        sections: &[Section],
        mut first_choice: Option<PadRef>,
    ) -> Result<(PadRef, File)> {
        let mut bytes = header.to_string().into_bytes();
        bytes.extend(sections.iter().flat_map(|section| section.to_file(header.newline)));
        loop {
            let pad = first_choice.take().map_or_else(|| new_ref(project, None), Ok)?;
            match write_new(dir, &pad, &bytes) {
                Ok(file) => return Ok((pad, file)),
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                Err(cause) => return Err(self.write_error(format_args!("cannot write a new pad in {project}"), cause)),
            }
        }
    }
}

fn new_ref(project: &Project, repeatable: Option<[u8; 32]>) -> Result<PadRef> {
    format!("{project}-{}", random_text(ID_ALPHABET, 6, repeatable)?).parse()
}

fn write_new(dir: &Dir, pad: &PadRef, bytes: &[u8]) -> io::Result<File> {
    let state = dir.ensure_subdir(STATE)?;
    let staged = Scratch { dir: &state, name: format!("{}.new", pad.id()) };
    let mut file = state.fresh_file(&staged.name)?;
    Lock::Exclusive.take(&file, None)?;
    file.write_all(bytes)?;
    file.sync_data()?;
    state.link(&staged.name, dir, &pad.file_name())?;
    dir.handle().sync_all().inspect_err(|_| drop(dir.remove_if_present(&pad.file_name())))?;
    Ok(file)
}
