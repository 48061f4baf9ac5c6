use crate::files_in;
use crate::support::Home;
use serde_json::{Value, json};
use std::process::Stdio;

#[test]
fn outside_exec_it_prints_nothing_and_makes_no_store() {
    let home = Home::with_default_timings();
    let output = home.sh("scratchpad inbox --hook claude");
    assert!(output.code == Some(0) && output.out.is_empty() && output.err.is_empty(), "{output:?}");
    assert_eq!(files_in(&home), [""; 0]);
    assert!(home.sh("scratchpad inbox --hook vim").exits(1).contains("claude, codex, copilot, gemini, opencode, pi"));
}

#[test]
fn a_dead_relay_and_a_stdin_that_never_ends_do_not_fail_the_turn() {
    let home = Home::with_default_timings();
    home.export("SCRATCHPAD_RELAY", home.path("1-ab.sock#secret").display());
    let output = home.sh("echo '{}' | scratchpad inbox --hook codex");
    assert!(output.code == Some(0) && output.out.is_empty() && output.err.is_empty(), "{output:?}");
    let mut hook = home.command("scratchpad inbox --hook codex").stdin(Stdio::piped()).spawn().unwrap();
    let _open = hook.stdin.take();
    assert!(hook.wait().unwrap().success());
}

#[test]
fn it_gives_a_pointer_once_after_a_tool_and_only_to_the_main_agent() {
    for (host, event) in [("claude", "PostToolUse"), ("codex", "PostToolUse"), ("gemini", "AfterTool")] {
        let home = Home::with_default_timings();
        let pad = home.pad();
        let script = format!(
            r#"hook() {{ echo "$2" | scratchpad inbox --hook {host} >"$1" 2>&1 || echo failed >>"$1"; }}
            tool='{{"hook_event_name":"{event}"}}'
            hook quiet "$tool"
            SCRATCHPAD_RELAY= scratchpad pad post {pad} --as peer --title news secret
            until scratchpad pad list 2>&1 | grep -q 'new activity'; do sleep 0.05; done
            hook start '{{"hook_event_name":"SessionStart"}}'
            hook subagent '{{"hook_event_name":"{event}","agent_id":"a1"}}'
            hook end '{{"hook_event_name":"Stop"}}'
            hook garbled 'not JSON'
            hook first "$tool"
            hook again "$tool""#
        );
        home.write("script", script);
        home.sh(&format!("scratchpad exec --join {pad} --as me -- sh script")).ok();
        assert_eq!(["quiet", "start", "subagent", "end", "garbled"].map(|file| home.read(file)), [""; 5]);
        let pointer = format!("new activity — run: scratchpad pad read {pad} --since 1");
        assert_eq!(
            serde_json::from_str::<Value>(&home.read("first")).unwrap(),
            json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": pointer } })
        );
        home.assert_no_relay_files();
        assert_eq!(home.read("again"), "", "the same pointer is given only once");
    }
}

#[test]
fn a_broken_config_does_not_fail_a_built_in_hosts_hook() {
    let home = Home::with_default_timings();
    home.set("hosts.claude.past_limit", 1);
    home.sh("scratchpad inbox --hook claude").ok();
    assert!(home.sh("scratchpad inbox --hook mine").exits(1).contains("no host named"));
}
