//! When to ask whether the whole team has come to rest with work left. Each relay asks once per rest.

use crate::pad::{PadRef, SectionNo};
use std::collections::BTreeMap;
use std::time::Instant;

type Pads = BTreeMap<PadRef, SectionNo>;

#[derive(Default)]
pub struct Standstill {
    /// The moment for which the teammates were last asked, and the pads as they stood.
    asked: Option<(Instant, Pads)>,
    /// They were all at rest, and the pads have not moved since.
    is_found: bool,
}

impl Standstill {
    /// `waiting` is set while the agent rests and the next move is another's: when to ask, and the pads in question.
    /// Returns those to ask about now.
    pub fn update(&mut self, waiting: Option<(Instant, &Pads)>, now: Instant) -> Option<Vec<PadRef>> {
        let (due, pads) = waiting?;
        let has_moved = self.asked.as_ref().is_none_or(|(_, then)| then != pads);
        self.is_found &= !has_moved;
        if now < due || self.is_found || !has_moved && self.asked.as_ref().is_some_and(|(then, _)| *then == due) {
            return None;
        }
        self.asked = Some((due, pads.clone()));
        Some(pads.keys().cloned().collect())
    }

    pub fn found(&mut self) {
        self.is_found = true;
    }

    pub fn is_found(&self) -> bool {
        self.is_found
    }
}
