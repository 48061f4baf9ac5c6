//! A host whose plugin reports its conversation, its state and how a turn ended. A fake stands in for opencode.

use crate::support::{Agent, Home, Layout, Pad, assert_has, assert_lacks};
use serde_json::{Value, json};

const TABLE: &str = r#"
prompt = { marks = ["❯\u00a0"], column = 2, placeholder = "dim", box = "rules" }
channel.enabled = false
"#;

fn launch(home: &Home, arguments: &str) -> (Agent, Pad) {
    home.write(".config/scratchpad/hosts/opencode.toml", TABLE);
    let (agent, pad) = (Agent::new(home, "opencode", Layout::Claude), home.pad());
    home.sh(&format!("scratchpad exec --detach --name api --join {pad} --as me -- {agent} {arguments}")).ok();
    (agent, pad)
}

fn report(agent: &Agent, event: &str, session: &str, error: Value) {
    let input = json!({ "hook_event_name": event, "session_id": session, "error": error });
    agent.sh(&format!("echo '{input}' | scratchpad inbox --hook opencode")).ok();
}

#[test]
fn the_operators_plugins_are_kept_and_ours_outlive_the_launch() {
    let home = Home::new();
    home.write(".config/opencode/cli.json", "\u{feff}{ // mine\r\n\"theme\": \"dark\", \"plugins\": [\"a\",] }");
    home.export("OPENCODE_CONFIG_CONTENT", r#"{ "model": "m", /* mine */ "plugin": ["b"] }"#);
    let environment = launch(&home, "").0.launch(1).environment;
    home.sh("scratchpad relay stop api").ok();
    let [one, two] = ["OPENCODE_CONFIG_CONTENT", "OPENCODE_CLI_CONFIG_CONTENT"]
        .map(|name| serde_json::from_str::<Value>(&environment[name]).unwrap());
    let folder = two["plugins"][1].as_str().unwrap();
    assert_eq!(one, json!({ "model": "m", "plugin": ["b", format!("{folder}/server.js")] }));
    assert_eq!(two, json!({ "plugins": ["a", folder] }));
    assert_has(&home.read(&format!("{folder}/tui.js")), "export default");

    home.write(".config/opencode/cli.json", "[");
    assert_has(&home.sh("scratchpad exec --host opencode -- true").exits(1), "cli.json is not a JSON object");
}

#[test]
fn a_reported_state_holds_a_wake_and_a_reported_error_is_the_outcome() {
    let home = Home::new();
    let (agent, pad) = launch(&home, "");
    report(&agent, "blocked", "ses_a", Value::Null);
    home.post(&pad);
    home.await_relay("api", "the dialog", |relay| relay["waiting_at"] == "dialog" && relay["wake_pending"] == true);
    report(&agent, "working", "ses_a", Value::Null);
    home.await_relay("api", "the turn", |relay| relay["agent"] == "working");
    report(&agent, "idle", "ses_a", json!({ "type": "APIError", "status": 401 }));
    home.await_relay("api", "the failure", |relay| relay["failure"] == "login");
    assert_eq!(agent.prompts(), [""; 0]);
    home.sh("scratchpad relay release api").ok();
    assert_has(&agent.await_prompts(1)[0], "turn cut short");
}

#[test]
fn only_the_announced_conversation_is_the_agents_and_is_resumed() {
    let home = Home::new();
    let (agent, pad) = launch(&home, "--prompt hello project -s ses_old --fork --auto");
    home.sh("scratchpad relay hold api").ok();
    report(&agent, "started", "ses_own", Value::Null);
    home.post(&pad);
    let read = |session: &str| agent.sh(&format!("OPENCODE_SESSION_ID={session} scratchpad pad read {pad}")).err;
    assert_has(&read("ses_sub"), "not from the agent");
    assert_lacks(&read("ses_own"), "not from the agent");
    // As from an MCP server, which names no conversation, under a shared server, which has no terminal.
    let shared = format!("setsid -w bash -c 'exec -a opencode bash -c \"scratchpad pad read {pad}; true\"'");
    assert_has(&agent.sh(&shared).err, "not from the agent");
    assert_lacks(&agent.sh(&format!("scratchpad pad read {pad}")).err, "not from the agent");
    report(&agent, "tool_finished", "ses_sub", Value::Null);
    for no_id in ["--auto", "../x", "a b", "a*", "", &"a".repeat(129)] {
        report(&agent, "started", no_id, Value::Null);
    }
    home.sh("scratchpad relay restart api").ok();
    assert_eq!(agent.launch(2).arguments, ["--session", "ses_own", "project", "--auto"]);
}

#[test]
fn a_read_keeps_within_the_hosts_lines() {
    let home = Home::new();
    let (agent, pad) = launch(&home, "");
    home.sh("scratchpad relay hold api").ok();
    home.sh(&format!("yes x | head -n 9000 | scratchpad pad post {pad} --as peer --title many -")).ok();
    let (mut next, mut shown) = (Some(format!("scratchpad pad read {pad} --since 1")), 0);
    while let Some(command) = next {
        let output = agent.sh(&format!("{command} 2>&1")).ok();
        assert!(output.lines().count() <= 2000);
        shown += output.lines().filter(|line| *line == "x").count();
        next = output.lines().last().filter(|line| line.starts_with("scratchpad pad read")).map(str::to_owned);
    }
    assert_eq!(shown, 9000);
}
