//! Hosts that users add or change.

use crate::files_in;
use crate::support::{Agent, Do, Home, Layout, assert_has, nudge};
use serde_json::{Value, json};

const QUILL: &str = include_str!("quill.toml");
const QUILL_FILE: &str = ".config/scratchpad/hosts/quill.toml";
const ID: &str = "0199aaaa-bbbb-7ccc-8ddd-eeeeffff0000";

#[test]
fn one_file_adds_a_host_that_is_set_up_woken_hooked_and_resumed() {
    let home = Home::new();
    home.write(QUILL_FILE, format!("\u{feff}{}", QUILL.replace('\n', "\r\n")));
    home.sh("scratchpad setup quill").ok();
    assert_has(&home.read(".quill/skills/scratchpad/SKILL.md"), "name: scratchpad");
    assert_has(&home.read(".quill/pads.rules"), "\nallow scratchpad pad post\n");
    let installed: Value = serde_json::from_str(&home.read(".quill/settings.json")).unwrap();

    let (agent, pad) = (Agent::new(&home, "quill", Layout::Bordered), home.pad());
    home.write("own.json", r#"{"theme":"dark"}"#);
    home.export("QUILL_SETTINGS", "own.json");
    home.sh(&format!("scratchpad exec --log --detach --name api --join {pad} --as me -- {agent} --ink blue hello"))
        .ok();
    let launch = agent.launch(1);
    let writable =
        ["projects", "relays"].map(|name| format!("--writable={}/{name}", home.path(".scratchpad").display()));
    assert_eq!((&launch.arguments[..2], &*launch.environment["QUILL_DAEMON"]), (&writable[..], "off"));
    let settings: Value = serde_json::from_str(&home.read(&launch.environment["QUILL_SETTINGS"])).unwrap();
    assert_eq!((&settings["theme"], &settings["on"]["rest"]), (&json!("dark"), &installed["scripts"]["on"]["tool"]));
    assert_eq!(settings["shell"]["variables"]["SCRATCHPAD_RELAY"], launch.environment["SCRATCHPAD_RELAY"]);

    home.post(&pad);
    assert_eq!(agent.await_prompts(1), [nudge(&pad, 1)]);
    agent.sh(&format!("scratchpad pad read {pad} --since 1")).ok();

    let fire = |event: &str| {
        let command = installed["scripts"]["on"][event][0]["run"].as_str().unwrap();
        agent.sh(&format!("echo '{}' | {command}", json!({ "kind": event, "thread": { "id": ID } }))).ok()
    };
    // Another host's file is only half written.
    home.write(".config/scratchpad/hosts/draft.toml", "commands = [");
    assert_eq!(fire("begin"), "");
    home.sh("rm .config/scratchpad/hosts/draft.toml").ok();
    agent.tell([Do::Turn(true)]);
    home.post(&pad);
    home.await_relay("api", "the second post", |relay| relay["watching"][0]["last"] == 3);
    let pointer = format!("new activity — run: scratchpad pad read {pad} --since 2");
    assert_eq!(fire("tool"), format!("{}\n", json!({ "remark": pointer })));

    home.write(&format!(".quill/threads/{ID}.txt"), "");
    home.sh("scratchpad relay restart api").ok();
    assert_eq!(agent.launch(2).arguments[2..], ["--thread", ID, "--ink", "blue"]);

    home.sh("scratchpad setup quill --undo").ok();
    let left: Vec<_> = files_in(&home).into_iter().filter(|file| file.starts_with(".quill")).collect();
    assert_eq!(left, [format!(".quill/threads/{ID}.txt")]);
}

#[test]
fn the_config_is_laid_over_a_host_file_and_that_over_the_built_in_table() {
    let home = Home::new();
    home.write(".config/scratchpad/hosts/codex.toml", "commands = ['from-file']");
    assert_has(&home.sh("scratchpad setup codex").ok(), "exec -- from-file");
    home.sh("scratchpad setup codex --undo").ok();
    home.set("hosts.codex.commands", toml_edit::Array::from_iter(["from-config"]));
    assert_has(&home.sh("scratchpad setup codex").ok(), "exec -- from-config");
}

#[test]
fn a_table_that_would_fail_later_is_refused_at_once_with_its_file_and_key() {
    let home = Home::new();
    for (keys, cause) in [
        ("resume.variable = 'X'", "resume.arguments is missing"),
        ("resume = { arguments = ['-r'], new = ['--new'] }", "resume.new"),
        ("resume = { arguments = ['-r'], variable = '$X' }", "resume.variable"),
        ("resume = { arguments = ['-r'], stored = '~/[{id}' }", "resume.stored is not a glob"),
        ("resume = { arguments = ['-r'], stored = '${X}/{id}' }", "${NAME:-default}"),
        ("resume = { arguments = ['-r'], open_file = true }", "resume.stored is missing"),
        ("resume = { arguments = ['-r'], stored = '/{id}', root_id = 'a.b' }", "resume.root_id"),
        ("resume.arguments = ['-r', '{ID}']", "resume.arguments has {ID}; it takes {id}"),
        ("resume = { arguments = ['-r'], stored = '~/{uuid}.json' }", "resume.stored has {uuid}"),
        ("resume = { arguments = ['-r'], stored = '$HOME/{id}' }", "as ~ or"),
        ("launch.arguments = ['--write={folders}']", "launch.arguments has {folders}"),
        ("prompt.bold = false", "replaces it whole"),
        ("commands = ['python3 wren.py']", "commands takes"),
        ("commands = ['/usr/bin/claude']", "commands takes"),
        ("busy_titles = ['']", "busy_titles"),
        ("paste_limit = 0", "paste_limit"),
        ("output_limit = 5", "output_limit"),
        ("output_lines = 5", "output_lines must"),
        ("output_lines = 500\noutput_limit = 0", "output_lines needs"),
        ("resume = { arguments = ['-r'], id = 'any' }", "`uuid` or `word`"),
        ("launch.inline.A.lists.b = ['{folder}']", "launch.inline has {folder}"),
        ("hook.events.A = 'approval_wanted'", "hook.approval"),
        ("launch = 'gemini'", "one of: claude, codex"),
        ("launch.argumets = []", "argumets"),
        ("launch.environment.SCRATCHPAD_RELAY = 'x'", "launch.environment"),
        ("launch.settings.contents = {}", "either `option`"),
        ("launch.settings = { option = '-s', contents.a = '{folder}' }", "has {folder}"),
        ("hook = { events.A = 'tool_done', entry = '{command}' }", "tool_finished"),
        ("hook = { events.A = 'tool_finished', entry = 'x' }", "hook.entry"),
        ("hook = { events.A = 'tool_finished', entry = '{command}', output = 'x' }", "hook.output"),
        ("hook = { events.A = 'tool_finished', listener = 'x' }", "\"SessionStart\", which `hook.events`"),
        ("setup = {}", "writes nothing"),
        ("setup.skills = 'skills'", "setup takes paths"),
        ("setup.settings = { file = '~/s', approvals_at = 'a' }", "setup.approval"),
        ("setup.rules = { file = '~/r', text = 'x' }", "{stamp}"),
    ] {
        for (file, text) in [("config.toml", format!("[hosts.claude]\n{keys}")), ("hosts/claude.toml", keys.into())] {
            let path = format!(".config/scratchpad/{file}");
            home.write(&path, text);
            let error = home.sh("scratchpad exec -- true").exits(1);
            assert_has(&error, &format!("{path}: hosts.claude"));
            assert_has(&error, cause);
            home.write(&path, "");
        }
    }
    for (text, cause) in [
        ("[hosts.mine]\ncommands = ['mine']", "take that out"),
        ("prompt = { marks = ['>'], column = 2 }\noutcome.rules = []", "needs `resume.stored`"),
        ("prompt = { marks = ['>'], column = 2 }\ncommands = ['codex']", "codex and mine both name codex"),
    ] {
        home.write(".config/scratchpad/hosts/mine.toml", text);
        assert_has(&home.sh("scratchpad doctor").ok(), cause);
    }
    home.write(".config/scratchpad/hosts/two words.toml", QUILL);
    assert_has(&home.sh("scratchpad doctor").ok(), "into a shell command");
}

#[test]
fn setup_names_the_hosts_that_it_can_prepare() {
    let home = Home::new();
    home.write(QUILL_FILE, QUILL);
    assert_has(&home.sh("scratchpad setup vim").exits(1), "claude, codex, copilot, gemini, opencode, pi, quill");
}
