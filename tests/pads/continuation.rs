//! Full pads.

use std::fs::File;
use std::io::read_to_string;

use serde_json::json;

use crate::support::{Home, column, field};

fn limited_to(sections: usize) -> (Home, String) {
    let home = Home::with_config(json!({"limits": {"max_sections_per_pad": sections}}));
    let pad = home.create();
    (home, pad)
}

#[test]
fn a_successor_carries_rules_tasks_and_progress() {
    let (home, old) = limited_to(6);
    home.ok(&format!("pad post {old} --as a --task-open --to b,c --title First body"));
    home.ok(&format!("pad post {old} --as d --task-open --to c --title Second body"));
    home.post(&old, "b", "--task 1 --status done");
    assert!(home.try_post(&old, "b", "").err.contains("5 of 6 sections"));
    home.ok(&format!("pad rules {old} --as a --set '- short' --if-digest none"));
    let posted = home.post(&old, "c", "--re 5 --ack-rules 63626a5c");
    let new = field(&posted, "ref");
    assert_eq!(posted, format!("continued-from: {old}\nref: {new}\nsection: 4\nnext: 5\n"));

    let tasks = &home.json(&format!("pad tasks {new}"))["tasks"];
    assert_eq!([column(tasks, "title"), column(tasks, "opener")], [json!(["First", "Second"]), json!(["a", "d"])]);
    assert_eq!(
        [column(tasks, "status"), column(&tasks[0]["owners"], "status")],
        [json!(["wip", "open"]), json!(["done", "open"])]
    );
    assert!(
        home.text(&new).ends_with("; to: b; acked: 63626a5c -->\n\nBody.\n"),
        "`re` names a section of the old pad"
    );
    home.post(&new, "d", "--task 2 --status dropped --ack-rules 63626a5c");
    assert!(home.post(&new, "c", "--task-open --to d").ends_with("opened: T3\n"));

    assert!(home.try_post(&old, "a", "").fails("pad_continued").contains(&new));
    assert_eq!(home.read(&format!("{old} --last 1"), "kind"), json!(["continued"]));
    assert!(home.ok("inbox --as a").contains(&new), "a has never posted there, but was in the old pad");
}

#[test]
fn the_old_pad_keeps_its_text_its_unknown_keys_and_its_inode() {
    let (home, old) = limited_to(2);
    home.ok(&format!("pad post {old} --as b --title t {}", "x".repeat(3000)));
    home.edit(&old, |text| text.replacen(" -->", "; colour: teal -->", 1));
    let before = home.text(&old);

    home.run_on_full_disk(&format!("pad post {old} --as a --title t body")).fails("nothing was posted");
    assert_eq!(home.text(&old), before);
    assert_eq!(column(&home.json("pad list")["pads"], "ref"), json!([old]));

    let opened_by_a_waiting_writer = File::open(home.file(&old)).unwrap();
    let new = field(&home.post(&old, "a", ""), "ref");
    assert!(home.text(&old).starts_with(&before.replace("; colour", &format!("; continued_by: {new}; colour"))));
    assert_eq!(read_to_string(opened_by_a_waiting_writer).unwrap(), home.text(&old));
}

#[test]
fn a_continuation_cut_off_half_way_is_finished_by_the_next_post() {
    let (home, old) = limited_to(1);
    let before = home.text(&old);
    let new = field(&home.post(&old, "b", ""), "ref");
    home.edit(&old, |_| before);
    assert!(home.try_post(&old, "b", "").fails("pad_continued").contains(&new));
    assert_eq!(home.json(&format!("pad get {old}"))["continued_by"], new);
    assert_eq!(home.store().pads(None).unwrap().len(), 2);
}

#[test]
fn a_wait_on_a_continued_pad_names_the_successor() {
    let (home, old) = limited_to(1);
    let new = field(&home.post(&old, "b", ""), "ref");
    assert!(home.ok(&format!("pad wait {old} --since 1 --wake-for tasks")).contains(&new));
    assert!(home.run(&format!("pad wait {old} --since 2")).fails("pad_continued").contains(&new));
}

#[test]
fn limits_can_refuse() {
    let limits = json!({"max_sections_per_pad": 1, "on_full": "reject", "max_pads_per_project": 1});
    let home = Home::with_config(json!({ "limits": limits }));
    home.try_post(&home.create(), "b", "").fails("limit_exceeded");
    home.run("pad create --as a --title t body").fails("limit_exceeded");
    home.ok("pad create --as a --title t --project other body");
}
