//! `say`, `ask` and orders to all relays, with agents running.

use crate::support::{Do::*, *};
use nix::sys::signal::SIGKILL;
use serde_json::{Value, json};

fn start(scene: &Scene, name: &str, options: &str) -> Agent {
    let agent = Agent::new(&scene.home, "fake", Layout::Codex);
    agent.at_start([Obey(format!("scratchpad pad post {} --to operator --title Answer 'From {name}.'", scene.pad))]);
    let exec = format!("scratchpad exec --detach --name {name} --join {} --as {name} {options} -- {agent}", scene.pad);
    scene.home.sh(&exec).ok();
    agent
}

#[test]
fn say_goes_to_the_pad_that_has_relays_and_tells_who_will_hear() {
    let scene = Scene::new(Layout::Codex).detach("");
    scene.home.pad();
    assert_has(&scene.home.sh("scratchpad say 'Add CSV export'").ok(), "will hear it: me\nnot listening: lead (");
    scene.expect_wake(1);
    scene.read();
    scene.home.sh("scratchpad relay hold api").ok();
    let said = scene.home.sh("scratchpad say --to api stop").ok();
    assert_has(&said, "will hear it: nobody for now\nheld: me (paused by `relay hold`");
    assert_has(&scene.home.sh("scratchpad operator me").exits(1), "a running agent");
}

#[test]
fn in_a_teams_folder_say_goes_to_its_pad() {
    let scene = Scene::new(Layout::Codex).detach("");
    let member = Agent::new(&scene.home, "fake", Layout::Codex);
    let team =
        format!("[pad]\ntitle = 'Shop'\n[[agent]]\nname = 'builder'\ncommand = ['sh', '-c', \"exec {member}\"]\n");
    scene.home.write("shop/team.toml", team);
    scene.home.write("shop/src/main.c", "");
    scene.home.sh("cd shop && scratchpad up").ok();
    assert_has(&scene.home.sh("scratchpad say hello").exits(1), "several pads fit");
    assert_has(&scene.home.sh("cd shop/src && scratchpad say hello").ok(), "will hear it: builder\n");
    assert_has(&scene.home.sh("cd shop && scratchpad say --to me hello").ok(), &format!("ref: {}", scene.pad));
}

#[test]
fn an_agent_cannot_speak_as_the_operator() {
    let scene = Scene::new(Layout::Codex).detach("");
    for command in [
        "scratchpad say hi",
        "scratchpad ask lead hi",
        "scratchpad operator me",
        "env -u SCRATCHPAD_RELAY scratchpad say hi",
    ] {
        assert_has(&scene.agent.sh(command).exits(1), "only the operator may do that");
    }
    assert_eq!(scene.agent.sh("scratchpad operator").ok(), "operator\n");
    assert_eq!(scene.home.sh(&format!("scratchpad pad get {} --json", scene.pad)).json()["section_count"], 1);
}

#[test]
fn ask_starts_a_dormant_helper_and_a_broadcast_does_not() {
    let scene = Scene::new(Layout::Codex);
    let helper = start(&scene, "helper", "--on-demand");
    assert_has(&scene.home.sh("scratchpad say hello").ok(), "will hear it: nobody for now");
    scene.home.await_relay("helper", "the post", |it| it["watching"][0]["last"] == 2 && it["agent"] == "dormant");
    assert_eq!(scene.home.sh("scratchpad ask helper 'There?'").ok(), "From helper.\n");
    assert_eq!(helper.launches().len(), 1);
}

#[test]
fn ask_says_what_holds_the_answer_up_and_ends_when_none_can_come() {
    type End = fn(&Scene);
    let ends: [(End, &str); 3] = [
        (|scene| _ = scene.agent.send([Exit(7)]), "exited: code 7"),
        (|scene| process::signal(scene.relay_pid(), SIGKILL), "its relay was killed"),
        (|scene| scene.agent.tell([Write("\x1b]7501;state=working\x07\x1b]7501;state=error\x07".into())]), "failed"),
    ];
    for (end, why) in ends {
        let scene = Scene::new(Layout::Codex).detach("");
        scene.agent.tell([Obey(String::new())]);
        let mut asking = scene.home.command("exec scratchpad ask me 'There?' 2> asked").spawn().unwrap();
        scene.home.await_file("asked", "it has read the question, and rests with no answer");
        end(&scene);
        scene.home.await_file("asked", &format!("me cannot answer now: {why}"));
        assert_eq!(asking.wait().unwrap().code(), Some(1));
    }
}

/// `me` gets T1 and is told something while its turn lasts. Returns how the relay then describes the stall.
fn stall_after(scene: &Scene, meanwhile: impl FnOnce()) -> String {
    scene.agent.tell([Obey(String::new()), Turn(true)]);
    scene.await_status("the turn", |relay| relay["agent"] == "working");
    scene.home.sh(&format!("scratchpad pad post {} --as lead --task-open --to me --title Job Text", scene.pad)).ok();
    scene.await_status("the task", |relay| relay["watching"][0]["tasks"][0]["task"] == 1);
    meanwhile();
    scene.agent.tell([Turn(false)]);
    let notices = || scene.home.sh("scratchpad pad search 'held up by' --json").json()["hits"].clone();
    until("a notice", notices, |hits| hits[0].is_object())[0].to_string()
}

#[test]
fn no_prod_overrules_what_the_operator_said_to_that_agent() {
    let cases = [
        ("say --to me stop", "not prodded"),
        ("say stop", "not prodded"),
        ("say --pad $OTHER --to me stop", "not prodded"),
        ("say --pad $PAD --to lead stop", "prodded twice"),
        ("say --pad $PAD stop; scratchpad pad post $PAD --as me --task 1 --status wip", "prodded twice"),
        // The pad continues after these.
        ("say --pad $PAD stop; for n in 1 2 3; do scratchpad say --pad $PAD --to lead more; done", "not prodded"),
    ];
    for (commands, outcome) in cases {
        let scene = Scene::new(Layout::Codex);
        scene.home.set("timings.stall", "500ms");
        scene.home.write(".scratchpad/scratchpad.config.json", r#"{"limits": {"max_sections_per_pad": 5}}"#);
        let scene = scene.detach("");
        scene.home.export("PAD", &scene.pad);
        if commands.contains("OTHER") {
            let other = scene.home.pad();
            scene.home.export("OTHER", &other);
            scene.agent.sh(&format!("scratchpad pad join {other}")).ok();
            scene.await_status("both pads", |relay| {
                relay["watching"].as_array().unwrap().iter().filter(|it| it["last"] == 1).count() == 2
            });
        }
        assert_has(&stall_after(&scene, || drop(scene.home.sh(&format!("scratchpad {commands}")).ok())), outcome);
    }
}

#[test]
fn an_order_goes_to_all_relays() {
    let scene = Scene::new(Layout::Codex).detach("");
    let _web = start(&scene, "web", "");
    let paused = || scene.home.relays().iter().filter(|it| it["hold"] == "paused").count();
    assert_eq!(scene.home.sh("scratchpad relay hold --all").ok(), "holding api\nholding web\n");
    assert_eq!(paused(), 2);
    scene.agent.sh("scratchpad relay release --all").exits(1);
    let released = scene.home.sh("scratchpad relay release --all --json").json();
    assert_eq!((released, paused()), (json!({ "relays": ["api", "web"], "result": "released" }), 0));
    scene.home.sh("scratchpad relay stop api --all").exits(1);
    scene.home.sh("scratchpad relay stop --all").ok();
    until("no relay", || scene.home.relays(), Vec::<Value>::is_empty);
    assert_eq!(scene.home.sh("scratchpad relay stop --all").ok(), "no relay is running\n");
}
