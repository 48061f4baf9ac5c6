//! What is unread for one author, across all pads.

use std::cmp::Reverse;
use std::io::ErrorKind;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::file::{Open, PadFile};
use super::wait::{LOCK_RETRY, sleep};
use super::{Store, marks};
use crate::error::Result;
use crate::pad::{Author, PadRef, Project, SectionNo};
use crate::sys::watch::Watcher;

/// How long a listing waits, in all, for pads that writers hold.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Serialize)]
pub struct InboxResult {
    pub author: Author,
    /// Latest first.
    pub pads: Vec<UnreadPad>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// A pad was passed over because a writer held it.
    #[serde(skip)]
    incomplete: bool,
}

/// A pointer to unread sections. It holds nothing that a password protects.
#[derive(Debug, Serialize)]
pub struct UnreadPad {
    #[serde(rename = "ref")]
    pub pad: PadRef,
    pub unread: usize,
    /// Just below the first unread section.
    pub since: SectionNo,
    pub last_ts: i64,
    pub protected: bool,
    /// Prints what is unread, and marks it read.
    pub command: String,
}

fn unread_in(mut file: PadFile, author: &Author) -> Result<Option<UnreadPad>> {
    let (outline, marks) = (file.outline()?, file.marks());
    let protected = outline.header.password.is_some();
    // Who is named in a protected pad is withheld, so it is listed only for those who have been let in.
    let is_named =
        || outline.heads.iter().any(|head| head.author == *author || (!protected && head.to.contains(author)));
    if !marks.contains_key(author) && !is_named() {
        return Ok(None);
    }
    let unread = outline.unread(author, &marks::starting_point(&marks, &outline, author));
    let name = shlex::try_quote(author.as_str()).unwrap_or_default();
    // Joined by `=`, or a name that starts with a dash would read as an option.
    let separator = if author.as_str().starts_with('-') { '=' } else { ' ' };
    Ok(unread.first().map(|first| UnreadPad {
        command: format!("scratchpad pad read {} --new --as{separator}{name}", file.pad),
        pad: file.pad,
        unread: unread.len(),
        since: first.n.saturating_sub(1),
        last_ts: outline.last_ts(),
        protected,
    }))
}

impl InboxResult {
    fn gather(author: &Author, found: Vec<Result<Option<UnreadPad>>>) -> Self {
        let mut inbox =
            InboxResult { author: author.clone(), pads: Vec::new(), warnings: Vec::new(), incomplete: false };
        for outcome in found {
            match outcome {
                Ok(pad) => inbox.pads.extend(pad),
                Err(error) => {
                    inbox.incomplete |= error.io_kind() == Some(ErrorKind::WouldBlock);
                    inbox.warnings.push(error.to_string());
                }
            }
        }
        inbox.pads.sort_by_key(|pad| Reverse(pad.last_ts));
        inbox
    }
}

impl Store {
    /// The pads in which `author` has posted, read or been addressed, and that hold something unread for them.
    pub fn inbox(&self, author: &Author, project: Option<&Project>) -> Result<InboxResult> {
        let how = Open::ReadBy(Some(Instant::now() + LOCK_PATIENCE));
        Ok(InboxResult::gather(author, self.map_pads(project, how, |_, file| unread_in(file?, author))?))
    }

    /// Sleeps until the inbox holds something. It is empty only after a timeout.
    pub fn wait_for_inbox(
        &self,
        author: &Author,
        project: Option<&Project>,
        deadline: Option<Instant>,
    ) -> Result<InboxResult> {
        let _announced = self.announce_wait(None, author).filter(|_| project.is_none());
        let mut watcher = Watcher::new();
        watcher.add(&self.projects_dir());
        let mut changes = None;
        loop {
            let projects = project.map_or_else(|| self.projects(), |project| Ok(vec![project.clone()]))?;
            projects.iter().for_each(|project| watcher.add(&self.project_path(project)));
            let how = Open::ReadBy(Some(Instant::now()));
            let found = match changes
                .filter(|changes: &crate::sys::watch::Changes| !changes.touches(&self.projects_dir()))
            {
                None => self.map_pads(project, how, |_, file| unread_in(file?, author))?,
                Some(changes) => {
                    let changed = self.pads(project)?.into_iter().filter(|pad| changes.touches(&self.pad_path(pad)));
                    changed.map(|pad| unread_in(self.open_pad(&pad, how)?, author)).collect()
                }
            };
            let inbox = InboxResult::gather(author, found);
            if !inbox.pads.is_empty() {
                return Ok(inbox);
            }
            match sleep(&mut watcher, inbox.incomplete.then_some(LOCK_RETRY), deadline) {
                None => return Ok(inbox),
                woken => changes = woken.filter(|_| !inbox.incomplete),
            }
        }
    }
}
