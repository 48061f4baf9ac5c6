//! Follows pad files a step at a time, and says what each means for the names that follow it.

use super::member_view;
use crate::pad::{Author, Head, PadRef, SectionNo, Seen, Selectors};
use crate::store::{Progress, Store, Tail};
use crate::sys::watch::{Changes, Watcher};
use scratchpad_proto::ssh::Scan;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind;
use std::time::{Duration, Instant};

/// How much of a pad is scanned between two looks at the keyboard.
const SCAN_STEP: usize = 256 * 1024;
/// Releasing a lock raises no file event.
const LOCK_RETRY: (Duration, Duration) = (Duration::from_millis(1), Duration::from_millis(100));
/// Nor does the end of a shortage of descriptors or memory, or a change of permissions.
const ERROR_RETRY: Duration = Duration::from_secs(1);

struct Followed {
    tail: Tail,
    /// Each name, with the section up to which it has seen all.
    members: Vec<(Author, SectionNo)>,
    /// When to scan next.
    due: Option<Instant>,
    locked_since: Option<Instant>,
    /// A hash of each post as of the last whole scan, to tell after a rewrite which still stand.
    posts: Vec<u64>,
    rewritten: bool,
    /// Says so, once a rewrite has taken posts away.
    loss: Option<String>,
}

pub struct Follower {
    store: Store,
    selectors: Selectors,
    followed: BTreeMap<PadRef, Followed>,
    hasher: RandomState,
}

impl Follower {
    pub fn new(store: Store, selectors: Selectors) -> Self {
        Self { store, selectors, followed: BTreeMap::new(), hasher: RandomState::new() }
    }

    /// Watches first; the scan comes second, so that no write falls between the two.
    pub fn follow(&mut self, pad: PadRef, members: &[(String, SectionNo)], watcher: &mut Watcher, now: Instant) {
        watcher.add(&self.store.projects_dir());
        watcher.add(&self.store.project_dir(&pad));
        let followed = self.followed.entry(pad.clone()).or_insert_with(|| Followed {
            tail: Tail::new(&self.store, pad),
            members: Vec::new(),
            due: None,
            locked_since: None,
            posts: Vec::new(),
            rewritten: false,
            loss: None,
        });
        followed.members = members.iter().filter_map(|(name, since)| Some((name.parse().ok()?, *since))).collect();
        followed.due = Some(now);
    }

    pub fn forget(&mut self, pad: &PadRef) {
        self.followed.remove(pad);
    }

    pub fn changed(&mut self, changes: &Changes, watcher: &mut Watcher, now: Instant) {
        // A watch goes with its folder when the folder above is moved, and tells nothing of that.
        let moved = changes.touches(&self.store.projects_dir());
        for (pad, followed) in &mut self.followed {
            if moved {
                watcher.add(&self.store.project_dir(pad));
            }
            if moved || changes.touches(&self.store.pad_path(pad)) {
                followed.due = Some(now);
            }
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.followed.values().filter_map(|followed| followed.due).min()
    }

    /// Takes a step in each pad that is due, and reports those that it came to the end of.
    pub fn scan(&mut self, now: Instant) -> Vec<Scan> {
        let due = self.followed.values_mut().filter(|followed| followed.due.is_some_and(|at| at <= now));
        let report = |followed: &mut Followed| match followed.advance(now)? {
            Ok(()) => Some(followed.report(&self.store, &self.selectors, &self.hasher)),
            Err(problem) => {
                Some(Scan { pad: followed.tail.pad().to_string(), problem: Some(problem), ..Scan::default() })
            }
        };
        due.filter_map(report).collect()
    }
}

impl Followed {
    /// `None` while there is more to do.
    fn advance(&mut self, now: Instant) -> Option<Result<(), String>> {
        let locked_since = self.locked_since.take();
        self.due = Some(now);
        match self.tail.advance(SCAN_STEP) {
            Ok(Progress::More) => {}
            Ok(Progress::Rewritten) => self.rewritten = true,
            Ok(Progress::Locked) => {
                let since = *self.locked_since.insert(locked_since.unwrap_or(now));
                self.due = Some(now + ((now - since) / 4).clamp(LOCK_RETRY.0, LOCK_RETRY.1));
            }
            Err(error) => {
                let may_pass = error.io_kind().is_some_and(|kind| kind != ErrorKind::NotFound);
                (self.due, self.rewritten) = (may_pass.then(|| now + ERROR_RETRY), true);
                return Some(Err(format!("{} cannot be followed: {error}", self.tail.pad())));
            }
            Ok(Progress::Current) => {
                self.due = None;
                return Some(Ok(()));
            }
        }
        None
    }

    fn report(&mut self, store: &Store, selectors: &Selectors, hasher: &RandomState) -> Scan {
        let standing = self.still_standing(hasher);
        if standing.is_some() {
            self.members.iter_mut().for_each(|(_, since)| *since = 0);
        }
        let outline = self.tail.outline();
        // A successor carries the tasks on.
        let mut tasks = if self.tail.continued_by().is_some() { Vec::new() } else { outline.tasks() };
        tasks.retain(|task| !task.status.is_finished());
        let owns = |(author, _): &(Author, _)| tasks.iter().any(|task| task.is_owned_by(author));
        let owed = if self.members.iter().any(owns) { outline.owed(&store.marks(self.tail.pad())) } else { Vec::new() };
        let view = |(author, since): &(Author, SectionNo)| {
            let waking: Vec<_> = self.tail.waking(author, selectors, *since).collect();
            member_view::of(author, &waking, &tasks, &owed, &self.tail)
        };
        let present: Seen = outline.heads.iter().map(|head| head.n).collect();
        let successor = self.tail.continued_by().map(|successor| {
            let seen =
                |(author, _): &(Author, _)| (author.to_string(), store.read_mark(successor, author).settled.to_pairs());
            (successor.to_string(), self.members.iter().map(seen).collect())
        });
        Scan {
            pad: self.tail.pad().to_string(),
            last: Some(self.tail.last()),
            standing: standing.as_ref().map(Seen::to_pairs),
            gaps: present.missing_in(1..=self.tail.last()).to_pairs(),
            views: self.members.iter().map(view).collect(),
            has_unfinished_tasks: !tasks.is_empty(),
            successor,
            problem: self.loss.clone(),
        }
    }

    /// After a rewrite, a number that was seen may belong to a post that was not.
    fn still_standing(&mut self, hasher: &RandomState) -> Option<Seen> {
        let (heads, last) = (self.tail.heads(), self.tail.last());
        let hash = |head: &Head| hasher.hash_one((head.n, &head.author, head.ts, &head.title));
        let (rewritten, mut standing) = (std::mem::take(&mut self.rewritten), None);
        if self.posts.is_empty() {
            // It was cut short while nobody followed it.
            standing = self.members.iter().any(|(_, since)| *since > last).then(|| Seen::up_to(last));
        } else if rewritten {
            let before: BTreeSet<_> = self.posts.drain(..).collect();
            let kept: Vec<_> = heads.iter().filter(|head| before.contains(&hash(head))).map(|head| head.n).collect();
            let loss = format!("{} was replaced or cut short; what is new in it counts as unread", self.tail.pad());
            self.loss = (kept.len() < before.len()).then_some(loss);
            standing = Some(kept.into_iter().collect());
        }
        self.posts.extend(heads.iter().skip(self.posts.len()).map(hash));
        standing
    }
}
