//! How far one author has got in a pad.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Author, SectionNo, Seen};

pub type Marks = BTreeMap<Author, Mark>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Mark {
    /// Printed to the author, or written by them. Only this is evidence of reading.
    pub shown: Seen,
    /// No cause to wake them: that, what came before they had a mark, and the numbers that the pad skips.
    pub settled: Seen,
}

impl Mark {
    pub fn starting_after(presumed: Seen) -> Self {
        Mark { shown: Seen::default(), settled: presumed }
    }

    pub fn add(&mut self, shown: &Seen) {
        self.shown.extend_from(shown);
        self.settled.extend_from(shown);
    }

    pub fn truncate(&mut self, last: SectionNo) {
        self.shown.truncate(last);
        self.settled.truncate(last);
    }
}
