//! `relay stop`, `relay restart`, `--restart on-failure`, and teams.

use crate::support::{Do::*, *};
use std::os::unix::fs::PermissionsExt;

/// Writes the file in which Claude would keep the conversation that this launch was given, and returns its id.
pub fn save_conversation(home: &Home, launch: &Launch) -> String {
    let id = launch.arguments.iter().skip_while(|word| *word != "--session-id").nth(1).unwrap();
    home.write(&format!(".claude/projects/any/{id}.jsonl"), "{}");
    id.clone()
}

#[test]
fn stop_ends_the_whole_group_politely_and_then_firmly() {
    let home = Home::new();
    let agent = "(trap '' TERM HUP; echo > ready; exec sleep 999) & trap 'echo > asked; exit' TERM; wait";
    home.write("agent.sh", agent);
    home.sh("scratchpad exec --detach --name api --restart on-failure -- sh agent.sh").ok();
    home.await_file("ready", "\n");
    assert_eq!(home.sh("scratchpad relay stop api").ok(), "stopped api\n");
    assert!(home.path("asked").exists() && home.relay_files().is_empty());
    until("no process", || home.processes(), Vec::is_empty);
}

#[test]
fn restart_keeps_arguments_folder_environment_pads_and_the_learned_mark() {
    let scene = Scene::new(Layout::Bordered);
    let exec = scene.exec("--detach");
    scene.home.sh(&format!("mkdir work; cd work; COLOUR=green {exec} --yolo 'two words'")).ok();
    let scene = scene.recognised();
    scene.post();
    scene.expect_wake(1);
    assert_has(&scene.home.sh("scratchpad relay restart api").exits(0), "cannot resume");
    let (first, second) = (scene.agent.launch(1), scene.agent.launch(2));
    assert_eq!(second.arguments, ["--yolo", "two words"]);
    assert_eq!((second.folder, second.environment), (scene.home.path("work"), first.environment));
    assert!(!process::is_running(first.pid));
    // The new agent never got the first nudge.
    scene.expect_wake(1);
}

#[test]
fn restart_resumes_that_very_conversation_without_its_first_prompt() {
    let home = Home::new();
    let agents = ["a", "b"].map(|name| {
        let agent = Agent::new(&home, "claude", Layout::Claude);
        home.sh(&format!("scratchpad exec --detach --name {name} -- {agent} --dangerously-skip-permissions begin"))
            .ok();
        (save_conversation(&home, &agent.launch(1)), agent)
    });
    home.sh("scratchpad relay restart a").ok();
    let arguments = agents[0].1.launch(2).arguments.join(" ");
    assert_has(&arguments, &format!("--resume {}", agents[0].0));
    assert_has(&arguments, "--dangerously-skip-permissions");
    assert_lacks(&arguments, "begin");
}

#[test]
fn restart_in_a_terminal_keeps_the_terminal() {
    let scene = Scene::running(Layout::Claude);
    scene.home.sh("scratchpad relay restart api").ok();
    scene.agent.launch(2);
    scene.terminal().press("hi\r");
    scene.agent.await_prompts(1);
    scene.post();
    scene.expect_prompts(&["hi", &nudge(&scene.pad, 1)]);
}

#[test]
fn on_failure_restarts_up_to_the_limit_and_then_tells_the_operator() {
    let scene = Scene::new(Layout::Claude);
    scene.home.set("notify_command", r#"echo "$1" > told"#);
    let scene = scene.detach("--restart on-failure --max-restarts 1");
    scene.agent.send([Exit(1)]);
    scene.post();
    scene.agent.launch(2);
    scene.expect_wake(1);
    scene.agent.send([Exit(1)]);
    scene.home.await_file("told", "not started again");
    assert_eq!((&scene.status()["agent"], scene.agent.launches().len()), (&"exited".into(), 2));
}

#[test]
fn on_failure_lets_a_clean_exit_and_a_signal_to_the_relay_stand() {
    let scene = Scene::new(Layout::Claude).launch("--restart on-failure");
    scene.agent.send([Exit(0)]);
    assert!(scene.terminal().finish().success());
    let scene = scene.launch("--restart on-failure");
    process::signal(scene.terminal().pid(), nix::sys::signal::SIGTERM);
    scene.terminal().finish();
    assert_eq!(scene.agent.launches().len(), 2);
}

#[test]
fn a_restart_that_cannot_run_the_agent_says_so() {
    let scene = Scene::new(Layout::Claude).detach("");
    std::fs::remove_file(&scene.agent.program).unwrap();
    assert_has(&scene.home.sh("scratchpad relay restart api").exits(1), "cannot run");
    scene.home.assert_no_relay_files();
}

struct Team {
    agents: [Agent; 2],
    pad: Pad,
    home: Home,
}

impl Team {
    fn up() -> Self {
        let home = Home::new();
        let (pad, agents) = (home.pad(), [(); 2].map(|()| Agent::new(&home, "claude", Layout::Claude)));
        let [api, web] = &agents;
        let file = format!(
            "[[agent]]\nname = 'api'\ncommand = '{api} --model big begin'\nfolder = 'server'\n\
             environment = {{ TOKEN = 'hunter2' }}\npads = [{{ ref = '{pad}', as = 'me' }}]\n\
             [[agent]]\nname = 'web'\ncommand = ['{web}']\n"
        );
        home.write("team.toml", file);
        home.write("server/code", "");
        home.export("API_KEY", "swordfish");
        assert_eq!(home.sh("cd server; scratchpad up ../team.toml").ok().matches("started").count(), 2);
        Self { agents, pad, home }
    }

    fn edit(&self, from: &str, to: &str) {
        let file = self.home.read("team.toml");
        assert_has(&file, from);
        self.home.write("team.toml", file.replace(from, to));
    }

    /// What the command says of each agent.
    fn results(&self, command: &str) -> [String; 2] {
        let outcomes = self.home.sh(&format!("scratchpad --json {command}")).json();
        [0, 1].map(|index| outcomes[index]["result"].as_str().unwrap().into())
    }
}

#[test]
fn up_starts_only_what_is_missing_and_down_stops_all() {
    let team = Team::up();
    let launch = team.agents[0].launch(1);
    assert_eq!((launch.folder, &*launch.environment["TOKEN"]), (team.home.path("server"), "hunter2"));
    team.home.post(&team.pad);
    assert_eq!(team.agents[0].await_prompts(1), [nudge(&team.pad, 1)]);
    team.home.sh("scratchpad relay stop web").ok();
    let [api, web] = team.results("up");
    assert!(api == "already running" && web.starts_with("started"), "{api}; {web}");
    assert_eq!(team.results("down"), ["stopped"; 2]);
    assert_eq!(team.results("down"), ["not running"; 2]);
    until("no process", || team.home.processes(), Vec::is_empty);
}

#[test]
fn up_names_each_difference_and_applies_it_only_with_restart() {
    let team = Team::up();
    let edits = [
        ("command", "--model big".into(), "--model small"),
        ("folder", "'server'".into(), "'.'"),
        ("environment", "hunter2".into(), "hunter3"),
        ("environment", "TOKEN = 'hunter3'".into(), ""),
        ("options", "name = 'api'".into(), "name = 'api'\nrestart = 'on-failure'"),
        ("pads", "as = 'me'".into(), "as = 'you'"),
        ("pads", format!("{{ ref = '{}', as = 'you' }}", team.pad), ""),
    ];
    for (launches, (what, from, to)) in (1..).zip(edits) {
        team.edit(&from, to);
        let [api, web] = team.results("up");
        assert_has(&api, &format!("differs from the file in: {what}; nothing was applied"));
        assert_eq!((&*web, team.agents[0].launches().len()), ("already running", launches));
        assert_has(&team.results("up --restart")[0], "restarted");
        assert_eq!(team.results("up"), ["already running"; 2]);
    }
    assert_eq!(team.home.await_relay("api", "its pads", |_| true)["watching"], serde_json::json!([]));
}

#[test]
fn up_after_a_reboot_resumes_each_conversation_and_what_was_unread() {
    let team = Team::up();
    let ids = team.agents.each_ref().map(|agent| save_conversation(&team.home, &agent.launch(1)));
    let joined_later = team.home.pad();
    team.agents[1].sh(&format!("scratchpad pad join {joined_later} --as me")).ok();
    team.home.kill_everything();
    until("no relay", || team.home.relays(), Vec::is_empty);
    let pads = [&team.pad, &joined_later];
    pads.iter().for_each(|pad| team.home.post(pad));
    assert_eq!(team.results("up"), ["started"; 2]);
    for ((agent, id), pad) in team.agents.iter().zip(ids).zip(pads) {
        let arguments = agent.launch(2).arguments.join(" ");
        assert!(arguments.contains(&format!("--resume {id}")) && !arguments.contains("begin"), "{arguments}");
        assert_eq!(agent.await_prompts(1), [nudge(pad, 1)]);
    }
}

#[test]
fn launch_records_are_private_and_hold_nothing_from_the_environment() {
    let team = Team::up();
    let records = team.home.sh("find .local/state -name api.json -o -name web.json").ok();
    assert_eq!(records.lines().count(), 2);
    for record in records.lines().map(|path| team.home.path(path)) {
        let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(&record), mode(record.parent().unwrap())), (0o600, 0o700));
    }
    team.home.sh("grep -r -D skip -e hunter2 -e swordfish .local .scratchpad").exits(1);
}

#[test]
fn a_faulty_team_file_starts_nothing_and_a_failed_member_does_not_stop_the_rest() {
    let home = Home::new();
    let good = "[[agent]]\nname = 'good'\ncommand = 'cat'\n[[agent]]\n";
    let faults =
        [("name = 'b'\ncommand = 'cat'\ncolour = 1", "colour"), ("name = 'good'\ncommand = 'cat'", "two agents")];
    for (member, complaint) in faults {
        home.write("team.toml", format!("{good}{member}"));
        assert_has(&home.sh("scratchpad up").exits(1), complaint);
        assert!(home.relays().is_empty());
    }
    home.write("team.toml", format!("{good}name = 'bad'\ncommand = 'no-such-agent'"));
    let ran = home.sh("scratchpad up");
    assert!(ran.code == Some(1) && ran.out.contains("cannot run no-such-agent"), "{ran:?}");
    assert_eq!(home.relays().len(), 1);
}

#[test]
fn a_restart_does_not_undo_a_stop() {
    let home = Home::new();
    home.write("agent.sh", "trap 'echo > asked' TERM; echo >> started; while :; do read _; done");
    home.sh("scratchpad exec --detach --name api -- sh agent.sh").ok();
    home.await_file("started", "\n");
    let stop = Terminal::run(&home, "scratchpad relay stop api");
    home.await_file("asked", "\n");
    home.sh("scratchpad relay restart api").exits(1);
    assert!(stop.finish().success());
    assert_eq!((home.read("started"), home.relays()), ("\n".into(), vec![]));
}

#[test]
fn an_agent_of_the_released_version_is_not_started_twice_and_comes_back_from_its_record() {
    let scene = Scene::new(Layout::Codex).detach("");
    process::await_deep_sleep(scene.relay_pid());
    let record = serde_json::json!({
        "command": ["fake"], "folder": "/", "conversation": null, "launched_on": [[scene.pad.to_string(), "old"]],
        "declared": { "options": [], "variables": [] }, "pads": [{ "ref": scene.pad.to_string(), "as": "old", "seen": "" }],
        "learned": null, "ended": null,
    });
    let pid = scene.relay_pid();
    scene.home.sh(r"printf 'SP\0\1\0\0\0\0' > $(ls .scratchpad/relays/*.status)").ok();
    let keep = format!("cat > $(ls .local/state/scratchpad/launches/*/api.json) <<'EOF'\n{record}\nEOF");
    scene.home.sh(&keep).ok();
    let start = format!("scratchpad exec --detach --resume --name api -- {}", scene.agent);
    assert_has(&scene.home.sh(&start).exits(1), &format!("`kill {pid}`"));
    scene.home.kill_everything();
    until("no relay", || scene.home.relays(), Vec::is_empty);
    scene.home.sh(&start).ok();
    assert_eq!(scene.status()["watching"][0]["as"], "old");
}
