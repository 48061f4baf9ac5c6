//! Rules, their gate, and who may write them.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Home, field, finish};

fn writable(mut policy: Value) -> Home {
    (policy["store"], policy["project"]) = (json!("agent"), json!("agent"));
    Home::with_config(json!({ "rules": policy }))
}

/// Runs the command that a `rules_unread` error offers.
fn resume(home: &Home, error: &str) -> String {
    home.ok(error.trim_end().rsplit_once(": scratchpad ").unwrap().1)
}

#[test]
fn a_bounced_post_is_completed_without_its_body() {
    let home = writable(json!({}));
    let pad = home.create();
    assert_eq!(
        home.ok("rules --set '- short' --if-digest none"),
        "notified 1 pads, skipped 0\ndigest: 63626a5c\n\n# store — _rules.md\n- short\n\nversions (--if-digest): store 32ec1334\n"
    );
    assert!(home.run(&format!("pad get {pad} --as b")).err.contains("--ack-rules 63626a5c"));

    let error =
        home.pipe(&format!("pad post {pad} --as 'b c' --re 1 --title Kept -"), b"A long answer.").fails("rules_unread");
    assert!(error.contains("\n- short\n"));
    assert!(resume(&home, &error).contains("section: 3"));
    assert!(home.text(&pad).ends_with("; to: a; re: 1; acked: 63626a5c -->\n\nA long answer.\n"));
    home.run(&format!("pad post {pad} --as 'b c' --resume")).fails("no post by");
    home.post(&pad, "a", "--ack-rules 63626A5C");
    home.post(&pad, "'b c'", "");

    let error = home.run("pad create --as a --project other --title New Text.").fails("rules_unread");
    assert!(!home.ok("project list").contains("other"));
    let created = field(&resume(&home, &error), "ref");
    assert!(created.starts_with("other-") && home.text(&created).ends_with("acked: 63626a5c -->\n\nText.\n"));
}

#[test]
fn levels_add_up_unless_one_replaces() {
    let home = writable(json!({}));
    let pad = home.create();
    home.ok("rules --set one --if-digest none --notify=false");
    home.ok("project rules default --set two --if-digest none --notify=false");
    let before = home.json(&format!("pad rules {pad}"));
    assert_eq!(before["text"], "one\n\ntwo");
    assert_eq!(home.read(&pad, "n"), json!([1]));

    let set = format!("pad rules {pad} --as a --set three --replace --if-digest none");
    home.run(&set).fails("rules_unread");
    let shown = home.ok(&format!("{set} --ack-rules {}", before["digest"].as_str().unwrap()));
    assert_eq!(shown.matches("  [superseded]").count(), 2);
    assert_eq!(home.json(&format!("pad rules {pad}"))["text"], "three");
    home.post(&pad, "a", "--task-open --to b");

    home.ok(&format!("rules --set '' --if-digest {}", before["versions"]["store"].as_str().unwrap()));
    assert!(!home.root().join("_rules.md").exists());
}

#[test]
fn writes_need_the_right_author_and_version() {
    let (home, pad) = Home::with_pad();
    home.run("rules --set x --if-digest none").fails("rules_readonly");
    home.run("project rules default --set x --if-digest none").fails("rules_readonly");
    home.run(&format!("pad rules {pad} --as b --set x --if-digest none")).fails("not_rules_owner");
    home.run(&format!("pad rules {pad} --as a --set x")).fails("rules_conflict");
    home.ok(&format!("pad rules {pad} --as a --set '- short' --if-digest none"));
    assert!(
        home.run(&format!("pad rules {pad} --as a --set y --if-digest none"))
            .fails("rules_conflict")
            .contains("32ec1334")
    );
}

#[test]
fn the_policy_can_be_relaxed() {
    let home = writable(json!({"pad": "any", "reack": "once"}));
    let pad = home.create();
    home.ok(&format!("pad rules {pad} --as b --set x --if-digest none"));
    home.post(&pad, "a", "--task-open --to b");
    home.try_post(&pad, "c", "").fails("rules_unread");
}

#[test]
fn of_racing_writers_exactly_one_wins() {
    for _ in 0..20 {
        let home = writable(json!({}));
        let racers: Vec<_> = (0..6).map(|n| home.spawn(&format!("rules --set v{n} --if-digest none"))).collect();
        let winners: Vec<_> =
            racers.into_iter().map(finish).enumerate().filter(|(_, ran)| ran.code == Some(0)).collect();
        assert_eq!(winners.len(), 1);
        assert_eq!(home.json("rules")["text"], format!("v{}", winners[0].0));
    }
}

#[test]
fn a_notice_skips_continued_and_quiet_pads() {
    let home = Home::sample();
    let recent = scratchpad::pad::time::stamp(scratchpad::store::now()).to_string();
    home.edit("ops-bgms9n", |text| text.replace("2027-01-02T05:04:46Z", &recent));
    home.edit("ops-ka2cak", |text| text.replace("2027-01-02T05:04:41Z", &recent));
    home.edit("ops-hpvinf", |text| text.replace("2027-", "2020-"));
    assert!(home.ok("project rules ops --set x --if-digest none").starts_with("notified 1 pads, skipped 2\n"));
    assert!(home.text("ops-ka2cak").contains("kind: notice"));
}

#[test]
fn a_rules_file_saved_on_windows_has_the_same_digest() {
    let home = Home::sample();
    let clean = home.json("project rules shop");
    let file = home.root().join("projects/shop/_rules.md");
    fs::write(&file, format!("\u{feff}\r\n{}", fs::read_to_string(&file).unwrap().trim_end().replace('\n', "\r\n")))
        .unwrap();
    assert_eq!(home.json("project rules shop"), clean);
}
