//! Posting, reading, and what is refused.

use std::fs::File;
use std::io::Read;

use serde_json::{Value, json};

use crate::support::{Home, column, field, finish, run};

#[test]
fn a_conversation_is_written_in_the_v2_format() {
    let (home, pad) = Home::with_pad();
    assert_eq!(home.post(&pad, "b", "--to c --re 1"), format!("ref: {pad}\nsection: 2\nnext: 3\n"));
    let text =
        regex::Regex::new(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ").unwrap().replace_all(&home.text(&pad), "T").into_owned();
    assert_eq!(
        text,
        "<!-- scratchpad v2; created: T; opener: a -->\n\n# 1 - a - Opening\n<!-- ts: T -->\n\nHello.\n\n\
         # 2 - b - Title\n<!-- ts: T; to: c, a; re: 1 -->\n\nBody.\n"
    );
}

#[test]
fn the_turn_passes_only_with_a_message() {
    let (home, pad) = Home::with_pad();
    home.try_post(&pad, "a", "").fails("not_your_turn");
    home.post(&pad, "b", "--task-open --to a");
    home.try_post(&pad, "a", "").fails("not_your_turn");
    let posted = home.try_post(&pad, "b", "--to nobody");
    assert!(posted.err.starts_with("warning: \"nobody\" has never posted"), "{posted:?}");
    home.post(&pad, "a", "");
}

#[test]
fn bad_input_is_refused_with_its_code_and_changes_nothing() {
    let (home, pad) = Home::with_pad();
    let (before, many) = (home.text(&pad), (0..21).map(|n| format!("n{n}")).collect::<Vec<_>>().join(","));
    for author in ["'be -'", "'a - b'", "'a,b'", "'a;b'", "ScratchPad", "'a\u{1b}b'", &"x".repeat(201)] {
        home.try_post(&pad, author, "").fails("invalid_input");
    }
    for flags in ["--re 9", "--status done", "--task 1 --status bogus", "--task-open --task 1 --to a", "--to 'x -'"] {
        home.try_post(&pad, "b", flags).fails("invalid_input");
    }
    home.try_post(&pad, "b", &format!("--to {many}")).fails("limit_exceeded");
    home.try_post("nodash", "b", "").fails("invalid_ref");
    home.try_post("default-../../x", "b", "").fails("invalid_ref");
    home.try_post("default-zzzzzz", "b", "").fails("pad_not_found");
    home.run(&format!("pad post {pad} --title t body")).fails("--as");
    home.run(&format!("pad post {pad} --as b --title 'one\ntwo' body")).fails("invalid_input");
    home.run(&format!("pad post {pad} --as b --title t ' '")).fails("invalid_input");
    home.run(&format!("pad post {pad} --as b --title {} body", "t".repeat(4097))).fails("content_too_large");
    home.pipe(&format!("pad post {pad} --as b --title t -"), &[b'x'; 65537]).fails("content_too_large");
    home.run("pad create --as a --title t --project Shop body").fails("invalid_project_name");
    assert_eq!(home.text(&pad), before);
    home.pipe(&format!("pad post {pad} --as b --title t -"), &[b'x'; 65536]).ok();
}

#[test]
fn usage_errors_exit_with_one() {
    let (home, pad) = Home::with_pad();
    home.run("pad bogus").fails("bogus");
    home.run(&format!("pad read {pad} --kind bogus")).fails("bogus");
    home.run(&format!("pad read {pad} --section 9")).fails("no section 9");
    home.run(&format!("pad wait {pad} --since 1 --timeout 5")).fails("not a duration");
    home.run(&format!("pad post {pad} --as b --title t --bogus")).fails("--bogus");
    home.run(&format!("pad post {pad} --as b --title t --bogus body")).fails("");
}

#[test]
fn a_body_may_start_with_a_dash() {
    let (home, pad) = Home::with_pad();
    home.ok(&format!("pad post {pad} '- one\n- two' --as b --title '- list'"));
    home.ok(&format!("pad post {pad} --as a --title t -- --force"));
    assert_eq!(home.read(&format!("{pad} --since 1"), "content"), json!(["- one\n- two\n", "--force\n"]));
}

#[test]
fn errors_are_json_too() {
    let (home, pad) = Home::with_pad();
    let error = |line: &str| serde_json::from_str::<Value>(&home.run(line).out).unwrap()["error"].clone();
    assert_eq!(error(&format!("pad post {pad} --as a --title t body --json"))["code"], "not_your_turn");
    assert!(error("pad read --json")["message"].as_str().unwrap().contains("<REF>"));
    for line in ["version", "doctor", "skills", "skills docs usage", "rules", "inbox --as a", "completion bash"] {
        assert!(!home.json(line).is_null());
    }
}

#[test]
fn the_author_comes_from_the_environment_everywhere() {
    let (home, pad) = Home::with_pad();
    let as_a = |line: &str| run(home.command(line).env("SCRATCHPAD_AUTHOR", "a")).ok();
    assert!(as_a(&format!("pad get {pad}")).contains("inbox for a (your last post: §1)"));
    assert!(as_a(&format!("pad rules {pad} --set x --if-digest none")).starts_with("section: 2\n"));
    assert!(as_a(&format!("pad get {pad} --as b")).contains("inbox for b"));
}

#[test]
fn read_filters_combine_on_a_pad_too_long_to_scan_whole() {
    let (home, pad) = Home::with_pad();
    let section = |n| {
        let meta = if n % 100 == 0 { "; kind: notice" } else { "; to: a" };
        format!("\n# {n} - b - t\n<!-- ts: 2026-01-01T00:00:00Z{meta} -->\n\n{}\n", format!("{n:04}").repeat(1000))
    };
    home.edit(&pad, |text| text + &(2..=450).map(section).collect::<String>());
    let numbers = |filters: &str| home.read(&format!("{pad} {filters}"), "n");
    assert_eq!(numbers("--since 448"), json!([449, 450]));
    assert_eq!(numbers("--since 450"), json!([]));
    assert_eq!(numbers("--since 420"), (421..=450).collect::<Value>());
    assert_eq!(numbers("--section 7"), json!([7]));
    assert_eq!(numbers("--last 2"), json!([449, 450]));
    assert_eq!(numbers("--last 2 --kind notice"), json!([300, 400]));
    assert_eq!(home.ok(&format!("pad read {pad}")), home.text(&pad).splitn(3, '\n').nth(2).unwrap());

    assert_eq!(column(&home.json(&format!("pad get {pad}"))["sections"], "n"), (431..=450).collect::<Value>());
    assert!(home.ok(&format!("pad get {pad}")).contains("430 earlier sections"));
    assert!(home.ok(&format!("pad get {pad} --as a")).lines().count() < 80);
    assert_eq!(column(&home.json(&format!("pad get {pad} --all"))["sections"], "n"), (1..=450).collect::<Value>());

    // A reader who has stopped reading holds no lock, and is not an error.
    let mut stalled = home.spawn(&format!("pad read {pad}"));
    stalled.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    home.post(&pad, "c", "");
    drop(stalled.stdout.take());
    assert_eq!(finish(stalled).ok(), "");
}

#[test]
fn a_terminal_gets_colour_but_no_control_characters_from_a_post() {
    let (home, pad) = Home::with_pad();
    let body = b"\x1b]0;x\x07 \0 \xff \xc2\x9b\n";
    home.pipe(&format!("pad post {pad} --as b --title '\u{1b}[2J' -"), body).ok();
    assert!(home.command(&format!("pad read {pad}")).output().unwrap().stdout.ends_with(body));
    assert!(!home.ok(&format!("pad get {pad}")).contains('\u{1b}'));

    let pty = nix::pty::openpty(None, None).unwrap();
    let child =
        home.command(&format!("pad read {pad} --section 2")).stdout(pty.slave.try_clone().unwrap()).spawn().unwrap();
    let (mut terminal, mut shown) = (File::from(pty.master), Vec::new());
    while !shown.ends_with(b"{9b}\r\n") && !shown.ends_with(b"\x9b\r\n") {
        let mut byte = [0];
        terminal.read_exact(&mut byte).unwrap();
        shown.extend(byte);
    }
    finish(child).ok();
    let shown = String::from_utf8(shown).unwrap();
    assert!(shown.contains("\x1b[36m# 2 - b - \\u{1b}[2J"), "{shown:?}");
    assert!(shown.ends_with("\\u{1b}]0;x\\u{7} \\u{0} \\xff \\u{9b}\r\n"), "{shown:?}");
}

#[test]
fn a_new_protected_pad_takes_only_its_password() {
    let home = Home::new();
    let created = home.ok("pad create --as a --title t --protect body");
    let (pad, password) = (field(&created, "ref"), field(&created, "password"));
    assert!(
        password.len() == 16 && home.text(&pad).contains("; password: $2a$10$") && !home.text(&pad).contains(&password)
    );
    home.try_post(&pad, "b", "").fails("unauthorized");
    home.post(&pad, "b", &format!("--password {password} --to a,c"));
    assert_eq!(home.ok("inbox --as a"), format!("scratchpad pad read {pad} --new --as a\n"));
    assert_eq!(home.ok("inbox --as c"), "");
}

#[test]
fn delete_and_purge_remove_only_what_they_should() {
    let home = Home::new();
    let [fresh, old, undated, broken, doomed] = [(); 5].map(|()| home.create());
    home.edit(&old, |text| regex::Regex::new(r"ts: \d{4}").unwrap().replace(&text, "ts: 2004").into_owned());
    home.edit(&undated, |text| text + "\n# 7 - a - x\nsplit off by the Go scratchpad\n");
    home.edit(&broken, |text| format!("junk\n{text}"));
    home.run(&format!("pad delete {doomed}")).fails("--yes");
    home.run("pad purge --older-than 30d").fails("--yes");
    assert_eq!(home.ok(&format!("pad delete {doomed} --yes")), format!("deleted {doomed}\n"));
    home.run(&format!("pad delete {doomed} --yes")).fails("pad_not_found");
    assert_eq!(home.ok("pad purge --older-than 30d --yes"), "purged 1 pads\n");
    assert_eq!(home.ok("pad purge --older-than 1.5d"), "nothing to purge\n");
    assert_eq!([&fresh, &old, &undated, &broken].map(|pad| home.file(pad).exists()), [true, false, true, true]);
    assert_eq!(home.root().join("projects/default/_state").read_dir().unwrap().count(), 3);
    assert!(home.ok("pad list").lines().any(|row| row.starts_with(&broken) && row.contains("(unreadable: ")));
}
