//! `pad wait --task N --until STATUS`.

use serde_json::json;

use crate::support::{Home, field, finish};

#[test]
fn it_ends_when_the_last_owner_is_done_in_whichever_pad() {
    let home = Home::with_config(json!({ "limits": { "max_sections_per_pad": 4 } }));
    let first = home.create();
    home.post(&first, "a", "--task-open --to b,c");
    let wait = |pad: &str, rest: &str| format!("pad wait {pad} --task T1 --until done {rest}");
    let waiting = home.spawn(&wait(&first, "--timeout 60s"));
    home.post(&first, "b", "--task 1 --status done");
    home.post(&first, "c", "--task 1 --status blocked");
    let early = home.run(&wait(&first, "--timeout 10ms"));
    assert_eq!((early.code, &*early.out, &*early.err), (Some(3), "", "timed out; T1  blocked  Title\n"));
    assert_eq!(home.json(&wait(&first, "--until blocked"))["status"], "blocked");

    let second = field(&home.post(&first, "c", "--task 1 --status wip"), "ref");
    home.post(&second, "c", "--task 1 --status done");
    assert_eq!(finish(waiting).ok(), "T1  done  Title\n");
    home.post(&second, "b", "");
    let third = field(&home.post(&second, "c", ""), "ref");
    assert_ne!(third, second);
    for pad in [&first, &second, &third] {
        assert_eq!(home.json(&wait(pad, ""))["ref"], second);
        home.run(&format!("pad wait {pad} --task 2 --until done")).fails("no_such_task");
    }
}

#[test]
fn a_dropped_task_ends_the_wait_and_is_no_success_unless_asked_for() {
    let (home, pad) = Home::with_pad();
    home.post(&pad, "a", "--task-open --to b");
    home.post(&pad, "a", "--task 1 --status dropped");
    let dropped = home.run(&format!("pad wait {pad} --task 1 --until done"));
    assert_eq!((dropped.code, &*dropped.out), (Some(5), "T1  dropped  Title\n"));
    home.ok(&format!("pad wait {pad} --task 1 --until done,dropped"));
    home.run(&format!("pad wait {pad} --task 1")).fails("--until");
    home.run(&format!("pad wait {pad} --until done")).fails("--task");
}
