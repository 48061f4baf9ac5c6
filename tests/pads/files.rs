//! Pad files as bodies, editors and other programs leave them.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::{Home, column};

#[test]
fn a_heading_in_a_body_stays_in_the_body() {
    let (home, pad) = Home::with_pad();
    let body = "```\n# 7 - a - x\n # 8 - a - y\n```\n";
    home.pipe(&format!("pad post {pad} --as b --title t -"), body.as_bytes()).ok();
    assert!(home.text(&pad).ends_with("; esc: 1 -->\n\n```\n # 7 - a - x\n  # 8 - a - y\n```\n"));
    assert_eq!(home.read(&pad, "content"), json!(["Hello.\n", body]));
    assert!(!home.ok(&format!("pad read {pad}")).contains("\n# 7"));
    assert!(home.post(&pad, "a", "").contains("section: 3"));
    assert_eq!(home.ok("pad purge --older-than 30d --yes"), "nothing to purge\n");
}

#[test]
fn random_bodies_survive_a_round_trip() {
    let (home, pad) = Home::with_pad();
    let pieces = [
        "\n",
        "\n",
        "\r\n",
        " ",
        "# 3 - a - x",
        "\u{18} 3",
        "\0",
        "\u{feff}",
        "<!-- ts: 2020-01-01T00:00:00Z -->",
        "é",
    ];
    let mut rng = fastrand::Rng::with_seed(3);
    let mut bodies = vec!["Hello.\n".to_owned()];
    for n in 0..60 {
        bodies.push((0..rng.usize(..20)).map(|_| rng.choice(pieces).unwrap()).chain(["x\n"]).collect());
        home.pipe(&format!("pad post {pad} --as w{n} --title t -"), bodies[n + 1].as_bytes()).ok();
    }
    assert_eq!(home.read(&pad, "content"), json!(bodies));
}

#[test]
fn a_pad_saved_another_way_reads_the_same_and_takes_a_post() {
    let ways: [fn(String) -> String; 5] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")),
        |text| text.trim_end().into(),
        |text| format!("\n\n{text}\n\n"),
    ];
    for way in ways {
        let (home, pad) = (Home::sample(), "shop-ts5h4x");
        let views = || ["read", "tasks", "rules", "get"].map(|view| home.json(&format!("pad {view} {pad}")));
        let clean = views();
        home.edit(pad, way);
        assert_eq!(views(), clean);
        assert_eq!(home.ok("pad purge --older-than 3000d --yes"), "nothing to purge\n");
        home.pipe(&format!("pad post {pad} --as qa --ack-rules 15439323 --title t -"), b"one\r\ntwo\n").ok();
        assert_eq!(
            home.read(&format!("{pad} --last 2"), "content"),
            json!(["abc1234 touches `/refunds`.\n", "one\r\ntwo\n"])
        );
    }
}

#[test]
fn odd_metadata_reads_as_the_format_says() {
    let (home, pad) = Home::with_pad();
    home.edit(&pad, |text| {
        text + "\n# 5 - b - no meta\nbody\n\n# 9 - c - odd\n\
                <!-- ts: 2026-01-01T01:00:00+01:00; kind: novel; junk; to: x; to: y,, z ; status: nope -->\n\nbody\n"
    });
    assert_eq!(home.read(&format!("{pad} --since 1"), "ts"), json!([0, 1767225600]));
    assert_eq!(home.read(&format!("{pad} --section 9"), "to"), json!([["y", "z"]]));
    home.try_post(&pad, "c", "").fails("not_your_turn");
    assert!(home.post(&pad, "a", "").contains("section: 10"));
}

#[test]
fn an_unreadable_pad_is_named_and_never_written_to() {
    let (home, pad) = Home::with_pad();
    let good = home.text(&pad);
    for (text, why) in [
        (String::new(), "empty"),
        (good.replace("v2", "v3"), "v3"),
        (good.replace("created: ", "created: x"), "created"),
        (good.lines().next().unwrap().to_owned(), "no sections"),
    ] {
        home.edit(&pad, |_| text.clone());
        home.run(&format!("pad read {pad}")).fails(why);
        home.try_post(&pad, "b", "").fails(why);
        assert_eq!(home.text(&pad), text);
    }
}

#[test]
fn symlinks_and_fifos_in_a_project_are_not_followed() {
    let (home, pad) = Home::with_pad();
    let (project, outside) = (home.root().join("projects/default"), home.path().join("outside"));
    fs::create_dir(&outside).unwrap();
    fs::copy(home.file(&pad), outside.join("x.md")).unwrap();
    symlink(outside.join("x.md"), project.join("link.md")).unwrap();
    symlink(&outside, home.root().join("projects/linked")).unwrap();
    nix::unistd::mkfifo(&project.join("fifo.md"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    fs::remove_dir_all(project.join("_state")).unwrap();
    symlink(&outside, project.join("_state")).unwrap();

    for other in ["default-link", "default-fifo", "linked-x"] {
        home.run(&format!("pad read {other}")).fails(other);
        home.try_post(other, "b", "").fails(other);
    }
    home.post(&pad, "b", "");
    assert_eq!(column(&home.json("pad list")["pads"], "section_count"), json!([2, 0, 0]));
    home.ok("pad delete default-link --yes");
    assert_eq!(outside.read_dir().unwrap().count(), 1);

    symlink(outside.join("x.md"), project.join("_rules.md")).unwrap();
    assert!(!home.run(&format!("pad rules {pad}")).fails("symlink").contains("Hello"));
}

#[test]
fn a_store_named_by_the_flag_cannot_lead_writes_elsewhere() {
    let home = Home::new();
    let (bait, outside) = (home.path().join("bait"), home.path().join("outside"));
    home.ok(&format!("init --dir {}", bait.display()));
    fs::remove_dir(bait.join("projects")).unwrap();
    fs::create_dir(&outside).unwrap();
    symlink(&outside, bait.join("projects")).unwrap();
    home.run(&format!("pad create --dir {} --as a --title t text", bait.display())).fails("cannot");
    assert_eq!(outside.read_dir().unwrap().count(), 0);
}
