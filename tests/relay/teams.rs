//! `team init`, and what `up` does about the pad, roles, setup, prompts and readiness.

use crate::restarts::save_conversation;
use crate::support::{Do::*, *};
use serde_json::{Value, json};

pub const PAD: &str = "[pad]\ntitle = 'Shop'\n";
/// It stays dormant, so `up` has no start to wait for.
pub const HELPER: &str = "[[agent]]\nname = 'helper'\ncommand = 'cat'\nstart = 'on-demand'\n";

fn up(home: &Home, options: &str) -> Value {
    home.sh(&format!("scratchpad --json up {options}")).json()
}

fn pad_of(reports: &Value) -> Pad {
    Pad(reports[0]["pad"].as_str().unwrap().into())
}

fn pad_count(home: &Home) -> usize {
    home.sh("ls .scratchpad/projects/*/*.md").ok().lines().count()
}

fn with_lead(before: &str, arguments: &str) -> (Home, Agent) {
    let home = Home::new();
    let agent = Agent::new(&home, "claude", Layout::Claude);
    home.write("team.toml", format!("{before}[[agent]]\nname = 'lead'\ncommand = '{agent} {arguments}'\n"));
    (home, agent)
}

fn edit(home: &Home, from: &str, to: &str) {
    assert_has(&home.read("team.toml"), from);
    home.write("team.toml", home.read("team.toml").replace(from, to));
}

/// Runs `team init` where only these agents are installed. Each leaves a file behind if it is started.
fn init(home: &Home, programs: &[&str]) -> Ran {
    for program in programs {
        home.write(&format!("bin/{program}"), "#!/bin/sh\necho > \"$HOME/was-started\"\n");
    }
    home.sh("find bin -type f -exec chmod +x {} +; PATH=$HOME/bin scratchpad team init")
}

#[test]
fn init_names_the_installed_agents_without_starting_them_and_overwrites_nothing() {
    for (installed, expected) in [
        (&["codex"][..], ["codex", "codex", "codex"]),
        (&["codex", "claude"], ["claude", "codex", "codex"]),
        (&["pi", "gemini", "copilot", "codex"], ["codex", "gemini", "copilot"]),
    ] {
        let home = Home::new();
        assert_has(&init(&home, installed).ok(), "scratchpad up");
        let written = home.read("team.toml");
        let file: toml::Table = written.parse().unwrap();
        let key = |key: &str| [0, 2, 3].map(|index| file["agent"][index].get(key).and_then(|it| it.as_str()));
        assert_eq!(key("command"), expected.map(Some));
        assert_eq!(key("start"), [None, Some("on-demand"), Some("on-demand")]);
        assert!(!written.contains("worktree") && !home.path("was-started").exists());
        assert_has(&init(&home, &["claude"]).exits(1), "team.toml exists");
        assert_eq!(home.read("team.toml"), written);
    }
}

#[test]
fn init_and_up_say_what_is_missing() {
    let home = Home::new();
    assert_has(&init(&home, &[]).exits(1), "no agent is installed: none of claude, codex, gemini");
    assert_has(&home.sh("scratchpad up").exits(1), "`scratchpad team init` writes one");
}

#[test]
fn init_up_and_say_reach_the_lead_in_any_folder() {
    let commit = "git init -q; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m first";
    for (repository, branch) in
        [("", Value::Null), ("git init -q", Value::Null), (commit, json!("scratchpad/builder1"))]
    {
        let home = Home::new();
        let agent = Agent::new(&home, "claude", Layout::Claude);
        home.write("bin/claude", format!("#!/bin/sh\nexec {agent} \"$@\"\n"));
        let folder = r#"'it is "ours" \ é'"#;
        home.sh(&format!("chmod +x bin/claude; mkdir {folder}; cd {folder}\n{repository}")).ok();
        home.provide("git");
        home.sh(&format!("cd {folder}; PATH=$HOME/bin scratchpad team init")).ok();
        let reports = up(&home, &format!("{folder}/team.toml"));
        assert_eq!((&reports[1]["state"], &reports[1]["branch"]), (&json!("dormant"), &branch));
        assert_eq!(reports[2]["state"], "dormant");
        home.sh(&format!("cd {folder}; mkdir below; cd below; scratchpad say 'Add CSV export'")).ok();
        assert_eq!(agent.await_prompts(1), [nudge(&pad_of(&reports), 1)]);
    }
}

#[test]
fn the_pad_is_made_once_across_racing_ups_down_and_a_reboot() {
    let home = Home::new();
    home.write("team.toml", format!("{PAD}project = 'shop'\n{HELPER}"));
    home.write(".scratchpad/_rules.md", "- Be short.\n");
    let raced = home.sh("for _ in 1 2 3 4; do scratchpad up & done; wait").ok();
    let count = |part| raced.matches(part).count();
    assert_eq!([count("(new)"), count("helper: its relay started"), count("already running")], [1, 1, 3], "{raced}");
    let pad = pad_of(&up(&home, ""));
    assert!(pad.0.starts_with("shop-"));
    home.sh("scratchpad down").ok();
    assert_eq!(pad_of(&up(&home, "./bin/../team.toml")).0, pad.0);
    home.kill_everything();
    until("no relay", || home.relays(), Vec::is_empty);
    assert_eq!((pad_of(&up(&home, "")).0, pad_count(&home)), (pad.0.clone(), 1));
    assert_eq!(home.relays()[0]["watching"][0]["ref"], pad.0);
}

#[test]
fn the_pad_is_followed_into_its_successor_and_replaced_once_deleted() {
    let home = Home::new();
    home.write(
        ".scratchpad/scratchpad.config.json",
        r#"{"type":"scratchpad","version":1,"limits":{"max_sections_per_pad":4}}"#,
    );
    home.write("team.toml", format!("{PAD}{HELPER}"));
    let first = pad_of(&up(&home, ""));
    until("a successor", || home.post(&first), |()| pad_count(&home) == 2);
    // Before `up` has heard of the successor.
    home.sh(&format!("scratchpad pad delete {first} --yes")).ok();
    let reports = up(&home, "");
    let second = pad_of(&reports);
    assert_eq!((&reports[0]["result"], pad_count(&home)), (&json!("already running"), 1));
    assert_ne!(second.0, first.0);
    let is_on =
        |pad: &Pad| home.relays()[0]["watching"].as_array().unwrap().iter().map(|it| &it["ref"]).eq([&json!(pad.0)]);
    home.sh("scratchpad down; scratchpad up").ok();
    assert!(is_on(&second), "{:?}", home.relays());

    home.sh(&format!("scratchpad pad delete {second} --yes")).ok();
    let ran = home.sh("scratchpad up");
    assert_has(&ran.err, &format!("{second} was deleted"));
    assert_has(&ran.ok(), "differs from the file in: pads");
    assert!(is_on(&pad_of(&up(&home, "--restart"))) && pad_count(&home) == 1);
}

#[test]
fn a_new_pad_wakes_nobody() {
    let (home, lead) = with_lead(&format!("{PAD}{HELPER}"), "");
    let pad = pad_of(&up(&home, ""));
    home.sh("scratchpad relay wait lead --until at_prompt").ok();
    home.post(&pad);
    assert_eq!(lead.await_prompts(1), [nudge(&pad, 1)]);
    assert_eq!(home.await_relay("helper", "the post", |it| it["watching"][0]["last"] == 2)["agent"], "dormant");
}

#[test]
fn a_brief_is_read_by_those_that_run_and_is_posted_once() {
    let (home, lead) = with_lead(&format!("{PAD}brief = 'Ship on Friday.'\n{HELPER}"), "");
    let pad = pad_of(&up(&home, ""));
    assert_eq!(lead.await_prompts(1), [nudge(&pad, 0)]);
    assert_eq!(home.await_relay("helper", "the brief", |it| it["watching"][0]["last"] == 1)["agent"], "dormant");
    edit(&home, "Friday", "Monday");
    assert_has(&home.sh("scratchpad up").exits(0), "the brief has changed");
    let read = lead.sh(&format!("scratchpad pad read {pad}")).ok();
    assert!(read.contains("Ship on Friday.") && !read.contains("Monday"), "{read}");
}

#[test]
fn a_role_file_takes_effect_at_up_and_only_then() {
    let (home, lead) = with_lead(PAD, "");
    home.write(
        "team.toml",
        format!("\u{feff}{}role_file = 'roles/lead.md'", home.read("team.toml").replace('\n', "\r\n")),
    );
    home.write("roles/lead.md", "\u{feff}You plan.\r\nYou merge.\r\n");
    home.sh("cd roles; scratchpad up ../team.toml").ok();
    home.write("roles/lead.md", "You rest.");
    assert_eq!(lead.sh("scratchpad --json whoami").json()["role"], "You plan.\nYou merge.");
    assert_eq!(up(&home, "")[0]["result"], "already running; it is told its new role or teammates");
    assert_eq!(lead.sh("scratchpad --json whoami").json()["role"], "You rest.");
    home.sh("rm roles/lead.md; scratchpad down").ok();
}

#[test]
fn a_faulty_key_is_named_and_nothing_is_made() {
    let home = Home::new();
    home.write("long.md", "x".repeat(4001));
    home.write("binary.md", b"\xff\xfe");
    let plain = "[[agent]]\nname = 'a'\ncommand = 'cat'\n";
    for (file, complaint) in [
        (format!("{PAD}{HELPER}role = 'a'\nrole_file = 'long.md'"), "keep one"),
        (format!("{PAD}{HELPER}role_file = 'long.md'"), "4001 bytes, and the most is 4000"),
        (format!("{PAD}{HELPER}role_file = 'none.md'"), "role_file of helper"),
        (format!("{PAD}{HELPER}role_file = 'binary.md'"), "UTF-8"),
        (format!("{PAD}{HELPER}stop_after = 'soon'"), "not a duration"),
        (format!("{PAD}{HELPER}stop_after = '0'"), "above 0"),
        (format!("{PAD}{plain}fresh = true"), "need start = \"on-demand\""),
        (format!("{PAD}{plain}stop_after = '1m'"), "need start = \"on-demand\""),
        (format!("{PAD}{plain}start = 'later'"), "on-demand"),
        (HELPER.into(), "nothing could start it"),
        (format!("{PAD}titel = 'x'\n{HELPER}"), "titel"),
        (format!("{PAD}project = 'My Shop'\n{HELPER}"), "not a project name"),
        (format!("[pad]\ntitle = ' '\n{HELPER}"), "title"),
        (format!("{PAD}{}", plain.replace("'a'", "'operator'")), "the operator's name"),
        (format!("{PAD}{}", plain.replace("'a'", "'scratchpad'")), "reserved"),
    ] {
        home.write("team.toml", &file);
        assert_has(&home.sh("scratchpad up").exits(1), complaint);
        assert!(home.relays().is_empty() && !home.path(".scratchpad/projects/default").exists(), "{file}");
    }
}

#[test]
fn up_ends_with_who_is_ready_dormant_at_a_dialog_or_failed() {
    let (home, _lead) = with_lead(&format!("{PAD}{HELPER}stop_after = '90s'\nfresh = true\n"), "");
    let asking = Agent::new(&home, "claude", Layout::Claude);
    asking.at_start([Open(Overlay::Menu)]);
    let more = format!(
        "[[agent]]\nname = 'asking'\ncommand = '{asking}'\n\
         [[agent]]\nname = 'late'\ncommand = ['sh', '-c', 'sleep 1; echo no such model; exit 3']\n{}",
        HELPER.replace("helper", "absent").replace("cat", "no-such-agent")
    );
    home.write("team.toml", home.read("team.toml") + &more);
    let ran = home.sh("scratchpad up");
    assert_eq!(ran.code, Some(1));
    assert_has(
        &ran.out,
        "\n\nready: lead\ndormant until addressed: helper\n\
         needs an attach: asking: at a dialog or an unknown screen: scratchpad relay attach asking\n\
         failed: late: exited: code 3; no such model\nfailed: absent: cannot run no-such-agent",
    );
    let reports: Value = serde_json::from_str(&home.sh("scratchpad --json up").out).unwrap();
    let states: Vec<_> = (0..5).map(|index| json!([reports[index]["state"], reports[index]["ok"]])).collect();
    let expected =
        json!([["dormant", true], ["ready", true], ["needs_attach", true], ["failed", false], ["failed", false]]);
    assert_eq!((json!(states), &reports[2]["command"]), (expected, &json!("scratchpad relay attach asking")));
    assert!(asking.presses().is_empty());
}

#[test]
fn missing_setup_is_offered_at_a_terminal_and_named_elsewhere() {
    let (home, _lead) = with_lead(PAD, "");
    home.write("team.toml", home.read("team.toml") + "start = 'on-demand'");
    assert_has(&home.sh("scratchpad up").exits(0), "run `scratchpad setup claude`");
    assert!(Terminal::run(&home, "scratchpad up 2> log").finish().success());
    for (answer, is_set_up) in [("\r", false), ("y\r", true)] {
        let terminal = Terminal::run(&home, "scratchpad up");
        assert_has(&terminal.await_output("Set claude up now?"), ".claude/settings.json");
        terminal.press(answer);
        assert!(terminal.finish().success());
        assert_eq!(home.path(".claude/settings.json").exists(), is_set_up);
    }
    assert_eq!(home.sh("scratchpad up").exits(0), "");
}

#[test]
fn an_initial_prompt_is_given_until_the_host_has_saved_a_conversation() {
    for (host, layout) in [("claude", Layout::Claude), ("codex", Layout::Codex)] {
        let home = Home::new();
        let agent = Agent::new(&home, host, layout);
        agent.at_start([Open(Overlay::Menu)]);
        home.write("team.toml", format!("[[agent]]\nname = 'lead'\ncommand = '{agent} begin'"));
        home.sh("scratchpad up && scratchpad down && scratchpad up && scratchpad relay restart lead").ok();
        assert!((1..=3).all(|nth| agent.launch(nth).arguments.contains(&"begin".into())), "{:?}", agent.launches());
    }
}

#[test]
fn an_edited_prompt_and_fresh_are_applied_or_said_not_to_be() {
    let (home, lead) = with_lead("", "begin");
    up(&home, "");
    let id = save_conversation(&home, &lead.launch(1));
    edit(&home, "begin", "review");
    let result = |options| up(&home, options)[0]["result"].as_str().unwrap().to_owned();
    assert_has(&result("--restart"), "restarted; its edited prompt was not sent");
    assert!(lead.launch(2).arguments.contains(&id));
    assert_has(&result("--fresh"), "nothing was applied; `up --fresh --restart`");
    assert_eq!(result("--fresh --restart"), "restarted");
    let arguments = lead.launch(3).arguments;
    assert!(arguments.contains(&"review".into()) && !arguments.contains(&id), "{arguments:?}");
}
