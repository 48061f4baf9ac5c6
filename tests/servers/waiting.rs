//! `pad_wait`: what ends it, and what it costs.

use std::fs::{self, File};

use serde_json::json;

use crate::http::{Response, Server};
use crate::rpc::{Session, call, message, result};
use crate::support::{Home, until};

fn is_waiting(home: &Home, pad: &str, author: &str) -> bool {
    home.store().is_waiting(&pad.parse().unwrap(), &author.parse().unwrap())
}

fn send(session: &Session, id: u32, pad: &str, author: &str) -> Response {
    session.send(&call(id, "pad_wait", json!({"ref": pad, "since": 1, "author": author, "timeout_s": 300})))
}

/// A newcomer's empty read mark is written once the wait has begun. Probing its lock sooner could get in its way.
fn begin(home: &Home, session: &Session, id: u32, pad: &str, author: &str) -> Response {
    let response = send(session, id, pad, author);
    until(|| home.store().marks(&pad.parse().unwrap()).keys().any(|reader| reader.as_str() == author));
    assert!(is_waiting(home, pad, author));
    response
}

#[test]
fn a_wait_that_is_cancelled_or_hung_up_on_ends_and_marks_nothing() {
    let (home, pad) = Home::with_pad();
    let server = Server::start(&home, "serve");
    let session = Session::open(&server);
    let _cancelled = begin(&home, &session, 7, &pad, "cancels");
    session.send(&message(None, "notifications/cancelled", json!({"requestId": 7})));
    drop(begin(&home, &session, 8, &pad, "leaves"));
    until(|| !is_waiting(&home, &pad, "cancels") && !is_waiting(&home, &pad, "leaves"));

    let stays = begin(&home, &session, 9, &pad, "stays");
    home.post(&pad, "b", "--to cancels,leaves,stays");
    assert_eq!(result(stays)["structuredContent"]["reason"], "match");
    let receipts = &session.ok("pad_receipts", json!({"ref": pad, "section": 2}))["sections"][0]["receipts"];
    assert_eq!(crate::support::column(receipts, "state"), json!(["not listening", "not listening", "read"]));
}

#[test]
fn many_waits_share_one_watcher_and_all_wake() {
    let (home, pad) = Home::with_pad();
    let server = Server::start(&home, "serve");
    let session = Session::open(&server);
    let waits: Vec<_> = (1..=200).map(|id| begin(&home, &session, id, &pad, &format!("w{id}"))).collect();
    if cfg!(target_os = "linux") {
        let entries = |folder: &str| fs::read_dir(format!("/proc/{}/{folder}", server.child.id())).unwrap().flatten();
        let is_watcher =
            |fd: &fs::DirEntry| fs::read_link(fd.path()).is_ok_and(|to| to.ends_with("anon_inode:inotify"));
        // None at all if the user has run out of them.
        assert!(entries("fd").filter(is_watcher).count() <= 1);
        assert!(entries("task").count() < 40);
    }
    home.post(&pad, "b", "");
    for wait in waits {
        assert_eq!(result(wait)["structuredContent"]["sections"][0]["n"], 2);
    }
}

#[test]
fn a_wait_sees_a_project_newer_than_the_watcher_and_ends_with_its_pad() {
    let (home, old) = Home::with_pad();
    let server = Server::start(&home, "serve");
    let session = Session::open(&server);
    let on_old = begin(&home, &session, 2, &old, "w");
    let created = session.ok("pad_create", json!({"author": "a", "title": "T", "content": "C", "project": "newer"}));
    let new = created["ref"].as_str().unwrap();
    let on_new = begin(&home, &session, 3, new, "w");
    home.post(new, "b", "");
    assert_eq!(result(on_new)["structuredContent"]["changed"], true);
    fs::remove_file(home.file(&old)).unwrap();
    assert!(result(on_old)["content"][0]["text"].as_str().unwrap().starts_with("pad_not_found: "));
}

#[test]
fn a_wait_outlasts_a_lock_whose_release_raises_no_event() {
    let (home, pad) = Home::with_pad();
    home.post(&pad, "b", "");
    let server = Server::start(&home, "serve");
    let (session, writer) = (Session::open(&server), File::open(home.file(&pad)).unwrap());
    writer.lock().unwrap();
    let wait = send(&session, 2, &pad, "w");
    assert_eq!(session.ok("pad_wait", json!({"ref": pad, "since": 1, "timeout_s": 1}))["changed"], false);
    writer.unlock().unwrap();
    assert_eq!(result(wait)["structuredContent"]["reason"], "match");
}

#[test]
fn an_unanswered_post_ends_its_authors_wait() {
    let (home, pad) = Home::with_pad();
    home.post(&pad, "b", "--to c");
    let server = Server::start(&home, "serve");
    let waited = Session::open(&server).ok("pad_wait", json!({"ref": pad, "since": 2, "author": "b", "unacked_s": 2}));
    assert_eq!((&waited["reason"], &waited["unacked"][0]["to"]), (&json!("unacked"), &json!("c")));
}

#[test]
fn a_wait_for_a_task_follows_a_continuation_and_tells_how_it_was_closed() {
    let home = Home::with_config(json!({"limits": {"max_sections_per_pad": 3}}));
    let pad = home.create();
    home.post(&pad, "a", "--task-open --to b");
    let server = Server::start(&home, "serve");
    let session = Session::open(&server);
    let waiting = session.send(&call(7, "pad_wait", json!({"ref": pad, "task": "T1", "timeout_s": 300})));
    let report = |pad: &str, status: &str| {
        session.ok("pad_post", json!({"ref": pad, "author": "b", "task": "T1", "status": status}))["ref"].clone()
    };
    report(&pad, "wip");
    let successor = report(&pad, "blocked");
    report(successor.as_str().unwrap(), "dropped");
    let found = &result(waiting)["structuredContent"];
    assert_eq!([&found["ref"], &found["status"], &found["reached"]], [&successor, &json!("dropped"), &json!(false)]);
    assert!(session.refusal("pad_wait", json!({"ref": pad, "task": 2})).starts_with("no_such_task"));
}
