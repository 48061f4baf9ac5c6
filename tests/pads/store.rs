//! Finding, creating and checking the store.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::json;

use crate::support::{BINARY, Home, field, finish, run};

#[test]
fn the_default_store_creates_itself_once_however_many_race() {
    for _ in 0..20 {
        let home = Home::empty();
        let racers: Vec<_> = (0..8).map(|_| home.spawn("pad list")).collect();
        let ran: Vec<_> = racers.into_iter().map(finish).collect();
        assert!(ran.iter().all(|ran| ran.code == Some(0)), "{ran:?}");
        assert_eq!(ran.iter().filter(|ran| ran.err.contains("created a store")).count(), 1);
    }
}

#[test]
fn a_store_is_private() {
    let home = Home::empty();
    let file = home.file(&home.create());
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(file.ancestors().take(4).map(mode).collect::<Vec<_>>(), [0o600, 0o700, 0o700, 0o700]);
    assert_eq!([mode(&home.root().join("relays")), mode(&home.root().join("scratchpad.config.json"))], [0o700, 0o600]);
}

#[test]
fn the_flag_beats_the_variable_beats_the_pointer() {
    let home = Home::with_config(json!({"dir": "~/pointed"}));
    home.run("pad list").fails("scratchpad init");
    home.run("pad list --dir '~/flagged'").fails("scratchpad init");
    assert!(!home.path().join("flagged").exists());
    for name in ["pointed", "flagged", "variable"] {
        home.ok(&format!("init --dir '~/{name}' --display-name {name}"));
    }
    home.run("init --dir '~/pointed'").fails("already a store");
    let chosen = |flag: &str, variable| {
        field(&run(home.command(&format!("doctor {flag}")).env("SCRATCHPAD_DIR", variable)).ok(), "name")
    };
    assert_eq!(chosen("--dir flagged", "variable"), "flagged");
    assert_eq!(chosen("--dir ''", "variable"), "variable");
    assert_eq!(chosen("", " "), "pointed");
}

#[test]
fn init_asks_before_using_the_default_place_and_doctor_creates_nothing() {
    let home = Home::empty();
    home.run("init").fails("--yes");
    assert_eq!(home.json("doctor")["default_dir_state"], "missing");
    assert!(!home.root().exists());
    home.ok("init --yes");
    assert_eq!(
        fs::read_to_string(home.root().join("scratchpad.config.json")).unwrap(),
        "{\n  \"type\": \"scratchpad\",\n  \"version\": 1,\n  \"display_name\": \"Scratchpad\",\n  \"instance\": \"scratchpad\"\n}\n"
    );
}

#[test]
fn config_typos_are_warned_of_and_bad_values_refused() {
    let home = Home::with_config(json!({"limits": {"max_section_per_pad": 5, "on_full": "rejct", "max_title_kb": -1}}));
    for said in [home.run("pad create --as a --title t body").err, home.ok("doctor")] {
        assert!(said.contains("limits.max_section_per_pad") && said.contains("rejct"), "{said}");
    }
    for (config, key) in [
        (json!({"rules": {"pad": "all"}}), "rules.pad"),
        (json!({"type": "other"}), "type"),
        (json!({"version": 2}), "version"),
        (json!({"limits": {"max_title_kb": "big"}}), "limits.max_title_kb"),
    ] {
        let home = Home::empty();
        fs::create_dir(home.root()).unwrap();
        fs::write(home.root().join("scratchpad.config.json"), format!("\u{feff}{config}\r\n")).unwrap();
        home.run("pad list").fails(key);
        assert!(home.json("doctor")["marker_error"].as_str().unwrap().contains(key));
    }
}

#[test]
fn the_project_comes_from_the_flag_the_variable_or_the_config() {
    let home = Home::with_config(json!({"default_project": "config"}));
    let project = |flag: &str, variable| {
        let mut create = home.command(&format!("pad create --as a --title t body {flag}"));
        field(&run(create.env("SCRATCHPAD_PROJECT_NAME", variable)).ok(), "ref").split_once('-').unwrap().0.to_owned()
    };
    assert_eq!([project("--project flag", "env"), project("", "env"), project("", "")], ["flag", "env", "config"]);
}

#[test]
fn doctor_tells_strays_from_our_own_files() {
    let (home, pad) = Home::with_pad();
    for name in
        ["relay.log", "relays/1.sock", "projects/default/_notes", "projects/default/Notes.txt", "projects/loose"]
    {
        fs::write(home.root().join(name), "").unwrap();
    }
    let store = &home.json("doctor")["store"];
    assert_eq!(store["strays"], json!(["projects/loose", "projects/default/Notes.txt"]));
    assert_eq!((&store["last_pad"], &store["pad_count"], &store["writable"]), (&json!(pad), &json!(1), &json!(true)));
}

#[test]
fn a_read_only_store_can_be_read_and_says_what_to_allow() {
    let (home, pad) = Home::with_pad();
    // Root ignores file modes, so it runs a copy of the binary as another user.
    let (binary, is_root) = (home.path().join("binary"), nix::unistd::geteuid().is_root());
    run(Command::new("cp").arg(BINARY).arg(&binary)).ok();
    let chmod = |mode| run(Command::new("chmod").args(["-R", mode]).arg(home.path())).ok();
    chmod("a=rX");
    let restricted = |line: &str| {
        let mut command = home.program(&binary);
        if is_root {
            command.uid(65534);
        }
        run(command.args(line.split(' ')))
    };
    let read = restricted(&format!("pad read {pad} --new --as b"));
    let waited = restricted(&format!("pad wait {pad} --since 0 --as b"));
    let refused = [format!("pad post {pad}"), "pad create".into()]
        .map(|line| restricted(&format!("{line} --as b --title t body")));
    chmod("u+w");
    assert!(read.ok().contains("Hello.") && waited.ok().contains("Hello."));
    for refusal in refused {
        let message = refusal.fails(home.store().projects_dir().to_str().unwrap());
        assert!(message.contains("writable_roots") && message.contains("allowWrite"), "{message}");
    }
}
