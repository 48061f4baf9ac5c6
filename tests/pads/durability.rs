//! Nothing is lost or doubled, whatever happens to a writer.

use std::fs::{self, File};
use std::time::{Duration, Instant};

use scratchpad::sys::watch::Watcher;
use serde_json::{Value, json};

use crate::support::{Home, column, field, finish};

/// The titles and bodies of every message, from `pad` through its successors, and how many pads that is.
fn whole_conversation(home: &Home, pad: &str) -> (Vec<(String, Vec<u8>)>, usize) {
    let (store, mut next, mut messages, mut pads) = (home.store(), Some(pad.parse().unwrap()), Vec::new(), 0);
    while let Some(pad) = next {
        for (index, section) in store.read(&pad, &Default::default()).unwrap().sections.iter().enumerate() {
            let section = section.unwrap().into_owned();
            assert_eq!(section.head.n as usize, index + 1);
            messages.extend((!section.head.author.is_program()).then_some((section.head.title, section.content)));
        }
        (next, pads) = (store.get(&pad, &Default::default()).unwrap().continued_by, pads + 1);
    }
    (messages, pads)
}

#[test]
fn a_thousand_kills_lose_and_double_nothing() {
    let home = Home::with_config(json!({"limits": {"max_sections_per_pad": 8}}));
    let first = home.create();
    let (mut pad, mut rng) = (first.clone(), fastrand::Rng::with_seed(4));
    let (mut expected, mut kills, mut stored_unacknowledged) = (vec![("Opening".into(), b"Hello.\n".to_vec())], 0, 0);
    let mut watcher = Watcher::new();
    watcher.add(&home.root().join("projects/default"));
    watcher.add(&home.root().join("projects/default/_state"));
    let mut usual = Duration::from_millis(5);

    while kills < 1000 {
        let (title, author) = (format!("post{}", expected.len()), expected.len() % 2);
        let body = format!("{title}\n").repeat(rng.usize(1..6000));
        let post = |pad: &str| {
            let mut command = home.command(&format!("pad post {pad} --as w{author} --title {title}"));
            command.arg(&body).spawn().unwrap()
        };
        watcher.drain();
        let mut victim = post(&pad);
        // Most of a post's life is start-up, so most kills are timed from its first write.
        let delay = if rng.u8(..4) == 0 {
            usual.mul_f64(rng.f64())
        } else {
            watcher.wait(Some(Instant::now() + Duration::from_secs(30)));
            usual.mul_f64(rng.f64().powi(4) / 3.0)
        };
        let moment = Instant::now() + delay;
        while Instant::now() < moment {
            std::thread::yield_now();
        }
        victim.kill().unwrap();
        let mut ran = finish(victim);

        kills += usize::from(ran.code.is_none());
        while ran.code != Some(0) && !ran.err.contains("not_your_turn") {
            if ran.code.is_some() {
                ran.fails("pad_continued");
                pad = home.json(&format!("pad get {pad}"))["continued_by"].as_str().unwrap().into();
            }
            let started = Instant::now();
            ran = finish(post(&pad));
            usual = (usual * 7 + started.elapsed()) / 8;
        }
        if ran.code == Some(0) {
            pad = field(&ran.out, "ref")
        } else {
            stored_unacknowledged += 1
        }
        expected.push((title, body.into_bytes()));
    }

    let (messages, pads) = whole_conversation(&home, &first);
    assert!(messages == expected, "{} messages found, {} sent", messages.len(), expected.len());
    assert_eq!(pads, home.store().pads(None).unwrap().len(), "a pad is outside the chain");
    let torn = home.json("doctor")["store"]["torn_posts"].as_array().map_or(0, Vec::len);
    println!("{kills} kills over {pads} pads: {torn} torn, {stored_unacknowledged} stored before the kill");
}

#[test]
fn sixteen_racing_writers_lose_and_double_nothing() {
    let home = Home::with_config(json!({"limits": {"max_sections_per_pad": 25}}));
    let first = home.create();
    let write = |writer: usize| {
        let mut pad = first.clone();
        for n in 0..10 {
            pad = loop {
                let ran =
                    home.run(&format!("pad post {pad} --as w{writer}.{n} --title {writer}.{n} {writer}.{n} --json"));
                let answer: Value = serde_json::from_str(&ran.out).unwrap();
                match answer["ref"].as_str() {
                    Some(landed) => break landed.to_owned(),
                    None => pad = answer["error"]["continued_by"].as_str().unwrap_or_else(|| panic!("{ran:?}")).into(),
                }
            };
        }
    };
    std::thread::scope(|scope| (0..16).for_each(|writer| drop(scope.spawn(move || write(writer)))));

    let (mut messages, pads) = whole_conversation(&home, &first);
    let names = (0..16).flat_map(|writer| (0..10).map(move |n| format!("{writer}.{n}")));
    let mut expected: Vec<_> = names.map(|name| (name.clone(), format!("{name}\n").into_bytes())).collect();
    expected.sort();
    messages[1..].sort();
    assert_eq!(messages[1..], expected);
    assert_eq!(pads, home.store().pads(None).unwrap().len());
}

#[test]
fn one_author_racing_itself_gets_one_turn() {
    let (home, pad) = Home::with_pad();
    let racers: Vec<_> = (0..16).map(|_| home.spawn(&format!("pad post {pad} --as b --title t body"))).collect();
    assert_eq!(racers.into_iter().map(finish).filter(|ran| ran.code == Some(0)).count(), 1);
    assert_eq!(home.read(&pad, "n"), json!([1, 2]));
}

#[test]
fn a_full_disk_leaves_the_pad_as_it_was() {
    let (home, pad) = Home::with_pad();
    let before = home.text(&pad);
    let post = format!("pad post {pad} --as b --title t {}", "x".repeat(5000));
    home.run_on_full_disk(&post).fails("nothing was posted");
    assert_eq!(home.text(&pad), before);
    home.run_on_full_disk(&format!("pad create --as b --title t {}", "x".repeat(5000))).fails("cannot write");
    assert_eq!(column(&home.json("pad list")["pads"], "ref"), json!([pad]));
    assert!(home.ok(&post).contains("section: 2"));
}

const TORN: &str = "\n\u{18} 2 - b - Torn\n<!-- ts: 2026-01-01T00:00:00Z -->\n\nhalf of a sen";

#[test]
fn a_torn_post_is_hidden_holds_no_turn_and_is_kept_aside() {
    let (home, pad) = Home::with_pad();
    let before = home.text(&pad);
    home.edit(&pad, |text| text + TORN);
    assert_eq!(home.read(&pad, "content"), json!(["Hello.\n"]));
    assert_eq!(home.ok("pad search half"), "");
    home.try_post(&pad, "a", "").fails("not_your_turn");
    assert!(home.post(&pad, "b", "").contains("section: 2"));
    assert!(home.text(&pad).starts_with(&format!("{before}\n# 2 - b - Title\n")));
    let kept = home.json("doctor")["store"]["torn_posts"][0].as_str().unwrap().to_owned();
    assert_eq!(fs::read_to_string(home.root().join(kept)).unwrap(), TORN[1..]);
}

#[test]
fn a_section_that_another_writer_added_after_a_torn_post_survives() {
    let (home, pad) = Home::with_pad();
    home.edit(&pad, |text| text + TORN + "\n\n# 2 - go - t\n<!-- ts: 2026-01-01T00:00:00Z -->\n\nFrom Go.\n");
    home.post(&pad, "b", "");
    assert_eq!(home.read(&pad, "content"), json!(["Hello.\n", "From Go.\n", "Body.\n"]));
}

#[test]
fn text_edited_by_hand_is_never_taken_for_a_torn_post() {
    let edits: [fn(String) -> String; 4] = [
        |text| text.replace("Body.\n", "Bo"),
        |text| text.replace("Body.\n", ""),
        |text| text + "A postscript",
        |text| text + "\n# 3 - person - Typed in\nwithout a meta line or a final newline",
    ];
    for edit in edits {
        let (home, pad) = Home::with_pad();
        home.post(&pad, "b", "");
        home.edit(&pad, edit);
        let edited = home.text(&pad);
        home.post(&pad, "c", "");
        assert!(home.text(&pad).starts_with(&edited));
        assert_eq!(home.read(&pad, "author")[1], "b");
        assert_eq!(home.read(&format!("{pad} --last 1"), "content"), json!(["Body.\n"]));
    }
}

/// Needs `/proc` to see that the poster has opened the file.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore)]
fn a_post_waiting_for_the_lock_follows_an_editors_save() {
    let (home, pad) = Home::with_pad();
    let held = File::open(home.file(&pad)).unwrap();
    held.lock().unwrap();
    let poster = home.spawn(&format!("pad post {pad} --as b --title t Late."));
    let has_it_open = |fd: fs::DirEntry| fs::read_link(fd.path()).is_ok_and(|path| path == home.file(&pad));
    crate::support::until(|| fs::read_dir(format!("/proc/{}/fd", poster.id())).unwrap().flatten().any(has_it_open));
    home.save_by_rename(&pad, &home.text(&pad).replace("Hello.", "Edited."));
    held.unlock().unwrap();
    finish(poster).ok();
    assert_eq!(home.read(&pad, "content"), json!(["Edited.\n", "Late.\n"]));
}
