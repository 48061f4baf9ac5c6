//! The part of a fleet that only the store's machine knows: the pads, and the relays of other machines.

use super::Subscription;
use crate::control::ssh::call;
use crate::control::ssh::far_end::{self, Incoming};
use crate::control::{Frames, RelayFiles, machine_name};
use crate::error::{Error, Result};
use crate::store::Store;
use scratchpad_proto::Update;
use scratchpad_proto::ssh::{FromStore, Job};
use std::collections::BTreeSet;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

const ID_PREFIX: &str = "there/";
const BACKOFF: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(30));

pub(super) fn is_from_there(id: &str) -> bool {
    id.starts_with(ID_PREFIX)
}

/// What the store's machine knows now, or else that it cannot be reached.
pub(super) fn present(store: &Store, done_since: u64) -> Vec<Update> {
    let (mut updates, own) = (Vec::new(), RelayFiles::with_status(store).iter().map(RelayFiles::pid).collect());
    let collect = |update| {
        updates.extend(foreign(update, &own));
        Ok(())
    };
    match run(store, Job::Fleet { done_since: Some(done_since), follow: false }, collect) {
        Ok(()) => updates,
        Err(error) => vec![Update::Unreachable(error.to_string())],
    }
}

fn run(store: &Store, job: Job, mut take: impl FnMut(Update) -> Result<()>) -> Result<()> {
    let handle = |frame| if let FromStore::Fleet(update) = frame { take(update) } else { Ok(()) }.map(|()| Vec::new());
    call::run(store, job, handle).map(drop).map_err(|failure| failure.error)
}

/// The store's machine also knows of this machine's relays, whose pids are `own`. Those speak for themselves.
fn foreign(mut update: Update, own: &BTreeSet<u32>) -> Option<Update> {
    if let Update::Relay { id, .. } | Update::Cleared { id } = &mut update {
        id.insert_str(0, ID_PREFIX);
    }
    let is_own = matches!(&update, Update::Relay { status, .. }
        if own.contains(&status.pid) && status.machine == Some(machine_name()));
    (!is_own).then_some(update)
}

/// A subscription on the store's machine. A thread holds it, and opens it again whenever it is lost.
pub(super) struct Link {
    updates: Frames<UnixStream>,
    own: BTreeSet<u32>,
    awaits_answer: bool,
}

impl Link {
    pub fn start(store: &Store, done_since: Option<u64>) -> Result<Self> {
        let (reader, writer) = UnixStream::pair().map_err(broken)?;
        reader.set_nonblocking(true).map_err(broken)?;
        let store = store.clone();
        std::thread::Builder::new().spawn(move || hold(&store, done_since, Frames::new(writer))).map_err(broken)?;
        Ok(Self { updates: Frames::new(reader), own: BTreeSet::new(), awaits_answer: true })
    }

    pub fn fd(&self) -> BorrowedFd<'_> {
        self.updates.as_fd()
    }

    pub fn awaits_answer(&self) -> bool {
        self.awaits_answer
    }

    /// This relay runs here.
    pub fn ignore(&mut self, relay: &RelayFiles) {
        self.own.insert(relay.pid());
    }

    /// Never blocks.
    pub fn take(&mut self) -> Result<Vec<Update>> {
        self.updates.fill().map_err(broken)?;
        let mut updates = Vec::new();
        while let Some(update) = self.updates.pop().map_err(|fault| broken(io::Error::other(fault)))? {
            self.awaits_answer &= !matches!(update, Update::Current | Update::Unreachable(_));
            updates.extend(foreign(update, &self.own));
        }
        Ok(updates)
    }
}

/// Returns once nobody reads `updates`.
fn hold(store: &Store, done_since: Option<u64>, mut updates: Frames<UnixStream>) -> io::Result<()> {
    let mut backoff = BACKOFF.0;
    loop {
        let pass_on = |update| {
            backoff = BACKOFF.0;
            updates.send(&update).map_err(broken)
        };
        let failure = run(store, Job::Fleet { done_since, follow: true }, pass_on).err();
        updates.send(&Update::Unreachable(failure.map_or("the link has ended".into(), |error| error.to_string())))?;
        std::thread::sleep(backoff);
        backoff = (backoff * 2).min(BACKOFF.1);
    }
}

/// On the store's machine: does `Job::Fleet`.
pub fn serve(store: &Store, done_since: Option<u64>, follow: bool, mut incoming: Incoming) -> Result<()> {
    far_end::send(&FromStore::Opened).map_err(broken)?;
    if !follow {
        return send(super::present(store, done_since.unwrap_or(u64::MAX))?);
    }
    let (mut subscription, present) = Subscription::start(store, done_since)?;
    send(present.into_iter().chain([Update::Current]))?;
    loop {
        while incoming.next_within(Duration::ZERO).map_err(broken)?.is_some() {}
        send(subscription.next(&[io::stdin().as_fd()], Some(incoming.gives_up_at()))?)?;
    }
}

fn send(updates: impl IntoIterator<Item = Update>) -> Result<()> {
    updates.into_iter().try_for_each(|mut update| {
        if let Update::Relay { status, .. } = &mut update {
            status.machine.get_or_insert_with(machine_name);
        }
        far_end::send(&FromStore::Fleet(update)).map_err(broken)
    })
}

fn broken(cause: io::Error) -> Error {
    Error::io("cannot follow the store over ssh", cause)
}
