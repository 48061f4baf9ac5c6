//! Following one pad as it grows, without ever blocking.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use super::Store;
use super::file::{Open, PadFile, Stamp};
use crate::error::Result;
use crate::pad::{Author, Head, Header, Outline, PadRef, Scanner, SectionNo, Selectors};

/// An editor takes no lock, and while it saves, the file is briefly missing or short.
const SAVE_GRACE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Current,
    /// The budget is spent; call again.
    More,
    /// A writer holds the pad, or may be half way through saving it; try again soon.
    Locked,
    /// Sections that were known are gone or differ. The state was reset; call again.
    Rewritten,
}

/// A scan that has not reached the end of the file yet.
#[derive(Debug)]
struct Pass {
    scanner: Scanner,
    stamp: Stamp,
    header: Header,
    /// How many known heads lie before where it started.
    kept: usize,
}

/// Keeps a pad's section heads up to date. It gives out no bodies, so it needs no password.
#[derive(Debug)]
pub struct Tail {
    store: Store,
    pad: PadRef,
    outline: Outline,
    stamp: Stamp,
    pass: Option<Pass>,
    /// When the pad was first found missing, unreadable or short.
    troubled_since: Option<Instant>,
}

/// Whether the file has only grown since it had this stamp and header.
fn has_grown(file: &PadFile, stamp: Stamp, header: &Header) -> bool {
    file.stamp.inode == stamp.inode && file.stamp.len > stamp.len && file.header == *header
}

impl Tail {
    pub fn new(store: &Store, pad: PadRef) -> Self {
        let (outline, stamp) = Default::default();
        Tail { store: store.clone(), pad, outline, stamp, pass: None, troubled_since: None }
    }

    /// Reads about `byte_budget` bytes of what is new. What the tail shows changes only on `Current` and `Rewritten`.
    pub fn advance(&mut self, byte_budget: usize) -> Result<Progress> {
        let opened = self.store.open_pad(&self.pad, Open::ReadBy(Some(Instant::now())));
        match opened.and_then(|file| self.scan(&file, byte_budget)) {
            Err(error) if error.io_kind() == Some(ErrorKind::WouldBlock) => Ok(Progress::Locked),
            Err(_) | Ok(Progress::Rewritten) if self.may_be_saving() => Ok(Progress::Locked),
            Ok(Progress::Rewritten) => {
                *self = Tail::new(&self.store, self.pad.clone());
                Ok(Progress::Rewritten)
            }
            Ok(Progress::Current) => {
                self.troubled_since = None;
                Ok(Progress::Current)
            }
            other => other,
        }
    }

    fn may_be_saving(&mut self) -> bool {
        !self.outline.heads.is_empty() && self.troubled_since.get_or_insert_with(Instant::now).elapsed() < SAVE_GRACE
    }

    fn scan(&mut self, file: &PadFile, budget: usize) -> Result<Progress> {
        if file.stamp == self.stamp {
            return Ok(Progress::Current);
        }
        let still_holds = |pass: &Pass| {
            pass.stamp == file.stamp || (has_grown(file, pass.stamp, &pass.header) && pass.scanner.torn().is_none())
        };
        let mut pass = self.pass.take().filter(still_holds).unwrap_or_else(|| {
            // The last known section is read again: finding it in its place shows that nothing before it moved.
            let grown = has_grown(file, self.stamp, &self.outline.header);
            self.pass_from(file, if grown { self.outline.heads.len().saturating_sub(1) } else { 0 })
        });
        if !file.scan(&mut pass.scanner, budget)? {
            self.pass = Some(Pass { stamp: file.stamp, ..pass });
            return Ok(Progress::More);
        }

        let (found, known) = (pass.scanner.finish(), &self.outline.heads[pass.kept..]);
        let keeps_known =
            found.len() >= known.len() && known.iter().zip(&found).all(|(old, new)| old.is_same_post(new));
        if pass.kept > 0 && !(keeps_known && found[0].span.start == known[0].span.start) {
            self.pass = Some(self.pass_from(file, 0));
            return Ok(Progress::More);
        } else if !keeps_known {
            return Ok(Progress::Rewritten);
        } else if pass.kept == 0 {
            self.outline = file.outline_of(found)?;
        } else {
            self.outline.heads.splice(pass.kept.., found);
        }
        self.stamp = file.stamp;
        Ok(Progress::Current)
    }

    fn pass_from(&self, file: &PadFile, kept: usize) -> Pass {
        let offset = if kept == 0 { 0 } else { self.outline.heads[kept].span.start };
        Pass { scanner: file.scanner_at(offset), stamp: file.stamp, header: file.header.clone(), kept }
    }

    /// Whether the heads describe `file` as it is now.
    pub(super) fn matches(&self, file: &PadFile) -> bool {
        self.stamp == file.stamp
    }

    pub fn pad(&self) -> &PadRef {
        &self.pad
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    pub fn heads(&self) -> &[Head] {
        &self.outline.heads
    }

    pub fn last(&self) -> SectionNo {
        self.outline.last()
    }

    /// A reply or a note on a task is addressed too, but is mostly an "On it". So it counts only with a question mark.
    pub fn is_question(&self, section: SectionNo) -> bool {
        const MARKS: [char; 3] = ['?', '？', '؟'];
        let Some(head) = self.heads().iter().rfind(|head| head.n == section) else { return false };
        let body = || self.store.open_pad(&self.pad, Open::ReadBy(Some(Instant::now())))?.section(head);
        head.re.is_none() && head.task.is_none()
            || head.title.contains(MARKS)
            || body().map_or(true, |section| String::from_utf8_lossy(&section.stored_body()).contains(MARKS))
    }

    pub fn continued_by(&self) -> Option<&PadRef> {
        self.outline.header.continued_by.as_ref()
    }

    /// The sections above `since` that wake `author`.
    pub fn waking<'a>(
        &'a self,
        author: &Author,
        selectors: &Selectors,
        since: SectionNo,
    ) -> impl Iterator<Item = &'a Head> + use<'a> {
        self.outline.waking(Some(author), selectors, since)
    }

    pub fn last_post_by(&self, author: &Author, before: SectionNo) -> Option<SectionNo> {
        self.outline.last_post_by(author, before)
    }
}
