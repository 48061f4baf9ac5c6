use crate::home::Home;
use serde_json::{Value, json};

const ID: &str = "0199aaaa-bbbb-7ccc-8ddd-eeeeffff0000";
/// Keeps its arguments, and a copy of a settings file, which goes when the relay does.
const RECORDER: &str = r#"printf '%s\n' "$@" >arguments; [ "$1" != --settings ] || cp "$2" settings"#;

fn arguments(home: &Home, exec: &[&str], command: &[&str]) -> Vec<String> {
    home.ok(&[&["exec"], exec, &["--"], command].concat());
    home.read("arguments").lines().map(str::to_owned).collect()
}

fn home_with(host: &str) -> Home {
    let home = Home::new();
    home.program(host, RECORDER);
    home
}

fn failing_once(first_run: &str) -> String {
    format!("{RECORDER}\n[ -e ran ] && exit 0\ntouch ran\n{first_run}\nexit 1")
}

fn roots(home: &Home, own: &[&str]) -> String {
    let ours = ["projects", "relays"].map(|name| format!("{}/.scratchpad/{name}", home.root.display()));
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
    home.write(".codex/config.toml", format!("projects.'{}/project'.trust_level = 'trusted'", home.root.display()));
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
    }
    assert!(home.error(&["exec", "--", "claude", "--settings", "{oops"]).contains("--plain"));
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
        let home = Home::new();
        home.write(&stored, "");
        let report = format!(r#"echo '{{"session_id":"{ID}"}}' | scratchpad inbox --hook {host}"#);
        home.program(host, &failing_once(&report));
        let given = arguments(&home, &["--restart", "on-failure"], &[&[host], first].concat());
        assert!(given.windows(4).any(|words| words == [again, ID, "--model", "m"]), "{given:?}");
        assert!(!given.iter().any(|word| ["hi", "-i", "--session-id"].contains(&word.as_str())), "{given:?}");
    }
}

#[test]
fn a_codex_subagents_command_does_not_make_it_the_conversation() {
    let (home, subagent) = (Home::new(), ID.replace("0000", "1111"));
    for id in [ID, &subagent] {
        let first_line = json!({ "payload": { "session_id": ID } }).to_string();
        home.write(&format!(".codex/sessions/2027/01/02/rollout-x-{id}.jsonl"), first_line);
    }
    let report = format!("CODEX_THREAD_ID={subagent} scratchpad pad list");
    home.program("codex", &failing_once(&report));
    assert_eq!(arguments(&home, &["--restart", "on-failure"], &["codex"])[1..3], ["resume", ID]);
}

#[test]
fn a_restart_of_gemini_says_when_it_cannot_have_heard_of_a_clear() {
    for set_up in [false, true] {
        let home = Home::new();
        home.write(".gemini/tmp/p/chats/session-x-0199aaaa.jsonl", "");
        home.program("gemini", &failing_once(""));
        if set_up {
            home.ok(&["setup", "gemini"]);
        }
        let given = arguments(&home, &["--log", "--restart", "on-failure"], &["gemini", "--session-id", ID]);
        assert_eq!(given, ["--resume", ID]);
        assert_eq!(home.read(".scratchpad/relay.log").contains("scratchpad setup gemini"), !set_up);
    }
}
