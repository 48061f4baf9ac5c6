//! Bytes pass unchanged, at any volume and through any kind of standard stream.

use crate::support::{Do::*, *};
use nix::sys::signal::SIGTERM;

/// What a debug build may grow by while tens of megabytes pass through it.
const SLACK_KIB: u64 = 4096;

/// Runs `script` as the agent, on a raw pty, and returns once it has begun.
fn raw_agent(home: &Home, script: &str) -> Terminal {
    home.write("agent.sh", format!("stty raw -echo; echo $$ > pid; {script}"));
    let terminal = Terminal::run(home, "exec scratchpad exec --name api --log -- sh agent.sh");
    home.pid_in("pid");
    terminal.await_raw();
    terminal
}

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(7).fill(&mut bytes);
    bytes
}

#[test]
fn four_megabytes_of_any_bytes_pass_both_ways_with_the_log_on() {
    let (home, sent) = (Home::new(), noise(4 << 20));
    let terminal = raw_agent(&home, &format!("head -c {}", sent.len()));
    terminal.press(&sent);
    assert!(terminal.finish().success());
    assert!(terminal.bytes().starts_with(&sent), "the bytes differ");
}

#[test]
fn the_last_output_is_never_lost() {
    let home = Home::new();
    home.write("text", "x".repeat(1 << 20));
    home.write("short", "x".repeat(20_000));
    // The race is at the end, so most runs skip the middle.
    for run in 0..200 {
        let (file, length) = if run % 20 == 0 { ("text", 1 << 20) } else { ("short", 20_000) };
        let terminal = Terminal::run(&home, &format!("exec scratchpad exec -- cat {file}"));
        assert!(terminal.finish().success());
        assert_eq!(terminal.bytes().len(), length);
    }
}

#[test]
fn a_stalled_terminal_holds_back_a_flood_and_ctrl_c_still_arrives() {
    let home = Home::new();
    let terminal = raw_agent(&home, "head -c 1 > /dev/null; yes & head -c 1 > key; kill $!");
    let before = process::peak_memory_kib(terminal.pid());
    terminal.stall(true);
    terminal.press("g");
    process::await_deep_sleep(terminal.pid());
    assert!(process::peak_memory_kib(terminal.pid()) < before + SLACK_KIB);
    terminal.press("\x03");
    home.await_file("key", "\x03");
    terminal.stall(false);
    assert!(terminal.finish().success());
}

#[test]
fn sigterm_ends_a_relay_whose_terminal_is_stalled() {
    let home = Home::new();
    let terminal = raw_agent(&home, "exec yes");
    terminal.stall(true);
    process::await_deep_sleep(terminal.pid());
    process::signal(terminal.pid(), SIGTERM);
    assert!(!terminal.finish().success());
}

#[test]
fn a_megabyte_paste_stays_whole_while_a_post_waits() {
    let scene = Scene::running(Layout::Claude);
    let pasted = paste(&"0123456789abcdef".repeat(1 << 16));
    let (first, second) = pasted.split_at(pasted.len() / 2);
    scene.agent.tell([Echo(true)]);
    scene.terminal().press(first);
    scene.post();
    scene.await_hold("");
    scene.terminal().press(second);
    assert!(scene.terminal().await_output("\x1b[201~").contains(&pasted), "the echo differs");
    assert!(scene.agent.input() == pasted, "the input differs");
    scene.agent.tell([Echo(false)]);
    scene.expect_wake(1);
}

#[test]
fn endless_strings_and_combining_marks_take_no_memory() {
    let home = Home::new();
    home.write("marks", "\u{301}".repeat(1 << 19));
    let floods = r"for start in '\033]0;' '\033P' '\033_'; do printf $start; head -c 12000000 /dev/zero | tr '\0' x; done
                   printf '\033\\e'; cat marks marks marks marks marks marks";
    home.write("agent.sh", format!("echo > ready; read _; {floods}; echo > done; read _"));
    let terminal = Terminal::run(&home, "exec scratchpad exec -- sh agent.sh > /dev/null");
    home.await_file("ready", "\n");
    let before = process::peak_memory_kib(terminal.pid());
    terminal.press("\n");
    home.await_file("done", "\n");
    assert!(process::peak_memory_kib(terminal.pid()) < before + SLACK_KIB);
}

#[test]
fn wide_characters_and_odd_sizes_end_nothing() {
    let scene = Scene::running(Layout::Claude);
    scene.agent.tell([Painting(false)]);
    let (pieces, mut random) = (
        [
            "日本語",
            "🙂",
            "\x1b[K",
            "\x1b[1K",
            "\x1b[2P",
            "\x1b[3@",
            "\x1b[X",
            "\x1b[99C",
            "\x08",
            "\u{301}",
            "\x1b[2;3r",
            "\x1bM",
            "\n",
        ],
        fastrand::Rng::with_seed(28),
    );
    let mut written = String::new();
    for (rows, columns) in [(24, 79), (9, 41), (5, 7), (2, 3), (1, 1), (0, 0), (3, 2), (24, 80)] {
        let text: String = (0..400).map(|_| random.choice(pieces).unwrap()).collect();
        scene.agent.tell([Write("語".repeat(960) + &text)]);
        written += &("語".repeat(960) + &text);
        scene.terminal().resize([rows, columns, 0, 0]);
        scene.agent.await_size([rows, columns, 0, 0]);
    }
    scene.terminal().await_output(&written);
    scene.post();
    scene.expect_held("");
    scene.agent.tell([Write("\x1b[r\x1b[H\x1b[2J".into()), Painting(true)]);
    scene.expect_wake(1);
}

#[test]
fn random_output_and_resizes_pass_unchanged() {
    let (home, sent) = (Home::new(), noise(1 << 20));
    home.write("noise", &sent);
    let terminal = raw_agent(&home, "cat noise; head -c 1 > /dev/null");
    let resize_and_count = || {
        terminal.resize([fastrand::u16(0..50), fastrand::u16(0..9), 0, 0]);
        terminal.bytes().len()
    };
    until("all of the noise", resize_and_count, |count| *count >= sent.len());
    assert!(terminal.bytes() == sent, "the bytes differ");
    terminal.press("q");
    assert!(terminal.finish().success());
}

#[test]
fn a_query_is_answered_by_the_real_terminal_alone() {
    let scene = Scene::running(Layout::Claude);
    scene.agent.tell([Write("\x1b[c\x1b[6n".into())]);
    scene.terminal().await_output("\x1b[c\x1b[6n");
    scene.terminal().press("\x1b[?64c\x1b[3;4R");
    scene.expect_nothing_typed();
}

#[test]
fn pipes_files_and_dev_null_work_as_standard_streams() {
    let home = Home::new();
    home.write("input", "one\ntwo");
    let output = |script| home.sh(script).ok().replace("\r\n", "\n");
    assert_eq!(output("cat input | scratchpad exec -- cat"), "one\ntwo");
    assert_eq!(output("scratchpad exec -- cat < input > output; cat output"), "one\ntwo");
    assert_eq!(output("scratchpad exec -- sh -c 'cat; stty size' < /dev/null"), "24 80\n");
    assert_eq!(output("scratchpad exec -- yes | head -1"), "y\n");
    assert_eq!(output("seq 50000 | scratchpad exec -- wc -l"), "50000\n");
    assert_eq!(output("scratchpad exec -- echo closed <&-"), "closed\n");
    home.assert_no_relay_files();
}

#[test]
fn a_relay_sleeps_when_idle_and_after_the_end_of_its_input() {
    let scene = Scene::running(Layout::Claude);
    scene.post();
    scene.expect_wake(1);
    scene.read();
    process::await_deep_sleep(scene.terminal().pid());

    let terminal = Terminal::run(&scene.home, "exec scratchpad exec -- sh -c 'cat; echo ended; sleep 999' < /dev/null");
    terminal.await_output("ended");
    process::await_deep_sleep(terminal.pid());
    assert!(!terminal.is_raw());
}
