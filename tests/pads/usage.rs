//! What a newcomer types is accepted, or is refused with the right words.

use serde_json::json;

use crate::support::Home;

#[test]
fn a_mistyped_word_is_named_with_the_right_one() {
    let home = Home::new();
    for (line, wrong, right) in [
        ("pad post default-a --titel x y", "'--titel'", "'--title'"),
        ("pad post default-a --title x --statsu wip '- item'", "'--statsu'", "'--status'"),
        ("pad post default-a --title '- x' y --too b", "'--too'", "'--to'"),
        ("pad create --titel=x y", "'--titel'", "'--title'"),
        ("pad search --regxp x", "'--regxp'", "'--regexp'"),
        ("say --too a hello", "'--too'", "'--to'"),
        ("ask a --timout 1s hello", "'--timout'", "'--timeout'"),
        ("exec --detahc -- claude", "'--detahc'", "'--detach'"),
        ("say add csv", "'csv'", "in quotes"),
        ("attach api", "'attach'", "`scratchpad relay attach`"),
        ("--json post default-a", "'post'", "`scratchpad pad post`"),
        ("wait", "'wait'", "`scratchpad relay wait` or `scratchpad pad wait`"),
        ("pad say hello", "'say'", "`scratchpad say`"),
        ("relay list", "'list'", "`scratchpad relay`?"),
        ("relay atach", "'atach'", "'attach'"),
    ] {
        let refusal = home.run(line).fails(wrong);
        assert!(refusal.contains(right), "{line}: {refusal}");
    }
}

#[test]
fn a_second_message_is_refused_with_the_way_that_needs_no_turn() {
    let (home, pad) = Home::with_pad();
    home.post(&pad, "lead", "--to w1");
    home.try_post(&pad, "lead", "--to w2").fails("To give w2 work now, open a task: add --task-open");
    home.post(&pad, "lead", "--to w2 --task-open");
    home.try_post(&pad, "lead", "--task 1").fails("To report on T1, add --status");
    home.try_post(&pad, "lead", "--to operator").fails("Wait for that");
}

#[test]
fn numbers_are_taken_as_they_are_printed_and_a_status_needs_no_words() {
    let (home, pad) = Home::with_pad();
    home.post(&pad, "a", "--task-open --to b,c");
    for rest in ["--task T1 --status wip", "--task 1 --status blocked 'No key'", "--task t1 --status wip --title On"] {
        home.ok(&format!("pad post {pad} --as b {rest}"));
    }
    let thread = format!("{pad} --task T1 --since §2");
    assert_eq!(home.read(&thread, "title"), json!(["T1 is wip", "No key", "On"]));
    assert_eq!(home.read(&thread, "content"), json!(["T1 is wip\n", "No key\n", "On\n"]));
    home.ok(&format!("pad tasks {pad} --task T1"));
    home.ok(&format!("pad wait {pad} --since 0 --wake-for task:T1"));
    home.run(&format!("pad post {pad} --as b --task 1 Text")).fails("--title");
    home.run(&format!("pad post {pad} --as b --status wip")).fails("--status needs --task");
    home.try_post(&pad, "b", "--task two").fails("2 or T2");
}

#[test]
fn who_lists_silent_members_and_tasks_tells_open_from_wip() {
    let (home, pad) = Home::with_pad();
    home.ok(&format!("pad join {pad} --as quiet"));
    assert!(home.ok(&format!("pad who {pad}")).contains("\nquiet   —     never"));
    home.post(&pad, "a", "--task-open --to b,c,d");
    home.edit(&pad, |text| {
        let then = jiff::Timestamp::from_second(scratchpad::store::now() - 9000).unwrap();
        regex::Regex::new("ts: [^ ;]+").unwrap().replace_all(&text, format!("ts: {then}")).into()
    });
    home.post(&pad, "b", "--task 1 --status wip");
    home.post(&pad, "c", "--task 1 --status done");
    let tasks = home.ok(&format!("pad tasks {pad}"));
    assert!(regex::Regex::new(r" b:wip\(\dm\) c:done d:open\(2h\) ").unwrap().is_match(&tasks), "{tasks}");
}
