//! The two ways in which a report reaches the agent's relay.

use std::io;
use std::sync::{Arc, OnceLock};

use scratchpad_proto::ssh::{Answer, Question};
use scratchpad_proto::{Ack, Report};

use super::Pointers;
use crate::control::ssh::far_end::RemoteCaller;
use crate::control::{OwnRelay, due};
use crate::store::Store;

pub trait Relay: Send + Sync {
    fn tell(&self, report: Report) -> io::Result<Ack>;

    /// What it last wrote down as due, for when it does not answer.
    fn published_due(&self) -> Option<Pointers> {
        None
    }
}

/// The relay of an agent on this machine.
pub struct LocalRelay {
    relay: Arc<OwnRelay>,
    store: Store,
    /// A relay that does not answer is not waited for twice.
    failure: OnceLock<String>,
}

impl LocalRelay {
    pub fn boxed(relay: Arc<OwnRelay>, store: &Store) -> Box<dyn Relay> {
        Box::new(LocalRelay { relay, store: store.clone(), failure: OnceLock::new() })
    }
}

impl Relay for LocalRelay {
    fn tell(&self, report: Report) -> io::Result<Ack> {
        if let Some(cause) = self.failure.get() {
            return Err(io::Error::other(cause.clone()));
        }
        self.relay.tell(&self.store, report).inspect_err(|cause| drop(self.failure.set(cause.to_string())))
    }

    fn published_due(&self) -> Option<Pointers> {
        due::of_agent(&self.store, &self.relay)
    }
}

/// Over ssh the caller passes the report on. If it has no relay, its answer is blank.
impl Relay for RemoteCaller {
    fn tell(&self, report: Report) -> io::Result<Ack> {
        match self.ask(Question::Report(report))? {
            Answer::Ack(ack) => Ok(ack),
            _ => Err(io::Error::other("the caller sent something else")),
        }
    }
}
