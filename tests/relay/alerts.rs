//! When the pty will not do: the agent hears through its own commands, and the operator is told.

use crate::support::{Do::*, *};

fn quick_to_tell() -> Scene {
    let scene = Scene::new(Layout::Claude);
    scene.home.set("timings.notify", "100ms");
    scene.home.set("notify_command", r#"printf '%s|%s\n' "$SCRATCHPAD_NAME" "$SCRATCHPAD_MESSAGE" >> told"#);
    scene
}

#[test]
fn any_command_of_a_busy_agent_mentions_what_is_due() {
    let scene = Scene::running(Layout::Codex);
    scene.agent.tell([Turn(true)]);
    scene.post();
    scene.await_hold("busy");
    let pointer = format!("scratchpad pad read {} --since 1", scene.pad);
    let other = scene.home.pad();
    for command in ["pad list".into(), format!("pad read {other}"), "pad read no-such".into(), "relay".into()] {
        assert_has(&scene.agent.sh(&format!("scratchpad {command}")).err, &pointer);
    }
    assert!(scene.agent.sh("scratchpad pad list --json").json().is_object());
    assert_lacks(&scene.agent.sh(&pointer).exits(0), "new activity");
}

#[test]
fn a_long_hold_rings_the_terminal_and_runs_the_users_command_once() {
    let scene = quick_to_tell().launch("");
    scene.agent.tell([Open(Overlay::Menu)]);
    scene.home.sh(&format!("scratchpad pad post {} --as '$(touch x)' --title Hi Text", scene.pad)).ok();
    let message =
        format!("scratchpad api: $(touch x) waits for me on {}: the empty prompt is not on screen", scene.pad);
    scene.terminal().await_output(&format!("\x07\x1b]9;{message}"));
    scene.home.await_file("told", &format!("api|{message}"));
    scene.post();
    scene.expect_held("dialog");
    scene.agent.tell([Close]);
    scene.expect_wake(1);
    assert_eq!((scene.terminal().output().matches("]9;").count(), scene.home.read("told").lines().count()), (1, 1));
    assert!(!scene.home.path("x").exists());
}

#[test]
fn an_alert_waits_for_the_end_of_an_escape_sequence() {
    let scene = quick_to_tell().launch("");
    scene.agent.tell([Open(Overlay::Menu), Paint, Painting(false), Write("\x1b]0;half a ".into())]);
    scene.post();
    scene.home.await_file("told", "waits");
    scene.agent.tell([Write("title\x07".into())]);
    assert_has(&scene.terminal().await_output("]9;"), "\x1b]0;half a title\x07\x07\x1b]9;");
}

#[test]
fn a_screen_that_never_rests_is_not_typed_at_and_is_reported() {
    let scene = Scene::new(Layout::Bordered);
    scene.home.set("timings.rest", "2s");
    scene.home.set("timings.reminder", "3s");
    let scene = scene.launch("");
    scene.agent.tell([Turn(true)]);
    scene.post();
    scene.terminal().await_output("the screen is still changing");
    scene.expect_nothing_typed();
    assert_has(&scene.agent.sh("scratchpad pad list").err, "--since 1");
    scene.agent.tell([Turn(false)]);
    scene.expect_wake(1);
}

#[test]
fn a_paste_that_never_ends_is_reported() {
    let scene = quick_to_tell().launch("");
    scene.terminal().press("\x1b[200~the rest was lost");
    scene.post();
    scene.home.await_file("told", "paste");
    scene.expect_nothing_typed();
}

#[test]
fn a_notify_command_that_fails_or_hangs_harms_nothing() {
    for command in ["echo noise; echo >> told; exit 9", "echo >> told; exec sleep 999"] {
        let scene = quick_to_tell();
        scene.home.set("notify_command", command);
        let scene = scene.launch("");
        scene.agent.tell([Open(Overlay::Menu)]);
        scene.post();
        scene.home.await_file("told", "\n");
        scene.agent.tell([Close]);
        scene.expect_wake(1);
        assert_lacks(&scene.terminal().output(), "noise");
    }
}

#[test]
fn a_mistake_in_the_config_is_named_before_the_agent_starts() {
    for (key, value, complaint) in [("timings.rests", "1s", "rests"), ("timings.rest", "soon", "not a duration")] {
        let home = Home::new();
        home.set(key, value);
        assert_has(&home.sh("scratchpad exec -- touch started").exits(1), complaint);
        assert!(!home.path("started").exists());
    }
}
