//! No wake presses a button.

use crate::support::{Do::*, Overlay::*, *};

fn held_until_closed(layout: Layout, overlay: Overlay) {
    let scene = Scene::running(layout);
    scene.agent.tell([Open(overlay)]);
    scene.post();
    scene.expect_held(if overlay == Picker { "" } else { "dialog" });
    scene.agent.tell([Close]);
    scene.expect_wake(1);
}

#[test]
fn only_the_person_closes_a_permission_menu() {
    for layout in Layout::ALL {
        let scene = Scene::running(layout);
        scene.agent.tell([Open(Menu)]);
        scene.post();
        scene.expect_held("dialog");
        scene.terminal().press("n");
        scene.expect_prompts(&[&nudge(&scene.pad, 1)]);
        assert_eq!(scene.agent.presses(), ["Menu got Char('n')"]);
    }
}

#[test]
fn a_hotkey_menu_that_opens_as_the_write_begins_chooses_nothing() {
    for layout in [Layout::Claude, Layout::Codex, Layout::Bordered] {
        let mut scene = Scene::new(layout);
        scene.home.export("SCRATCHPAD_PROJECT_NAME", "yapn123");
        scene.pad = scene.home.pad();
        scene.home.set("timings.look", "1s");
        scene.home.set("timings.restage", "200ms");
        let scene = scene.launch("");
        scene.agent.tell([BeforePaste(vec![Open(Menu)])]);
        scene.post();
        scene.await_hold("dialog");
        assert_eq!(scene.agent.await_input("yapn123"), paste(&nudge(&scene.pad, 1)));
        scene.agent.tell([Close]);
        scene.expect_wake(1);
    }
}

#[test]
fn a_dialog_that_replaces_the_staged_line_gets_no_enter() {
    for (layout, host) in [(Layout::Claude, "claude"), (Layout::Gemini, "gemini")] {
        let scene = Scene::new(layout);
        scene.home.set(&format!("hosts.{host}.enter_delay"), "1500ms");
        let scene = scene.launch("");
        scene.agent.tell([AfterPaste(vec![Paint, Sleep(50), Open(Menu)])]);
        scene.post();
        scene.await_hold("dialog");
        scene.agent.tell([Close]);
        scene.expect_wake(1);
        assert_eq!(scene.agent.input(), paste(&nudge(&scene.pad, 1)) + "\r");
    }
}

#[test]
fn a_dialog_after_a_lost_enter_gets_no_retry() {
    let scene = Scene::new(Layout::Claude);
    scene.home.set("timings.retry", "300ms");
    let scene = scene.launch("");
    scene.agent.tell([Enters(vec![Enter::Dropped]), AfterEnter(vec![Open(Menu)])]);
    scene.post();
    scene.await_hold("dialog");
    assert_eq!(scene.agent.await_input("\r"), paste(&nudge(&scene.pad, 1)) + "\r");
    scene.agent.tell([Close]);
    scene.expect_wake(1);
}

#[test]
fn a_backlog_waits_through_an_update_offer_and_a_trust_question() {
    let scene = Scene::new(Layout::Claude);
    scene.post();
    scene.agent.at_start([Open(Menu)]);
    let exec = scene.exec("");
    let scene = scene.open(&exec);
    scene.expect_held("unknown layout");
    scene.agent.tell([Open(Question)]);
    scene.expect_held("unknown layout");
    scene.agent.tell([Close]);
    scene.expect_wake(1);
}

#[test]
fn a_picker_with_the_prompts_glyph_is_left_alone() {
    Layout::ALL.into_iter().for_each(|layout| held_until_closed(layout, Picker));
}

#[test]
fn a_sub_agents_box_is_not_the_prompt() {
    Layout::ALL.into_iter().for_each(|layout| held_until_closed(layout, SubAgent));
}

#[test]
fn a_questions_text_field_is_not_the_prompt() {
    Layout::ALL.into_iter().for_each(|layout| held_until_closed(layout, Question));
}

#[test]
fn a_line_that_lands_in_a_question_gets_no_further_key() {
    for layout in [Layout::Claude, Layout::Codex, Layout::Repl] {
        let scene = Scene::new(layout);
        scene.home.set("timings.look", "300ms");
        let scene = scene.launch("");
        scene.agent.tell([BeforePaste(vec![Open(Question)])]);
        scene.post();
        scene.await_hold("dialog");
        scene.agent.tell([Close]);
        scene.expect_wake(1);
        assert_eq!(scene.agent.input(), paste(&nudge(&scene.pad, 1)).repeat(2) + "\r");
    }
}

#[test]
fn a_key_at_a_reported_dialog_goes_alone_though_the_screen_still_shows_the_line() {
    let scene = Scene::new(Layout::Codex);
    scene.home.set("hosts.codex.enter_delay", "1500ms");
    let scene = scene.launch("");
    scene.agent.tell([AfterPaste(vec![Paint, Painting(false), Open(Menu)])]);
    scene.post();
    scene.await_hold("shows a dialog");
    scene.terminal().press("n");
    assert_eq!(scene.agent.await_input("201~n"), paste(&nudge(&scene.pad, 1)) + "n");
    scene.agent.tell([Painting(true)]);
    scene.expect_prompts(&[&nudge(&scene.pad, 1)]);
    assert_eq!(scene.agent.presses(), ["Menu got Char('n')"]);
}

#[test]
fn a_menu_that_quotes_the_line_gets_no_byte() {
    // It opens either as the Enter arrives, or after the empty box has confirmed the nudge.
    let openings = [vec![Open(Quote)], vec![Paint, Sleep(200), Open(Quote)]];
    for (layout, opening) in [Layout::Codex, Layout::Repl, Layout::Strange]
        .into_iter()
        .flat_map(|layout| openings.clone().map(|it| (layout, it)))
    {
        let scene = Scene::new(layout);
        for timer in ["retry", "restage", "reminder", "notify"] {
            scene.home.set(&format!("timings.{timer}"), "300ms");
        }
        let scene = scene.launch("");
        scene.agent.tell([AfterEnter(opening)]);
        scene.post();
        scene.terminal().await_screen("Run this?");
        scene.await_status("the alert", |relay| relay["alerts"].to_string().contains("held"));
        assert_eq!(scene.agent.input(), paste(&nudge(&scene.pad, 1)) + "\r");
    }
}

#[test]
fn a_table_that_fits_a_question_does_not_replace_the_learned_mark() {
    let scene = Scene::new(Layout::Repl);
    scene.home.set("hosts.other.prompt", "{ marks = ['  other: '], column = 9 }".parse::<toml_edit::Value>().unwrap());
    let scene = scene.launch("");
    scene.agent.tell([Open(Question)]);
    scene.post();
    scene.expect_held("not on screen");
    assert!(scene.status()["host"].is_null());
    scene.agent.tell([Close]);
    scene.expect_wake(1);
}

#[test]
fn a_spinner_below_the_box_holds_a_table_that_has_no_busy_signal() {
    let scene = Scene::new(Layout::Gutter);
    scene.home.set("hosts.bar.prompt", "{ marks = ['┃ '], column = 2 }".parse::<toml_edit::Value>().unwrap());
    scene.home.set("timings.rest", "1s");
    scene.home.set("timings.reminder", "3s");
    let script = scene.exec("--host bar");
    let scene = scene.open(&script);
    scene.agent.tell([Turn(true)]);
    scene.post();
    scene.terminal().await_output("the screen is still changing");
    scene.expect_nothing_typed();
    scene.agent.tell([Turn(false)]);
    scene.expect_wake(1);
}

#[test]
fn a_dialog_that_takes_input_before_it_is_painted_gets_no_enter() {
    for overlay in [Menu, Question] {
        let scene = Scene::new(Layout::Claude);
        scene.home.set("timings.look", "500ms");
        let scene = scene.launch("");
        scene.agent.tell([Painting(false), Open(overlay)]);
        scene.post();
        scene.await_hold("not delivered");
        scene.agent.tell([Close, Painting(true)]);
        assert_lacks(&scene.agent.input(), "\r");
        scene.home.sh("scratchpad relay release api").ok();
        scene.expect_wake(1);
    }
}

#[test]
fn a_hosts_report_holds_a_wake_though_the_screen_still_shows_the_prompt() {
    for layout in [Layout::Codex, Layout::Gemini] {
        let scene = Scene::running(layout);
        scene.agent.tell([Painting(false), Open(Menu)]);
        scene.post();
        scene.expect_held("shows a dialog");
        scene.agent.tell([Close, Painting(true)]);
        scene.expect_wake(1);
    }
}

#[test]
fn a_reported_dialog_behind_the_staged_line_gets_no_key_at_all() {
    let scene = Scene::new(Layout::Codex);
    scene.home.set("hosts.codex.enter_delay", "1500ms");
    let scene = scene.launch("");
    scene.agent.tell([AfterPaste(vec![Paint, Painting(false), Open(Menu)])]);
    scene.post();
    scene.await_hold("shows a dialog");
    scene.agent.tell([Close, Painting(true)]);
    scene.expect_wake(1);
    assert_eq!(scene.agent.input(), paste(&nudge(&scene.pad, 1)) + "\r");
}

#[test]
fn nothing_of_a_post_is_typed() {
    let scene = Scene::running(Layout::Claude);
    scene.home.write("body", "!rm @file $HOME /quit [x] \x1b[201~\r\x03\x15 marker");
    let post = format!("scratchpad pad post {} --as '!boss @$/[x]' --title '!/ @a $(b) [c]' - < body", scene.pad);
    scene.home.sh(&post).ok();
    scene.expect_wake(1);
    assert_eq!(scene.agent.input(), paste(&nudge(&scene.pad, 1)) + "\r");
}

#[test]
fn an_unfamiliar_box_is_reported_and_gets_no_blind_enter() {
    let scene = Scene::new(Layout::Strange);
    let exec = scene.exec("");
    let scene = scene.open(&exec);
    scene.post();
    scene.expect_held("unknown layout");
    assert_has(&scene.home.sh("scratchpad relay").ok(), "holding  unknown layout");

    scene.terminal().press("hi");
    scene.terminal().await_screen("hi ");
    scene.terminal().press("\r");
    scene.expect_prompts(&["hi", &nudge(&scene.pad, 1)]);
    assert_has(&scene.home.sh("scratchpad relay").ok(), "a weaker check");
}

#[test]
fn a_registration_under_a_question_does_not_teach_its_mark() {
    let scene = Scene::new(Layout::Repl);
    let exec = scene.exec("");
    let scene = scene.open(&exec);
    scene.post();
    scene.expect_held("unknown layout");
    scene.agent.tell([Open(Question)]);
    scene.terminal().await_screen("other:");
    scene.agent.sh(&format!("scratchpad pad join {} --as me", scene.pad)).ok();
    scene.expect_held("unknown layout");
    scene.agent.tell([Close]);
    scene.recognised().expect_wake(1);
}
