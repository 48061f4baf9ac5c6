//! `scratchpad status`. The commands that it suggests are run, to show that they work.

use crate::support::{Do::*, *};
use nix::sys::signal::Signal::{SIGKILL, SIGSTOP, SIGTERM};

/// Waits for a line with this label and text, and returns its command.
#[track_caller]
fn await_row(home: &Home, label: &str, text: &str) -> String {
    let fits = |line: &&str| line.starts_with(label) && line.contains(text);
    let all = until(text, || home.sh("scratchpad status").ok(), |all| all.lines().any(|line| fits(&line)));
    all.lines().find(fits).unwrap().rsplit("  ").next().unwrap().into()
}

fn assign(scene: &Scene) {
    let post =
        format!("scratchpad pad post {} --as lead --task-open --to me --title 'Export as CSV' Please", scene.pad);
    scene.home.sh(&post).ok();
}

#[test]
fn a_dialog_a_pause_and_a_silent_relay_need_you() {
    let scene = Scene::new(Layout::Codex).detach("");
    await_row(&scene.home, "1 agent is fine", "1 at the prompt");
    scene.agent.tell([Open(Overlay::Menu)]);
    assert_eq!(await_row(&scene.home, "NEEDS YOU", "at a dialog for"), "scratchpad relay attach api");
    scene.agent.tell([Close]);
    scene.home.sh("scratchpad relay hold api").ok();
    scene.post();
    scene.home.sh(&await_row(&scene.home, "NEEDS YOU", "paused, with unread")).ok();
    scene.expect_wake(1);
    process::signal(scene.relay_pid(), SIGSTOP);
    scene.home.sh(&await_row(&scene.home, "NEEDS YOU", "does not answer")).ok();
    await_row(&scene.home, "1 agent is fine", "");
}

#[test]
fn a_task_stalls_is_blocked_and_gets_done() {
    let scene = Scene::new(Layout::Codex);
    scene.home.set("timings.stall", "200ms");
    let scene = scene.detach("");
    scene.agent.tell([Obey(String::new())]);
    assign(&scene);
    assert_eq!(await_row(&scene.home, "STALLED", "prodded twice"), "scratchpad relay screen api");
    let report = |status| format!("scratchpad pad post {} --task 1 --status {status} --title 'No key' Text", scene.pad);
    scene.agent.sh(&report("blocked")).ok();
    assert_has(&scene.home.sh(&await_row(&scene.home, "NEEDS YOU", "me blocked: No key")).ok(), "Please");
    assert_has(&scene.home.sh(&await_row(&scene.home, "NEEDS YOU", "standstill")).ok(), "blocked");
    scene.agent.sh(&report("done")).ok();
    await_row(&scene.home, "DONE", "Export as CSV (me, ");
    assert_has(&scene.home.sh("scratchpad status --since 1h").ok(), "api  prodded");
}

#[test]
fn a_usage_limit_and_a_failed_login_show() {
    let cases = [
        ("\"usage_limit_exceeded\"", "LIMITED", "no reset time"),
        (r#"{"http_status_code":401}"#, "NEEDS YOU", "failed: login"),
    ];
    for (error, label, text) in cases {
        let (mut scene, id) = (Scene::new(Layout::Codex), "11111111-2222-4333-8444-555555555555");
        scene.agent = Agent::new(&scene.home, "codex", Layout::Codex);
        let record = format!(r#"{{"payload":{{"type":"task_complete","error":{{"codex_error_info":{error}}}}}}}"#);
        let (scene, file) = (scene.detach(""), format!(".codex/sessions/2027/01/02/rollout-x-{id}.jsonl"));
        scene.agent.tell([Turn(true)]);
        scene.agent.sh(&format!("CODEX_THREAD_ID={id} scratchpad pad read {}", scene.pad)).ok();
        until(
            "the conversation",
            || scene.home.sh("cat .local/state/scratchpad/launches/*/*").out,
            |it| it.contains(id),
        );
        scene.home.write(&file, record + "\n");
        scene.agent.tell([Turn(false)]);
        await_row(&scene.home, label, text);
    }
}

#[test]
fn every_way_of_dying_shows_with_a_command_that_brings_the_agent_back() {
    let scene = Scene::new(Layout::Codex).detach("");
    assign(&scene);
    scene.expect_wake(1);
    process::signal(scene.agent.launch(1).pid, SIGKILL);
    await_row(&scene.home, "EXITED", "owns T1");
    scene.home.sh(&await_row(&scene.home, "EXITED", "SIGKILL")).ok();
    scene.agent.launch(2);
    process::signal(scene.relay_pid(), SIGKILL);
    scene.home.sh(&await_row(&scene.home, "EXITED", "its relay was killed, owns T1")).ok();
    scene.agent.launch(3);
    assert_lacks(&scene.home.sh("scratchpad status").ok(), "EXITED");
    scene.home.sh("scratchpad relay stop api").ok();
    scene.home.sh(&await_row(&scene.home, "EXITED", "me has no relay")).ok();
    scene.await_status("its task", |relay| relay["watching"][0]["tasks"][0]["task"] == 1);
}

#[test]
fn a_forged_name_stays_out_of_commands_and_a_protected_pad_keeps_its_titles() {
    let home = Home::new();
    let name = Some("x; touch y".into());
    let forged = scratchpad_proto::Status { pid: 7, name, machine: Some("\x1b[2J".into()), ..Default::default() };
    let frame = scratchpad_proto::encode(&scratchpad_proto::Reply::Status(forged.into())).unwrap();
    home.write(".scratchpad/relays/7-abc.status", frame);
    let pad = home.sh("scratchpad pad create --as lead --title Plan --protect --json Text").json();
    let post = format!("scratchpad pad post {} --password {} --title Secret Text", pad["ref"], pad["password"]);
    home.sh(&format!("{post} --as lead --task-open --to me && {post} --as me --task 1 --status done")).ok();
    await_row(&home, "DONE", "in a protected pad");
    assert_eq!(await_row(&home, "EXITED", "killed"), "scratchpad doctor --fix");
    let all = home.sh("scratchpad status; scratchpad status --json").ok();
    ["Secret", "touch", "\x1b"].into_iter().for_each(|part| assert_lacks(&all, part));
}

#[test]
fn it_fits_a_screen_and_says_what_is_left_out() {
    let home = Home::new();
    let post = format!("scratchpad pad post {} --as lead --task-open --title Work Text", home.pad());
    home.sh(&format!("for n in $(seq 40); do {post} --to w$n; done")).ok();
    let terminal = Terminal::run_sized(&home, "scratchpad status", 24, 80);
    terminal.finish();
    let screen = terminal.output();
    assert!(screen.lines().count() < 24 && screen.lines().all(|line| line.chars().count() <= 80), "{screen}");
    let left_out = 40 - screen.matches("has no relay").count();
    assert_has(&screen, &format!("not shown: {left_out} EXITED; see: scratchpad status | less"));
    assert_eq!(home.sh("scratchpad status").ok().matches("EXITED").count(), 40);
}

#[test]
fn a_task_that_waits_shows_while_a_teammate_is_stuck() {
    let scene = Scene::new(Layout::Codex).detach("");
    let other = Agent::new(&scene.home, "fake", Layout::Codex);
    scene.agent.tell([Obey(String::new())]);
    assign(&scene);
    scene.agent.await_prompts(1);
    scene.agent.sh(&format!("scratchpad pad post {} --to lead --title Format 'Which?'", scene.pad)).ok();
    scene.home.sh(&format!("scratchpad exec --detach --join {} --as other -- {other}", scene.pad)).ok();
    other.tell([Open(Overlay::Menu)]);
    assert_has(&scene.home.sh(&await_row(&scene.home, "STALLED", "and nobody works")).ok(), "lead");
}

#[test]
fn a_lead_that_died_with_its_relay_shows_until_it_is_back() {
    let scene = Scene::new(Layout::Codex);
    let member = format!("name = 'api'\ncommand = '{}'\npads = [{{ ref = '{}' }}]", scene.agent, scene.pad);
    scene.home.write("night shift.toml", format!("[[agent]]\n{member}"));
    scene.home.sh("scratchpad up 'night shift.toml'").ok();
    process::signal(scene.relay_pid(), SIGTERM);
    until("no relay", || scene.home.relays(), Vec::is_empty);
    scene.post();
    scene.home.sh(&format!("cd / && {}", await_row(&scene.home, "EXITED", "SIGTERM"))).ok();
    scene.home.sh("scratchpad relay stop api").ok();
    assert_eq!(scene.home.sh("scratchpad status").ok(), "no agent is running\n");
}

#[test]
fn a_notify_command_that_fails_needs_you() {
    let scene = Scene::new(Layout::Codex);
    scene.home.set("notify_command", "no-such-program");
    let scene = scene.detach("");
    scene.agent.send([Exit(3)]);
    let command = await_row(&scene.home, "NEEDS YOU", "notify_command failed: exit status: 127");
    assert_has(&scene.home.sh(&command).ok(), "alert: exited");
}

#[test]
fn a_question_needs_you_until_it_is_answered_and_an_acknowledgement_never_does() {
    let scene = Scene::new(Layout::Codex).detach("");
    let (home, pad) = (&scene.home, &scene.pad);
    let post = |author: &str, flags: &str| home.sh(&format!("scratchpad pad post {pad} --as {author} {flags}")).ok();
    post("qa", "--to Operator --title 'Ship it?' 'All is green.'");
    assert_has(&home.sh(&await_row(home, "NEEDS YOU", "qa asks you: Ship it?")).ok(), "All is green.");
    let refusal = scene.agent.sh(&format!("scratchpad pad dismiss {pad} 2 2>&1 || true")).ok();
    assert_has(&refusal, "only the operator");
    post("operator", "--to qa --title Yes Yes.");
    post("qa", "--to operator --title Thanks 'Shipped, thanks.'");
    assert!(!home.sh("scratchpad status").ok().contains("asks you"));
    assert_has(&home.sh(&format!("scratchpad pad dismiss {pad} 2")).err, "not an open question");
    post("qa", "--task-open --to operator --title 'Sign the contract' Please.");
    await_row(home, "NEEDS YOU", "your task: Sign the contract");
}
