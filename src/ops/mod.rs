//! What the CLI, MCP and the page do in pads, with all that follows from it: the default name, the report to the
//! agent's relay, read marks and receipts. A look that leaves no trace, such as a search, goes straight to the store.
#![forbid(unsafe_code)]

mod addressing;
mod asking;
mod brief;
mod identity;
mod inbox;
mod membership;
mod page;
mod reading;
mod relay;
#[cfg(test)]
mod tests;
mod writing;

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use scratchpad_proto::{Ack, Report};

pub use addressing::Address;
pub use asking::{Answer, Question};
pub use identity::Identity;
pub use inbox::Pointers;
pub use page::{Continuation, Filters, Medium, Page, Reader};
pub use reading::Reading;
pub use relay::{LocalRelay, Relay};

use crate::pad::PadRef;
use crate::store::Store;

/// Something to tell whoever runs an operation, beside its result.
#[derive(Clone, Debug, PartialEq)]
pub enum Remark {
    Note(String),
    Warning(String),
}

/// The operations of one command, tool call or request.
pub struct Ops {
    store: Store,
    relay: Option<Box<dyn Relay>>,
    on_remark: Box<dyn Fn(Remark) + Send + Sync>,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    last_ack: Option<Ack>,
    has_said_not_joined: bool,
    /// The pad whose read was cut.
    cut: Option<PadRef>,
}

impl Ops {
    pub fn new(
        store: Store,
        relay: Option<Box<dyn Relay>>,
        on_remark: impl Fn(Remark) + Send + Sync + 'static,
    ) -> Self {
        Ops { store, relay, on_remark: Box::new(on_remark), memory: Mutex::default() }
    }

    /// For someone whom no relay wakes. All remarks are about a relay, so there are none.
    pub fn without_relay(store: Store) -> Self {
        Ops::new(store, None, drop)
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Without a relay, the answer is blank. A stranger is never told what is due.
    pub fn report(&self, report: Report) -> io::Result<Ack> {
        let Some(relay) = &self.relay else { return Ok(Ack::default()) };
        let mut ack = relay.tell(report)?;
        if ack.is_stranger {
            (ack.due, ack.unread) = Default::default();
        }
        self.memory().last_ack = Some(ack.clone());
        Ok(ack)
    }

    /// The relay's latest answer, if it was asked anything.
    pub fn last_ack(&self) -> Option<Ack> {
        self.memory().last_ack.clone()
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
