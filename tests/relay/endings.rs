//! However it ends, the shell gets the agent's status and its terminal back, and nothing is left.

use crate::support::{Do::*, *};
use alacritty_terminal::term::TermMode;
use nix::libc;
use nix::sys::signal::{SIGHUP, SIGINT, SIGKILL, SIGTERM};
use std::os::unix::process::ExitStatusExt;

#[track_caller]
fn assert_all_is_as_before(home: &Home, terminal: &Terminal) {
    assert_eq!(terminal.settings(), terminal.initial_settings);
    assert!(!terminal.is_nonblocking());
    home.assert_no_relay_files();
}

#[test]
fn the_shell_sees_the_last_line_and_the_agents_status() {
    let home = Home::new();
    for (ending, status) in [("exit 0", 0), ("exit 7", 7), ("kill -TERM $$", 143), ("kill -SEGV $$", 139)] {
        let terminal = Terminal::run(&home, &format!("scratchpad exec -- sh -c 'echo last; {ending}'; echo status $?"));
        terminal.finish();
        let output = terminal.output();
        assert!(output.starts_with("last\r\n") && output.ends_with(&format!("status {status}\r\n")), "{output:?}");
        assert_all_is_as_before(&home, &terminal);
    }
    let killed = Terminal::run(&home, "exec scratchpad exec -- sh -c 'kill -TERM $$'");
    assert_eq!(killed.finish().signal(), Some(libc::SIGTERM));
}

#[test]
fn a_command_that_cannot_run_ends_with_a_shells_codes() {
    let home = Home::new();
    home.write("plain", "not a program");
    for (command, code) in [("no-such-agent", 127), ("./plain", 126)] {
        let terminal = Terminal::run(&home, &format!("exec scratchpad exec -- {command}"));
        assert_eq!(terminal.finish().code(), Some(code));
        assert_has(&terminal.output(), &format!("cannot run {command}"));
        assert_all_is_as_before(&home, &terminal);
    }
}

#[test]
fn the_modes_of_a_killed_agent_are_undone() {
    let scene = Scene::running(Layout::Claude);
    scene.agent.tell([Write("\x1b[>1u\x1b[?1049h\x1b[>5u\x1b[?1003h\x1b[?1006h\x1b[?1h\x1b[31m\x1b[3".into())]);
    scene.terminal().await_output("\x1b[31m");
    let modes = TermMode::ALT_SCREEN | TermMode::SGR_MOUSE | TermMode::DISAMBIGUATE_ESC_CODES;
    assert!(scene.terminal().emulator().mode().contains(modes));
    scene.terminal().press("\x1b[13;2u");
    scene.expect_nothing_typed();
    process::signal(scene.agent.launch(1).pid, SIGKILL);
    assert_eq!(scene.terminal().finish().signal(), Some(libc::SIGKILL));
    assert_eq!(*scene.terminal().emulator().mode(), TermMode::default());
    assert_all_is_as_before(&scene.home, scene.terminal());
}

#[test]
fn no_signal_short_of_sigkill_leaves_anything_behind() {
    use libc::*;
    let home = Home::new();
    let harmless = [SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGCHLD, SIGURG, SIGWINCH, SIGPIPE, SIGXFSZ];
    for signal in (1..32).chain([SIGRTMIN(), SIGRTMAX()]).filter(|signal| !harmless.contains(signal)) {
        let terminal = Terminal::run(&home, "ulimit -c 0; exec scratchpad exec -- sh -c 'echo up; exec sleep 999'");
        terminal.await_output("up");
        home.sh(&format!("kill -{signal} {}", terminal.pid())).ok();
        assert_eq!(terminal.finish().signal(), Some(signal));
        assert_all_is_as_before(&home, &terminal);
        until("the agent to go too", || home.processes(), Vec::is_empty);
    }
}

#[test]
fn sigkill_leaves_no_orphan_no_nonblocking_terminal_and_no_obstacle() {
    let scene = Scene::running(Layout::Claude);
    process::signal(scene.terminal().pid(), SIGKILL);
    scene.terminal().finish();
    assert!(!scene.terminal().is_nonblocking());
    until("the agent to go too", || scene.home.processes(), Vec::is_empty);
    let scene = scene.launch("");
    scene.post();
    scene.expect_wake(1);
}

#[test]
fn signals_are_the_agents_to_handle() {
    let home = Home::new();
    let agent = "for name in HUP INT TERM; do trap \"echo got $name\" $name; done; echo up; until read _; do :; done";
    home.write("agent.sh", agent);
    let terminal = Terminal::run(&home, "exec scratchpad exec -- sh agent.sh");
    terminal.await_output("up");
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        process::await_deep_sleep(terminal.pid());
        process::signal(terminal.pid(), signal);
        terminal.await_output(&signal.as_str().replace("SIG", "got "));
    }
    terminal.press("\r");
    assert!(terminal.finish().success());
}

#[test]
fn a_lost_terminal_ends_even_an_agent_that_ignores_it() {
    let lose_terminal = |agent: &str, input: usize| {
        let home = Home::new();
        let terminal =
            Terminal::run(&home, &format!("exec scratchpad exec -- sh -c '{agent}; echo up; exec sleep 999'"));
        terminal.await_output("up");
        terminal.fill_input(input);
        terminal.hang_up();
        terminal.finish();
        until("no orphan", || home.processes(), Vec::is_empty);
        home.assert_no_relay_files();
    };
    std::thread::scope(|scope| {
        scope.spawn(|| lose_terminal(":", 0));
        scope.spawn(|| lose_terminal("trap \"\" HUP", 0));
        scope.spawn(|| lose_terminal("trap \"\" HUP; stty raw -echo", 1 << 20));
    });
}

#[test]
fn a_grandchild_that_holds_the_pty_does_not_keep_the_relay() {
    let home = Home::new();
    for grandchild in ["sleep 999", "yes"] {
        let script = format!("exec scratchpad exec -- sh -c 'trap \"\" HUP; {grandchild} & echo last; exit 5'");
        let terminal = Terminal::run(&home, &script);
        assert_eq!(terminal.finish().code(), Some(5));
        assert_has(&terminal.output(), "last");
    }
}

#[test]
fn an_agent_that_closes_its_terminal_has_not_ended() {
    let home = Home::new();
    let agent = "exec <&- >&- 2>&-; echo $$ > pid; read _ < gate; exit 6";
    let terminal = Terminal::run(&home, &format!("mkfifo gate; exec scratchpad exec -- sh -c '{agent}'"));
    home.pid_in("pid");
    process::await_deep_sleep(terminal.pid());
    home.write("gate", "\n");
    assert_eq!(terminal.finish().code(), Some(6));
}

#[test]
fn no_socket_leaks_in_200_runs() {
    let home = Home::new();
    let runs = "for run in $(seq 50); do scratchpad exec -- true || echo failed; done";
    assert_eq!(home.sh(&format!("for lane in 1 2 3 4; do {runs} & done; wait")).ok(), "");
    assert!(home.path(".scratchpad/relays").is_dir() && home.relay_files().is_empty());
}
