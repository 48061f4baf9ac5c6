//! The operator's input: drafts are kept, keys stay whole, and a terminal's reports are not keys.

use crate::support::{Do::*, *};

#[test]
fn no_timeout_forces_a_wake_over_a_draft() {
    for layout in Layout::ALL {
        let scene = Scene::new(layout);
        for timer in ["timings.mid_turn", "timings.notify", "timings.restage"] {
            scene.home.set(timer, "50ms");
        }
        let scene = scene.launch("");
        scene.terminal().press("half a sen");
        scene.post();
        scene.terminal().await_output("a draft is in the input box");
        scene.expect_held("draft");
        scene.terminal().press("tence\r");
        scene.expect_prompts(&["half a sentence", &nudge(&scene.pad, 1)]);
    }
}

#[test]
fn a_key_counts_before_it_is_painted() {
    let scene = Scene::running(Layout::Claude);
    scene.agent.tell([Painting(false)]);
    scene.terminal().press("x");
    scene.post();
    scene.expect_held("typing");
    scene.agent.tell([Painting(true)]);
    scene.expect_held("draft");
    scene.terminal().press("\x7f");
    scene.expect_wake(1);
}

#[test]
fn a_key_counts_before_it_is_painted_while_a_clock_ticks() {
    let scene = Scene::running(Layout::Claude);
    scene.agent.tell([Painting(false)]);
    scene.terminal().press("x");
    scene.agent.await_input("x");
    scene.agent.tell([Write("\x1b7\x1b[20H12:01\x1b8".into())]);
    scene.post();
    scene.expect_held("typing");
}

#[test]
fn keys_between_the_line_and_its_enter_never_mix_with_it() {
    for painted in [true, false] {
        let scene = Scene::new(Layout::Claude);
        scene.home.set("hosts.claude.enter_delay", "2s");
        scene.home.set("timings.look", "30s");
        let scene = scene.launch("");
        scene.agent.tell([Painting(painted)]);
        scene.post();
        scene.agent.await_input("--since");
        "my own words".bytes().for_each(|key| scene.terminal().press([key]));
        // DELs need a look at the line, so the keys wait for its paint.
        scene.agent.tell([Painting(true)]);
        scene.agent.await_input("my own words");
        scene.terminal().press("\r");
        scene.expect_prompts(&["my own words", &nudge(&scene.pad, 1)]);
    }
}

#[test]
fn keys_after_a_lost_enter_never_mix_with_the_line() {
    let scene = Scene::new(Layout::Codex);
    scene.home.set("timings.retry", "30s");
    let scene = scene.launch("");
    scene.agent.tell([Enters(vec![Enter::Dropped])]);
    scene.post();
    scene.agent.await_input("\r");
    scene.terminal().press("mine\r");
    scene.expect_prompts(&["mine", &nudge(&scene.pad, 1)]);
}

#[test]
fn an_agent_that_never_paints_the_line_gets_the_keys_and_no_blind_del() {
    let scene = Scene::new(Layout::Claude);
    scene.home.set("timings.look", "300ms");
    let scene = scene.launch("");
    scene.agent.tell([Painting(false)]);
    scene.post();
    scene.agent.await_input("--since");
    scene.terminal().press("mine");
    scene.agent.await_input("mine");
    scene.agent.tell([Painting(true)]);
    scene.await_hold("draft");
    assert_eq!(scene.agent.input(), paste(&nudge(&scene.pad, 1)) + "mine");
}

#[test]
fn a_draft_whose_last_row_is_blank_is_kept_in_a_box_that_repeats_its_mark() {
    let scene = Scene::running(Layout::Gutter);
    scene.terminal().press("first line\n");
    scene.post();
    scene.expect_held("a draft is");
    scene.terminal().press("\r");
    scene.expect_prompts(&["first line\n", &nudge(&scene.pad, 1)]);
}

#[test]
fn a_draft_of_blanks_is_kept() {
    let scene = Scene::running(Layout::Gutter);
    scene.terminal().press("\n");
    scene.post();
    scene.expect_held("a draft may be");
    scene.terminal().press("\x7f");
    scene.expect_wake(1);
}

#[test]
fn without_edges_a_box_that_was_typed_in_holds_until_it_looks_as_before_or_is_released() {
    let scene = Scene::running(Layout::Repl);
    scene.terminal().press("x");
    scene.terminal().await_screen("agent> x");
    scene.terminal().press("\x7f");
    scene.post();
    scene.expect_wake(1);
    scene.read();

    scene.terminal().press("x");
    scene.terminal().await_screen("agent> x");
    scene.agent.tell([Say("x, still waiting for its end".into()), Prefill(String::new())]);
    scene.post();
    scene.expect_held("a draft may be");
    scene.home.sh("scratchpad relay release api").ok();
    scene.expect_wake(2);
}

#[test]
fn a_dim_suggestion_is_no_draft_but_the_same_words_in_normal_style_are() {
    for layout in [Layout::Claude, Layout::Codex, Layout::Gemini, Layout::Bordered] {
        let scene = Scene::running(layout);
        scene.agent.tell([Hint("run the tests".into())]);
        scene.post();
        scene.expect_wake(1);
        scene.read();
        scene.agent.tell([Hint("commit this".into()), Prefill("commit this".into())]);
        scene.post();
        scene.expect_held("draft");
        scene.agent.tell([Prefill(String::new())]);
        scene.expect_wake(2);
    }
}

/// With this, one key would hold a wake for longer than any test waits.
fn scene_that_remembers_keys() -> Scene {
    let scene = Scene::new(Layout::Claude);
    scene.home.set("timings.key_quiet", "1h");
    scene.launch("")
}

#[test]
fn focus_and_motion_reports_pass_and_delay_nothing() {
    let (scene, reports) = (scene_that_remembers_keys(), "\x1b[O\x1b[<35;10;5M\x1b[I");
    scene.terminal().press(reports);
    scene.post();
    let keep_reporting = || (scene.terminal().press(reports), scene.agent.prompts()).1;
    until("a wake among the reports", keep_reporting, |prompts| !prompts.is_empty());
    scene.expect_wake(1);
    let sent = scene.terminal().typed().len() / reports.len();
    until("every report", || scene.agent.input().matches("\x1b[<35;10;5M").count(), |got| *got == sent);
}

#[test]
fn a_terminals_replies_split_at_every_byte_pass_and_are_not_typing() {
    let scene = scene_that_remembers_keys();
    let replies = "\x1b[?62;22c\x1b[12;40R\x1b]11;rgb:0/0/0\x1b\\\x1bP>|term 1\x1b\\\x1b[?7u\x1b[97;1:3u\x1b[<35;4;5M";
    for (sent, byte) in replies.bytes().enumerate() {
        scene.terminal().press([byte]);
        scene.agent.await_input(&replies[..=sent]);
    }
    scene.post();
    scene.expect_wake(1);

    scene.read();
    scene.terminal().press("\x1b[97u");
    scene.post();
    scene.expect_held("typing");
}

#[test]
fn nothing_is_injected_inside_a_sequence_a_character_or_a_paste() {
    let halves: [(&[u8], &[u8]); 3] =
        [(b"\x1b[<35;1", b"0;5M"), (b"\xe6\x97", b"\xa5\x7f"), (b"\x1b[200~a", b"\x1b[201~\x7f")];
    for (start, rest) in halves {
        let scene = Scene::running(Layout::Claude);
        scene.terminal().press(start);
        scene.post();
        scene.expect_held("the operator");
        scene.terminal().press(rest);
        scene.expect_wake(1);
        assert!(scene.agent.reads().concat().starts_with(&[start, rest].concat()));
    }
}

#[test]
fn a_lone_escape_passes_at_once_and_does_not_hold_for_ever() {
    let scene = Scene::running(Layout::Claude);
    scene.terminal().press("\x1b");
    scene.agent.await_input("\x1b");
    scene.post();
    scene.expect_prompts(&[&nudge(&scene.pad, 1)]);
}

#[test]
fn an_unfocused_agent_is_lent_the_focus_and_gives_it_back() {
    let scene = Scene::running(Layout::Gemini);
    scene.terminal().press("\x1b[O");
    scene.agent.await_input("\x1b[O");
    scene.post();
    scene.expect_wake(1);
    let lent = format!("\x1b[O\x1b[I{}\r\x1b[O", paste(&nudge(&scene.pad, 1)));
    until("the focus to be given back", || scene.agent.input(), |got| got.starts_with(&lent) && got.ends_with("[O"));
}
