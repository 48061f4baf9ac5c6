//! Tasks, and who a section is meant for.

use scratchpad::store::Tail;

use crate::support::Home;

/// T1, opened by `a` for `owners`, after each `author flags` event.
#[track_caller]
fn status_after(owners: &str, events: &[&str]) -> String {
    let (home, pad) = Home::with_pad();
    assert!(home.post(&pad, "a", &format!("--task-open --to {owners}")).ends_with("opened: T1\n"));
    for (author, flags) in events.iter().map(|event| event.split_once(' ').unwrap()) {
        assert!(home.post(&pad, author, &format!("--task 1 --status {flags}")).ends_with("task: T1\n"));
    }
    home.json(&format!("pad tasks {pad}"))["tasks"][0]["status"].as_str().unwrap().into()
}

#[test]
fn a_task_combines_its_owners_states() {
    assert_eq!(status_after("b,c", &[]), "open");
    assert_eq!(status_after("b,c", &["b done"]), "wip");
    assert_eq!(status_after("b,c", &["b done", "c blocked"]), "blocked");
    assert_eq!(status_after("b,c", &["b done", "c done"]), "done");
    assert_eq!(status_after("a,b", &["a done"]), "wip");
}

#[test]
fn reopening_keeps_the_owners() {
    assert_eq!(status_after("b", &["b done", "a open"]), "open");
    assert_eq!(status_after("b", &["a dropped", "a open", "b wip"]), "wip");
}

#[test]
fn only_done_and_dropped_override_the_owners() {
    assert_eq!(status_after("b", &["a wip --to c", "c done"]), "done");
    assert_eq!(status_after("b", &["a done", "b wip"]), "done");
}

#[test]
fn dropping_is_honoured() {
    assert_eq!(status_after("b", &["b dropped"]), "dropped");
    assert_eq!(status_after("a,b", &["a dropped"]), "dropped");
    assert_eq!(status_after("b,c", &["b dropped"]), "open");
    assert_eq!(status_after("b,c", &["b dropped", "c done"]), "done");
}

#[test]
fn only_the_right_people_change_a_task() {
    let (home, pad) = Home::with_pad();
    home.try_post(&pad, "a", "--task-open").fails("task_needs_owner");
    home.try_post(&pad, "b", "--task 1").fails("no_such_task");
    home.post(&pad, "a", "--task-open --to b,c");
    home.try_post(&pad, "d", "--task 1 --status done").fails("not_task_owner");
    home.try_post(&pad, "b", "--task 1 --status wip --to b").fails("not_task_owner");
    home.post(&pad, "b", "--task 1 --status wip --to c,b");
    home.post(&pad, "d", "--task 1");
    home.try_post(&pad, "d", "--task 1").fails("not_your_turn");
    let thread = home.ok(&format!("pad tasks {pad} --task 1"));
    assert!(
        thread.starts_with(
            "T1  wip  Title\nopened by a in §2\n  c                open\n  b                wip\n\n# 2 - "
        )
    );
    assert_eq!(thread.matches("\n# ").count(), 3);
    home.run(&format!("pad tasks {pad} --task 2")).fails("no T2");
}

#[test]
fn recipients_are_the_addressees_or_the_tasks_people_or_everyone_else() {
    let home = Home::sample();
    let mut tail = Tail::new(&home.store(), "shop-ts5h4x".parse().unwrap());
    tail.advance(usize::MAX).unwrap();
    let recipients =
        |n| scratchpad::pad::join(tail.outline().addressed(tail.outline().section(n).unwrap()).recipients, ",");
    assert_eq!([20, 10, 1].map(recipients), ["pm,qa", "android,pm", "backend,ios,web,android"]);
}
