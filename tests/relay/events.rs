//! `relay events` and `relay wait`.

use crate::support::{Do::*, *};
use nix::sys::signal::Signal::{SIGCONT, SIGKILL, SIGSTOP};
use serde_json::{Value, json};

/// Starts `relay events` into a file of this name. Returns its pid.
fn subscribe(home: &Home, file: &str, before: &str, names: &str) -> u32 {
    home.sh(&format!("({before} exec scratchpad relay events {names}) >{file} 2>{file}.err & echo $! >{file}.pid"))
        .ok();
    home.pid_in(&format!("{file}.pid"))
}

#[track_caller]
fn await_event(home: &Home, file: &str, wanted: Value) {
    let lines = || home.read(file).lines().flat_map(serde_json::from_str).collect::<Vec<Value>>();
    let fits = |line: &Value| wanted.as_object().unwrap().iter().all(|(key, value)| line[key] == *value);
    until(&wanted.to_string(), lines, |lines| lines.iter().any(|line| line["ts"].is_f64() && fits(line)));
}

fn wait(scene: &Scene, states: &str) -> Ran {
    scene.home.sh(&format!("scratchpad relay wait api --timeout 30s --until {states}"))
}

#[test]
fn a_relay_that_starts_later_is_heard_to_its_end_and_nobody_wakes_meanwhile() {
    let scene = Scene::new(Layout::Codex);
    let subscribers = [("all", ""), ("other", "web")].map(|(file, names)| subscribe(&scene.home, file, "", names));
    subscribers.into_iter().for_each(process::await_deep_sleep);
    let scene = scene.detach("");
    await_event(&scene.home, "all", json!({"name": "api", "event": "present"}));
    scene.post();
    await_event(&scene.home, "all", json!({"event": "nudged", "channel": "typing"}));
    scene.read();
    scene.agent.tell([Open(Overlay::Menu)]);
    await_event(&scene.home, "all", json!({"event": "state", "state": "waiting"}));
    scene.agent.tell([Close]);
    wait(&scene, "at_prompt").ok();
    [scene.relay_pid(), subscribers[0]].into_iter().for_each(process::await_deep_sleep);
    scene.home.sh("scratchpad relay stop api").ok();
    await_event(&scene.home, "all", json!({"event": "ended", "text": null}));
    assert_eq!(scene.home.read("other"), "");
    assert_has(&scene.home.read("other.err"), "waiting for one");
}

#[test]
fn where_sockets_are_refused_the_files_tell_of_states_and_of_a_kill() {
    let scene = Scene::new(Layout::Codex).detach("");
    let sandbox = Agent::new(&scene.home, "sandbox", Layout::Repl);
    let _terminal = Terminal::run(&scene.home, &format!("exec {sandbox}"));
    sandbox.tell([RefuseSockets]);
    sandbox.sh("scratchpad relay events >heard 2>&1 & echo $! >pid").ok();
    await_event(&scene.home, "heard", json!({"event": "present"}));
    scene.agent.tell([Open(Overlay::Menu)]);
    await_event(&scene.home, "heard", json!({"event": "state", "text": "at a dialog"}));
    process::await_deep_sleep(scene.home.pid_in("pid"));
    process::signal(scene.relay_pid(), SIGKILL);
    await_event(&scene.home, "heard", json!({"event": "ended", "text": "its relay was killed"}));
}

#[test]
fn more_relays_than_descriptors_are_all_heard() {
    let home = Home::new();
    home.sh("for n in $(seq 24); do scratchpad exec --detach --name a$n -- sleep 999 & done; wait").ok();
    subscribe(&home, "heard", "ulimit -n 20;", "");
    (1..=24).for_each(|n| await_event(&home, "heard", json!({"name": format!("a{n}"), "event": "present"})));
    assert_eq!(home.sh("ulimit -n 20; scratchpad relay --json").json().as_array().unwrap().len(), 24);
    home.sh("for n in $(seq 24); do scratchpad relay stop a$n & done; wait").ok();
    (1..=24).for_each(|n| await_event(&home, "heard", json!({"name": format!("a{n}"), "event": "ended"})));
}

#[test]
fn a_subscriber_that_stops_reading_holds_nothing_up_and_catches_up() {
    let scene = Scene::new(Layout::Codex);
    // Each event carries the command, so a few of them fill the socket.
    scene.home.sh(&format!("{} {}", scene.exec("--detach"), "x".repeat(60_000))).ok();
    let scene = scene.recognised();
    let subscriber = subscribe(&scene.home, "heard", "", "");
    scene.home.await_file("heard", "present");
    process::signal(subscriber, SIGSTOP);
    scene.home.sh("for n in $(seq 12); do scratchpad relay hold api; scratchpad relay release api; done").ok();
    scene.post();
    scene.expect_wake(1);
    scene.agent.tell([Open(Overlay::Menu)]);
    wait(&scene, "waiting").ok();
    process::signal(subscriber, SIGCONT);
    await_event(&scene.home, "heard", json!({"event": "present", "state": "waiting"}));
}

#[test]
fn at_prompt_waits_for_the_wake_of_a_post_that_was_just_stored() {
    let scene = Scene::new(Layout::Codex).detach("");
    wait(&scene, "at_prompt").ok();
    for count in 1..=3 {
        scene.post();
        wait(&scene, "at_prompt").ok();
        assert_eq!(scene.agent.prompts().len(), count);
        scene.read();
    }
    scene.home.sh("scratchpad relay hold api").ok();
    scene.post();
    assert_has(&scene.home.sh("scratchpad relay wait api --until at_prompt --timeout 300ms").exits(3), "paused");
}

#[test]
fn a_wait_names_bad_input_and_ends_with_the_relay() {
    let scene = Scene::new(Layout::Codex).detach("");
    assert_has(&wait(&scene, "idle").exits(1), "at_prompt");
    assert_has(&scene.home.sh("scratchpad relay wait web --until exited").exits(1), "running on this store: api");
    for state in ["exited", "limited"] {
        let script = format!("scratchpad relay wait api --until {state} & echo $! >{state}.pid; wait $!; echo code $?");
        scene.home.sh(&format!("({script}) >{state} 2>&1 &")).ok();
        process::await_deep_sleep(scene.home.pid_in(&format!("{state}.pid")));
    }
    scene.home.sh("scratchpad relay stop api").ok();
    scene.home.await_file("exited", "api: exited\ncode 0");
    scene.home.await_file("limited", "api has ended, and its relay with it\ncode 1");
}

#[test]
fn a_link_to_another_socket_is_not_followed() {
    let scene = Scene::new(Layout::Codex).detach("");
    let other = std::os::unix::net::UnixListener::bind(scene.home.path("other")).unwrap();
    other.set_nonblocking(true).unwrap();
    let socket = scene.status()["socket"].as_str().unwrap().to_owned();
    let links = format!("ln -sf $PWD/other {socket}; ln -s $PWD/other .scratchpad/relays/stray.sock");
    scene.home.sh(&format!("{links}; ln -s $PWD/other .scratchpad/scratchpad.sock")).ok();
    assert_has(&scene.home.sh("scratchpad relay stop api").exits(1), "not followed");
    assert_has(&scene.home.sh("scratchpad status").ok(), "not followed");
    scene.home.sh("scratchpad doctor; scratchpad relay wait api --until limited --timeout 10ms").exits(3);
    scene.read();
    assert!(other.accept().is_err());
    scene.home.sh(&format!("ln -f other {socket}")).ok();
    assert_has(&scene.home.sh("scratchpad relay stop api").exits(1), "not followed");
}

#[test]
fn a_stream_ends_with_its_reader_though_the_team_is_quiet() {
    let scene = Scene::new(Layout::Codex).detach("");
    wait(&scene, "at_prompt").ok();
    for stream in ["events", "--watch", "--watch --json"] {
        assert_has(&scene.home.sh(&format!("scratchpad relay {stream} | grep -m1 api")).ok(), "api");
    }
}

#[test]
fn an_agent_that_is_slow_to_draw_its_first_screen_is_starting_and_not_waiting() {
    let home = Home::new();
    let script = r"stty raw -echo; printf '\033[?2004h'; sleep 0.5; printf '> '; exec cat";
    home.write("slow", script);
    home.write(".config/scratchpad/hosts/slow.toml", "commands = ['slow']\nprompt = { marks = ['>'], column = 2 }");
    home.sh("scratchpad exec --detach --name api --host slow -- sh slow").ok();
    assert_has(&home.sh("scratchpad relay wait api --until at_prompt,waiting").ok(), "at its prompt");
}
