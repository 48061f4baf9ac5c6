//! Hears of every change to a store's relays, also to those that start later. It sleeps while nothing happens.

use super::followed::Followed;
use super::remote::Link;
use crate::control::{RelayFiles, relays_dir};
use crate::error::Result;
use crate::pad::PadRef;
use crate::store::{Change, Folders, Scope, Store};
use crate::sys::limits;
use crate::sys::stdio::{output_pipe, wait_for_input};
use scratchpad_proto::Update;
use std::collections::{BTreeMap, BTreeSet};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

pub struct Subscription {
    store: Store,
    folders: Folders,
    /// By id.
    relays: BTreeMap<String, Followed>,
    /// Set if the pads are followed from their files: from when a task that is done is told.
    done_since: Option<u64>,
    pads: BTreeSet<PadRef>,
    link: Option<Link>,
}

impl Subscription {
    /// Also returns what is there now. With `done_since`, in Unix seconds, tasks are followed too.
    pub fn start(store: &Store, done_since: Option<u64>) -> Result<(Self, Vec<Update>)> {
        limits::raise_open_files();
        let link = store.remote().map(|_| Link::start(store, done_since)).transpose()?;
        let done_since = done_since.filter(|_| link.is_none());
        let folders = Folders::watch(store, if done_since.is_some() { Scope::PadsAndRelays } else { Scope::Relays });
        let mut subscription =
            Self { store: store.clone(), folders, relays: BTreeMap::new(), done_since, pads: BTreeSet::new(), link };
        let mut updates = Vec::new();
        subscription.take(&Change::Anything, &mut updates)?;
        // Only those of the start are waited for, or a stream of new relays could keep this from returning.
        let first: Vec<_> = subscription.relays.keys().cloned().collect();
        while first.iter().any(|id| subscription.relays.get(id).is_some_and(Followed::awaits_answer))
            || subscription.link.as_ref().is_some_and(Link::awaits_answer)
        {
            updates.extend(subscription.next(&[], None)?);
        }
        Ok((subscription, updates))
    }

    /// Sleeps until something happens, one of `others` is readable, or `deadline`. There may be no update.
    pub fn next(&mut self, others: &[BorrowedFd], deadline: Option<Instant>) -> Result<Vec<Update>> {
        let now = Instant::now();
        let own_deadlines = self.relays.values().filter_map(Followed::deadline);
        let deadline = own_deadlines.chain(self.folders.polling().map(|gap| now + gap)).chain(deadline).min();
        let sockets = self.relays.values().filter_map(Followed::fd);
        let rest = self.folders.fd().into_iter().chain(self.link.as_ref().map(Link::fd)).chain(others.iter().copied());
        let ready = wait_for_input(sockets.chain(rest), deadline.map(|at| at.saturating_duration_since(now)));

        let mut updates = Vec::new();
        let connected = self.relays.values_mut().filter(|relay| relay.fd().is_some());
        connected.zip(ready).filter(|(_, is_ready)| *is_ready).for_each(|(relay, _)| relay.read_socket(&mut updates));
        self.relays.values_mut().for_each(|relay| relay.tick(Instant::now(), &mut updates));
        if let Some(change) = self.folders.take_change() {
            self.take(&change, &mut updates)?;
        }
        self.relays.retain(|_, relay| !relay.is_over());
        if let Some(link) = &mut self.link {
            updates.extend(link.take()?);
        }
        Ok(updates)
    }

    /// Sleeps until something happens. `None` once nobody reads our output, as a quiet team may never cause a write.
    pub fn next_to_print(&mut self) -> Result<Option<Vec<Update>>> {
        let pipe = output_pipe();
        let pipe = pipe.as_ref().map(AsFd::as_fd);
        let updates = self.next(pipe.as_slice(), None)?;
        let is_unread = wait_for_input(pipe.into_iter(), Some(Duration::ZERO)).contains(&true);
        Ok((!is_unread).then_some(updates))
    }

    fn take(&mut self, change: &Change, updates: &mut Vec<Update>) -> Result<()> {
        if change.touches(&relays_dir(&self.store)) {
            self.relays.values_mut().for_each(|relay| relay.files_changed(change, updates));
            self.follow_new_relays(updates);
        }
        let Some(done_since) = self.done_since else { return Ok(()) };
        let changed = change.pads(&self.store)?;
        let is_deleted = |pad: &PadRef| {
            let path = self.store.pad_path(pad);
            change.touches(&path) && !path.exists()
        };
        let deleted: Vec<_> = self.pads.extract_if(.., is_deleted).collect();
        updates.extend(changed.iter().chain(&deleted).map(|pad| Update::Pad(self.store.board(pad, done_since))));
        self.pads.extend(changed);
        Ok(())
    }

    /// Those for which no descriptor is left are followed through their files.
    fn follow_new_relays(&mut self, updates: &mut Vec<Update>) {
        let mut room =
            limits::room_for_connections().saturating_sub(self.relays.values().filter_map(Followed::fd).count());
        for files in RelayFiles::with_status(&self.store) {
            self.relays.entry(files.id.clone()).or_insert_with(|| {
                self.link.iter_mut().for_each(|link| link.ignore(&files));
                let relay = Followed::new(files, room > 0, updates);
                room -= usize::from(relay.fd().is_some());
                relay
            });
        }
    }
}
