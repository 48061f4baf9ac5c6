use crate::home::Home;
use serde_json::{Value, json};
use std::process::Stdio;

#[test]
fn outside_exec_it_prints_nothing_and_makes_no_store() {
    let home = Home::new();
    let output = home.run(&["inbox", "--hook", "claude"]);
    assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(), "{output:?}");
    assert_eq!(home.files(), [""; 0]);
    assert!(home.error(&["inbox", "--hook", "vim"]).contains("claude, codex, gemini"));
}

#[test]
fn a_dead_relay_and_a_stdin_that_never_ends_do_not_fail_the_turn() {
    let home = Home::new();
    let mut command = home.command(&["inbox", "--hook", "codex"]);
    command.env("SCRATCHPAD_RELAY", home.root.join("1-ab.sock#secret"));
    let output = command.output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(), "{output:?}");
    let mut hook = command.stdin(Stdio::piped()).spawn().unwrap();
    let _open = hook.stdin.take();
    assert!(hook.wait().unwrap().success());
}

#[test]
fn it_gives_a_pointer_once_after_a_tool_and_only_to_the_main_agent() {
    for (host, event) in [("claude", "PostToolUse"), ("codex", "PostToolUse"), ("gemini", "AfterTool")] {
        let home = Home::new();
        let created = home.ok(&["--json", "pad", "create", "--as", "worker", "--title", "hello", "ready"]);
        let pad = serde_json::from_str::<Value>(&created).unwrap()["ref"].as_str().unwrap().to_owned();
        let script = format!(
            r#"hook() {{ echo "$2" | scratchpad inbox --hook {host} >"$1" 2>&1 || echo failed >>"$1"; }}
            tool='{{"hook_event_name":"{event}"}}'
            hook quiet "$tool"
            SCRATCHPAD_RELAY= scratchpad pad post {pad} --as lead --title news secret
            until scratchpad pad list 2>&1 | grep -q 'new activity'; do sleep 0.05; done
            hook start '{{"hook_event_name":"SessionStart"}}'
            hook subagent '{{"hook_event_name":"{event}","agent_id":"a1"}}'
            hook first "$tool"
            hook again 'not JSON'"#
        );
        home.ok(&["exec", "--join", &pad, "--as", "worker", "--", "sh", "-c", &script]);
        assert_eq!(["quiet", "start", "subagent", "again"].map(|file| home.read(file)), [""; 4]);
        let pointer = format!("new activity — run: scratchpad pad read {pad} --since 1");
        assert_eq!(
            serde_json::from_str::<Value>(&home.read("first")).unwrap(),
            json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": pointer } })
        );
        assert!(!home.files().iter().any(|file| file.starts_with(".local")), "{:?}", home.files());
    }
}
