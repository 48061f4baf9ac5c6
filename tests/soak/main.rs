//! Twelve relays around misbehaving agents, under random kills, stops, resizes, floods and pad edits.
//!
//! The whole soak is `SOAK_POSTS=10000 cargo test --test soak`; `SOAK_SEED` picks another run.

mod member;
#[path = "../support/mod.rs"]
mod support;

use member::Member;
use std::collections::BTreeSet;
use support::{Home, Layout, Pad};

const RELAYS: usize = 12;
const PADS: usize = 3;
const POSTS_PER_MISHAP: u64 = 4;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Saves the pad as an editor would, with a change to its first section.
fn edit(home: &Home, pad: &Pad, by_rename: bool) {
    let path = format!(".scratchpad/projects/{}.md", pad.0.replace('-', "/"));
    let text = home.read(&path).replacen("-->\n\n", "-->\n\n\n", 2);
    let written = if by_rename { "edited" } else { &path };
    home.write(written, text);
    std::fs::rename(home.path(written), home.path(&path)).unwrap();
}

#[test]
fn no_section_is_missed_no_dialog_answered_and_nothing_grows_or_stays_behind() {
    let (posts, mut random) = (setting("SOAK_POSTS", 400), fastrand::Rng::with_seed(setting("SOAK_SEED", 1)));
    let home = Home::new();
    for (key, value) in [
        ("look", "1s"),
        ("retry", "300ms"),
        ("restage", "200ms"),
        ("reminder", "2s"),
        ("mid_turn", "300ms"),
        ("longest_gap", "2s"),
    ] {
        home.set(&format!("timings.{key}"), value);
    }
    home.set("brake.refill", "1ms");
    home.set("brake.limit", 0);
    let limits = serde_json::json!({ "max_sections_per_pad": posts / 10, "warn_at_percent": [0] });
    home.write(
        ".scratchpad/scratchpad.config.json",
        serde_json::json!({ "type": "scratchpad", "limits": limits }).to_string(),
    );

    let mut pads: Vec<_> = (0..PADS).map(|_| home.pad()).collect();
    let follows = |member: usize, pad: usize| member % PADS != pad;
    let start = |index: usize| {
        let joined = (0..PADS).filter(|pad| follows(index, *pad)).map(|pad| &pads[pad]);
        Member::start(&home, format!("a{index}"), Layout::ALL[index % Layout::ALL.len()], joined)
    };
    let mut members: Vec<_> = (0..RELAYS).map(start).collect();
    // These relays are never killed, so that a leak has time to show.
    let lasting = RELAYS / 2;
    let (mut owed, mut warmed_up) = (vec![BTreeSet::new(); RELAYS], Vec::new());

    let mut turns = [false; PADS];
    for number in 0..posts {
        let (pad, addressee) = (random.usize(..PADS), random.bool().then(|| random.usize(..RELAYS)));
        let to = addressee.map_or(String::new(), |index| format!("--to a{index}"));
        turns[pad] = !turns[pad];
        let poster = if turns[pad] { "ping" } else { "pong" };
        let post = format!("scratchpad pad post {} --as {poster} {to} --title t --json token-{number}", pads[pad]);
        pads[pad] = Pad(home.sh(&post).json()["ref"].as_str().unwrap().into());
        for index in (0..RELAYS).filter(|index| follows(*index, pad) && addressee.is_none_or(|only| only == *index)) {
            owed[index].insert(number);
        }
        if number % POSTS_PER_MISHAP == 0 {
            let index = random.usize(..RELAYS);
            members[index].misbehave(&mut random, index >= lasting);
        }
        if random.u8(..40) == 0 {
            edit(&home, &pads[pad], random.bool());
        }
        if number == posts / 3 {
            warmed_up = members[..lasting].iter_mut().map(Member::footprint).collect();
        }
    }

    members.iter_mut().for_each(Member::behave);
    for (member, owed) in members.iter().zip(&owed) {
        member.await_tokens(owed);
        member.assert_only_nudges_were_typed();
    }
    for (member, (memory, descriptors)) in members.iter_mut().zip(warmed_up) {
        let now = member.footprint();
        println!(
            "{}: {memory} to {} KiB of its own memory, {descriptors} to {} descriptors",
            member.name, now.0, now.1
        );
        assert!(now.0 <= memory + 1024 && now.1 <= descriptors, "{} has grown", member.name);
    }
    println!("{posts} posts, {} nudges", members.iter().map(Member::nudges).sum::<usize>());
    members.iter().for_each(|member| drop(home.sh(&format!("scratchpad relay stop {}", member.name)).ok()));
    home.sh("scratchpad doctor --fix").ok();
    home.assert_no_relay_files();
    support::until("every process to end", || home.processes(), Vec::is_empty);
}
