//! The line is submitted whole and once, or the failure shows.

use crate::support::{Do::*, *};

fn impatient(layout: Layout) -> Scene {
    let scene = Scene::new(layout);
    scene.home.set("timings.retry", "300ms");
    scene.launch("")
}

#[test]
fn enter_is_a_write_of_its_own_in_every_layout_on_the_default_timings() {
    std::thread::scope(|scope| {
        for layout in Layout::ALL {
            scope.spawn(move || {
                let scene = Scene::within(Home::with_default_timings(), layout).launch("");
                scene.post();
                scene.expect_wake(1);
                assert_eq!(scene.agent.reads(), [paste(&nudge(&scene.pad, 1)).as_bytes(), b"\r"]);
            });
        }
    });
}

#[test]
fn a_dropped_enter_is_retried_alone() {
    for layout in [Layout::Claude, Layout::Repl] {
        let scene = impatient(layout);
        scene.agent.tell([Enters(vec![Enter::Dropped; 2])]);
        scene.post();
        scene.expect_wake(1);
        assert_eq!(scene.agent.input(), paste(&nudge(&scene.pad, 1)) + "\r\r\r");
    }
}

#[test]
fn an_agent_that_was_stopped_between_an_enter_and_its_paint_gets_no_second_enter() {
    let scene = Scene::new(Layout::Codex);
    scene.home.set("timings.retry", "1ms");
    scene.home.set("timings.rest", "2s");
    scene.home.set("timings.notify", "3s");
    let scene = scene.detach("");
    // The second sleep is what is left to do once it runs again.
    scene.agent.tell([AfterEnter(vec![Run("kill -STOP $PPID".into()), Sleep(300), Sleep(100)])]);
    scene.post();
    scene.await_status("the alert about the stop", |relay| relay["alerts"][0].is_string());
    process::signal(scene.agent.launch(1).pid, nix::sys::signal::Signal::SIGCONT);
    scene.expect_wake(1);
}

#[test]
fn an_enter_taken_as_a_newline_is_undone() {
    // Without a box, a newline looks just like a submitted line.
    for layout in Layout::ALL.into_iter().filter(|layout| *layout != Layout::Repl) {
        let scene = impatient(layout);
        scene.agent.tell([Enters(vec![Enter::Newline])]);
        scene.post();
        scene.expect_wake(1);
    }
}

#[test]
fn after_two_retries_the_line_is_taken_back_and_staged_again_later() {
    let scene = Scene::new(Layout::Codex);
    scene.home.set("timings.retry", "200ms");
    scene.home.set("timings.restage", "500ms");
    let scene = scene.launch("");
    scene.agent.tell([Enters(vec![Enter::Dropped; 3])]);
    scene.post();
    scene.expect_wake(1);
    let line = nudge(&scene.pad, 1);
    let (staged, erased) = (paste(&line), "\x7f".repeat(line.chars().count()));
    assert_eq!(scene.agent.input(), format!("{staged}\r\r\r{erased}{staged}\r"));
}

#[test]
fn a_late_paint_is_waited_for() {
    for layout in [Layout::Claude, Layout::Bordered] {
        let scene = Scene::running(layout);
        scene.agent.tell([Lag(500)]);
        scene.post();
        scene.expect_wake(1);
        assert_eq!(scene.agent.input(), paste(&nudge(&scene.pad, 1)) + "\r");
    }
}

#[test]
fn a_line_painted_after_it_was_given_up_on_is_not_mistaken_for_a_draft() {
    let scene = Scene::new(Layout::Claude);
    scene.home.set("timings.look", "200ms");
    let scene = scene.launch("");
    scene.agent.tell([Painting(false)]);
    scene.post();
    scene.await_hold("not delivered");
    scene.agent.tell([Painting(true)]);
    scene.home.sh("scratchpad relay release api").ok();
    scene.expect_wake(1);
}

#[test]
fn a_paint_later_than_the_look_does_not_double_the_line() {
    let scene = Scene::new(Layout::Claude);
    scene.home.set("timings.look", "200ms");
    scene.home.set("timings.restage", "200ms");
    let scene = scene.launch("");
    scene.agent.tell([Painting(false)]);
    scene.post();
    until("a second try", || scene.agent.input().matches("--since").count(), |tries| *tries >= 2);
    scene.agent.tell([Painting(true)]);
    scene.expect_wake(1);
}

#[test]
fn the_line_is_checked_across_wraps_at_any_width() {
    for layout in Layout::ALL {
        let scene = Scene::running(layout);
        let length = nudge(&scene.pad, 1).chars().count() as u16;
        // Around these widths the line just fills a row, or two.
        for (round, columns) in (1..).zip([31, length + 4, length + 7, length / 2 + 4]) {
            scene.terminal().resize([24, columns, 0, 0]);
            scene.agent.await_size([24, columns, 0, 0]);
            scene.post();
            scene.expect_wake(round);
            scene.read();
        }
    }
}

#[test]
fn a_turn_that_starts_between_the_line_and_its_enter_loses_nothing() {
    for layout in [Layout::Claude, Layout::Codex, Layout::Gemini, Layout::Bordered] {
        let scene = Scene::running(layout);
        scene.agent.tell([AfterPaste(vec![Turn(true)])]);
        scene.post();
        scene.agent.await_input("--since");
        scene.agent.tell([Sleep(200), Turn(false)]);
        scene.expect_wake(1);
        scene.read();
        scene.post();
        scene.expect_wake(2);
    }
}

#[test]
fn nothing_is_typed_at_a_banner_that_discards_input() {
    let scene = Scene::new(Layout::Codex);
    scene.agent.at_start([Write("Welcome\r\n".into()), Painting(false), Deaf(true)]);
    let exec = scene.exec("");
    let scene = scene.open(&exec);
    scene.post();
    scene.expect_held("unknown layout");
    scene.agent.tell([Deaf(false), Painting(true)]);
    scene.expect_wake(1);
}

#[test]
fn vi_command_mode_shows_as_not_delivered_and_doubles_nothing() {
    let scene = Scene::new(Layout::Claude);
    scene.home.set("timings.retry", "200ms");
    let scene = scene.launch("");
    scene.agent.tell([ViCommandMode(true)]);
    scene.post();
    scene.await_hold("not delivered");
    let relay = scene.status();
    assert_eq!((&relay["nudges"], &relay["watching"][0]["state"]), (&0.into(), &"unconfirmed".into()));
    scene.agent.tell([ViCommandMode(false)]);
    scene.home.sh("scratchpad relay release api").ok();
    scene.expect_wake(1);
}

#[test]
fn an_agent_that_does_not_read_gets_no_spare_enter() {
    let scene = impatient(Layout::Claude);
    scene.agent.tell([AfterPaste(vec![Reading(false)])]);
    scene.post();
    scene.await_hold("not reading");
    scene.agent.tell([Reading(true)]);
    scene.expect_wake(1);
    assert_eq!(scene.agent.input(), paste(&nudge(&scene.pad, 1)) + "\r");
}

#[test]
fn a_turn_is_not_cancelled_and_one_wake_follows_it() {
    for layout in [Layout::Codex, Layout::Gemini] {
        let scene = Scene::running(layout);
        scene.agent.tell([Turn(true), Paint, Painting(false)]);
        scene.post();
        scene.expect_held("busy");
        scene.agent.tell([Turn(false), Painting(true)]);
        scene.expect_wake(1);
    }
}

#[test]
fn a_host_that_queues_input_is_nudged_during_a_long_turn() {
    let scene = Scene::new(Layout::Claude);
    scene.home.set("timings.rest", "1h");
    scene.home.set("hosts.claude.mid_turn", true);
    scene.home.set("timings.mid_turn", "300ms");
    let scene = scene.launch("");
    scene.agent.tell([Turn(true)]);
    scene.post();
    scene.expect_wake(1);
}

#[test]
fn three_posts_at_an_unreadable_box_make_one_line_and_no_control_key() {
    let scene = Scene::running(Layout::Claude);
    scene.agent.tell([Painting(false), Write("\x1b7\x1b[2J".into())]);
    let post = format!("scratchpad pad post {} --title Hi Text --as", scene.pad);
    scene.home.sh(&format!("{post} a & {post} b & {post} c & wait")).ok();
    scene.expect_held("not on screen");
    scene.agent.tell([Write("\x1b8".into()), Say("back".into()), Painting(true)]);
    scene.expect_wake(1);
    assert_eq!(scene.status()["watching"][0]["unread"], serde_json::json!([[2, 4]]));
}

#[test]
fn a_post_as_a_turn_ends_wakes_with_no_further_event() {
    for layout in [Layout::Codex, Layout::Repl] {
        let scene = Scene::running(layout);
        scene.agent.tell([Turn(true)]);
        scene.agent.send([Sleep(5), Turn(false)]);
        scene.post();
        // Asking the relay anything would be an event.
        scene.agent.await_prompts(1);
        scene.expect_wake(1);
    }
}

#[test]
fn a_clock_below_a_known_box_does_not_starve_wakes() {
    let scene = Scene::running(Layout::Codex);
    scene.agent.tell([Clock(true)]);
    scene.post();
    scene.expect_wake(1);
}

#[test]
fn nothing_is_typed_without_bracketed_paste_or_in_line_mode() {
    let scene = Scene::running(Layout::Claude);
    scene.agent.tell([Write("\x1b[?2004l".into())]);
    scene.post();
    scene.expect_held("bracketed paste");
    scene.agent.sh("stty icanon < /dev/tty").ok();
    scene.agent.tell([Write("\x1b[?2004h".into())]);
    scene.expect_held("line mode");
    scene.agent.sh("stty -icanon < /dev/tty").ok();
    scene.expect_wake(1);
}
