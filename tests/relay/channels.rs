//! A host's native channel: when it is used in place of typing, and that only the agent's read confirms it.

use crate::support::{Do::*, *};
use serde_json::{Value, json};

const HOOK: &str = "echo {} | scratchpad inbox --listen --hook codex";
const EXTENSION: &str = "scratchpad inbox --listen";

/// Not launched yet. Its pointers are never given up on, and a draft counts as forgotten at once.
fn with_channel() -> Scene {
    let scene = Scene::new(Layout::Codex);
    scene.home.set("hosts.codex.channel.deadline", "1h");
    scene.home.set("timings.draft_quiet", "100ms");
    scene
}

/// Launches the agent, which runs a listener whose output goes to the file `wakes`.
fn listening(scene: Scene, listener: &str) -> Scene {
    let scene = scene.launch("--host codex");
    scene.agent.tell([Run(format!("{listener} >wakes"))]);
    scene.await_status("the listener", |relay| relay["native_channel"] == true);
    scene
}

fn draft(scene: &Scene) {
    scene.terminal().press("half a thought");
    scene.terminal().await_screen("half a thought");
}

fn receipt(scene: &Scene) -> Value {
    let all = scene.home.sh(&format!("scratchpad pad receipts {} --section 2 --json", scene.pad)).json();
    all["sections"][0]["receipts"].as_array().unwrap().iter().find(|it| it["recipient"] == "me").unwrap().clone()
}

#[track_caller]
fn await_lines(scene: &Scene, count: usize) -> Vec<Value> {
    let text = until("the listener's lines", || scene.home.read("wakes"), |text| text.matches('\n').count() >= count);
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn an_agent_at_rest_is_typed_to_unless_its_channel_goes_first() {
    let scene = listening(with_channel(), HOOK);
    scene.post();
    scene.expect_wake(1);
    assert_eq!((scene.home.read("wakes"), receipt(&scene)["channel"].take()), (String::new(), json!("typing")));

    let scene = with_channel();
    scene.home.set("hosts.codex.channel.goes_first", true);
    let scene = listening(scene, HOOK);
    scene.post();
    scene.home.await_file("wakes", &nudge(&scene.pad, 1));
    scene.expect_state("unconfirmed", 2);
}

#[test]
fn a_forgotten_draft_is_passed_and_only_the_read_confirms_that() {
    let scene = listening(with_channel(), HOOK);
    draft(&scene);
    scene.post();
    assert_eq!(scene.home.await_file("wakes", "\n"), nudge(&scene.pad, 1) + "\n");
    scene.agent.tell([Turn(true)]);
    scene.expect_state("unconfirmed", 2);
    assert_eq!((receipt(&scene)["state"].take(), scene.status()["nudges"].take()), (json!("unconfirmed"), json!(0)));

    scene.read();
    let last = &scene.status()["last_nudge"];
    assert_eq!((&last["channel"], &last["confirmed_by"]), (&json!("native"), &json!("the agent's read")));
    assert_eq!(receipt(&scene), json!({ "recipient": "me", "state": "read", "channel": "native" }));
    for command in ["relay".into(), format!("pad receipts {}", scene.pad)] {
        assert!(scene.home.sh(&format!("scratchpad {command}")).ok().contains("by the native channel"), "{command}");
    }
    scene.expect_nothing_typed();
}

#[test]
fn no_turn_is_started_behind_a_draft_that_was_just_edited() {
    let scene = with_channel();
    scene.home.set("timings.draft_quiet", "1h");
    let scene = listening(scene, EXTENSION);
    draft(&scene);
    scene.post();
    scene.expect_held("the operator is typing");
    assert_eq!(scene.home.read("wakes"), "");
}

#[test]
fn a_pointer_that_is_not_read_by_the_deadline_is_typed_once() {
    let scene = with_channel();
    scene.home.set("hosts.codex.channel.deadline", "500ms");
    scene.home.set("hosts.codex.channel.goes_first", true);
    let scene = listening(scene, EXTENSION);
    scene.post();
    scene.expect_wake(1);
    assert_eq!(await_lines(&scene, 2), [json!({ "number": 1, "line": nudge(&scene.pad, 1) }), Value::Null]);
    assert_eq!(receipt(&scene)["channel"], "typing");
}

#[test]
fn a_pointer_that_is_lost_behind_a_draft_is_told_and_sent_again() {
    let scene = with_channel();
    scene.home.set("hosts.codex.channel.deadline", "200ms");
    scene.home.set("timings.restage", "1s");
    scene.home.set("timings.notify", "300ms");
    scene.home.set("notify_command", r#"echo "$1" >> told"#);
    let scene = listening(scene, EXTENSION);
    draft(&scene);
    scene.post();
    scene.home.await_file("told", "a draft is in the input box");
    scene.home.await_file("wakes", r#""number":2"#);
    scene.expect_nothing_typed();
}

#[test]
fn a_hook_gets_its_pointer_when_the_turn_ends_with_no_wait_for_a_rest() {
    let scene = with_channel();
    scene.home.set("timings.rest", "1h");
    let scene = listening(scene, HOOK);
    scene.agent.tell([Turn(true)]);
    scene.post();
    scene.expect_held("busy");
    scene.agent.tell([Open(Overlay::Menu)]);
    scene.expect_held("dialog");
    assert_eq!(scene.home.read("wakes"), "");
    scene.agent.tell([Close, Turn(false)]);
    scene.home.await_file("wakes", &nudge(&scene.pad, 1));
    scene.expect_state("unconfirmed", 2);
}

#[test]
fn an_extension_gets_its_pointer_in_a_turn_and_keeps_it_back_while_it_is_told_to() {
    let scene = listening(with_channel(), EXTENSION);
    scene.agent.tell([Turn(true)]);
    scene.post();
    await_lines(&scene, 1);
    scene.agent.tell([Open(Overlay::Menu)]);
    await_lines(&scene, 2);
    scene.agent.tell([Close]);
    await_lines(&scene, 3);
    for (order, lines) in [("hold", 4), ("release", 5)] {
        scene.home.sh(&format!("scratchpad relay {order} api")).ok();
        await_lines(&scene, lines);
    }
    scene.read();
    let wake = json!({ "number": 1, "line": nudge(&scene.pad, 1) });
    assert_eq!(json!(await_lines(&scene, 6)), json!([wake, null, wake, null, wake, null]));
}

#[test]
fn once_enter_has_proved_to_be_a_newline_the_channel_carries_every_wake() {
    let scene = with_channel();
    scene.home.set("timings.retry", "200ms");
    let scene = listening(scene, EXTENSION);
    scene.agent.tell([Enters(vec![Enter::Newline; 9])]);
    for round in 1..=2 {
        scene.post();
        scene.home.await_file("wakes", &nudge(&scene.pad, round));
        scene.read();
    }
    scene.await_status("the empty box", |relay| relay["agent"] == "at_prompt");
    assert_eq!((scene.agent.input().matches("--since").count(), scene.agent.prompts().len()), (1, 0));
}

#[test]
fn a_table_can_name_the_submit_key() {
    let scene = Scene::new(Layout::Codex);
    scene.home.set("hosts.codex.submit_key", "ctrl-s");
    let scene = scene.launch("");
    scene.post();
    assert_eq!(scene.agent.await_input("\x13"), paste(&nudge(&scene.pad, 1)) + "\x13");
    scene.home.set("hosts.codex.submit_key", "y");
    assert!(scene.home.sh("scratchpad exec -- true").exits(1).contains(r#""y" is no submit key"#));
}

#[test]
fn a_prod_goes_by_the_channel_and_is_confirmed_by_the_turn_that_it_starts() {
    let scene = with_channel();
    scene.home.set("hosts.codex.channel.goes_first", true);
    scene.home.set("timings.stall", "500ms");
    scene.home.set("prod", "always");
    let scene = listening(scene, EXTENSION);
    scene.home.post_with(&scene.pad, "--task-open --to me");
    scene.read();
    scene.home.await_file("wakes", "carry on with T1");
    scene.agent.tell([Turn(true)]);
    scene.await_status("the prod", |relay| relay["prods"] == 1);
    scene.expect_nothing_typed();
}

#[test]
fn only_the_newest_listener_stays_and_none_outlives_the_agent() {
    let scene = listening(with_channel(), &format!("({HOOK}; echo ended with $?)"));
    scene.agent.tell([Run(format!("setsid sh -c '{HOOK}; echo ended with $?' >second"))]);
    assert_eq!(scene.home.await_file("wakes", "\n"), "ended with 3\n");
    scene.home.sh("scratchpad relay restart api").ok();
    assert_eq!(scene.home.await_file("second", "\n"), "ended with 3\n");
    scene.await_status("no channel", |relay| relay["native_channel"] == false);
}

#[test]
fn a_listener_is_dismissed_where_it_would_not_work() {
    for (options, setting) in [("--plain", true), ("", false)] {
        let scene = with_channel();
        scene.home.set("hosts.codex.channel.enabled", setting);
        scene.launch(&format!("--host codex {options}")).agent.sh(HOOK).exits(3);
    }
    let scene = with_channel().launch("--host codex");
    scene.agent.sh(r#"echo '{"agent_id":"a1"}' | scratchpad inbox --listen --hook codex"#).exits(3);
    assert!(scene.home.sh(EXTENSION).exits(1).contains("use --wait"));
}

#[test]
fn a_channel_that_is_a_command_gets_the_conversation_and_its_failure_is_typed_over() {
    const ID: &str = "11111111-2222-4333-8444-555555555555";
    let scene = with_channel();
    let arguments = toml_edit::Array::from_iter(["api", "{id}", "text={line}"]);
    scene.home.set("hosts.codex.channel.arguments", arguments);
    scene.home.set("hosts.codex.channel.goes_first", true);
    let program = format!("[ $1 = api ] || exec {}\necho \"$2 $3\" >>wakes\n[ ! -e broken ]", scene.agent);
    scene.home.write("codex", format!("#!/bin/sh\n{program}\n"));
    let exec = scene.exec("").replace(&scene.agent.to_string(), "./codex");
    let scene = scene.open(&format!("chmod +x codex; exec {exec}")).recognised();
    assert_eq!(scene.status()["native_channel"], false);
    scene.agent.sh(&format!("CODEX_THREAD_ID={ID} scratchpad inbox")).ok();

    scene.post();
    assert_eq!(scene.home.await_file("wakes", "\n"), format!("{ID} text={}\n", nudge(&scene.pad, 1)));
    scene.read();
    scene.home.write("broken", "");
    scene.post();
    scene.expect_wake(2);
}

#[test]
fn a_wake_follows_its_conversation_to_another_process_and_never_to_a_neighbour() {
    let id = |process: u32| format!("1111111{process}-2222-4333-8444-555555555555");
    let listen = |process: u32, conversation: u32, fields: &str| {
        let input = format!(r#"{{"session_id":"{}",{fields}}}"#, id(conversation));
        format!("echo '{input}' | CLAUDE_PID={process} scratchpad inbox --listen --hook claude")
    };
    let start = |source: &str| format!(r#""hook_event_name":"SessionStart","source":"{source}""#);
    let scene = Scene::new(Layout::Claude).launch("--host claude");
    scene.agent.tell([Run(listen(1, 1, &start("startup")) + "; echo $? >left")]);
    scene.await_status("the listener", |relay| relay["native_channel"] == true);
    scene.agent.tell([Run(listen(2, 2, &start("fork")) + " >wakes")]);
    assert_eq!(scene.home.await_file("left", "\n"), "3\n");

    scene.agent.sh(&listen(3, 3, &(start("startup") + r#","agent_type":"claude""#))).exits(3);
    scene.agent.sh(&listen(3, 4, &start("clear"))).exits(3);
    scene.agent.sh(&listen(1, 1, r#""hook_event_name":"UserPromptSubmit""#)).exits(3);
    scene.post();
    scene.home.await_file("wakes", &nudge(&scene.pad, 1));
    for (conversation, state) in [(4, "unconfirmed"), (2, "quiet")] {
        scene.agent.sh(&format!("CLAUDE_CODE_SESSION_ID={} scratchpad pad read {}", id(conversation), scene.pad)).ok();
        scene.expect_state(state, 2);
    }
}

#[test]
fn a_pointer_whose_turn_was_interrupted_does_not_stop_the_next_post_even_on_an_unknown_screen() {
    let scene = with_channel();
    scene.home.set("hosts.codex.channel.deadline", "200ms");
    let scene = listening(scene, EXTENSION);
    scene.agent.tell([Open(Overlay::Picker)]);
    scene.post();
    await_lines(&scene, 1);
    scene.agent.tell([Turn(true), Paint, Turn(false)]);
    await_lines(&scene, 2);
    scene.expect_state("held", 2);
    assert_eq!(receipt(&scene)["channel"], Value::Null);
    scene.post();
    scene.home.await_file("wakes", r#""number":2"#);
}
