//! The commands that run without asking, in each host's own rule language.

use serde_json::json;

/// Never bare `scratchpad`, since `exec` runs anything; nor what deletes a pad or changes its rules.
const APPROVED: [&str; 14] = [
    "scratchpad notification",
    "scratchpad inbox",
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

pub fn claude() -> impl Iterator<Item = String> {
    APPROVED.into_iter().map(|command| format!("Bash({command} *)"))
}

pub fn codex() -> String {
    let rule = |command: &str| {
        format!("prefix_rule(pattern={}, decision=\"allow\")\n", json!(command.split(' ').collect::<Vec<_>>()))
    };
    format!("# Written by `scratchpad setup codex`.\n{}", APPROVED.map(rule).concat())
}

pub fn gemini() -> String {
    let prefixes = APPROVED.map(|command| format!("  \"{command}\",\n")).concat();
    include_str!("gemini-policy.toml").replace("  # {commands}\n", &prefixes)
}
