//! The operator's posts, where no relay runs. `tests/relay/operator.rs` has the agents.

use scratchpad::pad::Draft;
use serde_json::json;

use crate::support::{Home, column, field, finish, until};

#[test]
fn the_operator_needs_no_title_no_turn_and_no_rules_and_the_name_alone_lifts_nothing() {
    let home = Home::new();
    let pad = field(&home.ok("pad create --as operator --title Plan Go."), "ref");
    home.ok("say stop");
    home.pipe("say -", format!("\r\n{}\r\nMore.\r\n# 9 - a - x\n", "wörd ".repeat(20)).as_bytes()).ok();
    let long = format!("{}…", ["wörd"; 14].join(" "));
    assert_eq!(home.read(&pad, "title"), json!(["Plan", "stop", long]));
    assert_eq!(home.read(&pad, "by_operator"), json!([null, true, true]));
    assert!(home.text(&pad).contains("\n# 2 - operator - stop\n<!-- ts: "));
    home.try_post(&pad, "operator", "").fails("not_your_turn");
    home.run("say ' '").fails("blank");

    home.post(&pad, "a", "");
    home.try_post(&pad, "a", "").fails("not_your_turn");
    home.ok("say '- go on'");
    home.post(&pad, "a", "");
    std::fs::write(home.root().join("_rules.md"), "- short").unwrap();
    home.ok("say again");
    home.try_post(&pad, "a", "").fails("rules_unread");
}

#[test]
fn a_kept_post_cannot_become_the_operators() {
    let draft: Draft = serde_json::from_value(json!({ "title": "t", "by_operator": true })).unwrap();
    assert!(!draft.by_operator);
}

#[test]
fn the_name_is_set_once_and_posts_to_it_wait_for_nobody() {
    let (home, pad) = Home::with_pad();
    assert_eq!(home.ok("operator"), "operator\n");
    home.ok("say first");
    home.run("operator 'a, b'").fails("cannot be an author's name");
    home.ok("operator dana");
    assert_eq!(home.json("operator"), json!({ "operator": "dana" }));
    for (from, flags, name) in [("a", "--to operator", "dana"), ("b", "--to dana", "dana"), ("c", "--re 2", "dana")] {
        let posted = home.run(&format!("pad post {pad} --as {from} {flags} --title Q Why? --confirm 60s --json"));
        assert_eq!(posted.err, format!("left for the operator: {name}\n"));
        let receipts = &serde_json::from_str::<serde_json::Value>(&posted.ok()).unwrap()["receipts"];
        assert_eq!(*receipts, json!([{ "recipient": name, "state": "for the operator" }]));
    }
    home.ok("say second");
    assert_eq!(home.read(&format!("{pad} --last 1"), "author"), json!(["dana"]));
    home.run("say --to dana hello").fails("your own name");
}

#[test]
fn an_agent_that_goes_by_operator_keeps_its_posts() {
    let (home, pad) = Home::with_pad();
    home.ok("operator dana");
    home.post(&pad, "operator", "");
    assert!(home.try_post(&pad, "a", "--to operator").err.contains("not listening: operator"));
}

#[test]
fn the_pad_is_found_if_only_one_fits() {
    let home = Home::new();
    home.run("say hello").fails("there is no pad");
    let (first, second) = (home.create(), home.create());
    home.ok(&format!("pad join {first} --as backend"));
    home.ok(&format!("pad join {second} --as frontend"));
    for line in ["say hello", "say --to a hello"] {
        let refusal = home.run(line).fails("several pads fit");
        assert!([&first, &second].iter().all(|pad| refusal.contains(&format!("--pad {pad}"))), "{refusal}");
    }
    home.run("say --to backend,frontend hello").fails("no pad has all of");
    home.run("say --to bakend hello")
        .fails(r#""bakend" is not on any pad, so nothing was posted; did you mean "backend"?"#);
    home.run(&format!("ask zed --pad {first} hello")).fails("the names are a, backend");
    assert_eq!([&first, &second].map(|pad| home.read(pad, "n")), [json!([1]), json!([1])]);

    let said = home.ok("say --to frontend hello");
    assert_eq!((field(&said, "ref"), field(&said, "will hear it")), (second, "nobody for now".into()));
}

#[test]
fn a_protected_pad_needs_its_password() {
    let home = Home::new();
    let created = home.ok("pad create --as a --title Secret --protect Text");
    let line = format!("say --pad {} --to a hello", field(&created, "ref"));
    home.run(&line).fails("unauthorized");
    home.ok(&format!("{line} --password {}", field(&created, "password")));
}

#[test]
fn a_reply_follows_a_continuation_and_keeps_its_addressee() {
    let home = Home::with_config(json!({ "limits": { "max_sections_per_pad": 2 } }));
    let pad = home.create();
    (0..5).for_each(|_| drop(home.ok(&format!("say --pad {pad} more"))));
    let said = home.json(&format!("say --pad {pad} --re 1 reply"));
    assert_eq!(said["continued_from"], pad);
    let last = &home.json(&format!("pad read {} --last 1", said["ref"]))["sections"][0];
    assert_eq!([&last["title"], &last["to"], &last["re"]], [&json!("reply"), &json!(["a"]), &json!(null)]);
}

#[test]
fn the_operator_may_do_with_any_task_what_its_opener_may() {
    let (home, pad) = Home::with_pad();
    home.post(&pad, "a", "--task-open --to b");
    home.run(&format!("pad post {pad} --as operator --task 1 --status done")).fails("not_task_owner");
    for (status, to, owner) in [("dropped", None, "b"), ("open", Some("c"), "c"), ("done", None, "c")] {
        let to = to.into_iter().map(Into::into).collect();
        let draft = Draft { task: Some(1), status: Some(status.into()), to, ..Draft::default() };
        home.store().post_as_operator(&pad.parse().unwrap(), draft, None).unwrap();
        let task = &home.json(&format!("pad tasks {pad}"))["tasks"][0];
        assert_eq!((&task["status"], column(&task["owners"], "author")), (&json!(status), json!([owner])));
    }
}

#[test]
fn ask_prints_only_the_answer_to_its_question_also_from_a_successor() {
    let home = Home::with_config(json!({ "limits": { "max_sections_per_pad": 7 } }));
    let pad = home.create();
    let asking = home.spawn("ask a 'Which build?' --timeout 60s --json");
    until(|| home.read(&pad, "n") == json!([1, 2]));
    for (author, flags) in [("a", "--re 1"), ("b", "--re 2"), ("a", "--to b"), ("b", ""), ("c", "")] {
        home.post(&pad, author, flags);
    }
    let successor = field(&home.ok(&format!("pad post {pad} --as a --re 2 --title Build 412")), "ref");
    let result: serde_json::Value = serde_json::from_str(&finish(asking).ok()).unwrap();
    assert_eq!([&result["answer"]["content"], &result["answer_ref"]], [&json!("412\n"), &json!(successor)]);
}

#[test]
fn ask_does_not_wait_for_nobody_unless_told_to() {
    let (home, _) = Home::with_pad();
    assert!(home.run("ask a there?").fails("no relay and no `wait`").contains("stored as §2"));
    let timed_out = home.run("ask a there? --timeout 10ms");
    assert!(timed_out.code == Some(3) && timed_out.out.is_empty() && timed_out.err.contains("stored as §3"));
}
