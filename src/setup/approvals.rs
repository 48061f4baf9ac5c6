//! The commands that run without asking, in each host's own rule language.

use serde_json::json;

/// Never bare `scratchpad`, since `exec` runs anything; nor what deletes a pad or changes its rules.
pub const APPROVED: [&str; 15] = [
    "scratchpad notification",
    "scratchpad inbox",
    "scratchpad whoami",
    "scratchpad pad read",
    "scratchpad pad get",
    "scratchpad pad list",
    "scratchpad pad search",
    "scratchpad pad tasks",
    "scratchpad pad who",
    "scratchpad pad receipts",
    "scratchpad pad wait",
    "scratchpad pad join",
    "scratchpad pad leave",
    "scratchpad pad create",
    "scratchpad pad post",
];

/// The host's template, filled in for each approved command.
pub fn written_as(template: &str) -> [String; APPROVED.len()] {
    APPROVED.map(|command| {
        let words = json!(command.split(' ').collect::<Vec<_>>()).to_string();
        template.replace("{command}", command).replace("{words}", &words)
    })
}
