use crate::files_in;
use crate::support::Home;
use serde_json::Value;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

const SKILL: &str = ".agents/skills/scratchpad/SKILL.md";
const CLAUDE: &str = ".claude/settings.json";
const SETTINGS: [(&str, &str); 3] =
    [("claude", CLAUDE), ("codex", ".codex/hooks.json"), ("gemini", ".gemini/settings.json")];

#[test]
fn a_fresh_home_gets_three_things_once_and_undo_leaves_no_file() {
    for (host, files) in [
        ("claude", &[CLAUDE, ".claude/skills/scratchpad/SKILL.md"][..]),
        ("codex", &[SKILL, ".codex/hooks.json", ".codex/rules/scratchpad.rules"]),
        ("gemini", &[SKILL, ".gemini/policies/scratchpad.toml", ".gemini/settings.json"]),
    ] {
        let home = Home::with_default_timings();
        let preview = home.sh(&format!("scratchpad setup {host} --dry-run")).ok();
        assert!(preview.contains(&format!("inbox --hook {host}")) && files_in(&home).is_empty(), "{preview}");
        let shown = home.sh(&format!("scratchpad setup {host}")).ok();
        assert_eq!(files_in(&home), files);
        assert!(files.iter().all(|file| shown.contains(file)), "{shown}");
        assert_eq!(home.sh(&format!("scratchpad setup {host}")).ok(), "nothing to change\n");
        home.sh(&format!("scratchpad setup {host} --undo --dry-run")).ok();
        assert_eq!(files_in(&home), files);
        home.sh(&format!("scratchpad setup {host} --undo")).ok();
        assert_eq!(files_in(&home), [""; 0]);
        assert_eq!(home.sh(&format!("scratchpad setup {host} --undo")).ok(), "nothing to change\n");
    }
}

#[test]
fn only_reading_and_posting_is_approved_and_each_is_a_real_command() {
    let home = Home::with_default_timings();
    home.sh("scratchpad setup claude").ok();
    let settings: Value = serde_json::from_str(&home.read(CLAUDE)).unwrap();
    let rules = settings["permissions"]["allow"].as_array().unwrap().iter().map(|rule| rule.as_str().unwrap());
    let commands: Vec<_> =
        rules.map(|rule| rule.strip_prefix("Bash(scratchpad ")?.strip_suffix(" *)")).collect::<Option<_>>().unwrap();
    assert!(commands.contains(&"pad read") && commands.contains(&"pad post"));
    for command in commands {
        let harmless = command.starts_with("pad ") || ["inbox", "notification", "whoami"].contains(&command);
        assert!(harmless && !["pad delete", "pad purge", "pad rules"].contains(&command), "{command}");
        home.sh(&format!("scratchpad {command} --help")).ok();
    }
}

#[test]
fn the_users_own_text_survives_and_undo_restores_every_byte() {
    let own = "{\n\t// mine\n\t\"z\": 1.50,\n\t\"env\": { \"KEY\": \"s3cret \\u00e9 é\" }, /* too */\n\t\"permissions\": {\n\
               \t\t\"allow\": [\n\t\t\t\"Read\"\n\t\t]\n\t},\n\t\"hooks\": {\n\t\t\"SessionStart\": [\n\
               \t\t\t{ \"hooks\": [{ \"command\": \"true\" }] }\n\t\t]\n\t}\n}";
    for (host, path) in SETTINGS {
        for text in [format!("{own}\n"), own.replace('\n', "\r\n"), format!("\u{feff}{own}")] {
            let home = Home::with_default_timings();
            home.write(path, &text);
            assert!(!home.sh(&format!("scratchpad setup {host}")).ok().contains("s3cret"));
            let edited = home.read(path);
            let mut rest = edited.chars();
            assert!(text.chars().all(|own| rest.any(|kept| kept == own)), "more than insertions:\n{edited}");
            assert_eq!(edited.matches("inbox --hook").count(), if host == "gemini" { 4 } else { 2 });
            assert_eq!(
                edited.matches('\r').count(),
                if text.contains('\r') { edited.matches('\n').count() } else { 0 }
            );
            home.sh(&format!("scratchpad setup {host} --undo")).ok();
            assert_eq!(home.read(path), text);
        }
    }
}

#[test]
fn blank_compact_and_repeated_contents_become_json_with_the_hook_in_force() {
    for text in ["", " \n", "{}", r#"{"model":"x","hooks":{"Stop":[]}}"#, r#"{"hooks":{},"hooks":{"Stop":[]}}"#] {
        let home = Home::with_default_timings();
        home.write(CLAUDE, text);
        home.sh("scratchpad setup claude").ok();
        let settings: Value = serde_json::from_str(&home.read(CLAUDE)).unwrap();
        assert_eq!(settings["hooks"]["PostToolUse"][0]["hooks"][0]["type"], "command", "{text}");
    }
}

#[test]
fn a_file_that_cannot_be_understood_is_named_and_nothing_is_written() {
    for (text, cause) in [
        (&b"{\n\"a\": "[..], "line 2"),
        (b"[]", "not a JSON object"),
        (b"{\"hooks\": 3}", "`hooks` is not an object"),
        (b"{\"permissions\": {\"allow\": \"Bash\"}}", "`permissions.allow` is not a list"),
        (b"\xff\xfe{\0}\0", "UTF-8"),
    ] {
        let home = Home::with_default_timings();
        home.write(CLAUDE, text);
        let error = home.sh("scratchpad setup claude").exits(1);
        assert!(error.contains(CLAUDE) && error.contains(cause), "{error}");
        assert_eq!((files_in(&home), fs::read(home.path(CLAUDE)).unwrap()), (vec![CLAUDE.to_owned()], text.to_vec()));
    }
}

#[test]
fn a_symlink_stays_one_and_its_target_keeps_its_mode() {
    let home = Home::with_default_timings();
    let target = home.path("dotfiles/claude.json");
    home.write("dotfiles/claude.json", "{}\n");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(home.path(".claude")).unwrap();
    symlink(&target, home.path(CLAUDE)).unwrap();
    for (command, hooked) in [("scratchpad setup claude", true), ("scratchpad setup claude --undo", false)] {
        home.sh(command).ok();
        assert!(home.path(CLAUDE).is_symlink());
        assert_eq!(home.read("dotfiles/claude.json").contains("--hook"), hooked);
        assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn an_edited_skill_is_kept_unless_forced_and_a_tuned_hook_is_not_doubled() {
    let home = Home::with_default_timings();
    home.sh("scratchpad setup codex").ok();
    let (skill, tuned) = (home.read(SKILL), home.read(".codex/hooks.json").replace(": 10", ": 99"));
    home.write(SKILL, "mine");
    home.write(".codex/hooks.json", &tuned);
    assert!(home.sh("scratchpad setup codex").err.contains("--force"));
    assert_eq!(home.read(".codex/hooks.json"), tuned);
    home.sh("scratchpad setup codex --undo").ok();
    assert_eq!((files_in(&home), home.read(SKILL)), (vec![SKILL.to_owned()], "mine".into()));
    home.sh("scratchpad setup codex --force").ok();
    assert_eq!(home.read(SKILL), skill);
}

#[test]
fn the_skill_that_two_hosts_share_goes_with_the_last_of_them() {
    let home = Home::with_default_timings();
    home.sh("scratchpad setup codex").ok();
    home.sh("scratchpad setup gemini").ok();
    home.sh("scratchpad setup codex --undo").ok();
    assert!(files_in(&home).contains(&SKILL.to_owned()));
    home.sh("scratchpad setup gemini --undo").ok();
    assert_eq!(files_in(&home), [""; 0]);
}

#[test]
fn each_hosts_variable_moves_its_folder() {
    for (host, variable, file) in [
        ("claude", "CLAUDE_CONFIG_DIR", "moved/settings.json"),
        ("codex", "CODEX_HOME", "moved/hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", "moved/.gemini/settings.json"),
    ] {
        let home = Home::with_default_timings();
        home.sh(&format!("{variable}=$HOME/moved scratchpad setup {host}")).ok();
        assert!(home.read(file).contains("--hook") && !home.path(&format!(".{host}")).exists());
    }
}
