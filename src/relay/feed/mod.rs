//! News of the joined pads, whether their files are here or on another machine.

mod follower;
mod link;
mod member_view;

pub use follower::Follower;

use super::sources::{self, FILES};
use crate::control::{machine_name, words};
use crate::error::Result;
use crate::pad::{Author, PadRef, SectionNo, Selectors};
use crate::store::Store;
use crate::sys::watch::Watcher;
use link::Link;
use mio::{Interest, Registry};
use scratchpad_proto::ssh::Scan;
use scratchpad_proto::{Notice, Status};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

enum Source {
    Files(Follower),
    Link(Box<Link>),
}

pub struct Feed {
    source: Source,
    watcher: Watcher,
    /// The port's folder. It shares our watcher, since Linux allows a user only 128 of those.
    mail: PathBuf,
    /// When a watcher that polls is due, or now if it has events.
    files_due: Option<Instant>,
    /// By pad.
    problems: BTreeMap<String, String>,
}

impl Feed {
    pub fn new(store: Store, selectors: Selectors, mail: PathBuf, registry: &Registry) -> std::io::Result<Self> {
        let source = match store.remote().cloned() {
            Some(address) => Source::Link(Box::new(Link::new(store, address, selectors.to_string()))),
            None => Source::Files(Follower::new(store, selectors)),
        };
        let mut watcher = Watcher::new();
        watcher.add(&mail);
        watcher.fd().map_or(Ok(()), |fd| sources::watch(registry, fd, FILES, Interest::READABLE))?;
        Ok(Self { source, watcher, mail, files_due: Some(Instant::now()), problems: BTreeMap::new() })
    }

    pub fn follow(&mut self, pad: PadRef, members: Vec<(String, SectionNo)>, now: Instant) {
        match &mut self.source {
            Source::Files(follower) => follower.follow(pad, &members, &mut self.watcher, now),
            Source::Link(link) => link.follow(pad.to_string(), members),
        }
    }

    pub fn forget(&mut self, pad: &PadRef) {
        self.problems.remove(&pad.to_string());
        match &mut self.source {
            Source::Files(follower) => follower.forget(pad),
            Source::Link(link) => link.forget(pad.to_string()),
        }
    }

    /// Senders look for a relay's status beside the pads.
    pub fn share(&mut self, status: &Status) {
        if let Source::Link(link) = &mut self.source {
            link.share(Status { machine: Some(machine_name()), ..status.clone() });
        }
    }

    /// Gives the notice back if the store is on this machine. Posting it there blocks, so that is an errand.
    pub fn send_notice(&mut self, notice: Notice) -> Option<Notice> {
        let Source::Link(link) = &mut self.source else { return Some(notice) };
        link.post(notice);
        None
    }

    pub fn has_unposted_notices(&self) -> bool {
        matches!(&self.source, Source::Link(link) if link.has_unposted_notices())
    }

    pub fn wake_files(&mut self, now: Instant) {
        self.files_due = Some(now);
    }

    pub fn wake_link(&mut self) {
        if let Source::Link(link) = &mut self.source {
            link.wake();
        }
    }

    /// Takes in the file events, and says whether any was in the port's folder.
    pub fn take_file_changes(&mut self, now: Instant) -> bool {
        let changes = self.files_due.take_if(|due| *due <= now).map(|_| self.watcher.drain());
        if let (Some(changes), Source::Files(follower)) = (&changes, &mut self.source) {
            follower.changed(changes, &mut self.watcher, now);
        }
        changes.is_some_and(|changes| changes.touches(&self.mail))
    }

    /// Does a bounded amount of work.
    pub fn scans(&mut self, registry: &Registry, now: Instant) -> Vec<Scan> {
        let scans = match &mut self.source {
            Source::Files(follower) => follower.scan(now),
            Source::Link(link) => link.step(registry, now),
        };
        for scan in &scans {
            let known = self.problems.remove(&scan.pad);
            scan.problem.iter().filter(|_| scan.problem != known).for_each(|problem| tracing::warn!("{problem}"));
            self.problems.extend(scan.problem.clone().map(|problem| (scan.pad.clone(), problem)));
        }
        scans
    }

    /// True once after a change in `notes` that no scan has brought.
    pub fn take_link_change(&mut self) -> bool {
        if let Source::Link(link) = &mut self.source { link.take_change() } else { false }
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let link = if let Source::Link(link) = &self.source { link.problem() } else { None };
        let polling = |every| format!("file events are not available, so pads are polled every {every:?}");
        link.into_iter().chain(self.problems.values()).cloned().chain(self.watcher.polling().map(polling))
    }

    pub fn deadline(&mut self, now: Instant) -> Option<Instant> {
        self.files_due = self.files_due.or(self.watcher.polling().map(|interval| now + interval));
        let source = match &self.source {
            Source::Files(follower) => follower.deadline(),
            Source::Link(link) => Some(link.deadline(now)),
        };
        source.into_iter().chain(self.files_due).min()
    }
}

/// Blocks while another writer holds the pad.
pub fn post_notice(store: &Store, notice: &Notice) -> Result<()> {
    let owner: Author = notice.owner.parse()?;
    let (title, body) = words::notice(notice, &owner);
    store.tell(&notice.pad.parse()?, notice.opener.parse()?, &title, body)
}
