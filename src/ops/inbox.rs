//! The reads that the agent's relay says are due.

use scratchpad_proto::Report;

use super::identity::STRANGER;
use super::{Ops, Remark};
use crate::control::due_in;
use crate::error::{Error, Result};
use crate::pad::{PadRef, SectionNo};

/// Pads with unread sections, each with the section to read from.
pub type Pointers = Vec<(PadRef, SectionNo)>;

impl Ops {
    /// What the relay would point at. `None` without a relay.
    pub fn due(&self) -> Option<Result<Pointers>> {
        let relay = self.relay.as_ref()?;
        let ack = self.report(Report::Asked { pad: None });
        if ack.as_ref().is_ok_and(|ack| ack.is_stranger) {
            (self.on_remark)(Remark::Note(format!(
                "{STRANGER}, so the agent's pads are left out; pass --as NAME for yours"
            )));
        }
        let asked = ack.map(|ack| due_in(&ack));
        Some(asked.or_else(|cause| relay.published_due().ok_or_else(|| Error::io("cannot ask your relay", cause))))
    }

    /// What to add to any result, so that a busy agent hears of new sections.
    pub fn news(&self) -> Pointers {
        let mut due = self.report(Report::Asked { pad: None }).map(|ack| due_in(&ack)).unwrap_or_default();
        // A read that was cut has said how to go on. A pointer would lead back to the start of the long section.
        let cut = self.memory().cut.clone();
        due.retain(|(pad, _)| Some(pad) != cut.as_ref());
        due
    }
}
