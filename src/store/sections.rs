//! Sections with their bodies, and cutting them down to the room that a reader has.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};

use super::Shown;
use super::file::PadFile;
use crate::error::{Code, Error, Result};
use crate::pad::{Head, Section, SectionNo, Seen};

/// Bodies up to this much are read under the lock. The rest are read as they are used.
const EAGER_BYTES: u64 = 1 << 20;
/// However little room there is, a read gets this far into a body, so that reading on always ends.
const SHORTEST_PIECE: usize = 200;

/// Where a read starts: a section, and a byte of its body. Written `12:4096`, or `12` for the section's start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub section: SectionNo,
    pub byte: usize,
}

impl Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.byte == 0 { write!(f, "{}", self.section) } else { write!(f, "{}:{}", self.section, self.byte) }
    }
}

impl FromStr for Position {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (section, byte) = text.split_once(':').unwrap_or((text, "0"));
        let position = section.parse().ok().zip(byte.parse().ok()).map(|(section, byte)| Position { section, byte });
        position.ok_or_else(|| {
            Code::InvalidInput.error(format!("{text:?} is not a place in a pad; write SECTION or SECTION:BYTE"))
        })
    }
}

/// However many they are, they take little memory and hold no lock while a slow reader prints.
#[derive(Debug, Default)]
pub struct Sections {
    loaded: Vec<Section>,
    rest: Vec<Head>,
    file: Option<Box<PadFile>>,
    /// The numbers that the pad is known to skip.
    gaps: Seen,
    /// How much of the first body is left out.
    skipped: usize,
    /// The last section lacks its end.
    is_unfinished: bool,
}

/// A part of a body, escaped afresh: what is left of a cut line could pass for a heading.
fn piece(section: &Section, bytes: std::ops::Range<usize>) -> Section {
    Section::new(section.head.clone(), &section.content[bytes])
}

/// The start of the UTF-8 character that holds this byte.
fn character_start(text: &[u8], byte: usize) -> usize {
    let starts = |at: &usize| text.get(*at).is_none_or(|byte| byte & 0b1100_0000 != 0b1000_0000);
    (byte.saturating_sub(3)..=byte).rfind(starts).unwrap_or(byte)
}

/// How much of the body fits. It ends with a line, unless that would waste half the room.
fn longest_piece(section: &Section, room: usize, size: impl Fn(&Section) -> usize) -> usize {
    let body = &section.content;
    let ends: Vec<_> = (0..=body.len().min(room)).collect();
    let fitting = ends.partition_point(|&end| size(&piece(section, 0..character_start(body, end))) <= room);
    let end = character_start(body, fitting.saturating_sub(1).max(SHORTEST_PIECE).min(body.len()));
    let line_end = memchr::memrchr(b'\n', &body[..end]).map(|newline| newline + 1);
    line_end.filter(|&line_end| line_end > end / 2).unwrap_or(end)
}

impl Sections {
    pub(super) fn load(file: PadFile, mut heads: Vec<Head>, gaps: Seen) -> Result<Self> {
        let mut total = 0;
        let fits = |head: &&Head| {
            let is_first = total == 0;
            total += head.span.end - head.span.start;
            is_first || total <= EAGER_BYTES
        };
        let loaded = heads.iter().take_while(fits).map(|head| file.section(head)).collect::<Result<Vec<_>>>()?;
        heads.drain(..loaded.len());
        let file = (!heads.is_empty()).then(|| Box::new(file)).inspect(|file| file.unlock());
        Ok(Sections { loaded, rest: heads, file, gaps, ..Sections::default() })
    }

    /// Leaves out the start of the first body, if `from` lies in it.
    pub(super) fn start_at(&mut self, from: Position) -> Result<()> {
        let Some(first) = self.loaded.first_mut().filter(|first| first.head.n == from.section && from.byte > 0) else {
            return Ok(());
        };
        let length = first.content.len();
        if from.byte >= length {
            let n = from.section;
            return Err(Code::InvalidInput.error(format!("§{n} has only {length} bytes; read it with --from {n}")));
        }
        self.skipped = character_start(&first.content, from.byte);
        *first = piece(first, self.skipped..length);
        Ok(())
    }

    /// Keeps what fits into `room`, and says where the rest starts. Only the first section is ever cut inside.
    pub fn cut_to(&mut self, room: usize, size: impl Fn(&Section) -> usize) -> Result<Option<Position>> {
        let (mut kept, mut left, mut next) = (Vec::new(), room, None);
        for section in self.iter() {
            let section = section?;
            let n = section.head.n;
            if let Some(after) = left.checked_sub(size(&section)) {
                left = after;
                kept.push(section.into_owned());
            } else if kept.is_empty() {
                let end = longest_piece(&section, room, &size);
                left = 0;
                kept.push(piece(&section, 0..end));
                if end < section.content.len() {
                    next = Some(Position { section: n, byte: self.skipped + end });
                    break;
                }
            } else {
                next = Some(Position { section: n, byte: 0 });
                break;
            }
        }
        (self.loaded, self.rest, self.file) = (kept, Vec::new(), None);
        self.is_unfinished = next.is_some_and(|next| next.byte > 0);
        Ok(next)
    }

    /// What remains of `room` after all of them, or `None` if they do not fit.
    pub fn room_after(&self, room: usize, size: impl Fn(&Section) -> usize) -> Option<usize> {
        self.iter().try_fold(room, |left, section| left.checked_sub(size(&*section.ok()?)))
    }

    pub fn is_empty(&self) -> bool {
        self.heads().next().is_none()
    }

    pub fn heads(&self) -> impl Iterator<Item = &Head> {
        self.loaded.iter().map(|section| &section.head).chain(&self.rest)
    }

    /// What a reader who gets all of this has been shown.
    pub fn shown(&self) -> Shown {
        let finished = self.heads().count() - usize::from(self.is_unfinished);
        let gaps = if finished == 0 { Seen::default() } else { self.gaps.clone() };
        Shown { sections: self.heads().take(finished).map(|head| head.n).collect(), gaps }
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
