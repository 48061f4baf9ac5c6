//! A relay's one connection to a store on another machine. Nothing here blocks.

use crate::control::Frames;
use crate::control::ssh::{Failure, OPENING_PATIENCE, PING_EVERY, Ssh};
use crate::error::Error;
use crate::relay::sources::{self, LINK};
use crate::store::{Store, address::Address};
use mio::{Interest, Registry};
use scratchpad_proto::ssh::{FromStore, Job, Scan, ToStore};
use scratchpad_proto::{Notice, Status};
use std::collections::{BTreeMap, VecDeque};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

const BACKOFF: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(10));
/// `ssh` closes its output a moment before it exits with the reason.
const EXIT_CHECK: Duration = Duration::from_millis(20);
const MAX_UNSENT: usize = 4 << 20;

/// One run of `ssh`.
struct Attempt {
    ssh: Ssh,
    frames: Frames<UnixStream>,
    is_open: bool,
    has_ended: bool,
    started: Instant,
}

/// All that the other side must be told again after a reconnection.
#[derive(Default)]
struct Shared {
    status: Status,
    followed: BTreeMap<String, Vec<(String, u32)>>,
    unposted: VecDeque<Notice>,
}

pub struct Link {
    store: Store,
    address: Address,
    wake_for: String,
    shared: Shared,
    attempt: Option<Attempt>,
    is_readable: bool,
    /// When to connect, to ping, or to look for the exit of `ssh`.
    due: Instant,
    backoff: Duration,
    /// Why it is down, or why a notice was not stored.
    problem: Option<String>,
    has_changed: bool,
}

impl Link {
    pub fn new(store: Store, address: Address, wake_for: String) -> Self {
        let (shared, attempt, is_readable, problem, has_changed) = Default::default();
        let (due, backoff) = (Instant::now(), BACKOFF.0);
        Self { store, address, wake_for, shared, attempt, is_readable, due, backoff, problem, has_changed }
    }

    pub fn follow(&mut self, pad: String, members: Vec<(String, u32)>) {
        self.shared.followed.insert(pad.clone(), members.clone());
        self.send(&ToStore::Follow { pad, members });
    }

    pub fn forget(&mut self, pad: String) {
        self.shared.followed.remove(&pad);
        self.send(&ToStore::Forget { pad });
    }

    pub fn share(&mut self, status: Status) {
        self.shared.status = status.clone();
        self.send(&ToStore::Status(Box::new(status)));
    }

    pub fn post(&mut self, notice: Notice) {
        self.shared.unposted.push_back(notice.clone());
        self.send(&ToStore::Notice(notice));
    }

    pub fn has_unposted_notices(&self) -> bool {
        !self.shared.unposted.is_empty()
    }

    pub fn wake(&mut self) {
        self.is_readable = true;
    }

    pub fn problem(&self) -> Option<&String> {
        self.problem.as_ref()
    }

    /// True once after `problem` has changed.
    pub fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    pub fn deadline(&self, now: Instant) -> Instant {
        if self.is_readable { now } else { self.due }
    }

    fn send(&mut self, frame: &ToStore) {
        if let Some(attempt) = self.attempt.as_mut().filter(|attempt| attempt.is_open) {
            attempt.send(frame);
        }
    }

    pub fn step(&mut self, registry: &Registry, now: Instant) -> Vec<Scan> {
        let mut scans = Vec::new();
        if let Err(Failure { error, .. }) = self.advance(registry, now, &mut scans) {
            tracing::warn!("the link is down: {error}");
            self.problem = Some(format!("the link to {} is down, and is being tried again: {error}", self.address));
            (self.attempt, self.is_readable, self.due, self.has_changed) = (None, false, now + self.backoff, true);
            self.backoff = (self.backoff * 2).min(BACKOFF.1);
        }
        scans
    }

    fn advance(&mut self, registry: &Registry, now: Instant, scans: &mut Vec<Scan>) -> Result<(), Failure> {
        let is_due = now >= self.due;
        let attempt = match &mut self.attempt {
            None if !is_due => return Ok(()),
            None => self.attempt.insert(Attempt::start(&self.store, &self.address, &self.wake_for, registry)?),
            Some(attempt) => attempt,
        };
        if std::mem::take(&mut self.is_readable) && !attempt.has_ended {
            let _ = attempt.frames.flush();
            match attempt.frames.fill() {
                Ok(may_have_more) => self.is_readable = may_have_more,
                Err(_) => (attempt.has_ended, self.due) = (true, now),
            }
        }
        while let Some(frame) = attempt.frames.pop().map_err(|fault| attempt.ssh.bad_frame(&fault))? {
            match frame {
                FromStore::Opened => {
                    tracing::info!("the link is up");
                    (attempt.is_open, self.problem, self.has_changed) = (true, None, true);
                    self.shared.frames().for_each(|frame| attempt.send(&frame));
                }
                FromStore::Scan(scan) => scans.push(scan),
                FromStore::Posted(problem) => {
                    self.shared.unposted.pop_front();
                    (self.problem, self.has_changed) = (problem, true);
                }
                FromStore::Refused(why) => return Err(Error::plain(why).into()),
                _ => {}
            }
        }
        if attempt.frames.unsent() > MAX_UNSENT {
            return Err(Error::plain("it takes nothing that is sent").into());
        }
        if is_due && attempt.ssh.has_ended() {
            attempt.ssh.exit_code(attempt.is_open)?;
            return Err(Error::plain("the other side ended the session").into());
        }
        if !attempt.is_open && now >= attempt.started + OPENING_PATIENCE {
            return Err(attempt.ssh.silence());
        }
        if is_due {
            // Only a connection that lasts shows that the trouble is over.
            if attempt.is_open && now >= attempt.started + PING_EVERY {
                self.backoff = BACKOFF.0;
            }
            self.due = now + if attempt.has_ended { EXIT_CHECK } else { PING_EVERY };
            attempt.send(&ToStore::Ping);
        }
        Ok(())
    }
}

impl Shared {
    fn frames(&self) -> impl Iterator<Item = ToStore> {
        let follows = self.followed.clone().into_iter().map(|(pad, members)| ToStore::Follow { pad, members });
        let notices = self.unposted.iter().cloned().map(ToStore::Notice);
        [ToStore::Status(Box::new(self.status.clone()))].into_iter().chain(follows).chain(notices)
    }
}

impl Attempt {
    fn start(store: &Store, address: &Address, wake_for: &str, registry: &Registry) -> Result<Self, Error> {
        let ssh = Ssh::start(store, address)?;
        let frames = ssh.frames()?;
        sources::watch(registry, &frames, LINK, Interest::READABLE | Interest::WRITABLE)
            .and_then(|()| frames.stream().set_nonblocking(true))
            .map_err(|cause| Error::io("cannot watch ssh", cause))?;
        let mut attempt = Self { ssh, frames, is_open: false, has_ended: false, started: Instant::now() };
        attempt.send(&ToStore::Open { path: address.path.clone(), job: Job::Link { wake_for: wake_for.into() } });
        Ok(attempt)
    }

    /// A failed write shows as the end of the stream.
    fn send(&mut self, frame: &ToStore) {
        let _ = self.frames.send(frame);
    }
}
