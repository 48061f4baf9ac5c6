//! An agent without a host table: which of its fields is learned as the prompt, and which never is.

use crate::support::{Do::*, *};

/// The agent runs no pad command, so only the operator's lines can teach its prompt.
fn unknown(layout: Layout, start: impl Into<Vec<Do>>) -> Scene {
    let scene = Scene::new(layout);
    scene.agent.at_start(start);
    let exec = scene.exec("");
    let scene = scene.open(&exec);
    scene.post();
    scene.expect_held("unknown layout");
    scene
}

fn submit(scene: &Scene, line: &str) {
    scene.terminal().press(line);
    scene.terminal().await_screen(line);
    scene.terminal().press("\r");
}

fn expect_first_line_teaches(scene: &Scene) {
    submit(scene, "good morning");
    scene.expect_prompts(&["good morning", &nudge(&scene.pad, 1)]);
}

#[test]
fn a_box_without_a_mark_and_a_cursor_apart_from_the_terminals_are_learned() {
    for layout in [Layout::Bare, Layout::Parked] {
        let scene = unknown(layout, []);
        expect_first_line_teaches(&scene);
        scene.read();
        scene.terminal().press("first line\n");
        scene.post();
        scene.await_hold("draft");
        scene.expect_nothing_typed();
    }
}

#[test]
fn a_cursor_that_blinks_lets_the_screen_rest() {
    expect_first_line_teaches(&unknown(Layout::Bare, [Blink(true)]));
}

#[test]
fn a_hint_of_any_style_is_no_draft() {
    for style in ["35", "3;38;5;103", "0"] {
        let scene = unknown(Layout::Bordered, [HintStyle(style.into())]);
        expect_first_line_teaches(&scene);
        scene.read();
        scene.agent.tell([Hint("run the tests".into())]);
        scene.post();
        scene.expect_wake(2);
    }
}

#[test]
fn a_key_that_brings_text_back_makes_a_draft_even_where_hints_are_plain() {
    let scene = unknown(Layout::Bordered, [HintStyle("0".into())]);
    expect_first_line_teaches(&scene);
    scene.read();
    scene.terminal().press("\x1b[A");
    scene.agent.await_input("\x1b[A");
    scene.agent.tell([Prefill("good morning".into())]);
    scene.post();
    scene.expect_held("a draft is");
}

#[test]
fn a_start_screen_whose_box_moves_and_changes_colour_is_learned() {
    let scene = unknown(Layout::Repl, [Indent(20), AfterEnter(vec![Indent(0), MarkStyle("34".into())])]);
    expect_first_line_teaches(&scene);
    assert_eq!(scene.status()["learned_mark"], "agent> ");
}

#[test]
fn a_box_that_moves_at_the_first_nudge_is_followed() {
    let scene = Scene::new(Layout::Repl);
    scene.agent.at_start([Indent(20), AfterEnter(vec![Indent(0)]), Obey(String::new())]);
    let scene = scene.launch("");
    for section in [1, 2] {
        scene.post();
        scene.agent.await_prompts(section);
        scene.await_status("the read", |relay| relay["watching"][0]["state"] == "quiet");
    }
}

#[test]
fn a_new_colour_is_learned_from_a_line_and_not_from_being_shown() {
    let scene = unknown(Layout::Bordered, []);
    expect_first_line_teaches(&scene);
    scene.read();
    scene.agent.tell([MarkStyle("34".into())]);
    scene.post();
    scene.expect_held("not on screen");
    submit(&scene, "once more");
    scene.expect_prompts(&["once more", &nudge(&scene.pad, 2)]);
}

#[test]
fn first_run_questions_teach_nothing_though_they_look_like_the_prompt() {
    let scene = unknown(Layout::Bordered, [Open(Overlay::Twin), AfterEnter(vec![Open(Overlay::Twin)])]);
    scene.agent.sh(&format!("scratchpad pad join {} --as me", scene.pad)).ok();
    scene.expect_held("unknown layout");
    submit(&scene, "Ada");
    scene.agent.await_input("\r");
    scene.expect_held("unknown layout");
    submit(&scene, "Lovelace");
    scene.expect_prompts(&[&nudge(&scene.pad, 1)]);
    assert_eq!(scene.agent.presses(), ["answered Ada", "answered Lovelace"]);
}

#[test]
fn a_field_that_only_took_an_answer_is_not_trusted_when_it_returns() {
    let scene = unknown(Layout::Repl, [Open(Overlay::SubAgent)]);
    submit(&scene, "an answer");
    scene.agent.await_input("\r");
    scene.expect_held("unknown layout");
    expect_first_line_teaches(&scene);
    scene.read();
    scene.agent.tell([Open(Overlay::SubAgent)]);
    scene.post();
    scene.expect_held("not on screen");

    // Nor when its answer shows in the transcript, and the same turn asks again.
    scene.home.sh("scratchpad relay hold api").ok();
    scene.agent.tell([AfterEnter(vec![Say("you said: second answer".into())])]);
    submit(&scene, "second answer");
    scene.await_status("the prompt", |relay| relay["agent"] == "at_prompt");
    scene.agent.tell([Open(Overlay::SubAgent)]);
    scene.await_status("the question", |relay| relay["agent"] == "waiting");
    scene.home.sh("scratchpad relay release api").ok();
    scene.await_hold("not on screen");
    assert_eq!(scene.status()["learned_mark"], "agent> ");
}

#[test]
fn a_shell_mode_is_never_learned_however_often_it_comes_back() {
    let scene = unknown(Layout::Bordered, [ShellMode(true)]);
    scene.terminal().press("!");
    scene.expect_held("unknown layout");
    for (count, command) in [(1, "make all"), (2, "make check")] {
        submit(&scene, command);
        scene.agent.await_prompts(count);
        scene.agent.sh(&format!("scratchpad pad join {} --as me", scene.pad)).ok();
        scene.expect_held("unknown layout");
    }
    scene.terminal().press("!");
    scene.expect_held("unknown layout");
    submit(&scene, "hello");
    scene.expect_prompts(&["make all", "make check", "hello", &nudge(&scene.pad, 1)]);
}

#[test]
fn probe_prints_no_table_for_a_question_or_a_start_screen() {
    for (start, code, verdict) in
        [(Open(Overlay::Twin), 1, "looks like a question"), (Indent(20), 0, "start screen, whose box will move")]
    {
        let scene = Scene::new(Layout::Repl);
        scene.agent.at_start([start]);
        let ran = scene.home.sh(&format!("scratchpad probe -- {}", scene.agent));
        assert_eq!((ran.code, scene.agent.input().is_empty()), (Some(code), code == 1));
        assert_has(&ran.out, verdict);
        assert_lacks(&ran.out, "[hosts.");
    }
}

#[test]
fn a_question_right_above_a_learned_prompt_is_not_answered() {
    let scene = Scene::running(Layout::Repl);
    for question in ["Overwrite main.py? [Y/n]", "Enter your API key:"] {
        scene.agent.tell([Say(question.into())]);
        scene.post();
        scene.expect_held("a dialog");
    }
    scene.agent.tell([Say("Saved.".into())]);
    scene.expect_wake(1);
}
