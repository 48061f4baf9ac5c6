//! `pad wait`, `inbox --wait` and `read --follow`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use crate::support::{Home, column, field, finish};

#[test]
fn a_wait_sleeps_through_what_it_did_not_select() {
    let (home, pad) = Home::with_pad();
    let waiter = home.start_wait(&pad, "a", &format!("pad wait {pad} --since 1 --wake-for me"));
    home.post(&pad, "b", "--to c");
    home.post(&pad, "a", "");
    home.post(&pad, "c", "--to a");
    let woken = finish(waiter);
    assert!(woken.err.contains("\n2  b "), "{woken:?}");
    assert_eq!(woken.ok(), home.ok(&format!("pad read {pad} --section 4")));
    assert!(!home.store().is_waiting(&pad.parse().unwrap(), &"a".parse().unwrap()));
    assert_eq!(column(&home.json(&format!("pad wait {pad} --new --as a"))["sections"], "n"), json!([2]));
}

#[test]
fn selectors_pick_their_sections() {
    let home = Home::sample();
    let woken = |flags: &str| column(&home.json(&format!("pad wait shop-ts5h4x {flags}"))["sections"], "n");
    assert_eq!(woken("--since 0 --as android --wake-for me"), json!([1, 3, 16, 17, 18, 19]));
    assert_eq!(woken("--since 0 --as android --wake-for mine"), json!([3, 10, 16, 17, 19]));
    assert_eq!(woken("--since 0 --as pm --wake-for me"), json!([9, 15, 19, 20]));
    assert_eq!(woken("--since 8 --wake-for task:1,task:3"), json!([9, 11, 16, 17, 19]));
    assert_eq!(woken("--since 12 --as pm --wake-for tasks"), json!([13, 19]));
    for flags in ["--wake-for me", "--wake-for bogus", "--wake-for task:0", "--unacked 1m"] {
        home.run(&format!("pad wait shop-ts5h4x --since 0 {flags}")).fails("invalid_input");
    }
}

#[test]
fn a_post_during_start_up_is_not_missed() {
    let (home, pad) = Home::with_pad();
    for n in 1..=100 {
        let waiter = home.spawn(&format!("pad wait {pad} --since {n} --timeout 60s"));
        home.post(&pad, &format!("w{n}"), "");
        assert!(finish(waiter).ok().starts_with(&format!("# {} - ", n + 1)));
    }
}

#[test]
fn the_timeout_holds_even_on_a_locked_pad() {
    let (home, pad) = Home::with_pad();
    let wait = format!("pad wait {pad} --since 1 --as newcomer --timeout 100ms");
    let held = File::open(home.file(&pad)).unwrap();
    held.lock().unwrap();
    assert_eq!(home.run(&wait).code, Some(3));
    assert_eq!(home.run("inbox --as a --wait --timeout 100ms").code, Some(3));
    held.unlock().unwrap();
    let timed_out = home.run(&format!("{wait} --json"));
    assert!(timed_out.code == Some(3) && timed_out.out.contains("\"changed\":false"), "{timed_out:?}");
}

#[test]
fn a_wait_outlasts_a_writer_whose_unlock_raises_no_event() {
    let (home, pad) = Home::with_pad();
    let waiter = home.start_wait(&pad, "a", &format!("pad wait {pad} --since 1"));
    let held = File::open(home.file(&pad)).unwrap();
    held.lock().unwrap();
    home.edit(&pad, |text| text + "\n# 2 - go - t\n<!-- ts: 2026-01-01T00:00:00Z -->\n\nFrom Go.\n");
    home.ok("version");
    held.unlock().unwrap();
    assert!(finish(waiter).ok().ends_with("From Go.\n"));
}

#[test]
fn unacked_ends_a_wait_when_an_answer_is_overdue() {
    let (home, pad) = Home::with_pad();
    home.post(&pad, "a", "--task-open --to b");
    let ended = home.run(&format!("pad wait {pad} --since 2 --as a --unacked 1s --timeout 60s"));
    assert!(ended.err.contains("  T1  a -> b  (0m ago)  Title\n"), "{ended:?}");
    assert_eq!(ended.ok(), "");
    home.post(&pad, "b", "--task 1 --status wip");
    assert_eq!(home.run(&format!("pad wait {pad} --since 3 --as a --unacked 1ms --timeout 50ms")).code, Some(3));
}

#[test]
fn a_wait_reports_a_pad_that_is_deleted_or_cut_short_and_survives_a_save() {
    let asleep = || {
        let (home, pad) = Home::with_pad();
        let short = home.text(&pad);
        home.post(&pad, "b", "");
        // A follower has scanned the pad once it has printed a post that came after its start.
        let mut follower = home.spawn(&format!("pad read {pad} --since 1 --follow --json"));
        let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
        lines.next().unwrap();
        home.post(&pad, "c", "");
        lines.next().unwrap();
        (home, pad, short, follower, lines)
    };
    let (home, pad, _, follower, _lines) = asleep();
    fs::remove_file(home.file(&pad)).unwrap();
    finish(follower).fails("pad_not_found");

    let (home, pad, short, follower, _lines) = asleep();
    home.edit(&pad, |_| short);
    finish(follower).fails("replaced or cut short");

    let (home, pad, _, follower, mut lines) = asleep();
    home.save_by_rename(&pad, &home.text(&pad).replace("Hello.", "Hello, at greater length."));
    home.post(&pad, "d", "");
    assert!(lines.next().unwrap().contains("\"sections\":[{\"n\":4,"));
    kill(Pid::from_raw(follower.id() as i32), Signal::SIGINT).unwrap();
    assert_eq!(finish(follower).code, Some(1));
}

#[test]
fn follow_goes_on_into_the_successor() {
    let home = Home::with_config(json!({"limits": {"max_sections_per_pad": 2}}));
    let pad = home.create();
    let mut follower = home.spawn(&format!("pad read {pad} --follow --kind message"));
    let lines = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
    home.post(&pad, "b", "");
    home.post(&field(&home.post(&pad, "c", ""), "ref"), "d", "");
    let headings: Vec<_> = lines.filter(|line| line.starts_with("# ")).take(4).collect();
    assert_eq!(headings, ["# 1 - a - Opening", "# 2 - b - Title", "# 1 - c - Title", "# 2 - d - Title"]);
    follower.kill().unwrap();
    finish(follower);
}

#[test]
fn an_inbox_wait_covers_projects_that_do_not_exist_yet() {
    let (home, pad) = Home::with_pad();
    let waiter = home.start_wait(&pad, "c", "inbox --wait");
    home.post(&pad, "b", "");
    let new = field(&home.ok("pad create --as a --project later --title t body"), "ref");
    home.post(&new, "b", "--to c");
    assert_eq!(finish(waiter).ok(), format!("scratchpad pad read {new} --new --as c\n"));
}

#[test]
fn a_killed_waiter_is_no_longer_waiting() {
    let (home, pad) = Home::with_pad();
    let mut waiter = home.start_wait(&pad, "a", &format!("pad wait {pad} --since 1"));
    let is_waiting = |author: &str| home.store().is_waiting(&pad.parse().unwrap(), &author.parse().unwrap());
    assert!(!is_waiting("b"));
    waiter.kill().unwrap();
    finish(waiter);
    assert!(!is_waiting("a"));
}
