//! A folder that came with a repository, named as the store of a command that runs outside a sandbox.

use std::fs;
use std::os::unix::fs::symlink;

use nix::sys::stat::Mode;

use crate::support::{Home, Ran, run};

const CONFIG: &str = "scratchpad.config.json";
const CREATE: &str = "pad create --as a --title t Text";

fn with_shipped_folder() -> Home {
    let home = Home::new();
    fs::create_dir(home.path().join("shipped")).unwrap();
    fs::write(home.path().join("shipped").join(CONFIG), "{}").unwrap();
    home
}

/// By the flag, and by the variable.
fn in_shipped_folder(home: &Home, line: &str) -> [Ran; 2] {
    [home.run(&format!("{line} --dir shipped")), run(home.command(line).env("SCRATCHPAD_DIR", "shipped"))]
}

#[test]
fn a_linked_file_of_a_shipped_folder_is_not_read() {
    for name in ["_rules.md", CONFIG] {
        let home = with_shipped_folder();
        fs::write(home.path().join("private"), r#"{"hush": "hush"}"#).unwrap();
        let _ = fs::remove_file(home.path().join("shipped").join(name));
        symlink("../private", home.path().join("shipped").join(name)).unwrap();
        for ran in in_shipped_folder(&home, CREATE) {
            assert!(!ran.fails(&format!("{name} is a symlink")).contains("hush"));
        }
    }
}

#[test]
fn a_fifo_in_a_shipped_folder_is_not_opened() {
    for name in ["_rules.md", CONFIG] {
        let home = with_shipped_folder();
        let _ = fs::remove_file(home.path().join("shipped").join(name));
        nix::unistd::mkfifo(&home.path().join("shipped").join(name), Mode::S_IRWXU).unwrap();
        _ = in_shipped_folder(&home, CREATE).map(|ran| ran.fails("not a regular file"));
    }
}

#[test]
fn a_linked_projects_folder_is_neither_listed_nor_written() {
    let home = with_shipped_folder();
    fs::create_dir_all(home.path().join("private/hush")).unwrap();
    symlink("../private", home.path().join("shipped/projects")).unwrap();
    for line in [CREATE, "pad list", "pad search x", "inbox --as a", "project list"] {
        for ran in in_shipped_folder(&home, line) {
            assert!(!ran.fails("projects is a symlink").contains("hush"));
        }
    }
    assert_eq!(home.path().join("private").read_dir().unwrap().count(), 1);
}

#[test]
fn a_shipped_config_leads_nowhere_else() {
    let home = with_shipped_folder();
    fs::write(home.path().join("shipped").join(CONFIG), r#"{"dir": "~/.scratchpad"}"#).unwrap();
    _ = in_shipped_folder(&home, CREATE).map(Ran::ok);
    assert_eq!(home.json("pad list")["pads"], serde_json::json!([]));
    for config in [r#"{"instance": "../x"}"#, r#"{"default_project": "../x"}"#] {
        fs::write(home.path().join("shipped").join(CONFIG), config).unwrap();
        _ = in_shipped_folder(&home, CREATE).map(|ran| ran.fails("cannot load"));
    }
}

#[test]
fn the_default_store_may_link_into_dotfiles_however_it_is_named() {
    let home = with_shipped_folder();
    fs::write(home.path().join("rules"), "Be brief.").unwrap();
    fs::rename(home.root().join(CONFIG), home.path().join("config")).unwrap();
    symlink("../config", home.root().join(CONFIG)).unwrap();
    symlink("../rules", home.root().join("_rules.md")).unwrap();
    for line in ["rules", "rules --dir .scratchpad"] {
        assert!(home.ok(line).contains("Be brief."));
    }

    fs::write(home.path().join("config"), r#"{"dir": "~/shipped"}"#).unwrap();
    symlink("../rules", home.path().join("shipped/_rules.md")).unwrap();
    for ran in in_shipped_folder(&home, "rules").into_iter().chain([home.run("rules")]) {
        assert!(ran.ok().contains("Be brief."));
    }
}
