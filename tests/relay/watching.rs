//! Following pad files, whatever happens to them.

use crate::support::*;
use std::fs;
use std::path::PathBuf;

fn file_of(scene: &Scene) -> PathBuf {
    let pattern =
        format!("{}/**/*{}.md", scene.home.path(".scratchpad").display(), scene.pad.0.split_once('-').unwrap().1);
    glob::glob(&pattern).unwrap().next().unwrap().unwrap()
}

/// A scene whose agent has read §2, and the pad's file as it was before that.
fn scene_with_an_earlier_file() -> (Scene, Vec<u8>) {
    let scene = Scene::running(Layout::Claude);
    let earlier = fs::read(file_of(&scene)).unwrap();
    scene.post();
    scene.expect_wake(1);
    scene.read();
    (scene, earlier)
}

#[test]
fn a_write_during_start_up_is_never_lost() {
    let home = Home::new();
    let pad = home.pad();
    for run in 0..200 {
        let exec = format!("scratchpad exec --name api --join {pad} --as me -- cat");
        let relay = Terminal::run(&home, &format!("exec {exec}"));
        std::thread::sleep(std::time::Duration::from_micros(run % 20 * 200));
        home.post(&pad);
        home.await_relay("api", "the post", |relay| relay["watching"][0]["last"] == run + 2);
        relay.press("\x04");
        relay.finish();
    }
}

#[test]
fn a_continued_pad_is_followed_into_its_successor() {
    let scene = Scene::new(Layout::Claude);
    let config = glob::glob(&format!("{}/*.json", scene.home.path(".scratchpad").display())).unwrap().next();
    let config = config.unwrap().unwrap();
    let mut settings: serde_json::Value = serde_json::from_slice(&fs::read(&config).unwrap()).unwrap();
    settings["limits"]["max_sections_per_pad"] = 5.into();
    fs::write(config, settings.to_string()).unwrap();
    let scene = scene.launch("");
    scene.home.sh("scratchpad relay hold api").ok();
    (0..4).for_each(|_| scene.post());
    let moved = scene.home.sh(&format!("scratchpad pad post {} --as last --title Full --json Text", scene.pad)).json();
    let successor = Pad(moved["ref"].as_str().unwrap().into());
    scene.await_status("both pads", |relay| relay["watching"].as_array().unwrap().len() == 2);
    scene.read();
    scene.home.sh("scratchpad relay release api").ok();
    scene.expect_prompts(&[&nudge(&successor, 0)]);
    let watching = scene.status()["watching"].take();
    assert_eq!((watching.as_array().unwrap().len(), &watching[0]["ref"]), (1, &successor.0.into()));
}

#[test]
fn a_copy_renamed_over_the_pad_is_no_news_and_is_followed() {
    let (scene, _) = scene_with_an_earlier_file();
    let file = file_of(&scene).display().to_string();
    scene.home.sh(&format!("cp {file} copy && mv copy {file}")).ok();
    scene.expect_state("quiet", 2);
    scene.post();
    scene.expect_wake(2);
}

#[test]
fn numbers_used_again_after_a_truncation_count_as_unread() {
    let (scene, earlier) = scene_with_an_earlier_file();
    fs::File::options().write(true).open(file_of(&scene)).unwrap().set_len(earlier.len() as u64).unwrap();
    scene.expect_state("quiet", 1);
    assert_has(&scene.home.sh("scratchpad relay").ok(), "replaced or cut short");
    scene.post();
    scene.expect_wake(1);
}

#[test]
fn a_pad_rewritten_in_place_to_the_same_length_is_noticed() {
    let (scene, _) = scene_with_an_earlier_file();
    let file = file_of(&scene);
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("peer1", "peer9")).unwrap();
    scene.expect_wake(1);
}

#[test]
fn a_deleted_pad_shows_as_missing_and_is_followed_when_it_returns() {
    let (scene, _) = scene_with_an_earlier_file();
    let file = file_of(&scene);
    fs::rename(&file, scene.home.path("aside")).unwrap();
    scene.expect_state("missing", 0);
    fs::rename(scene.home.path("aside"), &file).unwrap();
    scene.expect_state("quiet", 2);
    scene.post();
    scene.expect_wake(2);
}

#[test]
fn a_replaced_folder_is_watched_again() {
    let scene = Scene::running(Layout::Claude);
    scene.home.sh("cd .scratchpad/projects && cp -a default ../copy && rm -r default && mv ../copy default").ok();
    scene.post();
    scene.expect_wake(1);
}

#[test]
fn a_store_whose_projects_were_moved_away_and_restored_is_watched_again() {
    let scene = Scene::running(Layout::Claude);
    scene.home.sh("cd .scratchpad && mv projects backup && cp -a backup projects").ok();
    scene.post();
    scene.expect_wake(1);
}

#[test]
fn a_post_lost_in_an_overflow_of_file_events_is_found() {
    let scene = Scene::new(Layout::Claude).detach("");
    let (relay, file) = (scene.relay_pid(), file_of(&scene));
    process::signal(relay, nix::sys::signal::SIGSTOP);
    process::await_stop(relay);
    let room: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    // The kernel merges an event with an equal one just before it.
    let noise = ["a", "b"].map(|name| fs::File::create(file.with_file_name(name)).unwrap());
    noise.iter().cycle().take(room + 2).for_each(|file| file.set_len(1).unwrap());
    scene.post();
    process::signal(relay, nix::sys::signal::SIGCONT);
    scene.expect_wake(1);
}

#[test]
#[ignore = "needs unshare and user namespaces"]
fn relays_and_waits_still_wake_when_the_kernel_has_no_room_to_watch() {
    for limit in ["max_inotify_instances", "max_inotify_watches"] {
        let scene = Scene::new(Layout::Claude);
        let limited = format!("exec unshare -Ur sh -c 'echo 0 > /proc/sys/user/{limit} && exec {}'", scene.exec(""));
        let scene = scene.open(&limited).recognised();
        assert_has(&scene.home.sh("scratchpad relay").ok(), "polled");
        scene.post();
        scene.expect_wake(1);

        let wait = format!("scratchpad pad wait {} --since 2 --as waiter > waited", scene.pad);
        scene.agent.tell([Do::Run(wait)]);
        scene.await_status("the wait", |relay| relay["watching"][1]["as"] == "waiter");
        scene.post();
        scene.home.await_file("waited", "peer2");
    }
}

#[test]
fn a_pad_that_was_unreadable_for_a_while_is_followed_again() {
    let scene = Scene::new(Layout::Claude);
    scene.home.obey_permissions();
    let scene = scene.launch("");
    scene.home.sh("scratchpad relay hold api").ok();
    scene.post();
    let file = file_of(&scene).display().to_string();
    scene.home.sh(&format!("exec 3>> {file}; chmod 0 {file}")).ok();
    scene.expect_state("missing", 0);
    scene.home.sh(&format!("scratchpad relay release api; chmod 600 {file}")).ok();
    scene.expect_wake(1);
}

#[test]
fn a_deleted_store_does_not_end_the_agent() {
    let scene = Scene::running(Layout::Claude);
    until("the store to go", || scene.home.sh("rm -r .scratchpad").code, |code| *code == Some(0));
    scene.terminal().press("hi\r");
    assert_eq!(scene.agent.await_prompts(1), ["hi"]);
    scene.agent.send([Do::Exit(7)]);
    assert_eq!(scene.terminal().finish().code(), Some(7));
}
