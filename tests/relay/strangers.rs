//! What only inherits the agent's environment must leave its mail, its pads and its conversation alone.

use crate::support::{Do::*, *};
use serde_json::{Value, json};

const NOTE: &str = "not from the agent";
const OWN: &str = "0199aaaa-0000-7000-8000-000000000001";
const OTHER: &str = "0199bbbb-0000-7000-8000-000000000002";

/// An agent with an unread post, for which it is not woken yet.
fn with_mail(scene: Scene) -> Scene {
    scene.home.sh("scratchpad relay hold api").ok();
    scene.post();
    scene.await_status("the post", |relay| relay["watching"][0]["unread"] != json!([]));
    scene
}

/// The script, as a command of a program with this name.
fn under(program: &str, script: &str) -> String {
    format!("bash -c 'exec -a {program} bash -c \"$0; true\" sh' {}", shlex::try_quote(script).unwrap())
}

fn hook(host: &str, input: Value) -> String {
    format!("echo '{input}' | scratchpad inbox --hook {host}")
}

fn is_stranger(scene: &Scene) -> bool {
    scene.agent.sh("scratchpad inbox").err.contains(NOTE)
}

/// Runs all that a stranger could do wrong through `wrap`, and requires that none of it counts.
#[track_caller]
fn expect_stranger(scene: &Scene, wrap: impl Fn(&str) -> String) {
    let (pad, other_pad, before) = (&scene.pad, scene.home.pad(), scene.status()["watching"].clone());
    let tool_finished = hook("claude", json!({ "hook_event_name": "PostToolUse" }));
    assert_eq!(scene.agent.sh(&wrap(&format!("{tool_finished}; scratchpad inbox"))).out, "");
    for command in [format!("read {pad} --as me"), format!("join {other_pad} --as me"), format!("leave {pad}")] {
        assert_has(&scene.agent.sh(&wrap(&format!("scratchpad pad {command}"))).err, NOTE);
    }
    assert_eq!(scene.status()["watching"], before);
    assert_has(&scene.home.sh("scratchpad inbox --as me").ok(), &pad.to_string());
}

#[test]
fn a_nested_agent_is_a_stranger_over_the_socket_and_by_file() {
    let scene = with_mail(Scene::running(Layout::Claude));
    for steps in [vec![], vec![RefuseSockets]] {
        scene.agent.tell(steps);
        expect_stranger(&scene, |script| format!("CLAUDE_CODE_SESSION_ID={OWN} {}", under("claude", script)));
        expect_stranger(&scene, |script| format!("export CLAUDE_CODE_SESSION_ID=a CODEX_THREAD_ID=b; {script}"));
    }
    scene.home.sh("scratchpad relay release api").ok();
    scene.expect_wake(1);
}

#[test]
fn a_known_agent_without_a_terminal_is_a_stranger_to_one_that_sets_no_variable() {
    let scene = with_mail(Scene::running(Layout::Codex));
    expect_stranger(&scene, |script| under("gemini", script));
}

#[test]
fn a_hosts_own_helper_process_is_the_agent() {
    let scene = with_mail(Scene::running(Layout::Claude));
    let read = format!("CLAUDE_CODE_SESSION_ID={OWN} scratchpad pad read {}", scene.pad);
    assert_lacks(&scene.agent.sh(&under("claude", &read)).err, NOTE);
    scene.expect_state("quiet", 2);
}

#[test]
fn an_agent_that_an_agent_launches_with_exec_is_its_own() {
    let scene = Scene::running(Layout::Claude);
    let (inner, pad) = (Agent::new(&scene.home, "codex", Layout::Codex), scene.home.pad());
    let variables = format!("CLAUDE_CODE_SESSION_ID={OWN} CODEX_THREAD_ID={OTHER}");
    scene.agent.sh(&format!("{variables} scratchpad exec --detach --name inner -- {inner}")).ok();
    assert_lacks(&inner.sh(&format!("scratchpad pad join {pad} --as me")).err, NOTE);
    scene.home.post(&pad);
    assert_eq!(inner.await_prompts(1), [nudge(&pad, 1)]);
    scene.expect_nothing_typed();
}

#[test]
fn a_nested_agents_conversation_is_not_resumed() {
    let scene = Scene::new(Layout::Claude).detach("--host claude");
    let start = |id| hook("claude", json!({ "hook_event_name": "SessionStart", "session_id": id }));
    [OWN, OTHER].iter().for_each(|id| scene.home.write(&format!(".claude/projects/p/{id}.jsonl"), ""));
    scene.agent.sh(&start(OWN)).ok();
    scene.agent.sh(&format!("CLAUDE_CODE_SESSION_ID={OWN} {}", under("claude", &start(OTHER)))).ok();
    scene.home.sh("scratchpad relay restart api").ok();
    assert_has(&scene.agent.launch(2).arguments.join(" "), &format!("--resume {OWN}"));
}

#[test]
fn the_file_that_a_nested_agent_has_open_is_not_resumed() {
    let (home, file) = (Home::new(), |id: &str| format!(".codex/sessions/2027/01/02/rollout-x-{id}.jsonl"));
    [OWN, OTHER].iter().for_each(|id| home.write(&file(id), ""));
    let (own, other) = (file(OWN), file(OTHER));
    let nested = format!("(exec 3>>~/{other}; touch -d tomorrow ~/{other}; echo open >>~/log; sleep 60)");
    home.write("codex", format!("#!/bin/sh\necho \"$@\" >>~/log; exec 3>>~/{own}; {nested}; true\n"));
    home.sh("chmod +x ~/codex; scratchpad exec --detach --name api -- ~/codex").ok();
    home.await_file("log", "open");
    home.sh("scratchpad relay restart api").ok();
    assert_has(&home.await_file("log", "resume"), &format!("resume {OWN}"));
}

#[test]
fn a_command_is_the_agents_only_if_no_subagents_call_could_have_run_it() {
    let scene = with_mail(Scene::running(Layout::Claude));
    let tell = |event: &str, subagent: Option<&str>, command: &str| {
        let input = json!({ "hook_event_name": event, "agent_id": subagent, "tool_input": { "command": command } });
        let answer = scene.agent.sh(&hook("claude", input)).ok();
        assert!(answer.is_empty() || (event, subagent) == ("PostToolBatch", None), "{answer}");
    };
    tell("PreToolUse", Some("helper"), "./build");
    tell("PostToolUse", Some("helper"), "./build");
    assert!(is_stranger(&scene));
    tell("PreToolUse", None, "scratchpad inbox");
    assert!(!is_stranger(&scene));

    // With both at it there is no telling, but a call that lasts spoils only one of the agent's.
    tell("PreToolUse", Some("helper"), "scratchpad pad wait");
    assert!(is_stranger(&scene));
    tell("PostToolBatch", None, "");
    tell("PreToolUse", None, "scratchpad inbox");
    assert!(!is_stranger(&scene));

    tell("Stop", None, "");
    assert!(is_stranger(&scene));
    tell("SubagentStop", Some("helper"), "");
    assert!(!is_stranger(&scene));
}

#[test]
fn all_is_a_subagents_until_the_delegating_tool_or_its_turn_has_ended() {
    let scene = with_mail(Scene::running(Layout::Gemini));
    let tell = |event: &str, tool: &str| {
        scene.agent.sh(&hook("gemini", json!({ "hook_event_name": event, "tool_name": tool }))).ok()
    };
    tell("BeforeTool", "invoke_agent");
    expect_stranger(&scene, str::to_owned);
    assert_has(&tell("AfterTool", "invoke_agent"), &scene.pad.to_string());

    tell("BeforeTool", "invoke_agent");
    tell("BeforeAgent", "");
    assert!(!is_stranger(&scene));
}
