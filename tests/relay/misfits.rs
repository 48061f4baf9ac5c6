//! A known host whose new version draws a prompt that its table does not fit.

use crate::support::{Do::*, *};
use serde_json::{Value, json};

const MISFIT: &str = "the host table claude does not fit the prompt";

fn as_claude(layout: Layout, start: impl Into<Vec<Do>>) -> Scene {
    let scene = Scene::new(layout);
    scene.agent.at_start(start);
    let exec = scene.exec("--host claude");
    scene.open(&exec)
}

fn is_told(relay: &Value) -> bool {
    relay["alerts"] == json!(["table_misfit"])
}

#[test]
fn it_is_said_before_any_post_and_probe_prints_the_table_that_ends_it() {
    let scene = as_claude(Layout::Strange, []);
    scene.await_status("the alert", is_told);
    scene.terminal().await_output(MISFIT);
    assert_has(&scene.home.sh("scratchpad relay").ok(), MISFIT);
    assert_has(&scene.home.sh("scratchpad status").out, "scratchpad probe --host claude --");
    scene.post();
    scene.expect_held(MISFIT);
    assert_has(&scene.home.sh(&format!("scratchpad pad receipts {}", scene.pad)).out, MISFIT);

    let newer = Agent::new(&scene.home, "claude", Layout::Strange);
    let probe = format!("scratchpad probe -- {newer}");
    let ran = scene.home.sh(&probe);
    assert_eq!((ran.code, &newer.input()[..]), (Some(1), ""));
    let table = ran.out.split_once("[hosts.claude]\nprompt = ").unwrap().1;
    scene.home.set("hosts.claude.prompt", table.trim().parse::<toml_edit::Value>().unwrap());
    assert_has(&scene.home.sh(&probe).ok(), "claude can be woken.");
}

#[test]
fn dialogs_at_the_start_are_not_taken_for_a_new_prompt() {
    let scene = as_claude(Layout::Claude, [Open(Overlay::Menu)]);
    scene.post();
    for overlay in [Overlay::Menu, Overlay::Question, Overlay::Picker] {
        scene.agent.tell([Open(overlay)]);
        scene.expect_held(if overlay == Overlay::Picker { "" } else { "dialog" });
        assert!(!is_told(&scene.status()), "{overlay:?}");
    }
    scene.agent.tell([Close]);
    scene.expect_wake(1);
}

#[test]
fn a_bordered_field_could_be_a_dialogs_until_it_has_taken_a_line() {
    let scene = as_claude(Layout::Bordered, []);
    scene.post();
    scene.expect_held("not on screen");
    scene.terminal().press("good morning\r");
    scene.await_hold(MISFIT);
}
