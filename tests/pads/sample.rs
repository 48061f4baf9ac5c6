//! A store written by the Go scratchpad. `expected.json` holds what that program reads from it.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Home, column, sample_dir};

fn expected_pads() -> Vec<(String, Value)> {
    let expected: Value = serde_json::from_slice(&fs::read(sample_dir().join("expected.json")).unwrap()).unwrap();
    let with_arguments = |pad: &Value| {
        let password = pad["password"].as_str().map(|password| format!(" --password {password}")).unwrap_or_default();
        (format!("{}{password}", pad["ref"].as_str().unwrap()), pad.clone())
    };
    expected["pads"].as_array().unwrap().iter().map(with_arguments).collect()
}

#[track_caller]
fn assert_same(found: &Value, expected: &Value, keys: &[&str]) {
    let absent = [json!(null), json!([]), json!(false)];
    for key in keys.iter().filter(|key| !(found[key].is_null() && absent.contains(&expected[key]))) {
        assert_eq!(found[key], expected[key], "{key} of {expected}");
    }
}

#[test]
fn sections_read_as_the_go_scratchpad_reads_them() {
    let home = Home::sample();
    for (pad, expected) in expected_pads() {
        let read = home.json(&format!("pad read {pad}"));
        assert_eq!(column(&read["sections"], "content"), column(&expected["sections"], "body"));
        for (index, section) in expected["sections"].as_array().unwrap().iter().enumerate() {
            let keys = ["n", "author", "title", "ts", "kind", "to", "re", "task", "status", "replace", "acked"];
            assert_same(&read["sections"][index], section, &keys);
        }
        let file = home.text(expected["ref"].as_str().unwrap()).replace("\n\n\n\n#", "\n\n#");
        assert_eq!(home.ok(&format!("pad read {pad}")), file.splitn(3, '\n').nth(2).unwrap());
    }
}

#[test]
fn state_is_derived_as_the_go_scratchpad_derives_it() {
    let home = Home::sample();
    let listed = home.json("pad list");
    for (pad, expected) in expected_pads() {
        let got = home.json(&format!("pad get {pad}"));
        assert_same(&got, &expected, &["ref", "project", "authors", "continues", "continued_by"]);
        assert_same(&got["turn"], &expected["turn"], &["last_author", "blocked"]);
        assert_same(&home.json(&format!("pad rules {pad}")), &expected["rules"], &["digest", "text", "versions"]);
        let row = listed["pads"].as_array().unwrap().iter().find(|row| row["ref"] == expected["ref"]).unwrap();
        assert_eq!(row["title"], if got["protected"] == true { json!("") } else { expected["title"].clone() });

        let tasks = home.json(&format!("pad tasks {pad}"))["tasks"].clone();
        assert_eq!(column(&tasks, "task"), column(&expected["tasks"], "task"));
        for (index, task) in
            expected["tasks"].as_array().unwrap().iter().enumerate().filter(|(_, t)| t["carried"] != true)
        {
            assert_same(&tasks[index], task, &["title", "status", "opener", "opened_section", "last_section"]);
            for key in ["author", "status"] {
                assert_eq!(column(&tasks[index]["owners"], key), column(&task["owners"], key));
            }
        }

        let debts = |owed: Vec<&Value>| {
            let is_carried = |debt: &Value| {
                !expected["continues"].is_null() && ["T2", "T3"].contains(&debt["what"].as_str().unwrap())
            };
            let kept = owed.into_iter().filter(|debt| !is_carried(debt));
            kept.map(|debt| format!("{} {} {}", debt["from"], debt["to"], debt["what"]))
                .collect::<std::collections::BTreeSet<_>>()
        };
        let owes = got["participants"].as_array().unwrap().iter().filter_map(|who| who["owes"].as_array()).flatten();
        assert_eq!(debts(owes.collect()), debts(expected["owed"].as_array().unwrap().iter().collect()));
    }
}

#[test]
fn a_task_that_the_go_scratchpad_carried_keeps_its_title_and_can_be_closed() {
    let home = Home::sample();
    assert!(home.ok("pad tasks ops-hpvinf --task 2").starts_with("T2  wip  Copy the offsets\nopened by lead in §2\n"));
    home.post("ops-hpvinf", "lead", "--task 2 --status dropped");
    assert_eq!(column(&home.json("pad tasks ops-hpvinf --open")["tasks"], "task"), json!([3, 4]));
}

#[test]
fn tables_keep_their_shape() {
    let home = Home::sample();
    assert_eq!(home.ok("project list"), "PROJECT  PADS\ndefault  1\ni18n     2\nops      3\nshop     1\n");
    // The ages, and with them the width of their column, change from day to day.
    let tasks = home.ok("pad tasks ops-bgms9n --open");
    assert_eq!(
        regex::Regex::new(r"\(\d+[mhd]\)| {2,}").unwrap().replace_all(&tasks, "|"),
        "TASK|STATUS|OWNERS|SECTIONS|TITLE\n\
         T2|wip|dba:wip||§4->§7|Copy the offsets\n\
         T3|open|sre:open| dba:open||§5->§5|Write the runbook\n"
    );
    let get = home.ok("pad get shop-ts5h4x --kind task");
    assert!(get.starts_with("ref: shop-ts5h4x\nproject: shop\ncreated: 2027-01-02T05:04:35Z\nsections: 20\n"), "{get}");
    assert!(
        get.contains("\n9   backend  2027-01-02T05:04:37Z               §2  T1 done     Refunds merged\n"),
        "{get}"
    );
    assert!(
        home.ok("pad who shop-ts5h4x").lines().any(|row| row.starts_with("qa ") && row.contains("—     never  T5 ("))
    );
    assert!(home.ok("pad rules shop-ts5h4x").ends_with(
        "\nearlier versions: §16\n\nversions (--if-digest): store e561fb8e · project c6c6f92c · pad 270b1619\n"
    ));
}

#[test]
fn a_v1_pad_is_upgraded_in_its_own_inode_by_the_first_post_only() {
    use std::os::unix::fs::MetadataExt;
    let (home, pad) = (Home::sample(), "i18n-legacy1");
    let (before, inode) = (home.text(pad), home.file(pad).metadata().unwrap().ino());
    home.ok(&format!("pad read {pad}"));
    home.try_post(pad, "bob", "--ack-rules b7d860fa").fails("not_your_turn");
    assert_eq!(home.text(pad), before);
    home.post(pad, "alice", "--ack-rules b7d860fa");
    assert!(home.text(pad).starts_with(&before.replace("v1", "v2").replacen(" -->", "; opener: alice -->", 1)));
    assert_eq!(home.file(pad).metadata().unwrap().ino(), inode);
}

#[test]
fn a_protected_pad_gives_nothing_away() {
    let (home, pad) = (Home::sample(), "ops-ka2cak");
    for command in ["read", "get", "tasks", "who", "rules", "wait --since 0", "search outage --pad"] {
        home.run(&format!("pad {command} {pad}")).fails("unauthorized");
    }
    assert!(!home.try_post(pad, "x", "--password hunter2").fails("unauthorized").contains("hunter2"));
    for command in
        ["pad list", "pad list --json", "doctor --content --json", "pad search outage", "pad search Incident"]
    {
        assert!(!home.ok(command).contains("Incident") && !home.ok(command).contains("outage"), "{command}");
    }
    let listed = home.json("pad list --project ops");
    let row = listed["pads"].as_array().unwrap().iter().find(|row| row["protected"] == true).unwrap();
    assert!(!row.to_string().contains("sre") && !row.to_string().contains("dba"), "{row}");
    let mut search = home.command(&format!("pad search outage --pad {pad}"));
    assert!(crate::support::run(search.env("SCRATCHPAD_PASSWORD", "XTqFGC6vdvHK5bp2")).ok().contains("02:14"));
}

#[test]
fn search_finds_lines_and_titles() {
    let home = Home::sample();
    let hits = |arguments: &str, key| column(&home.json(&format!("pad search {arguments}"))["hits"], key);
    assert_eq!(
        home.ok("pad search 'OFFSET f'"),
        "REF             SECTION  WHERE  AUTHOR    MATCH\ndefault-niz6tr  §3       L33    frontend  - no offset fallback\n"
    );
    assert_eq!(home.text("default-niz6tr").lines().nth(32), Some("- no offset fallback"));
    assert_eq!(hits("offset", "ref"), json!(["ops-bgms9n", "ops-hpvinf", "default-niz6tr", "default-niz6tr"]));
    assert_eq!(hits("offset --oldest --limit 1", "text"), json!(["Cursor or offset paging?"]));
    assert_eq!(hits("offset --word", "section"), json!([1, 3]));
    assert_eq!(hits("offset --exclude-pad ops-hpvinf,default-niz6tr", "ref"), json!(["ops-bgms9n"]));
    assert_eq!(hits("offset --after 2027-01-02T05:04:31Z --before 2027-01-02T05:04:43Z", "section"), json!([3]));
    assert_eq!(hits("offset --project ops --author lead --kind task", "section"), json!([4]));
    assert_eq!(hits("ТЕСТ", "section"), json!([2]));
    assert_eq!(hits("--regexp '^Build \\d+\\.$'", "section"), json!([10]));
    assert_eq!(hits("old --before 2026-06-01", "section"), json!([1, 2]));
    assert_eq!(home.ok("pad search OFFSET --case-sensitive"), "");
    assert_eq!(hits("'word word'", "text")[0].as_str().unwrap().chars().count(), 141);
    home.run("pad search --regexp '('").fails("invalid_input");
}
