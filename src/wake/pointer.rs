//! The line that is typed. Only refs and numbers vary in it, and a shell that runs it only prints.

use crate::pad::{PadRef, SectionNo};

const INBOX: &str = "scratchpad inbox";

pub fn read_command(pad: &PadRef, since: SectionNo) -> String {
    format!("scratchpad pad read {pad} --since {since}")
}

/// What to run, for any channel that tells an agent of unread sections.
pub fn pointer(due: &[(PadRef, SectionNo)]) -> String {
    announce(&due.iter().map(|(pad, since)| read_command(pad, *since)).collect::<Vec<_>>().join("; "))
}

/// The nudge for these pads, in at most `limit` characters if any nudge is that short.
pub fn nudge(due: &[(PadRef, SectionNo)], limit: usize) -> String {
    let quoted = |text| format!("scratchpad notification '{text}'");
    Some(quoted(pointer(due))).filter(|line| line.chars().count() <= limit).unwrap_or_else(|| quoted(announce(INBOX)))
}

fn announce(commands: &str) -> String {
    format!("new activity — run: {commands}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pads_share_a_line_until_it_would_be_folded() {
        let due = [("default-ab3k9x".parse().unwrap(), 12), ("ops-q".parse().unwrap(), 0)];
        let both = "scratchpad notification 'new activity — run: \
                    scratchpad pad read default-ab3k9x --since 12; scratchpad pad read ops-q --since 0'";
        assert_eq!(nudge(&due, both.chars().count()), both);
        assert_eq!(
            nudge(&due, both.chars().count() - 1),
            "scratchpad notification 'new activity — run: scratchpad inbox'"
        );
    }
}
