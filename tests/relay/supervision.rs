//! Work goes on, or someone is told why not. `tests/wake/supervision.rs` has the counts and the default timings.

use crate::support::{Do::*, *};
use nix::sys::signal::SIGKILL;
use serde_json::{Value, json};

fn watched(scene: Scene) -> Scene {
    for timer in ["timings.stall", "timings.notify", "timings.backoff"] {
        scene.home.set(timer, "500ms");
    }
    scene.home.set("notify_command", r#"echo "$1" >> told"#);
    scene
}

/// `lead` opens T1 for `me`, who reads it.
fn assign(scene: &Scene) {
    scene.agent.tell([Obey(String::new())]);
    scene
        .home
        .sh(&format!("scratchpad pad post {} --as lead --task-open --to me --title Job --confirm 30s Text", scene.pad))
        .ok();
}

fn notices(scene: &Scene) -> Vec<Value> {
    let read = scene.home.sh(&format!("scratchpad pad read {} --kind notice --json", scene.pad)).json();
    read["sections"].as_array().unwrap().clone()
}

#[track_caller]
fn await_notice(scene: &Scene) -> Value {
    until("a notice", || notices(scene), |notices| !notices.is_empty()).remove(0)
}

fn prods(agent: &Agent) -> Vec<String> {
    agent.prompts().into_iter().filter(|prompt| prompt.contains("no answer or approval")).collect()
}

/// A detached agent that passes for Claude Code, and the file in which that keeps its conversation.
fn claude() -> (Scene, String) {
    let mut scene = watched(Scene::new(Layout::Claude));
    scene.agent = Agent::new(&scene.home, "claude", Layout::Claude);
    let scene = scene.detach("--restart on-failure");
    let id = scene.agent.launch(1).arguments.iter().skip_while(|word| *word != "--session-id").nth(1).unwrap().clone();
    let transcript = format!(".claude/projects/any/{id}.jsonl");
    scene.home.write(&transcript, "{}\n");
    (scene, transcript)
}

#[test]
fn a_stalled_owner_is_prodded_twice_and_then_its_opener_is_woken_and_the_operator_told() {
    let scene = watched(Scene::new(Layout::Codex)).detach("");
    let [lead, bystander] = ["lead", "other"].map(|name| {
        let agent = Agent::new(&scene.home, "fake", Layout::Codex);
        scene.home.sh(&format!("scratchpad pad read {} --as {name}", scene.pad)).ok();
        scene.home.sh(&format!("scratchpad exec --detach --join {} --as {name} -- {agent}", scene.pad)).ok();
        agent
    });
    assign(&scene);
    let notice = await_notice(&scene);
    assert_eq!(
        [&notice["author"], &notice["to"], &notice["title"]],
        [&json!("scratchpad"), &json!(["lead"]), &json!("T1 held up by me: idle, prodded twice")]
    );
    assert_eq!(lead.await_prompts(1), [nudge(&scene.pad, 1)]);
    scene.home.await_file("told", &format!("it owns T1 on {}, prodded twice", scene.pad));
    let pointer = format!("run: scratchpad pad tasks {} --task 1'", scene.pad);
    assert_eq!(prods(&scene.agent).iter().map(|prod| prod.ends_with(&pointer)).collect::<Vec<_>>(), [true; 2]);
    assert_eq!(scene.status()["watching"][0]["tasks"], json!([{ "task": 1, "state": "stalled", "prods": 2 }]));
    process::await_deep_sleep(scene.relay_pid());
    assert_eq!(bystander.input(), "");
    // It took no turn, and nobody owes it an answer.
    assert_has(
        &scene.home.sh(&format!("scratchpad pad post {} --as lead --title Again Text", scene.pad)).exits(1),
        "not_your_turn",
    );
    assert_lacks(&scene.home.sh(&format!("scratchpad pad who {}", scene.pad)).ok(), "§3 (");
}

#[test]
fn an_agent_in_a_terminal_is_reported_and_not_prodded() {
    let scene = watched(Scene::new(Layout::Codex)).launch("");
    assign(&scene);
    assert_eq!(await_notice(&scene)["title"], "T1 held up by me: idle, not prodded");
    scene.terminal().await_output("it has stopped short");
    assert_eq!(prods(&scene.agent), [""; 0]);
}

#[test]
fn a_team_in_which_each_waits_for_another_is_reported_once() {
    let scene = watched(Scene::new(Layout::Codex)).detach("");
    let lead = Agent::new(&scene.home, "fake", Layout::Codex);
    lead.at_start([Obey(String::new()), Turn(true)]);
    scene.home.sh(&format!("scratchpad exec --detach --name lead --join {} --as lead -- {lead}", scene.pad)).ok();
    scene.agent.tell([Turn(true), Obey(String::new())]);
    for (from, to) in [("lead", "me"), ("me", "lead")] {
        scene
            .home
            .sh(&format!("scratchpad pad post {} --as {from} --task-open --to {to} --title Job Text", scene.pad))
            .ok();
    }
    [&scene.agent, &lead].iter().for_each(|agent| agent.tell([Turn(false)]));
    scene.home.await_file("told", "every agent on its pads is at rest");
    scene.home.relays().iter().for_each(|relay| process::await_deep_sleep(relay["pid"].as_u64().unwrap() as u32));
    assert_eq!((prods(&scene.agent), prods(&lead), notices(&scene)), (vec![], vec![], vec![]));
    assert_eq!(scene.home.read("told").lines().count(), 1);
}

#[test]
fn a_limit_shows_in_the_status_the_notice_and_the_senders_receipt_until_a_release() {
    let (scene, transcript) = claude();
    let reset = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 7200;
    let refusal =
        json!({ "type": "assistant", "apiError": "usage_limit_reached", "quotaLimits": { "resetsAt": reset } });
    scene.home.write(&transcript, format!("{refusal}\n"));
    assign(&scene);
    let relay = scene.await_status("the limit", |relay| relay["agent"] == "limited");
    assert_eq!(relay["limited_until"], reset);
    let until = format!("limited until {}", scene.home.sh(&format!("date -d @{reset} +%H:%M")).ok().trim());
    assert_eq!(await_notice(&scene)["title"], format!("T1 held up by me: {until}"));
    scene.home.await_file("told", &until);

    let posted = scene.home.sh(&format!("scratchpad pad post {} --as boss --to me --title Hi Text --json", scene.pad));
    assert_has(&posted.err, &format!("cannot work now: me, {until}"));
    assert_eq!(
        posted.json()["receipts"],
        json!([{ "recipient": "me", "state": "held", "reason": until, "agent": "limited" }])
    );
    scene.await_hold(&until);
    assert_has(&scene.home.sh("scratchpad ask me 'There?'").exits(1), &format!("me cannot answer now: {until}"));
    scene.home.sh("scratchpad relay release api").ok();
    scene.await_status("the read", |relay| relay["watching"][0]["since"] == 5 && relay["agent"] == "at_prompt");
}

#[test]
fn an_error_that_only_the_host_reports_is_retried() {
    let scene = watched(Scene::new(Layout::Codex)).detach("");
    scene.agent.tell([Turn(true)]);
    scene.await_status("the turn", |relay| relay["agent"] == "working");
    scene.agent.tell([Turn(false), Paint, Write("\x1b]7501;state=error\x07".into())]);
    assert_has(&scene.agent.await_prompts(1)[0], "turn cut short");
    scene.await_status("the recovery", |relay| relay["agent"] == "at_prompt" && relay["prods"] == 1);
    assert_eq!(scene.home.read("told"), "");
}

#[test]
fn a_crash_in_a_turn_gets_one_prod_also_when_the_relay_died_with_it() {
    let (scene, _) = claude();
    for launches in 1..=2 {
        scene.agent.tell([Write("\x1b]7501;state=working\x07".into())]);
        until(
            "the record",
            || scene.home.sh("cat .local/state/*/launches/*/api.json").json(),
            |it| it["mid_turn"] == true,
        );
        if launches == 1 {
            process::signal(scene.agent.launch(1).pid, SIGKILL);
        } else {
            scene.home.kill_everything();
            until("no relay", || scene.home.relays(), Vec::is_empty);
            scene.home.sh(&scene.exec("--detach --resume")).ok();
        }
        scene.agent.await_prompts(launches);
        scene.await_status("the rest", |relay| relay["agent"] == "at_prompt" && relay["prods"] == 1);
        assert_eq!((prods(&scene.agent).len(), scene.agent.launches().len()), (launches, launches + 1));
    }
}

#[test]
fn an_agent_that_exits_unasked_keeps_its_name_exit_and_screen_until_it_is_started_again() {
    let scene = watched(Scene::new(Layout::Codex));
    scene.home.set("timings.stall", "1h");
    let scene = scene.detach("");
    assign(&scene);
    scene.agent.send([Write("\r\nout of memory".into()), Exit(3)]);
    let relay = scene.await_status("the exit", |relay| relay["agent"] == "exited");
    assert_eq!(relay["exit"], json!({ "code": 3, "signal": null }));
    assert_eq!(await_notice(&scene)["title"], "T1 held up by me: exited: code 3");
    scene.home.await_file("told", "exited: code 3; it owns T1");
    assert_has(&scene.home.sh("scratchpad relay screen api").ok(), "out of memory");
    let told = scene.home.sh(&format!("scratchpad pad post {} --as boss --to me --title Hi Text", scene.pad)).exits(0);
    assert_has(&told, "cannot work now: me, exited: code 3");
    process::await_deep_sleep(scene.relay_pid());

    scene.home.write("team.toml", format!("[[agent]]\nname = 'api'\ncommand = '{}'", scene.agent));
    for (launch, command) in (2..).zip(["scratchpad relay restart api", "scratchpad up", &scene.exec("--detach")]) {
        scene.home.sh(command).ok();
        scene.agent.launch(launch);
        scene.await_status("the new agent", |relay| relay["agent"] == "at_prompt" && relay["exit"].is_null());
        scene.agent.send([Exit(0)]);
        scene.await_status("the exit", |relay| relay["agent"] == "exited");
    }
    scene.home.sh("scratchpad relay stop api").ok();
    scene.home.assert_no_relay_files();
}

#[test]
fn in_a_terminal_exec_ends_with_its_agent_once_the_opener_is_told() {
    let scene = Scene::running(Layout::Codex);
    assign(&scene);
    scene.agent.send([Exit(3)]);
    assert_eq!(scene.terminal().finish().code(), Some(3));
    assert_eq!(notices(&scene)[0]["title"], "T1 held up by me: exited: code 3");
    scene.home.assert_no_relay_files();
}

#[test]
fn an_agent_that_the_operator_stops_raises_nothing() {
    let scene = watched(Scene::new(Layout::Codex));
    scene.home.set("timings.stall", "1h");
    let scene = scene.detach("");
    assign(&scene);
    scene.home.sh("scratchpad relay stop api").ok();
    assert_eq!((notices(&scene), scene.home.read("told")), (vec![], String::new()));
}

#[test]
fn a_dialog_with_nobody_attached_is_reported_with_no_wake_pending() {
    let scene = watched(Scene::new(Layout::Codex)).detach("");
    scene.agent.tell([Open(Overlay::Menu)]);
    scene.home.await_file("told", "scratchpad api: it is at a dialog, and nobody is attached");
    let relay = scene.status();
    assert_eq!([&relay["agent"], &relay["waiting_at"], &relay["alerts"][0]], ["waiting", "dialog", "waiting"]);
    scene.agent.tell([Close]);
    scene.await_status("the alert to go", |relay| relay["alerts"] == json!([]));
}

#[test]
fn the_status_query_is_answered_once_and_ahead_of_the_terminals_other_answers() {
    const QUERY: &str = "\x1b]7501;?\x1b\\";
    for terminal_says in ["", "\x1b[?62c", &format!("{QUERY}\x1b[?62c")] {
        let scene = Scene::running(Layout::Claude);
        scene.agent.tell([Write(format!("{QUERY}\x1b[c"))]);
        scene.terminal().await_output(QUERY);
        scene.terminal().press(terminal_says);
        scene.agent.await_input(&format!("{QUERY}{}", terminal_says.trim_start_matches(QUERY)));
    }
}

#[test]
fn the_hook_ends_a_turn_that_the_host_goes_on_reporting() {
    let scene = Scene::running(Layout::Claude);
    scene.agent.tell([Write("\x1b]7501;state=working\x07".into())]);
    scene.post();
    scene.await_hold("busy");
    scene.agent.sh(r#"echo '{"hook_event_name":"Stop"}' | scratchpad inbox --hook claude"#).ok();
    scene.expect_wake(1);
}

#[test]
fn an_acknowledgement_or_a_progress_note_is_no_question() {
    for (post, state) in [
        ("--re 2 --title Ok 'On it'", "active"),
        ("--to lead --task 1 --title Note 'Half done'", "active"),
        ("--re 2 --title Format 'Commas or tabs?'", "waiting"),
        ("--to lead --title Format 'Tell me which'", "waiting"),
    ] {
        let scene = Scene::new(Layout::Codex).detach("");
        assign(&scene);
        scene.agent.sh(&format!("scratchpad pad post {} {post}", scene.pad)).ok();
        let relay = scene.await_status("the post", |relay| relay["watching"][0]["last"] == 3);
        assert_eq!(relay["watching"][0]["tasks"][0]["state"], state, "{post}");
    }
}
