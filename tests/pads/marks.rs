//! Read marks and the inbox.

use std::fs;

use serde_json::json;

use crate::support::{Home, column};

#[test]
fn read_new_shows_each_section_once() {
    let (home, pad) = Home::with_pad();
    let new = || home.read(&format!("{pad} --new --as c"), "n");
    home.post(&pad, "b", "");
    assert_eq!([new(), new()], [json!([1, 2]), json!([])]);
    home.post(&pad, "a", "");
    home.post(&pad, "b", "");
    home.ok(&format!("pad read {pad} --section 4 --as c"));
    home.ok(&format!("pad get {pad} --as c"));
    home.post(&pad, "c", "");
    assert_eq!([new(), new()], [json!([3]), json!([])]);
}

#[test]
fn posting_does_not_hide_an_unread_question() {
    let (home, pad) = Home::with_pad();
    home.post(&pad, "b", "--to c");
    home.post(&pad, "c", "");
    let inbox = || home.json(&format!("pad get {pad} --as c"))["inbox"].clone();
    assert_eq!([column(&inbox()["unread"], "n"), column(&inbox()["owes"], "what")], [json!([2]), json!(["§2"])]);
    assert_eq!(home.read(&format!("{pad} --new --as c"), "n"), json!([1, 2]));
    assert_eq!(inbox(), json!({"since": 3, "unread": []}));
}

#[test]
fn losing_the_marks_costs_a_re_read_and_hides_nothing() {
    let (home, pad) = Home::with_pad();
    home.post(&pad, "b", "");
    home.post(&pad, "c", "");
    home.ok(&format!("pad read {pad} --as b"));
    let state = home.root().join("projects/default/_state");
    for file in state.read_dir().unwrap() {
        fs::write(file.unwrap().path(), "not JSON").unwrap();
    }
    assert_eq!(column(&home.json(&format!("pad get {pad} --as b"))["inbox"]["unread"], "n"), json!([3]));
    assert_eq!(home.read(&format!("{pad} --new --as b"), "n"), json!([1, 3]));
    fs::remove_dir_all(state).unwrap();
    home.post(&pad, "b", "");
    assert_eq!(home.read(&format!("{pad} --new --as b"), "n"), json!([1, 3]));
}

#[test]
fn posting_without_reading_is_no_receipt_for_what_came_before() {
    let (home, pad) = Home::with_pad();
    home.post(&pad, "b", "");
    let state = || home.json(&format!("pad receipts {pad} --section 1"))["sections"][0]["receipts"][0]["state"].clone();
    assert!(state().is_null());
    home.ok(&format!("pad read {pad} --new --as b"));
    assert_eq!(state(), "read");
}

#[test]
fn a_number_that_is_used_again_is_unread_again() {
    let (home, pad) = Home::with_pad();
    let short = home.text(&pad);
    home.post(&pad, "b", "");
    home.ok(&format!("pad read {pad} --as a"));
    home.edit(&pad, |_| short);
    home.post(&pad, "c", "");
    assert_eq!(home.read(&format!("{pad} --new --as a"), "author"), json!(["c"]));
}

#[test]
fn the_inbox_lists_commands_that_empty_it() {
    let home = Home::new();
    let [addressed, joined, elsewhere, for_another] = [(); 4].map(|()| home.create());
    home.post(&addressed, "b", "--to \"o'b x\"");
    for pad in [&joined, &for_another] {
        home.post(pad, "\"o'b x\"", "");
    }
    home.post(&joined, "b", "");
    home.post(&elsewhere, "b", "");
    home.post(&for_another, "b", "--to a");

    let due = home.ok("inbox --as \"o'b x\"");
    assert!(due.lines().count() == 2 && due.contains(&addressed) && due.contains(&joined), "{due}");
    for command in due.lines() {
        assert!(home.ok(command.strip_prefix("scratchpad ").unwrap()).contains("- b - Title"));
    }
    assert_eq!(home.ok("inbox --as \"o'b x\""), "");
}

#[test]
fn a_deleted_section_does_not_pin_the_starting_point() {
    let (home, pad) = Home::with_pad();
    home.post(&pad, "b", "");
    home.post(&pad, "a", "");
    home.edit(&pad, |text| [&text[..text.find("# 2 - ").unwrap()], &text[text.find("# 3 - ").unwrap()..]].concat());
    home.ok(&format!("pad read {pad} --new --as reader"));
    home.post(&pad, "poster", "");
    let start = |name: &str| home.store().starting_point(&pad.parse().unwrap(), &name.parse().unwrap()).unwrap();
    assert_eq!([start("reader").through(), start("poster").through()], [3, 4]);
    assert_eq!(home.json("inbox --as reader")["pads"][0]["since"], 3);
}

#[test]
fn from_starts_inside_a_body_and_what_is_left_cannot_pass_for_a_heading() {
    let (home, pad) = Home::with_pad();
    home.ok(&format!("pad post {pad} --as b --title t 'é# 7 - a - x'"));
    assert_eq!(home.read(&format!("{pad} --from 2:1"), "content"), json!(["é# 7 - a - x\n"]));
    assert!(home.ok(&format!("pad read {pad} --from 2:2")).ends_with("\n # 7 - a - x\n"));
    home.run(&format!("pad read {pad} --from 2:99 --as c")).fails("has only 14 bytes");
    home.run(&format!("pad read {pad} --from two")).fails("SECTION:BYTE");
}
