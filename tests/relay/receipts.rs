//! The sender learns what became of a post, and `inbox` and `doctor` say what relays know and leave.

use crate::support::{Do::*, *};
use serde_json::Value;

fn post(scene: &Scene, options: &str) -> String {
    format!("scratchpad pad post {} --title Ask {options} Text", scene.pad)
}

/// Waits until `pad receipts` gives the latest section's first recipient this state, and returns the reason.
#[track_caller]
fn await_receipt(scene: &Scene, state: &str) -> String {
    let look = || {
        let report = scene.home.sh(&format!("scratchpad pad receipts {} --json", scene.pad)).json();
        report["sections"].as_array().unwrap().last().unwrap()["receipts"][0].clone()
    };
    until(state, look, |receipt: &Value| receipt["state"] == state)["reason"].as_str().unwrap_or_default().into()
}

#[test]
fn a_post_says_who_is_listening_and_who_is_not() {
    let scene = Scene::running(Layout::Claude);
    let ran = scene.home.sh(&post(&scene, "--as boss --to me,absent --json"));
    let receipts = ran.clone().json()["receipts"].take();
    assert_eq!([&receipts[0]["recipient"], &receipts[1]["recipient"]], ["me", "absent"]);
    assert_eq!([0, 1].map(|index| receipts[index]["state"] == "not listening"), [false, true]);
    let told = scene.home.sh(&post(&scene, "--as lead --to me,absent")).exits(0);
    assert!(told.contains("listening: me") && told.contains("not listening: absent"), "{told}");
}

#[test]
fn a_receipt_follows_a_wake_from_held_to_read() {
    let scene = Scene::new(Layout::Codex);
    scene.home.set("timings.retry", "100ms");
    let scene = scene.launch("");
    scene.agent.tell([Open(Overlay::Menu), Enters(vec![Enter::Dropped; 3])]);
    scene.home.post_with(&scene.pad, "--to me");
    scene.await_hold("dialog");
    assert_has(&await_receipt(&scene, "held"), "dialog");
    scene.agent.tell([Close]);
    scene.await_hold("not delivered");
    assert_has(&await_receipt(&scene, "unconfirmed"), "not delivered");
    scene.home.sh("scratchpad relay release api").ok();
    await_receipt(&scene, "submitted");
    scene.read();
    await_receipt(&scene, "read");
}

fn confirm_a_task_and_its_end(end: &str) {
    let scene = Scene::running(Layout::Codex);
    scene.agent.tell([RefuseSockets, Obey(String::new())]);
    let boss = Agent::new(&scene.home, "fake", Layout::Claude);
    boss.at_start([Obey(String::new())]);
    scene.home.sh(&format!("scratchpad exec --detach --join {} --as lead -- {boss}", scene.pad)).ok();
    boss.sh(&post(&scene, "--as lead --task-open --to me --confirm 30s")).ok();
    scene.expect_wake(1);
    scene.agent.sh(&post(&scene, &format!("--as me --task 1 --status done {end} --confirm 30s"))).ok();
    assert_eq!(boss.prompts(), [nudge(&scene.pad, 2)]);
}

#[test]
fn confirm_returns_once_the_recipient_has_read_in_both_directions_and_from_a_sandbox() {
    confirm_a_task_and_its_end("--re 2");
}

#[test]
fn a_workers_bare_done_wakes_the_tasks_opener() {
    confirm_a_task_and_its_end("");
}

#[test]
fn confirm_is_met_by_a_recipient_that_uses_wait() {
    let scene = Scene::new(Layout::Claude);
    let waiter = Terminal::run(&scene.home, &format!("scratchpad pad wait {} --new --as me", scene.pad));
    scene.home.sh(&post(&scene, "--as boss --to me --confirm 30s")).ok();
    assert!(waiter.finish().success());
}

#[test]
fn an_unmet_confirm_exits_4_with_the_reason_and_keeps_the_post() {
    let scene = Scene::running(Layout::Claude);
    scene.home.sh("scratchpad relay hold api").ok();
    let told = scene.home.sh(&post(&scene, "--as boss --to me,absent --confirm 300ms")).exits(4);
    ["paused", "not listening", "again"].iter().for_each(|part| assert_has(&told, part));
    scene.home.sh("scratchpad relay release api").ok();
    scene.expect_wake(1);
}

#[test]
fn the_brake_shows_in_a_receipt_and_a_dead_relay_is_not_listening() {
    let scene = Scene::new(Layout::Claude);
    scene.home.set("brake.limit", 1);
    let scene = scene.launch("");
    scene.post();
    scene.expect_wake(1);
    scene.read();
    scene.home.post_with(&scene.pad, "--to me");
    assert_has(&await_receipt(&scene, "held"), "loop brake");
    scene.home.kill_everything();
    await_receipt(&scene, "not listening");
}

#[test]
fn inbox_needs_no_name_under_a_relay_even_a_hung_one() {
    let scene = Scene::new(Layout::Codex).detach("");
    assert_eq!(scene.agent.sh("scratchpad inbox").ok(), "");
    scene.agent.tell([Turn(true)]);
    scene.post();
    scene.await_hold("busy");
    let pointer = format!("scratchpad pad read {} --since 1\n", scene.pad);
    assert_eq!([scene.agent.sh("scratchpad inbox").ok(), scene.home.sh("scratchpad inbox").ok()], [&*pointer; 2]);
    scene.agent.tell([Painting(false)]);
    process::signal(scene.relay_pid(), nix::sys::signal::SIGSTOP);
    assert_eq!(scene.agent.sh("scratchpad inbox").ok(), pointer);
}

#[test]
fn doctor_lists_a_killed_relays_socket_and_fix_removes_only_that() {
    for home in [Home::new(), Home::with_a_long_store_path()] {
        let scene = Scene::within(home, Layout::Claude).detach("");
        scene.home.sh("scratchpad exec --detach --name doomed -- cat").ok();
        let doomed = scene.home.await_relay("doomed", "its socket", |_| true);
        let (pid, socket) = (doomed["pid"].as_u64().unwrap() as u32, doomed["socket"].as_str().unwrap());
        process::signal(pid, nix::sys::signal::SIGKILL);
        process::await_end(pid);
        let findings = scene.home.sh("scratchpad doctor").out;
        assert_has(&findings, socket);
        assert_lacks(&findings, scene.status()["socket"].as_str().unwrap());
        scene.home.sh("scratchpad doctor --fix");
        assert!(!std::path::Path::new(socket).exists());
        scene.post();
        scene.expect_wake(1);
        scene.home.sh("scratchpad relay stop api").ok();
    }
}
