//! A pad and those that it continues, which a person sees as one conversation.

use std::collections::BTreeSet;

use super::Store;
use super::file::Open;
use crate::pad::{Author, Head, Outline, PadRef, TaskNo};

impl Store {
    /// The pads that this one continues, latest first. The last may have been deleted.
    fn predecessors(&self, outline: &Outline) -> impl Iterator<Item = PadRef> {
        let earlier = |pad: &PadRef| self.open_pad(pad, Open::Peek).ok()?.header.continues;
        // Headers are not trusted, and could lead in a circle.
        let mut passed = BTreeSet::new();
        std::iter::successors(outline.header.continues.clone(), earlier)
            .take_while(move |pad| passed.insert(pad.clone()))
    }

    /// The same for every pad of a conversation.
    pub(super) fn first_of(&self, pad: &PadRef, outline: &Outline) -> PadRef {
        self.predecessors(outline).last().unwrap_or_else(|| pad.clone())
    }

    /// An owner's last report on a task, or the operator's later answer. It may be from before the task was carried over.
    pub(super) fn last_word(&self, outline: &Outline, task: TaskNo, owner: &Author) -> Option<Head> {
        let counts = |head: &&Head| {
            let is_report = head.is_task_event() && head.author == *owner;
            head.task == Some(task) && (is_report || head.by_operator && head.to.contains(owner))
        };
        let word = |outline: &Outline| outline.heads.iter().rfind(counts).cloned();
        // A header that names a protected pad must not bring its titles out.
        let earlier = self.predecessors(outline).map_while(|pad| self.open_pad(&pad, Open::Peek).ok()?.outline().ok());
        let mut earlier = earlier.take_while(|earlier| earlier.header.password == outline.header.password);
        word(outline).or_else(|| earlier.find_map(|earlier| word(&earlier)))
    }
}
