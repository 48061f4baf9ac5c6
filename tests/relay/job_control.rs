//! The agent's pty behaves as the operator's own would: settings, size, Ctrl-Z and `&`.

use crate::support::{Do::*, *};
use alacritty_terminal::term::TermMode;
use nix::libc::{SIGSTOP, SIGTSTP};

#[test]
fn the_agent_starts_with_the_terminals_settings_and_size() {
    let home = Home::new();
    let report = "sh -c 'stty -g; stty size'";
    let script = format!("stty erase ^H -ixon; {report}; scratchpad exec -- {report}");
    let terminal = Terminal::run_sized(&home, &script, 31, 97);
    terminal.finish();
    let output = terminal.output();
    let lines: Vec<_> = output.lines().collect();
    assert_eq!((&lines[..2], lines[3]), (&lines[2..], "31 97"));
}

#[test]
fn no_descriptor_or_signal_setting_leaks_to_the_agent() {
    let home = Home::new();
    for (probe, options) in [("ls /proc/self/fd", "--log --record cast"), ("grep ^Sig[BI] /proc/self/status", "")] {
        let terminal = Terminal::run(&home, &format!("{probe}; scratchpad exec {options} -- {probe}"));
        terminal.finish();
        let output = terminal.output();
        let (direct, relayed) = output.split_at(output.len() / 2);
        assert!(!direct.is_empty() && direct == relayed, "{output}");
    }
}

#[test]
fn the_last_of_five_quick_resizes_wins_pixels_and_all() {
    let scene = Scene::running(Layout::Claude);
    for step in 1..=5 {
        scene.terminal().resize([30 + step, 50 + step, 800 + step, 600 + step]);
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    scene.agent.await_size([35, 55, 805, 605]);
    scene.post();
    scene.expect_wake(1);
}

fn started_from_a_shell(ending: &str) -> Scene {
    let scene = Scene::new(Layout::Claude);
    let shell = Terminal::shell(&scene.home);
    shell.press(format!("{} {ending}\r", scene.exec("")));
    scene.at(shell).recognised()
}

#[test]
fn ctrl_z_gives_the_shell_back_and_fg_brings_the_wake() {
    for signal in [SIGTSTP, SIGSTOP] {
        let scene = started_from_a_shell("");
        let shell = scene.terminal();
        scene.agent.tell([StopWith(signal)]);
        shell.press("\x1a");
        shell.await_output("Stopped");
        assert_eq!((shell.settings(), *shell.emulator().mode()), (shell.initial_settings.clone(), TermMode::default()));
        shell.press("echo usable $((6 * 7))\r");
        shell.await_output("usable 42");
        scene.post();
        scene.await_hold("stopped");
        assert_eq!(scene.agent.input(), "\x1a");

        shell.resize([30, 100, 0, 0]);
        shell.press("fg\r");
        scene.agent.await_size([30, 100, 0, 0]);
        scene.expect_wake(1);
        assert!(shell.is_raw() && shell.emulator().mode().contains(TermMode::BRACKETED_PASTE));
    }
}

#[test]
fn ctrl_z_stops_an_agent_in_line_mode() {
    let home = Home::new();
    let shell = Terminal::shell(&home);
    shell.press("scratchpad exec -- sh -c 'echo $$ > pid; exec cat'\r");
    let agent = home.pid_in("pid");
    shell.await_raw();
    shell.press("\x1a");
    shell.await_output("Stopped");
    process::await_stop(agent);
    shell.press("fg; echo status $?\r");
    shell.await_raw();
    shell.press("\x04");
    shell.await_output("status 0");
}

#[test]
fn a_background_start_leaves_the_terminal_alone_until_fg() {
    let scene = started_from_a_shell("&");
    let shell = scene.terminal();
    shell.press("echo usable $((6 * 7))\r");
    shell.await_output("usable 42");
    assert_eq!(shell.settings(), shell.initial_settings);
    shell.press("fg\r");
    shell.await_raw();
    shell.press("hi");
    assert_eq!(scene.agent.await_input("hi"), "hi");
}

fn wakes_inside(scene: Scene, multiplexer: &str) {
    let scene = scene.open(multiplexer).recognised();
    scene.terminal().await_screen("for shortcuts");
    scene.terminal().press("draft");
    scene.agent.await_input("draft");
    scene.post();
    scene.await_hold("draft");
    scene.terminal().press("\r");
    scene.expect_prompts(&["draft", &nudge(&scene.pad, 1)]);
}

#[test]
#[ignore = "needs tmux"]
fn exec_works_inside_tmux() {
    let scene = Scene::new(Layout::Claude);
    scene.home.provide("tmux");
    let tmux = format!("exec tmux -S tmux.sock -f /dev/null new-session '{}'", scene.exec(""));
    wakes_inside(scene, &tmux);
}

#[test]
#[ignore = "needs zellij"]
fn exec_works_inside_zellij() {
    let scene = Scene::new(Layout::Claude);
    scene.home.provide("zellij");
    for variable in ["ZELLIJ_SOCKET_DIR", "TMPDIR"] {
        scene.home.export(variable, scene.home.root().display());
    }
    scene.home.write("config.kdl", "show_startup_tips false\nshow_release_notes false\n");
    scene.home.write(
        "agent.kdl",
        format!("layout {{\n pane command=\"sh\" {{\n args \"-c\" {:?}\n }}\n}}\n", scene.exec("")),
    );
    wakes_inside(scene, "exec zellij --config config.kdl --layout ./agent.kdl");
}

#[test]
fn the_agents_modes_return_after_ctrl_z_bg_and_fg() {
    let scene = started_from_a_shell("");
    let shell = scene.terminal();
    process::signal(scene.relay_pid(), nix::sys::signal::SIGTSTP);
    shell.await_output("Stopped");
    shell.press("bg\r");
    scene.agent.tell([]);
    assert!(!shell.is_raw());
    shell.press("fg\r");
    shell.await_raw();
    until("bracketed paste", || *shell.emulator().mode(), |modes| modes.contains(TermMode::BRACKETED_PASTE));
}

#[test]
fn a_terminal_that_cannot_be_opened_by_name_is_shared_without_harm() {
    let scene = Scene::new(Layout::Claude);
    scene.home.obey_permissions();
    // As after `su`.
    let exec = format!("chmod 0 $(tty); (: < $(tty)) 2> /dev/null || exec {}", scene.exec(""));
    let scene = scene.open(&exec).recognised();
    scene.terminal().stall(true);
    scene.agent.send([Run("printf %200000s > /dev/tty".into())]);
    process::await_deep_sleep(scene.terminal().pid());
    scene.terminal().press("hi\r");
    scene.agent.await_prompts(1);
    assert!(!scene.terminal().is_nonblocking());
    scene.terminal().stall(false);
    until("the flood", || scene.terminal().bytes().len(), |length| *length > 200_000);
}
