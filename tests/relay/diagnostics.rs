//! `relay`, `--log`, `--record`, `probe` and `demo`, and the failures that must not end an agent.

use crate::support::{Do::*, *};
use nix::sys::signal::{SIGCONT, SIGSTOP};
use scratchpad_proto::{Reply, Request};
use serde_json::{Value, json};
use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

const LOG: &str = ".scratchpad/relay.log";

fn socket_of(scene: &Scene) -> PathBuf {
    scene.status()["socket"].as_str().unwrap().into()
}

/// Sends these bytes, and returns the reason for which the relay then closes the connection.
fn refusal_of(socket: &Path, bytes: &[u8]) -> String {
    let (mut client, mut answer) = (UnixStream::connect(socket).unwrap(), Vec::new());
    client.write_all(bytes).unwrap();
    client.read_to_end(&mut answer).unwrap();
    let Some((Reply::Refused(reason), _)) = scratchpad_proto::decode(&answer).unwrap() else { panic!("{answer:?}") };
    reason
}

#[test]
fn relay_shows_the_last_nudge_and_each_pad() {
    let scene = Scene::new(Layout::Claude);
    assert_has(&scene.home.sh("scratchpad relay").ok(), "no relay is running");
    let scene = scene.launch("");
    scene.post();
    scene.expect_wake(1);
    scene.read();
    let (text, relay) = (scene.home.sh("scratchpad relay").ok(), scene.status());
    let (pid, pad) = (scene.terminal().pid(), &scene.pad);
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(&words, &format!("▸ pid {pid} {} name api socket ~/.scratchpad/relays/{pid}-", scene.agent));
    assert_has(&words, &format!("ago by typing: {}", nudge(pad, 1)));
    assert_has(&words, &format!("watching {pad} as me from §2 quiet"));
    assert_eq!(json!([relay["pid"], relay["nudges"], relay["held"]]), json!([pid, 1, null]));
    assert_eq!(
        ["ref", "as", "since"].map(|key| relay["watching"][0][key].clone()),
        [json!(pad.0), json!("me"), json!(2)]
    );
}

#[test]
fn a_200_byte_store_path_works_through_a_private_temp_folder() {
    let scene = Scene::within(Home::with_a_long_store_path(), Layout::Bordered).launch("");
    scene.home.export("TMPDIR", scene.home.root().display());
    let socket = socket_of(&scene);
    assert!(socket.exists() && !socket.starts_with(scene.home.root()), "{socket:?}");
    assert_eq!(socket.parent().unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    scene.agent.tell([RefuseSockets]);
    scene.post();
    scene.expect_wake(1);
    scene.read();
    scene.expect_state("quiet", 2);
    scene.home.sh("scratchpad relay stop api").ok();
    assert!(!socket.parent().unwrap().exists());
}

#[test]
fn a_hung_relay_hangs_neither_relay_nor_the_agents_commands() {
    let scene = Scene::new(Layout::Claude).detach("");
    let pid = scene.relay_pid();
    process::signal(pid, SIGSTOP);
    process::await_stop(pid);
    assert_has(&scene.home.sh("scratchpad relay").ok(), "does not answer");
    assert_has(&scene.agent.sh(&format!("scratchpad pad read {} --as me", scene.pad)).exits(0), "nobody is listening");
    scene.post();
    process::signal(pid, SIGCONT);
    scene.expect_wake(1);
}

#[test]
fn no_client_can_block_or_end_the_agent() {
    let scene = Scene::running(Layout::Claude);
    let socket = socket_of(&scene);
    assert_eq!(socket.parent().unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_has(&refusal_of(&socket, b"GET / HTTP/1.1"), "does not speak");
    assert_has(&refusal_of(&socket, b"SP\0\x02\xff\xff\xff\xff"), "over the limit");
    assert_has(&refusal_of(&socket, b"SP\0\x02\0\0\0\x01\x63"), "malformed");
    assert_has(
        &refusal_of(&socket, &scratchpad_proto::encode(&Request::Input(b"y\r".into())).unwrap()),
        "attach first",
    );

    let connect_and_send = |bytes: &[u8]| {
        let client = UnixStream::connect(&socket).unwrap();
        client.set_nonblocking(true).unwrap();
        let _ = (&client).write(bytes);
        client
    };
    let _halves: Vec<_> = (0..100).map(|_| connect_and_send(b"SP\0\x02\0\0")).collect();
    let requests = scratchpad_proto::encode(&Request::Screen).unwrap().repeat(10_000);
    let _never_reads = connect_and_send(&requests);
    drop(connect_and_send(&requests));
    scene.post();
    scene.expect_wake(1);
    process::await_deep_sleep(scene.terminal().pid());
}

#[test]
fn a_relay_out_of_descriptors_recovers() {
    let scene = Scene::new(Layout::Claude);
    let exec = format!("ulimit -n 32; exec {}", scene.exec(""));
    let scene = scene.open(&exec).recognised();
    let socket = socket_of(&scene);
    let clients: Vec<_> = (0..40).map(|_| UnixStream::connect(&socket).unwrap()).collect();
    process::await_deep_sleep(scene.terminal().pid());
    scene.post();
    process::await_deep_sleep(scene.terminal().pid());
    drop(clients);
    scene.expect_wake(1);
}

#[test]
fn peers_of_another_version_get_a_clear_message() {
    let (scene, newer_frame) = (Scene::running(Layout::Claude), b"SP\0\x63\0\0\0\x01\x01");
    let socket = socket_of(&scene);
    assert_has(&refusal_of(&socket, newer_frame), "control protocol 99");

    fs::remove_file(&socket).unwrap();
    let newer_relay = UnixListener::bind(&socket).unwrap();
    std::thread::spawn(move || {
        for mut client in newer_relay.incoming().flatten() {
            let _ = (client.read(&mut [0; 4096]), client.write_all(newer_frame));
        }
    });
    until("the version", || scene.home.sh("scratchpad relay").ok(), |text| text.contains("control protocol 99"));
    assert_has(&scene.home.sh("scratchpad relay hold api").exits(1), "use one scratchpad binary for both");
    assert_has(&scene.agent.sh(&format!("scratchpad pad join {} --as me", scene.pad)).exits(0), "control protocol 99");
}

#[test]
fn the_log_names_the_pid_and_is_bounded() {
    let scene = Scene::new(Layout::Claude);
    scene.home.write(LOG, "old line\n".repeat(120_000));
    let scene = scene.launch("");
    scene.post();
    scene.expect_wake(1);
    let log = scene.home.await_file(LOG, "nudge confirmed");
    assert!(log.lines().all(|line| line.starts_with(&format!("pid {} ", scene.terminal().pid()))), "{log:.200}");
    assert_has(&scene.home.read(".scratchpad/relay.log.1"), "old line");
}

#[test]
fn a_broken_log_or_recording_never_ends_the_agent() {
    let breakages = [
        format!("mkdir {LOG}"),
        format!("mkfifo {LOG}"),
        format!("ln -s ~/elsewhere {LOG}"),
        format!("printf %9999s > {LOG}; ulimit -Sf 1"),
    ];
    for breakage in breakages {
        let scene = Scene::new(Layout::Claude);
        // The agent's own log must be able to grow.
        let exec = scene.exec("--record cast").replace("-- ", "-- sh -c 'ulimit -Sf unlimited; exec $0' ");
        let scene = scene.open(&format!("{breakage}; exec {exec}")).recognised();
        scene.post();
        scene.expect_wake(1);
        assert!(!scene.home.path("elsewhere").exists());
    }
}

#[test]
fn a_log_that_another_process_has_locked_stalls_nothing() {
    let scene = Scene::new(Layout::Claude);
    let log = fs::File::create(scene.home.path(LOG)).unwrap();
    log.lock().unwrap();
    let scene = scene.launch("");
    scene.post();
    scene.expect_wake(1);
    scene.agent.send([Exit(7)]);
    assert_eq!(scene.terminal().finish().code(), Some(7));
}

#[test]
fn record_writes_a_private_asciicast_of_both_directions() {
    let scene = Scene::new(Layout::Claude).launch("--record cast");
    scene.terminal().resize([20, 70, 0, 0]);
    scene.agent.await_size([20, 70, 0, 0]);
    scene.post();
    scene.expect_wake(1);
    scene.agent.send([Exit(0)]);
    scene.terminal().finish();
    let lines: Vec<Value> = scene.home.read("cast").lines().map(|line| line.parse().unwrap()).collect();
    let stream =
        |kind| lines.iter().filter(|line| line[1] == kind).map(|line| line[2].as_str().unwrap()).collect::<String>();
    assert_eq!(lines[0], json!({ "version": 2, "width": 80, "height": 24 }));
    assert!(stream("o").contains('❯') && scene.terminal().output().starts_with(&stream("o")));
    assert_eq!((stream("i"), stream("r")), (scene.agent.input(), "70x20".into()));
    assert_has(&stream("m"), "submitted");
    assert_eq!(scene.home.path("cast").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_has(&scene.home.sh("scratchpad exec --record cast -- true").exits(1), "cannot record");
}

#[test]
fn probe_never_presses_enter_and_its_table_works_when_pasted() {
    let probe_and_paste = |layout| {
        let scene = Scene::new(layout);
        let report = scene.home.sh(&format!("scratchpad probe -- {}", scene.agent)).ok();
        assert_has(&report, "fake can be woken");
        assert_lacks(&scene.agent.input(), "\r");
        assert!(!process::is_running(scene.agent.launch(1).pid));
        let table = report.find("[hosts.fake]").map_or("", |start| &report[start..]);
        assert_eq!(table.is_empty(), layout.has_host_table());
        let config = ".config/scratchpad/config.toml";
        scene.home.write(config, scene.home.read(config) + table);
        let exec = scene.exec("");
        let scene = scene.open(&exec);
        scene.post();
        scene.expect_wake(1);
    };
    std::thread::scope(|scope| Layout::ALL.map(|layout| drop(scope.spawn(move || probe_and_paste(layout)))));
}

#[test]
fn probe_says_which_step_failed_and_types_nothing_at_a_dialog() {
    let scene = Scene::new(Layout::Claude);
    scene.agent.at_start([Open(Overlay::Menu)]);
    let ran = scene.home.sh(&format!("scratchpad probe --timeout 3s --json -- {}", scene.agent));
    let findings: Value = ran.out.parse().unwrap();
    assert_eq!(
        (ran.code, &findings["steps"][0]["step"], &findings["wakeable"]),
        (Some(1), &json!("gate"), &json!(false))
    );
    assert_eq!(scene.agent.input(), "");
    assert_has(&scene.home.sh("scratchpad probe -- sh -c 'exit 3'").out, "ended with exit status: 3");
}

#[test]
fn the_demo_runs_and_leaves_nothing() {
    let home = Home::with_default_timings();
    let story = home.sh("mkdir temp; TMPDIR=$PWD/temp scratchpad demo").ok();
    for part in ["scripted", "is started for its task", "is prodded", "DONE", "scratchpad team init"] {
        assert_has(&story, part);
    }
    assert_eq!(home.sh("ls -A . temp").ok(), ".:\nbin\ntemp\n\ntemp:\n");
}
