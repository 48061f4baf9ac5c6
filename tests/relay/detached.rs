//! `exec --detach`, and a terminal attached to it.

use crate::support::{Do::*, *};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::{Color, NamedColor};
use nix::sys::signal::SIGKILL;

const DETACH_KEY: &str = "\x1c";

fn attach(scene: Scene) -> Scene {
    let scene = scene.open("exec scratchpad relay attach api");
    scene.agent.await_size([24, 80, 0, 0]);
    scene.terminal().await_raw();
    scene
}

fn attached() -> Scene {
    attach(Scene::new(Layout::Claude).detach(""))
}

#[test]
fn a_detached_agent_outlives_its_terminal_and_is_woken() {
    let scene = Scene::new(Layout::Gemini);
    let script = format!("{}; sleep 999", scene.exec("--detach"));
    let scene = scene.open(&script).recognised();
    scene.terminal().await_output("scratchpad relay attach api");
    scene.terminal().hang_up();
    scene.terminal().finish();
    scene.post();
    scene.expect_wake(1);
    assert_has(&scene.home.sh("scratchpad relay screen api").ok(), &format!(" > {}", nudge(&scene.pad, 1)));
}

#[test]
fn detach_says_why_an_agent_did_not_start() {
    let home = Home::new();
    assert_has(&home.sh("scratchpad exec --detach --name api -- no-such-agent").exits(127), "cannot run no-such-agent");
    assert_has(&home.sh("scratchpad exec --detach --join no-such --as me -- cat").exits(1), "no-such");
    // Hosts written for Node take a second or more to read their arguments.
    let slow_refusal = "sh -c 'sleep 1; echo unknown flag; exit 2'";
    let exec = format!("scratchpad exec --detach --name api --host gemini --plain -- {slow_refusal}");
    assert_has(&home.sh(&exec).exits(2), "unknown flag");
    until("nothing to be left", || (home.processes(), home.relay_files()), |left| *left == (vec![], vec![]));
}

#[test]
fn a_name_is_given_once_even_in_a_race() {
    let home = Home::new();
    let ran = home.sh("for try in 1 2 3 4 5 6; do scratchpad exec --detach --name api -- cat & done; wait");
    assert_eq!((ran.out.matches("started api").count(), ran.err.matches("is taken").count()), (1, 5), "{ran:?}");
    assert_has(&home.sh("scratchpad exec --name ../x -- cat").exits(1), "a name starts with a letter");
    assert_has(&home.sh("scratchpad relay stop web").exits(1), "running on this store: api");
}

#[test]
fn the_relay_answers_queries_only_while_nobody_is_attached() {
    let scene = Scene::new(Layout::Claude).detach("");
    scene.agent.tell([Write("\x1b7\x1b[7;9H\x1b[6n\x1b8\x1b[?u\x1b]11;?\x07\x1b[c".into())]);
    let answers = "\x1b[7;9R\x1b[?0u\x1b]11;rgb:0000/0000/0000\x1b\\\x1b[?6c";
    assert_eq!(scene.agent.await_input("6c"), answers);
    let scene = attach(scene);
    scene.terminal().await_screen("for shortcuts");
    scene.agent.tell([Write("\x1b[c".into())]);
    scene.terminal().await_output("\x1b[c");
    scene.terminal().press("\x1b[?64c");
    scene.expect_nothing_typed();
}

#[test]
fn attach_repaints_cells_and_modes_and_the_detach_key_undoes_them() {
    let scene = Scene::new(Layout::Claude).detach("");
    let drawing = "\x1b[?1049h\x1b[>1u\x1b[?1002h\x1b[?1006h\x1b[H\x1b[31mred 日本\x1b[0m";
    scene.agent.tell([Painting(false), Write(drawing.into())]);
    until("the drawing", || scene.home.sh("scratchpad relay screen api").ok(), |screen| screen == "red 日本\n");
    let scene = attach(scene);
    let window = scene.terminal();
    let modes = TermMode::ALT_SCREEN | TermMode::MOUSE_DRAG | TermMode::SGR_MOUSE | TermMode::BRACKETED_PASTE;
    until("the modes", || *window.emulator().mode(), |now| now.contains(modes | TermMode::DISAMBIGUATE_ESC_CODES));
    let corner = window.emulator().grid()[alacritty_terminal::index::Point::default()].clone();
    assert_eq!((corner.c, corner.fg), ('r', Color::Named(NamedColor::Red)));

    window.resize([30, 100, 9, 8]);
    scene.agent.await_size([30, 100, 9, 8]);
    window.press("a\x1b[92;5u");
    assert!(window.finish().success());
    assert_has(&window.output(), "the agent runs on");
    assert_eq!((*window.emulator().mode(), window.settings()), (TermMode::default(), window.initial_settings.clone()));
    assert_eq!(scene.agent.await_input("a"), "a");
}

#[test]
fn a_dialog_is_approved_through_attach_and_the_wake_follows() {
    let scene = Scene::new(Layout::Codex).detach("");
    scene.agent.tell([Open(Overlay::Menu)]);
    scene.post();
    scene.expect_held("dialog");
    let scene = attach(scene);
    scene.terminal().await_screen("1. Yes");
    scene.terminal().press(format!("y{DETACH_KEY}"));
    scene.expect_prompts(&[&nudge(&scene.pad, 1)]);
    assert_eq!(scene.agent.presses(), ["Menu got Char('y')"]);
}

#[test]
fn a_client_lost_in_the_middle_of_a_paste_harms_nothing() {
    for lose in [Terminal::hang_up, |window: &Terminal| process::signal(window.pid(), SIGKILL)] {
        let scene = attached();
        scene.terminal().press("\x1b[200~");
        scene.agent.await_input("\x1b[200~");
        lose(scene.terminal());
        scene.terminal().finish();
        scene.post();
        scene.expect_wake(1);
    }
}

#[test]
fn a_stalled_client_never_blocks_the_agent_and_catches_up() {
    let scene = attached();
    scene.terminal().stall(true);
    scene.agent.sh("head -c 3000000 /dev/zero | tr '\\0' x > /dev/tty").ok();
    scene.agent.tell([Write("\r\n".repeat(3)), Say("after the flood".into())]);
    scene.post();
    scene.expect_wake(1);
    scene.terminal().stall(false);
    scene.terminal().await_screen("after the flood");
    assert!(scene.terminal().bytes().len() < 3_000_000);
}

#[test]
fn a_second_terminal_takes_over_and_is_told_when_the_agent_ends() {
    let scene = attached();
    let second = Terminal::run(&scene.home, "exec scratchpad relay attach api");
    scene.terminal().await_output("another terminal attached");
    second.await_screen("for shortcuts");
    scene.agent.send([Write("goodbye".into()), Exit(3)]);
    second.finish();
    assert_has(&second.output(), "goodbye");
    assert_has(&second.output(), "exit status: 3");
}

#[test]
fn a_killed_relay_leaves_the_attached_terminal_usable() {
    let scene = attached();
    scene.terminal().await_screen("for shortcuts");
    process::signal(scene.relay_pid(), SIGKILL);
    let window = scene.terminal();
    assert_eq!(window.finish().code(), Some(1));
    assert_eq!((*window.emulator().mode(), window.settings()), (TermMode::default(), window.initial_settings.clone()));
}

#[test]
fn attach_needs_a_terminal_and_a_detached_relay() {
    let scene = Scene::running(Layout::Claude);
    assert_has(&scene.home.sh("scratchpad relay attach api").exits(1), "needs a terminal");
    Terminal::run(&scene.home, "scratchpad relay attach api").await_output("a terminal of its own");
}

#[test]
fn operator_requests_are_refused_from_inside_an_agent() {
    let scene = Scene::running(Layout::Claude);
    scene.home.sh("scratchpad exec --detach --name other -- cat").ok();
    scene.home.write("team.toml", "[[agent]]\nname = 'other'\ncommand = 'cat'");
    for disguise in ["", "env -u SCRATCHPAD_RELAY"] {
        for order in ["attach", "hold", "release", "restart", "stop"] {
            let script = format!("{disguise} scratchpad relay {order} other < /dev/tty > /dev/tty");
            assert_has(&scene.agent.sh(&script).exits(1), "only the operator");
        }
        let down = scene.agent.sh(&format!("{disguise} scratchpad down 2>&1"));
        assert_has(&down.out, "only the operator");
    }
    let other = scene.home.await_relay("other", "the other relay", |_| true);
    assert!(other["held"].is_null() && other["restarts"] == 0, "{other}");
}

#[test]
fn a_stopped_agent_holds_its_wake_until_a_terminal_attaches() {
    let scene = Scene::new(Layout::Claude).detach("");
    process::signal(scene.agent.launch(1).pid, nix::sys::signal::SIGSTOP);
    scene.await_status("the stop", |relay| relay["agent"] == "stopped");
    scene.post();
    scene.await_hold("stopped");
    attach(scene).expect_wake(1);
}
