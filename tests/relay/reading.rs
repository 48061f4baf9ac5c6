//! A read shows no more than the agent's host passes on, marks no more than it showed, and knows who reads.

use crate::support::*;
use serde_json::json;
use std::fs::File;
use std::io::Read;
use std::process::Stdio;
use std::time::Duration;

/// Claude Code's.
const LIMIT: usize = 10_000;

/// Held, so that only the test's own reads matter.
fn held_scene() -> Scene {
    let scene = Scene::running(Layout::Claude);
    scene.home.sh("scratchpad relay hold api").ok();
    scene
}

fn post(scene: &Scene, pad: &Pad, options: &str, body: impl AsRef<[u8]>) {
    scene.home.write("body", body);
    scene.home.sh(&format!("scratchpad pad post {pad} --title News {options} - < body")).ok();
}

fn is_read(scene: &Scene, section: u32) -> bool {
    let report = scene.home.sh(&format!("scratchpad pad receipts {} --section {section} --json", scene.pad)).json();
    let receipts = report["sections"][0]["receipts"].as_array().unwrap();
    receipts.iter().any(|receipt| receipt["recipient"] == "me" && receipt["state"] == "read")
}

/// Runs a command as the agent, and returns it with the command that continues it.
#[track_caller]
fn page(scene: &Scene, command: &str) -> (Ran, Option<String>) {
    let ran = scene.agent.sh(command);
    assert!(ran.code == Some(0) && ran.out.len() + ran.err.len() <= LIMIT, "{:?} {}", ran.code, ran.err);
    let next = ran.out.lines().last().filter(|line| line.starts_with("scratchpad pad read")).map(str::to_owned);
    (ran, next)
}

/// All that a command and its continuations print.
#[track_caller]
fn read_on(scene: &Scene, command: &str) -> String {
    let (ran, next) = page(scene, command);
    assert_ne!(next.as_deref(), Some(command));
    ran.out + &next.map_or(String::new(), |next| read_on(scene, &next))
}

#[test]
fn the_longest_body_is_marked_only_once_its_end_is_shown() {
    let scene = held_scene();
    post(&scene, &scene.pad, "--as a", "🙂".repeat(16_384));
    let (mut next, mut shown) = (Some(format!("scratchpad pad read {} --since 1", scene.pad)), 0);
    while let Some(command) = next {
        assert!(!is_read(&scene, 2));
        let ran;
        (ran, next) = page(&scene, &command);
        assert_lacks(&ran.err, "new activity");
        shown += ran.out.matches('🙂').count();
    }
    assert_eq!((shown, is_read(&scene, 2)), (16_384, true));
}

#[test]
fn a_short_section_between_long_ones_is_shown_or_stays_due() {
    let scene = held_scene();
    post(&scene, &scene.pad, "--as a", "long line\n".repeat(500));
    post(&scene, &scene.pad, "--as b", "long line\n".repeat(2_000));
    post(&scene, &scene.pad, "--as c --to me", "short");
    post(&scene, &scene.pad, "--as d", "long line\n".repeat(2_900));
    let (ran, _) = page(&scene, &format!("scratchpad pad read {} --since 1", scene.pad));
    assert_eq!(ran.err, "you are \"me\" in this pad; for you: §2, §3, §4, §5\n");
    assert_eq!([2, 3, 4].map(|n| is_read(&scene, n)), [true, false, false]);
    scene.home.sh("scratchpad relay release api").ok();
    scene.expect_wake(2);
    assert_has(&read_on(&scene, &format!("scratchpad pad read {} --since 2", scene.pad)), "short");
    assert_eq!([3, 4, 5].map(|n| is_read(&scene, n)), [true; 3]);
}

#[test]
fn an_agent_that_stops_inside_a_section_is_reminded() {
    let scene = Scene::new(Layout::Claude);
    scene.home.set("timings.reminder", "500ms");
    let scene = scene.launch("");
    post(&scene, &scene.pad, "--as a", "x".repeat(40_000));
    scene.agent.await_prompts(1);
    page(&scene, &format!("scratchpad pad read {} --since 1", scene.pad));
    let count = scene.agent.prompts().len();
    assert_eq!(scene.agent.await_prompts(count + 1)[count], nudge(&scene.pad, 1));
}

#[test]
fn a_wait_and_a_thread_stop_within_the_limit_too() {
    for command in ["wait PAD --new", "tasks PAD --task 1"] {
        let scene = held_scene();
        scene.home.write("body", "¶".repeat(30_000));
        scene.home.sh(&format!("scratchpad pad post {} --as a --task-open --to me --title T - < body", scene.pad)).ok();
        scene.home.write(".scratchpad/_rules.md", "- A rule.\n".repeat(4_000));
        let command = format!("scratchpad pad {}", command.replace("PAD", &scene.pad.0));
        assert_eq!(read_on(&scene, &command).matches('¶').count(), 30_000);
        assert!(is_read(&scene, 2));
    }
}

#[test]
fn bytes_that_are_not_text_count_as_the_host_shows_them() {
    let scene = held_scene();
    post(&scene, &scene.pad, "--as a", [0xff; 20_000]);
    assert_eq!(
        read_on(&scene, &format!("scratchpad pad read {} --new", scene.pad)).matches('\u{fffd}').count(),
        20_000
    );
}

#[test]
fn the_reads_of_one_nudge_share_the_limit() {
    let scene = held_scene();
    let other = scene.home.pad();
    scene.agent.sh(&format!("scratchpad pad join {other}")).ok();
    for pad in [&scene.pad, &other] {
        post(&scene, pad, "--as a", "long line\n".repeat(2_000));
    }
    page(&scene, &format!("scratchpad pad read {} --since 1; scratchpad pad read {other} --since 1", scene.pad));
}

#[test]
fn output_past_a_lifted_limit_is_whole_and_unread() {
    let scene = held_scene();
    post(&scene, &scene.pad, "--as a", "¶".repeat(20_000));
    for flag in ["--json", "--no-limit"] {
        let ran = scene.agent.sh(&format!("scratchpad pad read {} --since 1 {flag}", scene.pad));
        assert_has(&ran.err, "stays unread");
        assert_eq!((ran.ok().matches('¶').count(), is_read(&scene, 2)), (20_000, false));
    }
    post(&scene, &scene.pad, "--as b", "short");
    scene.agent.sh(&format!("scratchpad pad read {} --since 2 --json", scene.pad)).ok();
    assert!(is_read(&scene, 3));
    assert_eq!(scene.home.sh(&format!("scratchpad pad read {} --as you", scene.pad)).ok().matches('¶').count(), 20_000);
}

#[test]
fn what_a_command_prints_after_sleeping_stays_unread() {
    for command in ["read --since 1 --follow", "wait --new"] {
        let scene = held_scene();
        let run = format!("scratchpad pad {command} {} >~/printed 2>&1 & echo $! >~/pid", scene.pad);
        scene.agent.sh(&run).ok();
        process::await_deep_sleep(scene.home.pid_in("pid"));
        post(&scene, &scene.pad, "--as a", "the body");
        scene.home.await_file("printed", "the body");
        process::await_deep_sleep(scene.relay_pid());
        assert_has(&scene.home.read("printed"), "end your turn instead");
        assert!(!is_read(&scene, 2), "{command}");
        assert_has(&scene.agent.sh(&format!("scratchpad pad wait --new {}", scene.pad)).ok(), "the body");
        assert!(is_read(&scene, 2), "{command}");
    }
}

#[test]
fn what_head_drops_stays_unread_however_short() {
    let scene = held_scene();
    post(&scene, &scene.pad, "--as a", "long line\n".repeat(20));
    post(&scene, &scene.pad, "--as b --to me", "short");
    let ran = scene.agent.sh(&format!("scratchpad pad read {} --since 1 | head -20", scene.pad));
    assert_has(&ran.err, "for you: §2, §3");
    assert!(!is_read(&scene, 3));
    scene.agent.sh(&format!("scratchpad pad read {} --since 1 | head -40", scene.pad)).ok();
    assert!(is_read(&scene, 3));
}

#[test]
fn a_host_that_drops_unread_output_at_exit_gets_all_of_it_however_late_it_reads() {
    let scene = Scene::running(Layout::Gemini);
    scene.home.sh("scratchpad relay hold api").ok();
    post(&scene, &scene.pad, "--as a", "long line\n".repeat(500) + "the end");
    scene.home.export("SCRATCHPAD_RELAY", &scene.agent.launch(1).environment["SCRATCHPAD_RELAY"]);
    let pty = nix::pty::openpty(None, None).unwrap();
    let mut command = scene.home.command(&format!("exec scratchpad pad read {} --since 1", scene.pad));
    let mut read = command.stdout(pty.slave).stderr(Stdio::null()).spawn().unwrap();
    // Far longer than the host's linger.
    std::thread::sleep(Duration::from_secs(1));
    let (mut master, mut got, mut buffer) = (File::from(pty.master), Vec::new(), [0]);
    while !got.ends_with(b"the end") {
        assert!(read.try_wait().unwrap().is_none(), "it exited with its output unread");
        master.read_exact(&mut buffer).unwrap();
        got.push(buffer[0]);
    }
    read.kill().and_then(|()| read.wait()).unwrap();
}

#[test]
fn a_deleted_section_does_not_pin_since() {
    let scene = held_scene();
    scene.post();
    scene.post();
    let path = format!(".scratchpad/projects/{}.md", scene.pad.0.replace('-', "/"));
    let text = scene.home.read(&path);
    scene.home.write("edited", [&text[..text.find("# 2 - ").unwrap()], &text[text.find("# 3 - ").unwrap()..]].concat());
    scene.home.sh(&format!("mv edited {path}")).ok();
    scene.await_status("the edit", |relay| relay["notes"].to_string().contains("cut short"));
    scene.home.sh("scratchpad relay release api").ok();
    for since in [2, 3, 4] {
        scene.expect_wake(since);
        scene.agent.sh(&format!("scratchpad pad read {} --since {since}", scene.pad)).ok();
        scene.post();
    }
}

#[test]
fn the_launch_name_is_the_default_and_another_draws_a_warning() {
    let scene = held_scene();
    let ran = scene.agent.sh(&format!("scratchpad pad post {} --title Hi Text --json", scene.pad));
    assert_lacks(&ran.err, "warning");
    assert_eq!(ran.json()["turn"]["last_author"], "me");
    assert_eq!(scene.agent.sh("scratchpad pad create --title Hi Text --json").json()["turn"]["last_author"], "me");
    let guessed = scene.agent.sh(&format!("scratchpad pad post {} --as claude --title Hi Text", scene.pad));
    assert_has(&guessed.exits(0), "warning: your name is \"me\"");
}

#[test]
fn the_one_name_in_a_pad_goes_before_the_launch_name() {
    let scene = Scene::new(Layout::Claude);
    let other = scene.home.pad();
    let scene = scene.launch(&format!("--join {other}=guest"));
    let posted = scene.agent.sh(&format!("scratchpad pad post {other} --title Hi Text --json")).json();
    assert_eq!(posted["turn"]["last_author"], "guest");
}

#[test]
fn a_look_at_another_pad_does_not_join_it() {
    let scene = held_scene();
    let other = scene.home.sh("scratchpad pad create --as lead --title T Text --json").json()["ref"].take();
    let other = Pad(other.as_str().unwrap().into());
    assert_has(&scene.agent.sh(&format!("scratchpad pad read {other}")).exits(0), "have not joined");
    scene.agent.sh(&format!("scratchpad pad get {other}")).ok();
    scene.home.post(&other);
    assert_eq!(scene.home.sh("scratchpad inbox --as me --json").json()["pads"], json!([]));
    let new = || scene.agent.sh(&format!("scratchpad pad read {other} --new")).ok().is_empty();
    assert_eq!([new(), new()], [false, true]);
    assert_eq!(scene.status()["watching"].as_array().unwrap().len(), 1);
}

#[cfg(feature = "servers")]
#[test]
fn mcp_cuts_a_result_and_knows_the_name() {
    let scene = held_scene();
    let call = |tool: &str, arguments: &serde_json::Value| {
        let client =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "0"}});
        let messages = [
            json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}),
        ];
        scene.home.write("calls", messages.map(|message| format!("{message}\n")).concat());
        let answers = scene.agent.sh("scratchpad serve --stdio < ~/calls").ok();
        serde_json::from_str::<serde_json::Value>(answers.lines().last().unwrap()).unwrap()["result"]["structuredContent"].take()
    };
    let body = "\"quoted\"\n".repeat(7_000);
    post(&scene, &scene.pad, "--as a", &body);
    let (mut arguments, mut got) = (json!({"ref": scene.pad.0, "since": 1}), String::new());
    while !arguments.is_null() {
        assert!(!is_read(&scene, 2));
        let mut result = call("pad_read", &arguments);
        assert!(result.to_string().len() <= LIMIT);
        assert_eq!([&result["reader"]["name"], &result["reader"]["for_you"]], [&json!("me"), &json!([2])]);
        got += result["sections"][0]["content"].as_str().unwrap();
        arguments = result["continue"]["arguments"].take();
    }
    assert!(got == body && is_read(&scene, 2));
    let posted = call("pad_post", &json!({"ref": scene.pad.0, "title": "Hi", "content": "Text"}));
    assert_eq!(posted["turn"]["last_author"], "me");
}
