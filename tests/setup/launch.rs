use crate::support::Home;
use serde_json::{Value, json};

const ID: &str = "0199aaaa-bbbb-7ccc-8ddd-eeeeffff0000";
/// Keeps its arguments, and a copy of a settings file, which goes when the relay does.
const RECORDER: &str = r#"printf '%s\n' "$@" >arguments; [ "$1" != --settings ] || cp "$2" settings"#;

fn arguments(home: &Home, exec: &[&str], command: &[&str]) -> Vec<String> {
    home.sh(&shlex::try_join([&["scratchpad", "exec"], exec, &["--"], command].concat()).unwrap()).ok();
    home.read("arguments").lines().map(str::to_owned).collect()
}

/// Puts a shell script on the PATH. A child writes it: a descriptor of ours could leak into another test's fork,
/// and a file that is open for writing cannot be run.
fn install(home: &Home, name: &str, script: &str) {
    home.write("source", format!("#!/bin/sh\n{script}\n"));
    home.sh(&format!("install source bin/{name}")).ok();
}

fn home_with(host: &str) -> Home {
    let home = Home::with_default_timings();
    install(&home, host, RECORDER);
    home
}

fn failing_once(first_run: &str) -> String {
    format!("{RECORDER}\n[ -e ran ] && exit 0\ntouch ran\n{first_run}\nexit 1")
}

fn roots(home: &Home, own: &[&str]) -> String {
    let ours = ["projects", "relays"].map(|name| format!("{}/.scratchpad/{name}", home.root().display()));
    let all: Vec<_> = own.iter().copied().chain(ours.iter().map(String::as_str)).collect();
    format!("sandbox_workspace_write.writable_roots={}", json!(all))
}

#[test]
fn codex_gets_its_own_environment_and_two_more_writable_roots() {
    let home = home_with("codex");
    assert_eq!(arguments(&home, &[], &["codex", "hi"]), ["--no-daemon", "hi", "-c", &roots(&home, &[])]);
    home.write(".codex/config.toml", "[sandbox_workspace_write]\nwritable_roots = ['/from/file']");
    let given = arguments(&home, &[], &["codex", "--no-daemon", "--", "-x"]);
    assert_eq!(given, ["--no-daemon", "-c", &roots(&home, &["/from/file"]), "--", "-x"]);
    let given = arguments(&home, &[], &["codex", "-c", "sandbox_workspace_write.writable_roots=['/from/flag']"]);
    assert_eq!(given.last(), Some(&roots(&home, &["/from/flag"])));
}

#[test]
fn only_a_trusted_project_adds_writable_roots() {
    let home = home_with("codex");
    home.write("project/.codex/config.toml", "sandbox_workspace_write.writable_roots = ['/from/project']");
    let command = ["codex", "-C", "project"];
    assert_eq!(arguments(&home, &[], &command).last(), Some(&roots(&home, &[])));
    home.write(".codex/config.toml", format!("projects.'{}/project'.trust_level = 'trusted'", home.root().display()));
    assert_eq!(arguments(&home, &[], &command).last(), Some(&roots(&home, &["/from/project"])));
}

#[test]
fn the_relays_address_is_on_codexs_command_line_only_if_its_environment_is_filtered() {
    let home = home_with("codex");
    for (policy, filtered) in [("inherit=all", false), ("inherit=core", true), ("exclude=['SCRATCH*']", true)] {
        let given = arguments(&home, &[], &["codex", "-c", &format!("shell_environment_policy.{policy}")]);
        assert_eq!(given.iter().any(|word| word.contains("set.SCRATCHPAD_RELAY=")), filtered, "{policy}");
    }
}

#[test]
fn claude_gets_one_settings_file_with_the_users_own_folded_in() {
    let home = home_with("claude");
    let own = r#"{"env":{"MINE":"1"},"sandbox":{"filesystem":{"allowWrite":["/mine"]}}}"#;
    home.write("own.json", format!("\u{feff}{own}"));
    for own in [own, "own.json"] {
        let given = arguments(&home, &[], &["claude", "--model", "opus", "--settings", own, "hi"]);
        assert_eq!(given[2..], ["--model", "opus", "hi"]);
        let settings: Value = serde_json::from_str(&home.read("settings")).unwrap();
        assert_eq!(settings["env"]["MINE"], "1");
        assert!(settings["env"]["SCRATCHPAD_RELAY"].as_str().unwrap().contains(".sock#"));
        let writable = settings["sandbox"]["filesystem"]["allowWrite"].as_array().unwrap();
        assert_eq!((&writable[0], writable.len()), (&json!("/mine"), 3));
        for event in ["SessionStart", "Stop"] {
            let command = &settings["hooks"][event][0]["hooks"][0]["command"];
            assert_eq!(command, "scratchpad inbox --hook claude 2>/dev/null || true");
        }
    }
    assert!(home.sh("scratchpad exec -- claude --settings '{oops'").exits(1).contains("--plain"));
}

#[test]
fn plain_adds_nothing() {
    for host in ["claude", "codex", "gemini"] {
        assert_eq!(arguments(&home_with(host), &["--plain", "--name", "api"], &[host, "hi"]), ["hi"]);
    }
}

#[test]
fn a_restart_keeps_the_flags_drops_the_prompt_and_names_the_conversation_that_the_hook_reported() {
    for (host, first, stored, again) in [
        ("claude", &["--model", "m", "hi"][..], format!(".claude/projects/p/{ID}.jsonl"), "--resume"),
        ("codex", &["--model", "m", "hi"], format!(".codex/sessions/2027/01/02/rollout-x-{ID}.jsonl"), "resume"),
        ("gemini", &["--model", "m", "-i", "hi"], ".gemini/tmp/p/chats/session-x-0199aaaa.jsonl".into(), "--resume"),
    ] {
        let home = Home::with_default_timings();
        home.write(&stored, "");
        let report = format!(
            r#"echo '{{"hook_event_name":"SessionStart","session_id":"{ID}"}}' | scratchpad inbox --hook {host}"#
        );
        install(&home, host, &failing_once(&report));
        let given = arguments(&home, &["--restart", "on-failure"], &[&[host], first].concat());
        assert!(given.windows(4).any(|words| words == [again, ID, "--model", "m"]), "{given:?}");
        assert!(!given.iter().any(|word| ["hi", "-i", "--session-id"].contains(&word.as_str())), "{given:?}");
    }
}

#[test]
fn a_codex_subagents_command_does_not_make_it_the_conversation() {
    let (home, subagent) = (Home::with_default_timings(), ID.replace("0000", "1111"));
    for id in [ID, &subagent] {
        let first_line = json!({ "payload": { "session_id": ID } }).to_string();
        home.write(&format!(".codex/sessions/2027/01/02/rollout-x-{id}.jsonl"), first_line);
    }
    let report = format!("CODEX_THREAD_ID={subagent} scratchpad pad list");
    install(&home, "codex", &failing_once(&report));
    assert_eq!(arguments(&home, &["--restart", "on-failure"], &["codex"])[1..3], ["resume", ID]);
}

#[test]
fn a_restart_of_gemini_says_when_it_cannot_have_heard_of_a_clear() {
    for set_up in [false, true] {
        let home = Home::with_default_timings();
        home.write(".gemini/tmp/p/chats/session-x-0199aaaa.jsonl", "");
        install(&home, "gemini", &failing_once(""));
        if set_up {
            home.sh("scratchpad setup gemini").ok();
        }
        let given = arguments(&home, &["--log", "--restart", "on-failure"], &["gemini", "--session-id", ID]);
        assert_eq!(given, ["--resume", ID]);
        assert_eq!(home.read(".scratchpad/relay.log").contains("scratchpad setup gemini"), !set_up);
    }
}

#[test]
fn a_users_host_borrows_a_built_in_launch_by_its_name() {
    let home = home_with("wrapper");
    let table = |lender| {
        let keys = "commands = ['wrapper']\nprompt = { marks = ['> '], column = 2 }";
        home.write(".config/scratchpad/config.toml", format!("[hosts.mine]\n{keys}\nlaunch = '{lender}'"));
    };
    table("codex");
    assert_eq!(arguments(&home, &[], &["wrapper"]), ["--no-daemon", "-c", &roots(&home, &[])]);
    table("claude");
    assert_eq!(arguments(&home, &[], &["wrapper", "--settings", r#"{"own":1}"#]).len(), 2);
    assert!(home.read("settings").contains("--hook claude") && home.read("settings").contains(r#""own":1"#));
}

#[test]
fn the_source_of_a_fork_is_not_resumed_even_under_a_users_own_resume_table() {
    let own = "[hosts.claude.resume]\narguments = ['--resume', '{id}']\nreplaces = ['--resume', '--fork-session']";
    for config in ["", own] {
        let home = Home::with_default_timings();
        home.write(".config/scratchpad/config.toml", config);
        home.write(&format!(".claude/projects/p/{ID}.jsonl"), "");
        install(&home, "claude", &failing_once(""));
        let given = arguments(&home, &["--restart", "on-failure"], &["claude", "--resume", ID, "--fork-session"]);
        assert!(!given.contains(&ID.into()), "{given:?}");
    }
}
