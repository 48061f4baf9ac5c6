//! The follower and the watcher that a relay is built on.

use std::fs::{self, File};
use std::time::Instant;

use scratchpad::error::{Code, Result};
use scratchpad::store::{Progress, Tail};
use scratchpad::sys::watch::Watcher;
use serde_json::json;

use crate::support::{Home, field, until};

fn settle(tail: &mut Tail, budget: usize) -> Result<Progress> {
    let mut outcome = Ok(Progress::More);
    until(|| {
        outcome = tail.advance(budget);
        !matches!(outcome, Ok(Progress::More | Progress::Locked))
    });
    outcome
}

fn follow(home: &Home, pad: &str) -> Tail {
    Tail::new(&home.store(), pad.parse().unwrap())
}

#[test]
fn a_small_budget_finds_the_same_heads() {
    let (home, pad) = Home::with_pad();
    let mut tail = follow(&home, &pad);
    for n in 2..8 {
        home.post(&pad, &format!("w{n}"), "--to a");
        assert_eq!(tail.advance(16).unwrap(), Progress::More);
        assert_eq!(settle(&mut tail, 16).unwrap(), Progress::Current);
        let mut fresh = follow(&home, &pad);
        assert_eq!(fresh.advance(usize::MAX).unwrap(), Progress::Current);
        assert_eq!((tail.last(), tail.heads()), (n, fresh.heads()));
    }
}

#[test]
fn a_tail_never_blocks_and_follows_every_kind_of_change() {
    let home = Home::with_config(json!({"limits": {"max_sections_per_pad": 3}}));
    let pad = home.create();
    let (mut tail, short) = (follow(&home, &pad), home.text(&pad));
    let held = File::open(home.file(&pad)).unwrap();
    held.lock().unwrap();
    assert_eq!(tail.advance(usize::MAX).unwrap(), Progress::Locked);
    held.unlock().unwrap();
    let mut step = |expected, last| assert_eq!((settle(&mut tail, 4096).unwrap(), tail.last()), (expected, last));

    home.post(&pad, "b", "");
    step(Progress::Current, 2);
    home.edit(&pad, |text| text.replace("Hello.", "Hello, and more.") + "\n\u{18} 3 - c - torn");
    step(Progress::Current, 2);
    home.post(&pad, "c", "");
    step(Progress::Current, 3);
    let successor = field(&home.post(&pad, "d", ""), "ref");
    step(Progress::Current, 4);
    assert_eq!(tail.continued_by().unwrap().to_string(), successor);

    home.save_by_rename(&pad, &short);
    assert_eq!(settle(&mut tail, 4096).unwrap(), Progress::Rewritten);
    assert_eq!((settle(&mut tail, 4096).unwrap(), tail.last(), tail.continued_by()), (Progress::Current, 1, None));
    fs::remove_file(home.file(&pad)).unwrap();
    assert!(settle(&mut tail, 4096).unwrap_err().is(Code::PadNotFound));
}

#[test]
fn reading_raises_no_event_for_the_pad_and_posting_does() {
    let (home, pad) = Home::with_pad();
    let (other, file) = (home.create(), home.file(&pad));
    let mut watcher = Watcher::new();
    watcher.add(file.parent().unwrap());
    home.ok(&format!("pad read {pad} --as b"));
    assert!(watcher.wait(Some(Instant::now())).is_empty() || watcher.polling().is_some());
    home.post(&pad, "b", "");
    let changes = watcher.wait(None);
    assert!(changes.touches(&file) && changes.touches(file.parent().unwrap()));
    assert!(!changes.touches(&home.file(&other)) || watcher.polling().is_some());
}

#[test]
fn a_folder_that_is_missing_or_replaced_is_watched_once_it_is_there() {
    let home = Home::empty();
    let (folder, mut watcher) = (home.path().join("folder"), Watcher::new());
    watcher.add(&folder);
    for _ in 0..2 {
        assert!(watcher.polling().is_some());
        fs::create_dir(&folder).unwrap();
        assert!(watcher.wait(None).touches(&folder.join("early.md")));
        fs::write(folder.join("late.md"), "x").unwrap();
        assert!(watcher.wait(None).touches(&folder.join("late.md")));
        fs::remove_dir_all(&folder).unwrap();
        until(|| !watcher.drain().is_empty() && watcher.polling().is_some());
    }
}
