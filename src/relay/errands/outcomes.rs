//! Reads how the agent's last turn ended from its conversation's file. It blocks, so it is an errand.

use crate::host::{Outcome, OutcomeRules};
use crate::relay::launch::Conversations;
use crate::sys::dir::read_up_to;
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

/// What ends a turn is a short record, near the end.
const TAIL_BYTES: u64 = 256 * 1024;

struct Known {
    conversation: String,
    /// Kept, since finding it is a glob over all of the host's conversations.
    file: PathBuf,
    /// Where the record that was last judged starts.
    judged_at: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Outcomes(Arc<Mutex<Option<Known>>>);

impl Outcomes {
    /// `None` unless the file has gained a record that says.
    pub fn latest(&self, conversations: &Conversations, conversation: &str, rules: &OutcomeRules) -> Option<Outcome> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.as_ref().is_none_or(|known| known.conversation != conversation || !known.file.exists()) {
            let file = conversations.stored_file(conversation)?;
            *known = Some(Known { conversation: conversation.into(), file, judged_at: None });
        }
        let known = known.as_mut()?;
        let mut file = File::open(&known.file).ok()?;
        let start = file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
        let tail = read_up_to(file, 2 * TAIL_BYTES).ok()?;
        let mut end = start + tail.len() as u64;
        let records = tail.split_inclusive(|byte| *byte == b'\n').rev().filter_map(|line| {
            end -= line.len() as u64;
            Some((end, serde_json::from_slice(line).ok()?))
        });
        let (at, outcome) = rules.judge(records)?;
        (known.judged_at.replace(at) != Some(at)).then_some(outcome)
    }
}
