//! A dormant relay starts its agent for what is addressed to it, and ends it when it is no longer needed.

use crate::support::{Do::*, *};
use nix::sys::signal::SIGKILL;

/// Its agent passes for Claude Code, and follows each pointer.
fn helper() -> Scene {
    let mut scene = Scene::new(Layout::Claude);
    scene.agent = Agent::new(&scene.home, "claude", Layout::Claude);
    scene.agent.at_start([Obey(String::new())]);
    scene
}

fn dormant(scene: Scene, options: &str) -> Scene {
    scene.home.sh(&scene.exec(&format!("--detach --on-demand {options}"))).ok();
    await_state(&scene, "dormant");
    scene
}

#[track_caller]
fn await_state(scene: &Scene, state: &str) {
    scene.await_status(state, |relay| relay["agent"] == state);
}

/// Returns once the agent has read it.
#[track_caller]
fn send(scene: &Scene, options: &str) {
    scene.home.post_with(&scene.pad, &format!("--to me --confirm 40s {options}"));
}

fn report(scene: &Scene, task: u32, status: &str) {
    scene.agent.sh(&format!("scratchpad pad post {} --task {task} --status {status} --title T Text", scene.pad)).ok();
}

/// The option that named the conversation of the `nth` launch, and the id. The host now counts as having saved it.
fn conversation(scene: &Scene, nth: usize) -> (String, String) {
    let arguments = scene.agent.launch(nth).arguments;
    let named = arguments.windows(2).find(|pair| ["--session-id", "--resume"].contains(&&*pair[0])).unwrap();
    scene.home.write(&format!(".claude/projects/any/{}.jsonl", named[1]), "{}\n");
    (named[0].clone(), named[1].clone())
}

#[test]
fn a_broadcast_starts_nothing_and_is_read_with_the_task_that_does() {
    let scene = dormant(helper(), "");
    let said = scene.home.sh(&format!("scratchpad pad post {} --as other --title All Text", scene.pad));
    assert!(!said.err.contains("me"), "{said:?}");
    scene.await_status("the broadcast", |relay| relay["watching"][0]["last"] == 2 && relay["agent"] == "dormant");
    assert!(scene.home.sh("scratchpad status").ok().contains("1 dormant"));
    assert_eq!((scene.agent.launches().len(), scene.home.processes().len()), (0, 1));

    send(&scene, "--task-open");
    assert_eq!(scene.agent.prompts(), [nudge(&scene.pad, 1)]);
    assert_eq!(scene.status()["restarts"], 0);
}

#[test]
fn it_stops_once_it_owes_nothing_and_comes_back_on_its_conversation() {
    let scene = dormant(helper(), "--stop-after 200ms");
    send(&scene, "--task-open");
    let (_, id) = conversation(&scene, 1);
    report(&scene, 1, "blocked");
    await_state(&scene, "at_prompt");
    std::thread::sleep(std::time::Duration::from_millis(600));
    assert_eq!(scene.status()["agent"], "at_prompt");

    scene.home.post_with(&scene.pad, "--to me");
    scene
        .home
        .sh(&format!("scratchpad pad post {} --as peer1 --task 1 --status dropped --title T Text", scene.pad))
        .ok();
    await_state(&scene, "dormant");
    process::await_end(scene.agent.launch(1).pid);
    send(&scene, "");
    assert_eq!(conversation(&scene, 2), ("--resume".into(), id));
}

#[test]
fn a_fresh_helper_begins_a_new_conversation_each_time_but_not_after_a_crash() {
    let scene = dormant(helper(), "--stop-after 200ms --fresh --restart on-failure");
    send(&scene, "--task-open");
    let (_, first) = conversation(&scene, 1);
    process::signal(scene.agent.launch(1).pid, SIGKILL);
    assert_eq!(conversation(&scene, 2), ("--resume".into(), first.clone()));
    scene
        .home
        .sh(&format!("scratchpad pad post {} --as peer1 --task 1 --status dropped --title T Text", scene.pad))
        .ok();
    await_state(&scene, "dormant");
    send(&scene, "");
    let (option, third) = conversation(&scene, 3);
    assert!(option == "--session-id" && third != first, "{option} {third}");
}

#[test]
fn the_opener_hears_of_a_death_and_only_something_new_starts_it_again() {
    let scene = helper();
    scene.agent.at_start([Exit(7)]);
    let scene = dormant(scene, "");
    scene.home.post_with(&scene.pad, "--task-open --to me");
    let notices = || scene.home.sh(&format!("scratchpad pad read {} --kind notice", scene.pad)).ok();
    until("the notice", notices, |text| text.contains("T1 held up by me: exited: code 7"));
    scene.home.post(&scene.pad);
    scene.await_status("the broadcast", |relay| relay["watching"][0]["last"] == 4 && relay["agent"] == "exited");
    assert_eq!(scene.agent.launches().len(), 1);

    scene.agent.at_start([Obey(String::new())]);
    send(&scene, "");
}

#[test]
fn a_program_that_has_gone_is_told_at_the_launch_or_to_the_opener() {
    let scene = dormant(helper(), "");
    std::fs::remove_file(&scene.agent.program).unwrap();
    scene.home.post_with(&scene.pad, "--task-open --to me");
    let notices = || scene.home.sh(&format!("scratchpad pad read {} --kind notice", scene.pad)).ok();
    until("the notice", notices, |text| text.contains("exited: code 127"));
    assert!(scene.home.sh(&scene.exec("--detach --on-demand")).exits(127).contains("Check the name and your PATH"));
}

#[test]
fn starts_pass_the_loop_brake_and_the_operators_hold() {
    let scene = helper();
    scene.home.set("brake.limit", 2);
    let scene = dormant(scene, "--stop-after 100ms");
    send(&scene, "");
    await_state(&scene, "dormant");
    scene.home.post_with(&scene.pad, "--to me");
    scene.await_status("the brake", |relay| relay["hold"] == "brake_stopped" && relay["wake_pending"] == true);
    assert!(scene.home.sh("scratchpad status").out.contains("loop brake"));
    assert_eq!(scene.agent.launches().len(), 1);
    scene.home.sh("scratchpad relay release api").ok();
    scene.agent.await_prompts(2);

    scene.home.sh("scratchpad relay release api; scratchpad relay hold api").ok();
    scene.await_status("the rest", |relay| relay["agent"] == "dormant");
    scene.home.post_with(&scene.pad, "--to me");
    scene.await_status("the hold", |relay| relay["hold"] == "paused" && relay["wake_pending"] == true);
    assert_eq!(scene.agent.launches().len(), 2);
}

#[test]
fn an_attach_starts_it_and_a_clean_exit_leaves_it_dormant() {
    let scene = dormant(helper(), "").open("exec scratchpad relay attach api");
    scene.terminal().await_screen("Ask anything");
    scene.agent.send([Exit(0)]);
    scene.terminal().finish();
    await_state(&scene, "dormant");
    scene.home.sh("scratchpad relay restart api").ok();
    scene.agent.launch(2);
}

#[test]
fn a_dormant_relay_stops_at_once_and_one_with_a_task_left_starts_by_itself() {
    let scene = dormant(helper(), "");
    scene.home.sh("scratchpad relay stop api").ok();
    scene.home.assert_no_relay_files();
    scene.home.post_with(&scene.pad, "--task-open --to me");
    scene.home.sh(&format!("scratchpad pad read {} --as me", scene.pad)).ok();
    scene.home.sh(&scene.exec("--detach --on-demand")).ok();
    scene.agent.launch(1);
}
