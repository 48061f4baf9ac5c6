//! What an agent is told. Only refs and numbers vary in it, and a shell that runs the typed line only prints.

use crate::pad::{PadRef, SectionNo, TaskNo};

const INBOX: &str = "scratchpad inbox";
/// A prod arrives as a line from the user, so it has to say that it is not the user's word.
const NO_APPROVAL: &str = "This is no answer or approval";

#[derive(Clone, Debug, PartialEq)]
pub enum Pointer {
    /// A nudge: these pads have unread sections above these numbers.
    Unread(Vec<(PadRef, SectionNo)>),
    /// A prod: the agent rests on this task.
    Task(PadRef, TaskNo),
    /// A prod: its last turn was cut short, perhaps in the middle of this task.
    Interrupted(Option<(PadRef, TaskNo)>),
}

impl Pointer {
    /// The line to type: the fullest wording that has at most `limit` characters, or else the shortest.
    pub fn line(&self, limit: usize) -> String {
        let wordings = match self {
            Self::Unread(due) => [pointer(due), announce(INBOX)],
            Self::Task(pad, task) => prod(&format!("carry on with T{task}"), Some((pad, task))),
            Self::Interrupted(task) => prod("turn cut short, carry on", task.as_ref().map(|(pad, task)| (pad, task))),
        };
        let [full, short] = wordings.map(|text| format!("scratchpad notification '{text}'"));
        if full.chars().count() <= limit { full } else { short }
    }
}

pub fn read_command(pad: &PadRef, since: SectionNo) -> String {
    format!("scratchpad pad read {pad} --since {since}")
}

/// What to run, for any channel that tells an agent of unread sections.
pub fn pointer(due: &[(PadRef, SectionNo)]) -> String {
    announce(&due.iter().map(|(pad, since)| read_command(pad, *since)).collect::<Vec<_>>().join("; "))
}

fn announce(commands: &str) -> String {
    format!("new activity — run: {commands}")
}

fn prod(opening: &str, task: Option<(&PadRef, &TaskNo)>) -> [String; 2] {
    let short = format!("{opening}. {NO_APPROVAL}. If you wait for someone, set your task blocked");
    let full = task.map(|(pad, task)| format!("{short} — run: scratchpad pad tasks {pad} --task {task}"));
    [full.unwrap_or(short.clone()), short]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pads_share_a_line_until_it_would_be_folded() {
        let due = Pointer::Unread(vec![("default-ab3k9x".parse().unwrap(), 12), ("ops-q".parse().unwrap(), 0)]);
        let both = "scratchpad notification 'new activity — run: \
                    scratchpad pad read default-ab3k9x --since 12; scratchpad pad read ops-q --since 0'";
        assert_eq!(due.line(both.chars().count()), both);
        assert_eq!(
            due.line(both.chars().count() - 1),
            "scratchpad notification 'new activity — run: scratchpad inbox'"
        );
    }

    #[test]
    fn a_prod_fits_the_smallest_box_and_still_denies_being_an_approval() {
        let pad: PadRef = "default-ab3k9x".parse().unwrap();
        for prod in [Pointer::Task(pad.clone(), 12345), Pointer::Interrupted(Some((pad, 4)))] {
            let line = prod.line(150);
            assert!(line.chars().count() <= 150 && line.contains(NO_APPROVAL) && line.contains("blocked"), "{line}");
            assert!(prod.line(500).contains("run: scratchpad pad tasks default-ab3k9x --task "));
        }
    }
}
