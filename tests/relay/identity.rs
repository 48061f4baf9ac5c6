//! Which relay hears of a command: secrets, namesakes, relaunches, shared daemons and sandboxes.

use crate::support::{Do::*, *};
use scratchpad_proto::{Order, Reply, Report, Request, Vouched};
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};

/// The socket's path and the secret.
fn address_of(agent: &Agent) -> (String, String) {
    let address = &agent.launch(1).environment["SCRATCHPAD_RELAY"];
    address.rsplit_once('#').map(|(socket, secret)| (socket.into(), secret.into())).unwrap()
}

fn mailbox_of(agent: &Agent) -> PathBuf {
    Path::new(&address_of(agent).0).with_extension("mail")
}

/// A second agent, detached and on no pad.
fn neighbour(scene: &Scene) -> Agent {
    let agent = Agent::new(&scene.home, "fake", Layout::Codex);
    scene.home.sh(&format!("scratchpad exec --detach --name other -- {agent}")).ok();
    agent
}

#[test]
fn a_process_without_the_secret_cannot_register_and_is_warned() {
    let scene = Scene::running(Layout::Claude);
    let (socket, pad) = (address_of(&scene.agent).0, scene.home.pad());
    for (author, address) in [("a", socket.clone()), ("b", format!("{socket}#{}", "0".repeat(32)))] {
        let post = format!("SCRATCHPAD_RELAY={address} scratchpad pad post {pad} --as {author} --title Hi Text");
        let warning = scene.home.sh(&post).exits(0);
        ["nobody is listening", "secret", "pad wait"].iter().for_each(|part| assert_has(&warning, part));
    }
    assert_eq!(scene.status()["watching"].as_array().unwrap().len(), 1);
}

#[test]
fn a_failed_registration_warns_and_outside_exec_nothing_does() {
    let scene = Scene::new(Layout::Claude).detach("");
    let (socket, secret) = address_of(&scene.agent);
    scene.home.sh("scratchpad relay stop api").ok();
    let read = format!("scratchpad pad read {} --as me", scene.pad);
    assert_has(&scene.home.sh(&format!("SCRATCHPAD_RELAY={socket}#{secret} {read}")).exits(0), "nobody is listening");
    assert_lacks(&scene.home.sh(&read).exits(0), "listening");
}

#[test]
fn two_agents_of_one_name_stay_apart() {
    let scene = Scene::running(Layout::Claude);
    let (namesake, its_pad) = (neighbour(&scene), scene.home.pad());
    namesake.sh(&format!("scratchpad pad join {its_pad} --as me")).ok();
    scene.home.post(&its_pad);
    assert_eq!(namesake.await_prompts(1), [nudge(&its_pad, 1)]);
    scene.expect_state("quiet", 1);

    // One's reading is not the other's.
    scene.agent.tell([Open(Overlay::Menu)]);
    scene.post();
    namesake.sh(&format!("scratchpad pad read {} --as me", scene.pad)).ok();
    scene.agent.tell([Close]);
    scene.expect_wake(1);
}

#[test]
fn a_relaunched_agent_that_wrote_last_can_rejoin() {
    let scene = Scene::new(Layout::Claude);
    scene.home.sh(&format!("scratchpad pad post {} --as me --title Last Text", scene.pad)).ok();
    let exec = format!("scratchpad exec --name api -- {}", scene.agent);
    let scene = scene.open(&exec).recognised();
    scene.agent.sh(&format!("scratchpad pad join {} --as me", scene.pad)).ok();
    scene.expect_state("quiet", 2);
    scene.post();
    scene.expect_wake(2);
}

#[test]
fn after_a_kill_one_wake_points_at_the_first_unread_section() {
    let scene = Scene::running(Layout::Claude);
    scene.post();
    scene.expect_wake(1);
    scene.read();
    scene.home.kill_everything();
    scene.post();
    scene.post();
    until("the dead relay to be unlisted", || scene.home.relays(), Vec::is_empty);

    let exec = format!("scratchpad exec --name api -- {} --resume 'a b' '' -- --log", scene.agent);
    let scene = scene.open(&exec).recognised();
    assert_eq!(scene.agent.launch(2).arguments, ["--resume", "a b", "", "--", "--log"]);
    scene.agent.sh(&format!("scratchpad pad join {} --as me", scene.pad)).ok();
    scene.expect_wake(2);
    assert_eq!(scene.home.relays().len(), 1);
}

#[test]
fn an_agent_that_shares_a_daemon_is_launched_without_it() {
    let home = Home::new();
    let pads = [home.pad(), home.pad()];
    let agents = ["a", "b"].map(|name| {
        let agent = Agent::new(&home, "codex", Layout::Codex);
        home.sh(&format!("scratchpad exec --detach --name {name} -- {agent}")).ok();
        agent
    });
    // As Codex does: without the flag, commands get the first launch's environment.
    for (agent, pad) in agents.iter().zip(&pads) {
        let has_its_own = agent.launch(1).arguments.contains(&"--no-daemon".into());
        let runner = if has_its_own { agent } else { &agents[0] };
        runner.sh(&format!("scratchpad pad join {pad} --as me")).ok();
    }
    home.post(&pads[1]);
    assert_eq!(agents[1].await_prompts(1), [nudge(&pads[1], 1)]);
    assert_eq!(agents[0].input(), "");
}

#[test]
fn a_daemon_without_the_environment_is_told_that_nobody_listens() {
    let scene = Scene::running(Layout::Codex);
    let joined = scene.agent.sh(&format!("env -u SCRATCHPAD_RELAY scratchpad pad join {} --as b", scene.pad));
    assert_has(&joined.ok(), "no relay will wake you");
    assert_has(&scene.home.sh("scratchpad relay").ok(), "launched without its arguments");
}

#[test]
fn an_agent_whose_sockets_are_refused_registers_by_file() {
    let scene = Scene::running(Layout::Codex);
    let pad = scene.home.pad();
    scene.agent.tell([RefuseSockets, Obey(String::new())]);
    assert_has(&scene.agent.sh("scratchpad relay screen api").exits(1), "not permitted");
    assert_eq!(scene.agent.sh(&format!("scratchpad pad join {pad} --as me")).exits(0), "");
    assert_eq!(scene.agent.sh("scratchpad relay --json").json()[0]["watching"].as_array().unwrap().len(), 2);
    for since in 1..3 {
        scene.home.post(&pad);
        scene.expect_prompts(&[&nudge(&pad, since)]);
        let is_read = |watched: &serde_json::Value| watched["since"] == since + 1;
        scene.await_status("the read", |relay| relay["watching"].as_array().unwrap().iter().any(is_read));
    }
    until("an empty mailbox", || fs::read_dir(mailbox_of(&scene.agent)).unwrap().count(), |files| *files == 0);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_read_only_store_can_be_read_and_says_what_to_change() {
    let scene = Scene::running(Layout::Codex);
    scene.home.provide("bwrap");
    scene.agent.tell([RefuseSockets]);
    let sandboxed = |command: &str| {
        let store = "$HOME/.scratchpad";
        scene.agent.sh(&format!("bwrap --dev-bind / / --ro-bind {store} {store} --unshare-pid scratchpad {command}"))
    };
    let before = scene.home.sh("find . -name projects").ok();
    let read = sandboxed(&format!("pad read {} --as reader", scene.pad));
    assert_has(&read.out, "The plan.");
    assert_has(&read.exits(0), "a sandbox is in the way");
    let refusal = sandboxed(&format!("pad post {} --as me --title Hi Text", scene.pad)).exits(1);
    assert_has(&refusal, &scene.home.path(".scratchpad").display().to_string());
    assert_has(&refusal, "writable");
    assert_eq!(scene.home.sh("find . -name projects").ok(), before);
}

fn mail(mailbox: &Path, name: &str, frame: &[u8]) -> Reply {
    fs::write(mailbox.join("draft"), frame).unwrap();
    fs::rename(mailbox.join("draft"), mailbox.join(format!("{name}.request"))).unwrap();
    reply_to(mailbox, name)
}

fn reply_to(mailbox: &Path, name: &str) -> Reply {
    let path = mailbox.join(format!("{name}.reply"));
    let frame = eventually("a reply", || fs::read(&path).ok().filter(|_| !path.is_symlink()));
    scratchpad_proto::decode(&frame).unwrap().unwrap().0
}

fn leave_request(secret: &str, pad: &Pad, seconds_ago: u64) -> Vec<u8> {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let report = Report::Left { pad: pad.to_string() };
    scratchpad_proto::encode(&Request::Report(Vouched::new(
        secret,
        report,
        Default::default(),
        now - seconds_ago,
        fastrand::u64(..),
    )))
    .unwrap()
}

#[test]
fn replayed_stale_and_forged_mail_is_refused() {
    let scene = Scene::running(Layout::Claude);
    let (mailbox, secret) = (mailbox_of(&scene.agent), address_of(&scene.agent).1);
    let honest = leave_request(&secret, &scene.pad, 0);
    assert!(matches!(mail(&mailbox, "honest", &honest), Reply::Ack(_)));
    assert_eq!(scene.status()["watching"], json!([]));
    scene.agent.sh(&format!("scratchpad pad join {} --as me", scene.pad)).ok();

    let letters = [
        ("copy", honest),
        ("stale", leave_request(&secret, &scene.pad, 600)),
        ("secret", leave_request("a guess", &scene.pad, 0)),
        ("only an agent's reports", scratchpad_proto::encode(&Request::Order(Order::Stop)).unwrap()),
        ("does not speak", vec![b'x'; 1 << 20]),
        ("cut short", Vec::new()),
    ];
    for (reason, frame) in letters {
        assert_has(&format!("{:?}", mail(&mailbox, reason, &frame)), reason);
    }
    scene.post();
    scene.expect_wake(1);
}

#[test]
fn links_and_pipes_among_the_relays_files_are_not_followed() {
    let scene = Scene::running(Layout::Claude);
    let (mailbox, secret) = (mailbox_of(&scene.agent), address_of(&scene.agent).1);
    scene.home.write("precious", "untouched");
    scene.home.write("outside", leave_request(&secret, &scene.pad, 0));
    let plant = "for name in answer.draft link.reply ../$(basename $PWD .mail).new; do ln -s ~/precious $name; done
                 ln -s ~/outside link.request; mkfifo pipe.request; mkdir folder.request";
    scene.home.sh(&format!("cd {}; {plant}", mailbox.display())).ok();
    for name in ["link", "pipe"] {
        assert!(matches!(reply_to(&mailbox, name), Reply::Refused(_)));
    }
    scene.post();
    scene.expect_wake(1);
    scene.home.sh("scratchpad relay stop api").ok();
    assert_eq!(scene.home.read("precious"), "untouched");
    scene.home.assert_no_relay_files();
}

#[test]
fn a_forged_status_file_does_not_redirect_an_order() {
    let scene = Scene::new(Layout::Claude).detach("");
    let other = neighbour(&scene);
    let [ours, theirs] = [&scene.agent, &other].map(|agent| mailbox_of(agent).with_extension("status"));
    scene.home.sh(&format!("mv {0} swap; mv {1} {0}; mv swap {1}", ours.display(), theirs.display())).ok();
    scene.home.sh("scratchpad relay stop api").ok();
    assert_eq!(scene.home.relays().iter().map(|relay| &relay["name"]).collect::<Vec<_>>(), ["other"]);
}

#[test]
fn the_secret_is_in_no_status_log_record_or_store() {
    let scene = Scene::new(Layout::Claude).launch("--host claude --record cast");
    scene.agent.tell([RefuseSockets]);
    scene.post();
    scene.expect_wake(1);
    scene.read();
    let (secret, launch) = (address_of(&scene.agent).1, scene.agent.launch(1));
    assert_lacks(&scene.home.sh("scratchpad relay; scratchpad relay --json").ok(), &secret);
    assert_lacks(&launch.arguments.concat(), &secret);
    scene.home.await_file(".scratchpad/relay.log", "confirmed");
    let holders = scene.home.sh(&format!("grep -rlF -D skip {secret} .scratchpad .local/state/*/launches cast"));
    assert_eq!((holders.code, holders.out), (Some(1), String::new()));
}

#[test]
fn the_agent_gets_the_store_and_a_scratchpad_to_run() {
    let home = Home::new();
    let script = r#"PATH=/usr/bin:/bin bin/scratchpad exec -- sh -c 'cd /; scratchpad notification "$SCRATCHPAD_DIR"'"#;
    assert_has(&home.sh(script).ok(), &home.path(".scratchpad").display().to_string());
    home.assert_no_relay_files();
}

#[test]
fn the_membership_after_the_256th_is_refused_with_a_warning() {
    let scene = Scene::running(Layout::Codex);
    let join = |names: &str| format!("for name in {names}; do scratchpad pad join {} --as n$name; done", scene.pad);
    assert_lacks(&scene.agent.sh(&join("$(seq 255)")).err, "nobody is listening");
    assert_has(&scene.agent.sh(&join("256")).err, "has joined 256 pads");
    assert_eq!(scene.status()["watching"].as_array().unwrap().len(), 256);
}
