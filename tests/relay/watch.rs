//! `relay --watch`.

use crate::support::{Do::*, *};
use alacritty_terminal::term::TermMode;
use nix::sys::signal::Signal::SIGTERM;

#[test]
fn watch_follows_an_agent_from_its_prompt_to_its_end() {
    let scene = Scene::new(Layout::Codex).detach("");
    let view = Terminal::run_sized(&scene.home, "exec scratchpad relay --watch", 24, 160);
    view.await_screen("at its prompt");
    scene.agent.tell([Open(Overlay::Menu)]);
    scene.post();
    let screen = view.await_screen("from peer1");
    assert!(screen.contains(&format!("{} §2", scene.pad)) && screen.contains("at a dialog"), "{screen}");
    scene.agent.tell([Close]);
    view.await_screen("the line left the box");
    scene.agent.tell([Turn(true)]);
    view.await_screen("working");
    scene.agent.send([Exit(0)]);
    view.await_screen("EXITED");
}

#[test]
fn enter_attaches_or_shows_the_screen_at_fifty_columns() {
    let scene = Scene::new(Layout::Codex).detach("");
    let other = Agent::new(&scene.home, "fake", Layout::Codex);
    let _own_terminal = Terminal::run(&scene.home, &format!("exec scratchpad exec --name web -- {other}"));
    other.tell([Say("I am web".into())]);
    let view = Terminal::run_sized(&scene.home, "exec scratchpad relay --watch", 24, 50);
    view.await_screen("2 agents are fine: 2 at the prompt");
    process::await_deep_sleep(view.pid());
    view.press("\x1b[B\r");
    assert_has(&view.await_screen("this is the screen of web"), "I am web");
    view.press(" k\r");
    scene.agent.await_size([24, 50, 0, 0]);
    view.await_screen("Ask anything");
    view.press("hi\x1c");
    view.await_screen("api: detached");
    scene.agent.await_input("hi");
    view.press("q");
    assert!(view.finish().success() && !view.is_raw());
}

#[test]
fn every_exit_gives_the_terminal_back() {
    let home = Home::new();
    for key in [Some("q"), Some("\x03"), None] {
        let view = Terminal::run(&home, "exec scratchpad relay --watch");
        view.await_screen("no agent is running");
        key.map_or_else(|| process::signal(view.pid(), SIGTERM), |key| view.press(key));
        assert!(view.finish().success() && !view.is_raw());
        assert_eq!(*view.emulator().mode() & (TermMode::ALT_SCREEN | TermMode::SHOW_CURSOR), TermMode::SHOW_CURSOR);
    }
}

#[test]
fn piped_it_prints_at_each_change() {
    let scene = Scene::new(Layout::Codex).detach("");
    scene.home.sh("scratchpad relay --watch >text 2>&1 & scratchpad relay --watch --json >json 2>&1 &").ok();
    scene.home.await_file("text", "at its prompt");
    scene.home.await_file("json", r#""agent":"at_prompt""#);
    scene.home.sh("scratchpad relay stop api").ok();
    scene.home.await_file("text", "exited");
    scene.home.await_file("json", r#""agent":"exited""#);
}
