//! A relay's one session with a store on another machine. Nothing here blocks.

use super::sources::{self, LINK};
use crate::control::ssh::{Failure, OPENING_PATIENCE, PING_EVERY, Ssh};
use crate::error::Error;
use crate::store::{Store, address::Address};
use crate::sys::stdio::write_some;
use mio::{Interest, Registry};
use scratchpad_proto::Decoder;
use scratchpad_proto::ssh::{FromStore, Job, Scan, ToStore};
use std::io::{ErrorKind, Read};
use std::time::{Duration, Instant};

const BACKOFF: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(10));
/// `ssh` closes its output a moment before it exits with the reason.
const EXIT_CHECK: Duration = Duration::from_millis(20);
const MAX_UNSENT: usize = 4 << 20;

pub enum News {
    /// The other side knows nothing yet, and must be told all again.
    Connected,
    Scan(Scan),
    Down,
}

struct Session {
    ssh: Ssh,
    decoder: Decoder,
    unsent: Vec<u8>,
    opened: bool,
    ended: bool,
    started: Instant,
}

pub struct Link {
    store: Store,
    address: Address,
    wake_for: String,
    session: Option<Session>,
    pub readable: bool,
    /// When to connect, to ping, or to look for the exit of `ssh`.
    due: Instant,
    backoff: Duration,
    /// Why it is down.
    pub problem: Option<String>,
}

impl Link {
    pub fn new(store: Store, address: Address, wake_for: String) -> Self {
        Self {
            store,
            address,
            wake_for,
            session: None,
            readable: false,
            due: Instant::now(),
            backoff: BACKOFF.0,
            problem: None,
        }
    }

    pub fn deadline(&self, now: Instant) -> Instant {
        if self.readable { now } else { self.due }
    }

    /// Dropped while the link is down: `News::Connected` asks for all of it again.
    pub fn send(&mut self, frame: &ToStore) {
        if let Some(session) = self.session.as_mut().filter(|session| session.opened) {
            session.send(frame);
        }
    }

    pub fn step(&mut self, registry: &Registry, now: Instant) -> Vec<News> {
        let mut news = Vec::new();
        if let Err(Failure { error, .. }) = self.advance(registry, now, &mut news) {
            tracing::warn!("the link is down: {error}");
            self.problem = Some(format!("the link to {} is down, and is being tried again: {error}", self.address));
            (self.session, self.readable, self.due) = (None, false, now + self.backoff);
            self.backoff = (self.backoff * 2).min(BACKOFF.1);
            news.push(News::Down);
        }
        news
    }

    fn advance(&mut self, registry: &Registry, now: Instant, news: &mut Vec<News>) -> Result<(), Failure> {
        let is_due = now >= self.due;
        let session = match &mut self.session {
            None if !is_due => return Ok(()),
            None => self.session.insert(Session::open(&self.store, &self.address, &self.wake_for, registry)?),
            Some(session) => session,
        };
        if std::mem::take(&mut self.readable) && !session.ended {
            let mut buffer = [0; 16 * 1024];
            match (&session.ssh.stream).read(&mut buffer) {
                Ok(count @ 1..) => {
                    session.decoder.push(&buffer[..count]);
                    self.readable = true;
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => session.flush(),
                _ => (session.ended, self.due) = (true, now),
            }
        }
        while let Some(frame) = session.decoder.pop().map_err(|fault| session.ssh.bad_frame(&fault))? {
            match frame {
                FromStore::Opened => {
                    tracing::info!("the link is up");
                    (session.opened, self.problem) = (true, None);
                    news.push(News::Connected);
                }
                FromStore::Scan(scan) => news.push(News::Scan(scan)),
                FromStore::Refused(why) => return Err(Error::plain(why).into()),
                _ => {}
            }
        }
        if session.unsent.len() > MAX_UNSENT {
            return Err(Error::plain("it takes nothing that is sent").into());
        }
        if is_due && session.ssh.has_ended() {
            session.ssh.exit_code(session.opened)?;
            return Err(Error::plain("the other side ended the session").into());
        }
        if !session.opened && now >= session.started + OPENING_PATIENCE {
            return Err(session.ssh.silence());
        }
        if is_due {
            // Only a session that lasts shows that the trouble is over.
            if session.opened && now >= session.started + PING_EVERY {
                self.backoff = BACKOFF.0;
            }
            self.due = now + if session.ended { EXIT_CHECK } else { PING_EVERY };
            session.send(&ToStore::Ping);
        }
        Ok(())
    }
}

impl Session {
    fn open(store: &Store, address: &Address, wake_for: &str, registry: &Registry) -> Result<Self, Error> {
        let ssh = Ssh::start(store, address)?;
        let watched = sources::watch(registry, &ssh.stream, LINK, Interest::READABLE | Interest::WRITABLE);
        watched
            .and_then(|()| ssh.stream.set_nonblocking(true))
            .map_err(|cause| Error::io("cannot watch ssh", cause))?;
        let mut session = Self {
            ssh,
            decoder: Decoder::default(),
            unsent: Vec::new(),
            opened: false,
            ended: false,
            started: Instant::now(),
        };
        session.send(&ToStore::Open { path: address.path.clone(), job: Job::Link { wake_for: wake_for.into() } });
        Ok(session)
    }

    fn send(&mut self, frame: &ToStore) {
        self.unsent.extend(scratchpad_proto::encode(frame).unwrap_or_default());
        self.flush();
    }

    /// A failed write shows as the end of the stream.
    fn flush(&mut self) {
        let written = write_some(&self.ssh.stream, &self.unsent).unwrap_or(self.unsent.len());
        self.unsent.drain(..written);
    }
}
