//! Follows the files of the joined pads and keeps the ledger true to them.

use crate::pad::{Author, Head, PadRef, SectionNo, Selectors};
use crate::store::{Progress, Store, Tail};
use crate::sys::watch::{Changes, Watcher};
use crate::wake::ledger::Ledger;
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
    /// When to scan next.
    due: Option<Instant>,
    locked_since: Option<Instant>,
    /// A hash of each post as of the last whole scan, to tell after a rewrite which still stand.
    posts: Vec<u64>,
    rewritten: bool,
    problem: Option<String>,
}

pub struct Pads {
    store: Store,
    selectors: Selectors,
    pub watcher: Watcher,
    followed: BTreeMap<PadRef, Followed>,
    /// Pads that were left for their successors. A forged chain must not lead back to one.
    outlived: BTreeSet<PadRef>,
    hasher: RandomState,
}

impl Pads {
    pub fn new(store: Store, selectors: Selectors) -> Self {
        let (followed, outlived) = Default::default();
        Self { store, selectors, watcher: Watcher::new(), followed, outlived, hasher: RandomState::new() }
    }

    /// Watches first; the scan comes second, so that no write falls between the two.
    pub fn follow(&mut self, pad: &PadRef, now: Instant) {
        self.watcher.add(&self.store.projects_dir());
        self.watcher.add(&self.store.project_dir(pad));
        let followed = self.followed.entry(pad.clone()).or_insert_with(|| Followed {
            tail: Tail::new(&self.store, pad.clone()),
            due: None,
            locked_since: None,
            posts: Vec::new(),
            rewritten: false,
            problem: None,
        });
        followed.due = Some(now);
    }

    pub fn forget(&mut self, pad: &PadRef) {
        self.followed.remove(pad);
    }

    pub fn changed(&mut self, changes: &Changes, now: Instant) {
        // A watch goes with its folder when the folder above is moved, and tells nothing of that.
        if changes.touches(&self.store.projects_dir()) {
            self.followed.keys().cloned().collect::<Vec<_>>().iter().for_each(|pad| self.follow(pad, now));
        }
        for (_, followed) in self.followed.iter_mut().filter(|(pad, _)| changes.touches(&self.store.pad_path(pad))) {
            followed.due = Some(now);
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.followed.values().filter_map(|followed| followed.due).min()
    }

    pub fn problems(&self) -> impl Iterator<Item = &String> {
        self.followed.values().filter_map(|followed| followed.problem.as_ref())
    }

    /// Scans a step of each pad that is due. Says whether there was any.
    pub fn scan(&mut self, ledger: &mut Ledger, now: Instant) -> bool {
        let due = self.followed.iter().filter(|(_, followed)| followed.due.is_some_and(|at| at <= now));
        let due: Vec<_> = due.map(|(pad, _)| pad.clone()).collect();
        for pad in &due {
            if let Some(successor) = self.scan_one(pad, ledger, now) {
                self.continue_in(pad, &successor, ledger, now);
            }
        }
        !due.is_empty()
    }

    fn scan_one(&mut self, pad: &PadRef, ledger: &mut Ledger, now: Instant) -> Option<PadRef> {
        let followed = self.followed.get_mut(pad)?;
        let locked_since = followed.locked_since.take();
        followed.due = Some(now);
        match followed.tail.advance(SCAN_STEP) {
            Ok(Progress::More) => {}
            Ok(Progress::Rewritten) => followed.rewritten = true,
            Ok(Progress::Locked) => {
                let since = *followed.locked_since.insert(locked_since.unwrap_or(now));
                followed.due = Some(now + ((now - since) / 4).clamp(LOCK_RETRY.0, LOCK_RETRY.1));
            }
            Err(error) => {
                if followed.problem.replace(format!("{pad} cannot be followed: {error}")).is_none() {
                    tracing::warn!("{pad} cannot be followed: {error}");
                }
                let may_pass = error.io_kind().is_some_and(|kind| kind != ErrorKind::NotFound);
                (followed.due, followed.rewritten) = (may_pass.then(|| now + ERROR_RETRY), true);
                ledger.scanned(pad, None, |_, _| Vec::new(), now);
            }
            Ok(Progress::Current) => {
                (followed.due, followed.problem) = (None, followed.problem.take().filter(|_| !followed.rewritten));
                followed.reconcile(pad, ledger, &self.hasher);
                let waking = |author: &Author, since: SectionNo| {
                    followed
                        .tail
                        .waking(author, &self.selectors, since)
                        .map(|head| (head.n, head.author.clone()))
                        .collect()
                };
                ledger.scanned(pad, Some(followed.tail.last()), waking, now);
                return followed.tail.continued_by().cloned();
            }
        }
        None
    }

    fn continue_in(&mut self, pad: &PadRef, successor: &PadRef, ledger: &mut Ledger, now: Instant) {
        let Some(joined) = ledger.pads().get(pad) else { return };
        let (authors, all_read): (Vec<_>, _) =
            (joined.members.keys().cloned().collect(), joined.members.values().all(|member| member.unread.is_empty()));
        if self.outlived.insert(pad.clone()) && !self.outlived.contains(successor) {
            tracing::info!("{pad} is continued in {successor}");
            for author in authors {
                let start = self.store.seen(successor, &author);
                ledger.join(successor, author, start);
            }
            self.follow(successor, now);
        }
        if all_read {
            ledger.leave(pad);
            self.forget(pad);
        }
    }
}

impl Followed {
    /// After a rewrite, a number that was seen may belong to a post that was not.
    fn reconcile(&mut self, pad: &PadRef, ledger: &mut Ledger, hasher: &RandomState) {
        let (heads, hash) =
            (self.tail.heads(), |head: &Head| hasher.hash_one((head.n, &head.author, head.ts, &head.title)));
        if std::mem::take(&mut self.rewritten) && !self.posts.is_empty() {
            let before: BTreeSet<_> = self.posts.drain(..).collect();
            let standing = heads.iter().filter(|head| before.contains(&hash(head)));
            if standing.clone().count() < before.len() {
                tracing::warn!("{pad} was replaced or cut short");
                self.problem = Some(format!("{pad} was replaced or cut short; what is new in it counts as unread"));
            }
            ledger.keep_only(pad, standing.map(|head| head.n));
        }
        self.posts.extend(heads.iter().skip(self.posts.len()).map(hash));
    }
}
