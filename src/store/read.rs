//! Reading sections with their bodies.

use serde::Serialize;

use super::{Position, Sections, Store, WaitResult, marks};
use crate::error::{Error, Result};
use crate::pad::{Author, Head, Kind, PadRef, SectionNo, TaskNo};

/// The filters combine.
#[derive(Clone, Debug, Default)]
pub struct ReadRequest {
    pub password: Option<String>,
    pub section: Option<SectionNo>,
    pub since: Option<SectionNo>,
    /// Only what comes from here on.
    pub from: Option<Position>,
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

impl From<WaitResult> for ReadResult {
    fn from(WaitResult { pad, sections, .. }: WaitResult) -> Self {
        let last = sections.heads().last().map_or(0, |head| head.n);
        ReadResult { pad, sections, last }
    }
}

impl ReadRequest {
    /// The number that `since` and `from` put all wanted sections above.
    pub fn above(&self) -> Option<SectionNo> {
        self.since.max(self.from.map(|from| from.section.saturating_sub(1)))
    }

    /// Whether `head` passes the filters on kind and task.
    pub fn admits(&self, head: &Head) -> bool {
        self.kind.is_none_or(|kind| kind == head.kind) && self.task.is_none_or(|task| head.task == Some(task))
    }
}

impl Store {
    pub fn read(&self, pad: &PadRef, request: &ReadRequest) -> Result<ReadResult> {
        let seen = request.new_to.as_ref().map(|author| self.read_mark(pad, author).shown).unwrap_or_default();
        let mut file = self.open_to_read(pad, request.password.as_deref())?;
        let since = request.above();
        let wanted = |head: &Head| {
            request.admits(head)
                && request.section.is_none_or(|n| n == head.n)
                && since.is_none_or(|since| head.n > since)
                && !seen.contains(head.n)
                && request.new_to.as_ref() != Some(&head.author)
        };
        let floor = since.max(request.section.map(|n| n.saturating_sub(1))).unwrap_or(0).max(seen.through());
        let mut heads = match (floor, request.last) {
            (0, None) => file.outline()?.heads,
            (_, count) => file.last_heads(|heads| {
                heads[0].n <= floor
                    || count.is_some_and(|count| heads.iter().filter(|head| wanted(head)).count() >= count)
            })?,
        };
        let last = heads.last().map_or(0, |head| head.n);
        // With `last`, the scan may have stopped short of the floor.
        let scanned_from = request.last.and(heads.first()).map_or(floor.saturating_add(1), |head| head.n);
        let gaps = marks::gaps(&heads, scanned_from);
        heads.retain(wanted);
        heads.drain(..request.last.map_or(0, |count| heads.len().saturating_sub(count)));
        if let (Some(n), true) = (request.section, heads.is_empty()) {
            return Err(Error::plain(format!("pad {pad} has no section {n} that matches; its last is §{last}")));
        }
        let mut sections = Sections::load(file, heads, gaps)?;
        request.from.map_or(Ok(()), |from| sections.start_at(from))?;
        Ok(ReadResult { pad: pad.clone(), sections, last })
    }
}
