//! Runs each example of each command, as typed, in a home that has what the examples mention.

use crate::support::process::is_running;
use crate::support::{Agent, Do, Home, Layout, Terminal, until};

const PAD: &str = "<!-- scratchpad v2; created: 2020-01-01T00:00:00Z; opener: pm -->

# 1 - frontend - Paging?
<!-- ts: 2020-01-01T00:00:00Z -->

Is there a rate limit?

# 2 - pm - Show the receipt
<!-- ts: 2020-01-01T00:00:00Z; kind: task; task: 1; to: ios; status: open -->

Both apps.

# 3 - ios - Started
<!-- ts: 2020-01-01T00:00:00Z; kind: task; task: 1; status: wip -->

Layout first.

# 4 - web - Looking
<!-- ts: 2020-01-01T00:00:00Z; to: backend -->

One moment.

# 5 - qa - Me too
<!-- ts: 2020-01-01T00:00:00Z -->

Same here.
";
const CONFIG: &str = r#"{"type": "scratchpad", "rules": {"store": "agent", "project": "agent"},
    "tcp": {"token_digests": ["sha256:0000000000000000000000000000000000000000000000000000000000000000"]}}"#;
const INITIALIZE: &str = r#"{"jsonrpc": "2.0", "id": 1, "method": "initialize",
    "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}"#;
const AGENTS: [(&str, Layout); 4] =
    [("claude", Layout::Claude), ("codex", Layout::Codex), ("gemini", Layout::Gemini), ("my-agent", Layout::Bordered)];
const AGENT_IS_UP: &str = "\x1b[?2004h";
/// Examples that run until they are ended, by a part of their text, and what they show once they have started well.
const LASTING: [(&str, &str); 9] = [
    ("exec --detach", ""),
    ("exec ", AGENT_IS_UP),
    ("relay attach", AGENT_IS_UP),
    ("relay --watch", "AGENT"),
    ("relay events", "present"),
    ("--follow", "Same here."),
    ("scratchpad ui", "http://127.0.0.1:"),
    ("serve --stdio", "serverInfo"),
    ("scratchpad serve", "serving"),
];

fn examples(command: &clap::Command) -> Vec<String> {
    let text = command.get_after_long_help().map(ToString::to_string).unwrap_or_default();
    let own = text.lines().skip(1).map(|line| line.trim().to_owned());
    own.chain(command.get_subcommands().flat_map(examples)).collect()
}

fn furnish(home: &Home, example: &str) -> Vec<Agent> {
    home.write(".scratchpad/scratchpad.config.json", CONFIG);
    home.write(".scratchpad/projects/default/ab3k9x.md", PAD);
    if ["scratchpad up", "scratchpad down"].iter().any(|start| example.starts_with(start)) {
        home.write("team.toml", include_str!("../../contrib/team.toml"));
    }
    let files = [
        "answer.md",
        "notes.md",
        "rules.md",
        "laptop.pub",
        ".ssh/authorized_keys",
        ".zfunc/_",
        ".config/fish/completions/_",
    ];
    files.iter().chain(&[".local/share/bash-completion/completions/_"]).for_each(|file| home.write(file, "- short\n"));
    let agents: Vec<_> = AGENTS.iter().map(|(name, layout)| Agent::new(home, name, *layout)).collect();
    for (agent, (name, _)) in agents.iter().zip(AGENTS) {
        home.write(&format!("bin/{name}"), format!("#!/bin/sh\nexec {agent} \"$@\"\n"));
    }
    home.sh("chmod +x bin/c* bin/gemini bin/my-agent").ok();
    if example.starts_with("scratchpad up") {
        home.sh("for host in claude codex gemini; do scratchpad setup $host; done").ok();
    }
    if example.starts_with("scratchpad relay") {
        home.sh("scratchpad exec --detach --name api -- codex").ok();
    }
    if example.contains("pad dismiss") {
        home.sh("scratchpad pad post default-ab3k9x --as ios --to operator --title 'Ship it?' Ready.").ok();
    }
    if example.contains("--until done") {
        home.sh("scratchpad pad post default-ab3k9x --as ios --task 1 --status done").ok();
    }
    if example.starts_with("scratchpad ask") {
        agents[1].at_start([Do::Obey("scratchpad pad post default-ab3k9x --to operator --title Half Way.".into())]);
        home.sh("scratchpad pad read default-ab3k9x --as ios").ok();
        home.sh("scratchpad exec --detach --join default-ab3k9x --as ios -- codex").ok();
    }
    if example.contains("--ack-rules 63626a5c") {
        home.sh("scratchpad rules --set '- short' --if-digest none").ok();
        home.sh("scratchpad pad post default-ab3k9x --as ios --title Refused 'The first try.'").exits(1);
    }
    agents
}

fn run(example: &str) -> Result<(), String> {
    let home = Home::new();
    let _agents = furnish(&home, example);
    home.export("BROWSER", "true");
    // Only an agent can ask that.
    let as_agent = if example == "scratchpad whoami" { "scratchpad exec -- " } else { "" };
    let terminal = Terminal::run(&home, &format!("{as_agent}{example}"));
    if example.contains("--stdio") {
        terminal.press(INITIALIZE.replace('\n', "") + "\n");
    }
    if let Some((_, sign)) =
        LASTING.iter().find(|(part, _)| example.contains(part)).filter(|(_, sign)| !sign.is_empty())
    {
        until(example, || terminal.output(), |output| output.contains(sign) || !is_running(terminal.pid()));
        return if terminal.output().contains(sign) { Ok(()) } else { Err(terminal.output()) };
    }
    if !example.contains(" - ") {
        terminal.press("y\n");
    }
    until(example, || terminal.output(), |_| !is_running(terminal.pid()));
    if terminal.finish().success() { Ok(()) } else { Err(terminal.output()) }
}

#[test]
fn every_example_runs() {
    let mut all = examples(&scratchpad::cli::command());
    all.sort();
    all.dedup();
    assert!(all.len() > 60, "only {} examples", all.len());
    let failures: Vec<_> =
        all.iter().filter_map(|example| Some(format!("$ {example}\n{}", run(example).err()?))).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
