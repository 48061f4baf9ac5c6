//! Reading sections with their bodies.

use std::borrow::Cow;

use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};

use super::Store;
use super::file::PadFile;
use crate::error::{Error, Result};
use crate::pad::{Author, Head, Kind, PadRef, Section, SectionNo, Seen, TaskNo};

/// Bodies up to this much are read under the lock. The rest are read as they are used.
const EAGER_BYTES: u64 = 1 << 20;

/// The filters combine.
#[derive(Clone, Debug, Default)]
pub struct ReadRequest {
    pub password: Option<String>,
    pub section: Option<SectionNo>,
    pub since: Option<SectionNo>,
    pub kind: Option<Kind>,
    pub task: Option<TaskNo>,
    /// Only sections by others that this author has not been shown.
    pub new_to: Option<Author>,
    /// Only the last so many that pass the other filters.
    pub last: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct ReadResult {
    #[serde(rename = "ref")]
    pub pad: PadRef,
    pub sections: Sections,
    /// The number of the pad's last section.
    #[serde(skip)]
    pub last: SectionNo,
}

impl ReadRequest {
    /// Whether `head` passes the filters on kind and task.
    pub fn admits(&self, head: &Head) -> bool {
        self.kind.is_none_or(|kind| kind == head.kind) && self.task.is_none_or(|task| head.task == Some(task))
    }
}

/// Sections with bodies. However many they are, they take little memory and hold no lock while a slow reader prints.
#[derive(Debug, Default)]
pub struct Sections {
    loaded: Vec<Section>,
    rest: Vec<Head>,
    file: Option<Box<PadFile>>,
}

impl Sections {
    pub(super) fn load(file: PadFile, mut heads: Vec<Head>) -> Result<Self> {
        let mut total = 0;
        let fits = |head: &&Head| {
            total += head.span.end - head.span.start;
            total <= EAGER_BYTES
        };
        let loaded = heads.iter().take_while(fits).map(|head| file.section(head)).collect::<Result<Vec<_>>>()?;
        heads.drain(..loaded.len());
        let file = (!heads.is_empty()).then(|| Box::new(file)).inspect(|file| file.unlock());
        Ok(Sections { loaded, rest: heads, file })
    }

    pub fn is_empty(&self) -> bool {
        self.heads().next().is_none()
    }

    pub fn heads(&self) -> impl Iterator<Item = &Head> {
        self.loaded.iter().map(|section| &section.head).chain(&self.rest)
    }

    pub fn numbers(&self) -> Seen {
        self.heads().map(|head| head.n).collect()
    }

    /// Keeps only the sections whose heads pass `keep`.
    pub fn retain(&mut self, keep: impl Fn(&Head) -> bool) {
        self.loaded.retain(|section| keep(&section.head));
        self.rest.retain(keep);
    }

    pub fn iter(&self) -> impl Iterator<Item = Result<Cow<'_, Section>>> {
        let later = self.file.iter().flat_map(|file| self.rest.iter().map(|head| file.section(head).map(Cow::Owned)));
        self.loaded.iter().map(|section| Ok(Cow::Borrowed(section))).chain(later)
    }
}

impl Serialize for Sections {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        self.iter().try_for_each(|section| list.serialize_element(&section.map_err(S::Error::custom)?))?;
        list.end()
    }
}

impl Store {
    pub fn read(&self, pad: &PadRef, request: &ReadRequest) -> Result<ReadResult> {
        let seen = request.new_to.as_ref().map(|author| self.read_mark(pad, author).shown).unwrap_or_default();
        let mut file = self.open_to_read(pad, request.password.as_deref())?;
        let wanted = |head: &Head| {
            request.admits(head)
                && request.section.is_none_or(|n| n == head.n)
                && request.since.is_none_or(|since| head.n > since)
                && !seen.contains(head.n)
                && request.new_to.as_ref() != Some(&head.author)
        };
        let floor = request.since.max(request.section.map(|n| n.saturating_sub(1))).unwrap_or(0).max(seen.through());
        let mut heads = match (floor, request.last) {
            (0, None) => file.outline()?.heads,
            (_, count) => file.last_heads(|heads| {
                heads[0].n <= floor
                    || count.is_some_and(|count| heads.iter().filter(|head| wanted(head)).count() >= count)
            })?,
        };
        let last = heads.last().map_or(0, |head| head.n);
        heads.retain(wanted);
        heads.drain(..request.last.map_or(0, |count| heads.len().saturating_sub(count)));
        if let (Some(n), true) = (request.section, heads.is_empty()) {
            return Err(Error::plain(format!("pad {pad} has no section {n} that matches; its last is §{last}")));
        }
        Ok(ReadResult { pad: pad.clone(), sections: Sections::load(file, heads)?, last })
    }
}
