//! A post that the rules gate refused, kept so that its author need not send it again.

use std::io::{self, Write};

use super::{STATE, Store, file_key};
use crate::error::{Code, Result};
use crate::pad::{Author, Draft, PadRef, Project};
use crate::sys::dir::Dir;

/// Each author has room for one held post per target.
#[derive(Clone, Copy)]
pub enum HeldFor<'a> {
    Pad(&'a PadRef),
    NewPad { project: &'a Project, protect: bool },
}

impl Store {
    fn held_place(&self, target: HeldFor, author: &Author) -> io::Result<(Dir, String)> {
        let (dir, stem) = match target {
            HeldFor::Pad(pad) => (self.open_project(pad.project())?.ensure_subdir(STATE)?, pad.id().into()),
            // The project may not exist yet, and a refused pad must not create it.
            HeldFor::NewPad { project, protect } => {
                (self.ensure_projects()?, format!("_{project}{}", if protect { ".protected" } else { "" }))
            }
        };
        Ok((dir, format!("{stem}.{}.held", file_key(author))))
    }

    /// False if the draft could not be kept.
    pub fn hold(&self, target: HeldFor, author: &Author, draft: &Draft) -> bool {
        let attempt = || -> io::Result<()> {
            let (dir, name) = self.held_place(target, author)?;
            let bytes = [&serde_json::to_vec(draft)?[..], b"\n", &draft.content].concat();
            dir.fresh_file(&name)?.write_all(&bytes).inspect_err(|_| drop(dir.remove_if_present(&name)))
        };
        attempt().is_ok()
    }

    pub fn held(&self, target: HeldFor, author: &Author) -> Result<Draft> {
        let load = || {
            let (dir, name) = self.held_place(target, author).ok()?;
            let read = |name: &str| dir.read(name, self.config().limits.max_pad_bytes()).ok();
            let bytes = self.sent_name(&name).and_then(|sent| read(&sent)).or_else(|| read(&name))?;
            let (fields, content) = bytes.split_at(memchr::memchr(b'\n', &bytes)? + 1);
            Some(Draft { content: content.into(), ..serde_json::from_slice(fields).ok()? })
        };
        load().ok_or_else(|| {
            Code::InvalidInput.error(format!("no post by \"{author}\" is held here; send it with --title and a body"))
        })
    }

    pub fn discard_held(&self, target: HeldFor, author: &Author) {
        let _ = self.held_place(target, author).and_then(|(dir, name)| match self.sent_name(&name) {
            Some(sent) => dir.rename(&name, &dir, &sent),
            None => dir.remove_if_present(&name),
        });
    }

    /// Where a held post stays once it is sent, for a retry of the `--resume` that sent it and for nothing else.
    fn sent_name(&self, name: &str) -> Option<String> {
        Some(format!("{}.{}.held", name.strip_suffix(".held")?, self.key_of(&Draft::default())?))
    }
}
