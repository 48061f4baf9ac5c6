//! Keeps the ledger true to the joined pads, whether their files are here or on another machine.

use super::link::{Link, News};
use super::scanner::Scanner;
use crate::control::{from_ranges, machine_name};
use crate::pad::{Author, PadRef, Selectors};
use crate::store::Store;
use crate::sys::watch::{Changes, Watcher};
use crate::wake::ledger::Ledger;
use mio::Registry;
use scratchpad_proto::ssh::{Scan, ToStore};
use scratchpad_proto::{Ranges, Status};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

enum Source {
    Files(Scanner),
    /// With the status to tell again after a reconnection.
    Link(Box<Link>, Box<Status>),
}

pub struct Pads {
    source: Source,
    pub watcher: Watcher,
    problems: BTreeMap<PadRef, String>,
    /// Pads that were left for their successors. A forged chain must not lead back to one.
    outlived: BTreeSet<PadRef>,
}

impl Pads {
    pub fn new(store: Store, selectors: Selectors) -> Self {
        let source = match store.remote().cloned() {
            Some(address) => Source::Link(Box::new(Link::new(store, address, selectors.to_string())), Box::default()),
            None => Source::Files(Scanner::new(store, selectors)),
        };
        Self { source, watcher: Watcher::new(), problems: BTreeMap::new(), outlived: BTreeSet::new() }
    }

    /// Call after each change to who has joined the pad, or to what they have seen.
    pub fn follow(&mut self, pad: &PadRef, ledger: &Ledger, now: Instant) {
        let Some(joined) = ledger.pads().get(pad) else { return };
        let members: Vec<_> =
            joined.members.iter().map(|(name, member)| (name.to_string(), member.seen.through())).collect();
        match &mut self.source {
            Source::Files(scanner) => scanner.follow(pad.clone(), &members, &mut self.watcher, now),
            Source::Link(link, _) => link.send(&ToStore::Follow { pad: pad.to_string(), members }),
        }
    }

    pub fn forget(&mut self, pad: &PadRef) {
        self.problems.remove(pad);
        match &mut self.source {
            Source::Files(scanner) => scanner.forget(pad),
            Source::Link(link, _) => link.send(&ToStore::Forget { pad: pad.to_string() }),
        }
    }

    pub fn changed(&mut self, changes: &Changes, now: Instant) {
        if let Source::Files(scanner) = &mut self.source {
            scanner.changed(changes, &mut self.watcher, now);
        }
    }

    pub fn link_is_ready(&mut self) {
        if let Source::Link(link, _) = &mut self.source {
            link.readable = true;
        }
    }

    /// Senders look for a relay's status beside the pads.
    pub fn share(&mut self, status: &Status) {
        if let Source::Link(link, shared) = &mut self.source {
            **shared = Status { machine: Some(machine_name()), ..status.clone() };
            link.send(&ToStore::Status(shared.clone()));
        }
    }

    pub fn deadline(&self, now: Instant) -> Option<Instant> {
        match &self.source {
            Source::Files(scanner) => scanner.deadline(),
            Source::Link(link, _) => Some(link.deadline(now)),
        }
    }

    pub fn problems(&self) -> impl Iterator<Item = &String> {
        let link = if let Source::Link(link, _) = &self.source { link.problem.as_ref() } else { None };
        link.into_iter().chain(self.problems.values())
    }

    /// Does a bounded amount of work. Says whether anything may have changed.
    pub fn step(&mut self, ledger: &mut Ledger, registry: &Registry, now: Instant) -> bool {
        let news = match &mut self.source {
            Source::Files(scanner) => scanner.scan(now).into_iter().map(News::Scan).collect(),
            Source::Link(link, _) => link.step(registry, now),
        };
        let any = !news.is_empty();
        for news in news {
            match (news, &mut self.source) {
                (News::Scan(scan), _) => self.apply(scan, ledger, now),
                (News::Connected, Source::Link(link, shared)) => {
                    link.send(&ToStore::Status(shared.clone()));
                    ledger.pads().keys().for_each(|pad| self.follow(pad, ledger, now));
                }
                _ => {}
            }
        }
        any
    }

    fn apply(&mut self, scan: Scan, ledger: &mut Ledger, now: Instant) {
        let Some(pad) = scan.pad.parse().ok().filter(|pad| ledger.pads().contains_key(pad)) else { return };
        let known = self.problems.remove(&pad);
        if let Some(problem) = scan.problem {
            if known.as_ref() != Some(&problem) {
                tracing::warn!("{problem}");
            }
            self.problems.insert(pad.clone(), problem);
        }
        if let Some(standing) = &scan.standing {
            ledger.keep_only(&pad, &from_ranges(standing));
        }
        let waking = |author: &Author| {
            let sections =
                scan.waking.iter().filter(|(name, _)| name == author.as_str()).flat_map(|(_, sections)| sections);
            sections.map(|(n, sender)| (*n, Author::from_file(sender))).collect()
        };
        ledger.scanned(&pad, scan.last, waking, now);
        if let Some((Ok(successor), seen)) = scan.successor.map(|(successor, seen)| (successor.parse(), seen)) {
            self.continue_in(&pad, &successor, seen, ledger, now);
        }
    }

    fn continue_in(
        &mut self,
        pad: &PadRef,
        successor: &PadRef,
        seen: Vec<(String, Ranges)>,
        ledger: &mut Ledger,
        now: Instant,
    ) {
        if self.outlived.insert(pad.clone()) && !self.outlived.contains(successor) {
            tracing::info!("{pad} is continued in {successor}");
            for (author, start) in seen {
                ledger.join(successor, Author::from_file(&author), from_ranges(&start));
            }
            self.follow(successor, ledger, now);
        }
        if !ledger.due().iter().any(|(due, _)| due == pad) {
            ledger.leave(pad);
            self.forget(pad);
        }
    }
}
