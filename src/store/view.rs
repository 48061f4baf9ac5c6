//! What a person is shown of one pad or of all. Looking marks nothing as read.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use scratchpad_proto::Board;

use super::board::{patiently, unreadable_board};
use super::file::{Open, PadFile};
use super::{PadSummary, Sections, Store};
use crate::error::Result;
use crate::pad::rules::Rules;
use crate::pad::{Head, Outline, Owed, PadRef, Project, SectionNo, Seen, Task, TaskNo};

/// A window is bounded by size too, so that a long pad opens as quickly as a short one.
const WINDOW_BYTES: u64 = 48 * 1024;
const WINDOW_SECTIONS: usize = 40;
/// How many sections come before the one that was asked for.
const CONTEXT: usize = 2;

#[derive(Clone, Copy, Debug, Default)]
pub enum Window {
    #[default]
    Latest,
    Before(SectionNo),
    After(SectionNo),
    At(SectionNo),
}

#[derive(Clone, Debug, Default)]
pub struct ViewRequest {
    pub window: Window,
    pub author: Option<String>,
    pub task: Option<TaskNo>,
}

#[derive(Debug)]
pub struct PadView {
    pub outline: Outline,
    /// The first pad of its conversation.
    pub first: PadRef,
    /// Without what the operator owes, which is in `questions`.
    pub owed: Vec<Owed>,
    pub questions: Vec<Head>,
    pub rules: Rules,
    pub sections: Sections,
    pub has_earlier: bool,
    pub has_later: bool,
}

/// A pad's summary with its unfinished business. All of that is withheld while the pad is locked.
#[derive(Debug)]
pub struct PadDigest {
    pub summary: PadSummary,
    pub locked: bool,
    pub owed: Vec<Owed>,
    pub open_tasks: Vec<Task>,
    pub board: Board,
}

/// The passwords that one person has given, by the hash that each was checked against. Checking is slow by design, and
/// a live page reads often. A successor has the same hash.
#[derive(Clone, Debug, Default)]
pub struct Unlocked(BTreeMap<String, String>);

impl Unlocked {
    pub fn extend(&mut self, other: Unlocked) {
        self.0.extend(other.0);
    }

    pub(super) fn opens(&self, file: &PadFile) -> bool {
        file.header.password.as_ref().is_none_or(|hash| self.0.contains_key(hash))
    }
}

/// How many of `heads` make one window. A section that is larger than a window gets one to itself.
fn fitting<'a>(heads: impl Iterator<Item = &'a &'a Head>) -> usize {
    let mut bytes = 0;
    let has_room = |head: &&&Head| {
        let before = bytes;
        bytes += head.span.end - head.span.start;
        before == 0 || bytes <= WINDOW_BYTES
    };
    heads.take(WINDOW_SECTIONS).take_while(has_room).count()
}

impl Window {
    fn range(self, heads: &[&Head]) -> Range<usize> {
        let first_from = |n: SectionNo| heads.iter().position(|head| head.n >= n).unwrap_or(heads.len());
        let ending_at = |end: usize| end - fitting(heads[..end].iter().rev())..end;
        let starting_at = |start: usize| start..start + fitting(heads[start..].iter());
        match self {
            Window::Latest => ending_at(heads.len()),
            Window::Before(n) => ending_at(first_from(n)),
            Window::After(n) => starting_at(first_from(n.saturating_add(1))),
            Window::At(n) => match (starting_at(first_from(n)), ending_at(heads.len())) {
                (from, latest) if from.start >= latest.start + CONTEXT => latest,
                (from, _) => from.start.saturating_sub(CONTEXT)..from.end,
            },
        }
    }
}

impl Store {
    /// Checks a pad's password, and returns the proof.
    pub fn unlock(&self, pad: &PadRef, password: &str) -> Result<Unlocked> {
        let hash = self.open_to_read(pad, Some(password))?.header.password;
        Ok(Unlocked(hash.map(|hash| (hash, password.into())).into_iter().collect()))
    }

    /// The password that was given for this pad, or for another of its conversation.
    pub fn password_of(&self, pad: &PadRef, unlocked: &Unlocked) -> Option<String> {
        unlocked.0.get(&self.open_pad(pad, Open::Read).ok()?.header.password?).cloned()
    }

    fn open_unlocked(&self, pad: &PadRef, unlocked: &Unlocked) -> Result<PadFile> {
        let file = self.open_pad(pad, Open::Read)?;
        if !unlocked.opens(&file) {
            file.authorize(None)?;
        }
        Ok(file)
    }

    pub fn unlocked_outline(&self, pad: &PadRef, unlocked: &Unlocked) -> Result<Outline> {
        self.open_unlocked(pad, unlocked)?.outline()
    }

    pub fn view(&self, pad: &PadRef, unlocked: &Unlocked, request: &ViewRequest) -> Result<PadView> {
        let mut file = self.open_unlocked(pad, unlocked)?;
        let outline = file.outline()?;
        let passes = |head: &&Head| {
            request.author.as_ref().is_none_or(|name| name == head.author.as_str())
                && request.task.is_none_or(|task| head.task == Some(task))
        };
        let heads: Vec<_> = outline.heads.iter().filter(passes).collect();
        let range = request.window.range(&heads);
        Ok(PadView {
            first: self.first_of(pad, &outline),
            owed: self.owed_by_agents(&file, &outline),
            questions: file.open_questions(&outline, self.operator()).into_iter().cloned().collect(),
            rules: self.pad_rules(&file, &outline)?,
            has_earlier: range.start > 0,
            has_later: range.end < heads.len(),
            sections: Sections::load(file, heads[range].iter().copied().cloned().collect(), Seen::default())?,
            outline,
        })
    }

    /// Latest first. The boards have the tasks that were done since `done_since`, in Unix seconds.
    pub fn digests(&self, project: Option<&Project>, unlocked: &Unlocked, done_since: u64) -> Result<Vec<PadDigest>> {
        let mut digests =
            self.map_pads(project, patiently(), |pad, file| self.digest_in(pad, file, unlocked, done_since))?;
        digests.sort_by_key(|digest| Reverse(digest.summary.last_ts));
        Ok(digests)
    }

    pub fn digest(&self, pad: &PadRef, unlocked: &Unlocked) -> PadDigest {
        self.digest_in(pad, self.open_pad(pad, patiently()), unlocked, u64::MAX)
    }

    fn digest_in(&self, pad: &PadRef, file: Result<PadFile>, unlocked: &Unlocked, done_since: u64) -> PadDigest {
        let (mut owed, mut open_tasks, mut protected, mut board) = (Vec::new(), Vec::new(), false, Board::default());
        let outline = file.and_then(|mut file| {
            let mut outline = file.outline()?;
            board = self.board_of(&file, &outline, done_since, !unlocked.opens(&file));
            if unlocked.opens(&file) {
                // A summary withholds what a header's password protects.
                protected = outline.header.password.take().is_some();
                owed = self.owed_by_agents(&file, &outline);
                // A successor carries the tasks on.
                if outline.header.continued_by.is_none() {
                    open_tasks = outline.tasks();
                    open_tasks.retain(|task| !task.status.is_finished());
                }
            }
            Ok(outline)
        });
        let board = outline.as_ref().map_or_else(|error| unreadable_board(pad, error), |_| board);
        let summary = PadSummary::new(pad, outline);
        let locked = summary.protected;
        PadDigest { summary: PadSummary { protected: protected || locked, ..summary }, locked, owed, open_tasks, board }
    }

    /// Nobody can answer in a pad that is continued.
    fn owed_by_agents(&self, file: &PadFile, outline: &Outline) -> Vec<Owed> {
        let is_operator = outline.means_operator(self.operator());
        let owed = outline.header.continued_by.is_none().then(|| outline.owed(&file.marks()));
        owed.into_iter().flatten().filter(|owed| !is_operator(&owed.to)).collect()
    }
}
