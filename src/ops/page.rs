//! As much of a read as the agent's host passes on to its model, and how to get the rest.

use serde::Serialize;

use crate::pad::{Author, Kind, PadRef, Section, SectionNo, TaskNo};
use crate::store::{Position, Shown};

/// The form in which sections reach their reader.
pub trait Medium {
    /// What the section adds to the output, as a host would count it.
    fn size(&self, section: &Section) -> usize;

    /// Whether to stop at the host's limit. If not, output that passes the limit marks nothing.
    fn stops_at_limit(&self) -> bool;

    /// Whether other reads may add to the same output, as those that a nudge joins with `;` do.
    fn is_shared(&self) -> bool;
}

/// A result with sections. Nothing is marked until it is handed back to [`super::Reading::finish`].
#[derive(Debug)]
pub struct Page<T> {
    pub result: T,
    /// Only for an agent that its relay knows by name.
    pub reader: Option<Reader>,
    /// Only if the result was cut.
    pub continuation: Option<Continuation>,
    /// It was not cut, and is longer than the host passes on.
    pub overflows: bool,
    /// It comes after a sleep, so the agent's host may have stopped listening.
    pub is_late: bool,
    pub(super) shown: Shown,
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Page<U> {
        let Page { result, reader, continuation, overflows, is_late, shown } = self;
        Page { result: convert(result), reader, continuation, overflows, is_late, shown }
    }
}

#[derive(Debug, Serialize)]
pub struct Reader {
    pub name: Author,
    pub has_joined: bool,
    /// The first of the sections that are meant for the reader and were unread before this.
    pub for_you: Vec<SectionNo>,
    /// How many more there are.
    pub more: usize,
}

/// The read that goes on where a page stops.
#[derive(Clone, Debug)]
pub struct Continuation {
    pub pad: PadRef,
    pub from: Position,
    pub filters: Filters,
}

/// What a continuation keeps of the request.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Filters {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<Author>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub new: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<SectionNo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskNo>,
}

/// For the lines around the sections, on stdout and stderr.
const MARGIN: usize = 1500;

/// How much of the host's `limit` one read may fill, when the reads of `reads_to_come` other pads may follow it.
///
/// No read knows what those before it printed. So the last takes four fifths, and the others take shares of the
/// remaining fifth that add up to less than all of it however many they are: 1/2, 1/6, 1/12 and so on.
pub(super) fn room(limit: usize, reads_to_come: usize) -> usize {
    match reads_to_come {
        0 => (limit - limit / 5).saturating_sub(MARGIN),
        n => limit / 5 / (n * (n + 1)),
    }
}

/// The most lines that a section is printed on: its own, its heading's and the blank ones around them.
pub(super) fn lines_of(section: &Section) -> usize {
    memchr::memchr_iter(b'\n', &section.content).count() + 6
}
