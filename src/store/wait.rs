//! Sleeping until a pad has something for an author.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::file::{Open, PadFile};
use super::{Progress, Sections, Store, Tail, marks, now, post};
use crate::error::{Code, Error, Result};
use crate::pad::rules::Rules;
use crate::pad::{Author, Head, Owed, PadRef, SectionNo, Seen, Selectors, keywords};
use crate::sys::watch::{Changes, Watcher};

/// Releasing a lock raises no file event, and the Go scratchpad writes nothing after it.
pub(super) const LOCK_RETRY: Duration = Duration::from_millis(5);

#[derive(Clone, Debug, Default)]
pub struct WaitRequest {
    pub password: Option<String>,
    pub since: SectionNo,
    /// Wait for sections that `author` has not been shown.
    pub only_new: bool,
    pub author: Option<Author>,
    pub wake_for: Selectors,
    /// Also end once something owed to `author` is this old.
    pub unacked: Option<Duration>,
}

keywords! {
    Reason, "reason" {
        Match = "match",
        Unacked = "unacked",
    }
}

#[derive(Debug, Serialize)]
pub struct WaitResult {
    #[serde(rename = "ref")]
    pub pad: PadRef,
    /// False after a timeout.
    pub changed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    pub section_count: usize,
    pub last_author: Author,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continued_by: Option<PadRef>,
    #[serde(skip_serializing_if = "Sections::is_empty")]
    pub sections: Sections,
    /// New sections that did not match.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Head>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unacked: Vec<Owed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<Rules>,
}

/// Sleeps until files change or `look_again` has passed. `None` if the wait is over instead.
pub(super) fn sleep(watcher: &mut Watcher, look_again: Option<Duration>, deadline: Option<Instant>) -> Option<Changes> {
    let now = Instant::now();
    let until = deadline.into_iter().chain(look_again.map(|pause| now + pause)).min();
    deadline.is_none_or(|deadline| now < deadline).then(|| watcher.wait(until))
}

/// Looks whenever `folder` changes. `None` at the deadline. The watcher is started only when there is need to sleep.
pub(super) fn sleep_until_found<T>(
    watcher: &mut Option<Watcher>,
    folder: &Path,
    deadline: Option<Instant>,
    mut look: impl FnMut() -> Result<Look<T>>,
) -> Result<Option<T>> {
    loop {
        let look_again = match look()? {
            Look::Found(found) => return Ok(Some(*found)),
            Look::Nothing { look_again } => look_again,
        };
        let Some(watcher) = watcher else {
            // Look once more after the watch starts, or a post that came just before it would be missed.
            watcher.insert(Watcher::new()).add(folder);
            continue;
        };
        if sleep(watcher, look_again, deadline).is_none() {
            return Ok(None);
        }
    }
}

pub(super) fn rewritten(pad: &PadRef) -> Error {
    Error::plain(format!(
        "pad {pad} was replaced or cut short during the wait; see what it holds with `scratchpad pad get {pad}`"
    ))
}

/// A wait on one pad that has been authorized.
pub struct Wait {
    store: Store,
    request: WaitRequest,
    tail: Tail,
    watcher: Option<Watcher>,
    /// The hash that the password was checked against.
    password_hash: Option<String>,
    _announced: Option<File>,
}

pub enum Look<T = WaitResult> {
    Found(Box<T>),
    /// Step again when the file changes, or after this long.
    Nothing {
        look_again: Option<Duration>,
    },
}

impl Store {
    /// Opens a pad for its header, without waiting long for a writer.
    pub(super) fn peek(&self, pad: &PadRef) -> Result<PadFile> {
        self.open_pad(pad, Open::Peek).or_else(|_| self.open_pad(pad, Open::ReadBy(Some(Instant::now() + LOCK_RETRY))))
    }

    /// Never blocks for long, even on a locked pad.
    pub fn begin_wait(&self, pad: &PadRef, request: WaitRequest) -> Result<Wait> {
        if request.author.is_none() && (request.wake_for.need_author() || request.unacked.is_some() || request.only_new)
        {
            return Err(
                Code::InvalidInput.error("--new, --unacked and the selectors `me`, `mine` and `opened` need --as NAME")
            );
        }
        let file = self.peek(pad)?;
        file.authorize(request.password.as_deref())?;
        Ok(Wait {
            store: self.clone(),
            tail: Tail::new(self, pad.clone()),
            watcher: None,
            password_hash: file.header.password,
            _announced: request.author.as_ref().and_then(|author| self.announce_wait(Some(pad), author)),
            request,
        })
    }
}

impl Wait {
    /// Returns at once if sections already match. Called again, it waits for sections after those it returned.
    pub fn next(&mut self, deadline: Option<Instant>) -> Result<WaitResult> {
        let (folder, mut watcher) = (self.store.project_dir(self.tail.pad()), self.watcher.take());
        let found = sleep_until_found(&mut watcher, &folder, deadline, || self.step());
        self.watcher = watcher;
        Ok(found?.unwrap_or_else(|| self.timed_out()))
    }

    /// Looks once, for a caller that watches the pad's file itself, from before the first step.
    pub fn step(&mut self) -> Result<Look> {
        let locked = Look::Nothing { look_again: Some(LOCK_RETRY) };
        let look = match self.tail.advance(usize::MAX)? {
            Progress::More => return self.step(),
            Progress::Locked => locked,
            Progress::Rewritten => return Err(rewritten(self.tail.pad())),
            Progress::Current => match self.look() {
                Err(error) if error.io_kind() == Some(ErrorKind::WouldBlock) => locked,
                look => look?,
            },
        };
        if let Look::Found(_) = look {
            self.request.since = self.tail.last();
        }
        Ok(look)
    }

    pub fn timed_out(&self) -> WaitResult {
        self.result(None, &self.seen(), &[])
    }

    /// The sections that are no news to this waiter.
    fn seen(&self) -> Seen {
        let mut seen = Seen::up_to(self.request.since);
        if let (Some(author), true) = (&self.request.author, self.request.only_new) {
            let mark = self.store.mark(self.tail.pad(), author);
            seen.extend_from(&mark.unwrap_or_else(|| self.tail.outline().presumed_seen(author)));
        }
        seen
    }

    fn look(&self) -> Result<Look> {
        let (pad, outline, seen) = (self.tail.pad(), self.tail.outline(), self.seen());
        let author = self.request.author.as_ref();
        let waking = outline.waking(author, &self.request.wake_for, seen.through());
        let matching: Vec<Head> = waking.filter(|head| !seen.contains(head.n)).cloned().collect();
        let (overdue, next_due) = self.overdue();
        if matching.is_empty() {
            if let Some(successor) = self.tail.continued_by() {
                return Err(post::continued(pad, successor));
            } else if overdue.is_empty() {
                return Ok(Look::Nothing { look_again: next_due });
            }
        }

        let file = self.store.open_pad(pad, Open::ReadBy(Some(Instant::now())))?;
        if !self.tail.matches(&file) {
            return Ok(Look::Nothing { look_again: Some(Duration::ZERO) });
        } else if file.header.password != self.password_hash {
            file.authorize(self.request.password.as_deref())?;
        }
        let reason = if matching.is_empty() { Reason::Unacked } else { Reason::Match };
        let mut result = self.result(Some(reason), &seen, &matching);
        result.unacked = overdue;
        result.rules = self.store.unread_rules(&file, outline, author)?;
        result.sections = Sections::load(file, matching, marks::gaps(&outline.heads, 1))?;
        Ok(Look::Found(Box::new(result)))
    }

    /// What has been owed to the waiter for too long, and how long until the next thing has.
    fn overdue(&self) -> (Vec<Owed>, Option<Duration>) {
        let (Some(me), Some(limit), pad) = (&self.request.author, self.request.unacked, self.tail.pad()) else {
            return (Vec::new(), None);
        };
        let marks = self.store.marks(pad);
        let now = now();
        let left = |debt: &Owed| limit.saturating_sub(Duration::from_secs((now - debt.ts).max(0) as u64));
        let owed = self.tail.outline().owed(&marks).into_iter().filter(|debt| debt.from == *me);
        let (overdue, pending): (Vec<_>, Vec<_>) = owed.partition(|debt| left(debt).is_zero());
        (overdue, pending.iter().map(left).min())
    }

    fn result(&self, reason: Option<Reason>, seen: &Seen, matching: &[Head]) -> WaitResult {
        let (outline, matched) = (self.tail.outline(), matching.iter().map(|head| head.n).collect::<Seen>());
        let skipped = outline.heads.iter().filter(|head| !seen.contains(head.n) && !matched.contains(head.n));
        WaitResult {
            pad: self.tail.pad().clone(),
            changed: reason.is_some(),
            reason,
            section_count: outline.heads.len(),
            last_author: outline.last_author(),
            continued_by: self.tail.continued_by().cloned(),
            sections: Sections::default(),
            skipped: skipped.cloned().collect(),
            unacked: Vec::new(),
            rules: None,
        }
    }
}
