//! Read marks: what each author has been shown. They are a hint, so a failure to keep them is never an error.

use std::io;
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

use super::file::{Open, PadFile};
use super::{STATE, Store};
use crate::error::Result;
use crate::pad::{Author, Head, Mark, Marks, Outline, PadRef, SectionNo, Seen};
use crate::sys::dir::{Access, Dir, read_up_to};
use crate::sys::lock::Lock;

const MAX_BYTES: u64 = 1 << 20;
const LOCK_PATIENCE: Duration = Duration::from_millis(250);

/// What a reader was shown of one pad.
#[derive(Clone, Debug, Default)]
pub struct Shown {
    /// The sections whose ends were shown.
    pub sections: Seen,
    /// Numbers that the pad skips, as after a deletion by hand. They count as passed, or `--since` would stop at them.
    pub gaps: Seen,
}

impl Shown {
    pub fn with_gaps(&self) -> Seen {
        let mut all = self.sections.clone();
        all.extend_from(&self.gaps);
        all
    }

    fn add_to(&self, mark: &mut Mark) {
        mark.add(&self.sections);
        mark.settled.extend_from(&self.gaps);
    }
}

/// The numbers from `first` on that `heads` skip. No section from `first` on may be left out of `heads`.
pub(super) fn gaps(heads: &[Head], first: SectionNo) -> Seen {
    let present: Seen = heads.iter().map(|head| head.n).collect();
    present.missing_in(first..=heads.last().map_or(0, |head| head.n))
}

fn file_name(pad: &PadRef) -> String {
    format!("{}.seen", pad.id())
}

/// Takes no lock, so it never blocks.
pub(super) fn load(project: &Dir, pad: &PadRef) -> Marks {
    let bytes = project.subdir(STATE).and_then(|state| state.read(&file_name(pad), MAX_BYTES));
    serde_json::from_slice(&bytes.unwrap_or_default()).unwrap_or_default()
}

fn update(project: &Dir, pad: &PadRef, change: impl FnOnce(&mut Marks)) -> io::Result<()> {
    let file = project.ensure_subdir(STATE)?.file(&file_name(pad), Access::Create)?;
    Lock::Exclusive.take(&file, Some(Instant::now() + LOCK_PATIENCE))?;
    let before = read_up_to(&file, MAX_BYTES)?;
    let mut marks = serde_json::from_slice(&before).unwrap_or_default();
    change(&mut marks);
    let mut after = serde_json::to_vec(&marks)?;
    // Padded instead of truncated: one write, and no moment at which a reader finds the file empty.
    after.resize(after.len().max(before.len()), b' ');
    if after == before { Ok(()) } else { file.write_all_at(&after, 0) }
}

impl PadFile {
    pub fn marks(&self) -> Marks {
        load(&self.dir, &self.pad)
    }

    /// Marks a new post as seen by its author. `before` is the pad without it.
    pub fn mark_posted(&self, before: &Outline, post: &Head) {
        let _ = update(&self.dir, &self.pad, |marks| {
            // If the pad was cut short by hand, its numbers are used again, and nobody has read the new ones.
            marks.values_mut().for_each(|mark| mark.truncate(before.last()));
            if !post.author.is_program() {
                let start = || Mark::starting_after(before.presumed_seen_by_poster(&post.author));
                let posted = Shown { sections: Seen::from_iter([post.n]), gaps: gaps(&before.heads, 1) };
                posted.add_to(marks.entry(post.author.clone()).or_insert_with(start));
            }
        });
    }
}

pub(super) fn starting_point(marks: &Marks, outline: &Outline, author: &Author) -> Seen {
    marks.get(author).map_or_else(|| outline.presumed_seen(author), |mark| mark.settled.clone())
}

impl Store {
    /// Everyone's read marks. Never blocks.
    pub fn marks(&self, pad: &PadRef) -> Marks {
        self.open_project(pad.project()).map(|project| load(&project, pad)).unwrap_or_default()
    }

    /// The folder to watch for changes of the marks.
    pub fn marks_dir(&self, pad: &PadRef) -> std::path::PathBuf {
        self.project_dir(pad).join(STATE)
    }

    pub(super) fn mark(&self, pad: &PadRef, author: &Author) -> Option<Seen> {
        self.marks(pad).remove(author).map(|mark| mark.settled)
    }

    /// The read mark, empty if there is none. Never blocks.
    pub fn read_mark(&self, pad: &PadRef, author: &Author) -> Mark {
        self.marks(pad).remove(author).unwrap_or_default()
    }

    /// Adds to the read mark, or makes one that starts after `presumed`. Even an empty one puts the pad in the inbox.
    pub(super) fn mark_shown(&self, pad: &PadRef, author: &Author, presumed: Seen, shown: &Shown) {
        let add =
            |marks: &mut Marks| shown.add_to(marks.entry(author.clone()).or_insert(Mark::starting_after(presumed)));
        let _ = self.open_project(pad.project()).and_then(|project| update(&project, pad, add));
    }

    /// What an author counts as having seen: their read mark, or without one, all up to their last post.
    pub fn starting_point(&self, pad: &PadRef, author: &Author) -> Result<Seen> {
        self.starting_point_by(pad, author, None)
    }

    /// The same, or `None` rather than wait for a writer.
    pub fn starting_point_now(&self, pad: &PadRef, author: &Author) -> Option<Seen> {
        self.starting_point_by(pad, author, Some(Instant::now())).ok()
    }

    pub(super) fn starting_point_by(&self, pad: &PadRef, author: &Author, deadline: Option<Instant>) -> Result<Seen> {
        let presumed = || Ok(self.open_pad(pad, Open::ReadBy(deadline))?.outline()?.presumed_seen(author));
        self.mark(pad, author).map_or_else(presumed, Ok)
    }

    /// Brings the author's read mark up to date with what they were shown.
    pub fn mark_read(&self, pad: &PadRef, author: &Author, shown: &Shown) {
        // A wait that has shown nothing yet must not lose its deadline to a locked pad.
        let patience = if shown.sections.is_empty() { Duration::ZERO } else { LOCK_PATIENCE };
        if let Ok(start) = self.starting_point_by(pad, author, Some(Instant::now() + patience)) {
            self.mark_shown(pad, author, start, shown);
        }
    }

    /// Puts a successor in the inbox of everyone who took part in the pad it continues.
    pub(super) fn carry_readers(&self, old: &PadFile, outline: &Outline, successor: &PadRef, post: &Head) {
        let readers = outline.authors().into_iter().chain(old.marks().into_keys());
        let _ = update(&old.dir, successor, |marks| {
            marks.extend(readers.map(|reader| (reader, Mark::default())));
            if !post.author.is_program() {
                let mark = marks.entry(post.author.clone()).insert_entry(Mark::starting_after(Seen::up_to(post.n)));
                mark.into_mut().add(&Seen::from_iter([post.n]));
            }
        });
        // The poster has been told of the move, so the farewell is no news to them.
        if !post.author.is_program() {
            let farewell = Head { n: outline.next(), ..post.clone() };
            old.mark_posted(outline, &farewell);
        }
    }
}
