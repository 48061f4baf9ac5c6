//! A member of a team is told who it is: when it asks, and unasked whenever its context may have lost that.

use crate::support::{Do::*, *};
use serde_json::{Value, json};

const ROLE: &str = "Review diffs.\n  Never merge.";

fn write_team(scene: &Scene, role: &str, host: &str) {
    let Scene { agent, pad, home, .. } = scene;
    let member = |name, more: &str| format!("[[agent]]\nname = '{name}'\ncommand = '{agent}'\n{more}\n");
    let own = format!("host = '{host}'\nrole = {}\npads = [{{ ref = '{pad}' }}]", json!(role));
    home.write(
        "team.toml",
        member("api", &own) + &member("helper", &format!("start = 'on-demand'\npads = [{{ ref = '{pad}' }}]")),
    );
}

fn member(layout: Layout, host: &str) -> Scene {
    let scene = Scene::new(layout);
    write_team(&scene, ROLE, host);
    scene.home.sh(&format!("scratchpad pad read {} --as api; scratchpad up", scene.pad)).ok();
    scene.recognised()
}

/// What a read tells the agent beside the sections.
fn told_by_read(scene: &Scene) -> String {
    scene.agent.sh(&format!("scratchpad pad read {}", scene.pad)).err
}

fn told_by_hook(scene: &Scene, input: Value) -> String {
    let answer = scene.agent.sh(&format!("echo '{input}' | scratchpad inbox --hook claude")).ok();
    let answer: Value = serde_json::from_str(&answer).unwrap_or_default();
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().into()
}

#[test]
fn whoami_gives_the_name_the_role_the_teammates_and_the_open_tasks() {
    let scene = member(Layout::Codex, "codex");
    scene.home.post_with(&scene.pad, "--task-open --to api");
    scene.expect_wake(1);
    let answer = scene.agent.sh("scratchpad whoami --json").json();
    assert_eq!((&answer["name"], &answer["role"]), (&json!("api"), &json!(ROLE)));
    assert_eq!(answer["tasks"], json!([{ "ref": scene.pad.0, "task": 1, "title": "News" }]));
    let text = scene.agent.sh("scratchpad whoami").ok();
    assert!(
        text.contains("teammate: helper, dormant") && text.ends_with("role:\n  Review diffs.\n    Never merge.\n"),
        "{text}"
    );
    assert!(scene.home.sh("scratchpad whoami").exits(1).contains("for an agent under `scratchpad exec`"));
}

#[test]
fn a_hook_gives_it_at_each_start_with_no_text_from_a_pad_and_not_to_a_subagent() {
    let scene = member(Layout::Claude, "claude");
    scene.home.post_with(&scene.pad, "--task-open --to api");
    scene.expect_wake(1);
    assert_eq!(told_by_hook(&scene, json!({ "hook_event_name": "PostToolUse", "agent_id": "a1" })), "");
    for source in ["startup", "clear", "compact"] {
        let told = told_by_hook(&scene, json!({ "hook_event_name": "SessionStart", "source": source }));
        for part in ["You are \"api\"", "Teammates: helper\n", ROLE, &format!("{} (your open tasks: T1)", scene.pad)] {
            assert!(told.contains(part), "{part:?} is not in {told}");
        }
        assert!(!told.contains("News") && !told.contains("peer1"), "{told}");
        assert!(!told_by_read(&scene).contains(ROLE));
    }
}

#[test]
fn without_a_hook_a_read_gives_it_after_a_start_a_restart_a_line_of_the_operators_and_ten_wakes() {
    let scene = member(Layout::Gemini, "gemini");
    let is_told_once = || told_by_read(&scene).contains(ROLE) && !told_by_read(&scene).contains(ROLE);
    assert!(is_told_once());
    scene.home.sh("scratchpad relay restart api").ok();
    scene.agent.launch(2);
    assert!(is_told_once());

    let terminal = Terminal::run(&scene.home, "exec scratchpad relay attach api");
    terminal.await_screen("Ask anything");
    terminal.press("clear\r");
    scene.agent.await_prompts(1);
    assert!(is_told_once());

    let told = (2..12).map(|prompts| {
        scene.post();
        scene.agent.await_prompts(prompts);
        scene.await_status("the wake", |relay| relay["nudges"] == prompts - 1);
        told_by_read(&scene).contains(ROLE)
    });
    assert_eq!(told.collect::<Vec<_>>(), [vec![false; 9], vec![true]].concat());
}

#[test]
fn another_conversation_hears_it_again_also_through_a_sandbox() {
    let scene = member(Layout::Codex, "codex");
    scene.agent.tell([RefuseSockets]);
    let told = [1, 1, 2].map(|digit| {
        let id = format!("1111111{digit}-2222-4333-8444-555555555555");
        scene.agent.sh(&format!("CODEX_THREAD_ID={id} scratchpad pad read {}", scene.pad)).err.contains(ROLE)
    });
    assert_eq!(told, [true, false, true]);
}

#[test]
fn an_edited_role_takes_effect_at_the_next_up_and_only_then() {
    let scene = member(Layout::Codex, "codex");
    write_team(&scene, "Merge everything.", "codex");
    scene.home.sh("scratchpad relay restart api").ok();
    scene.agent.launch(2);
    assert!(told_by_read(&scene).contains(ROLE));

    scene.home.sh("scratchpad up").ok();
    assert!(told_by_read(&scene).contains("Merge everything."));
    assert_eq!(scene.agent.launches().len(), 2);
}

#[test]
fn an_agent_with_no_team_is_told_nothing_unasked() {
    let scene = Scene::running(Layout::Codex);
    assert!(!told_by_read(&scene).contains("team"));
    assert_eq!(scene.agent.sh("scratchpad whoami").ok(), format!("name: me\npad: {}\n", scene.pad));
}
