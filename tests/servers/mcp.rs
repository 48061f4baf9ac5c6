//! Who `serve` lets in, what it refuses, and how it treats its socket.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::http::Server;
use crate::rpc::{Session, call, initialize, message, post};
use crate::support::Home;

const BEARER: (&str, &str) = ("Authorization", "Bearer right");

fn on_tcp() -> (Home, Server) {
    let digest = format!("sha256:{}", hex::encode(Sha256::digest("right")));
    let home = Home::with_config(json!({"tcp": {"token_digests": [digest], "allowed_origins": ["https://app.test"]}}));
    let server = Server::start(&home, "serve --tcp --tcp-port 0");
    (home, server)
}

#[test]
fn tcp_wants_the_token_a_loopback_host_and_a_listed_origin() {
    let (_home, server) = on_tcp();
    let cases: [(&[(&str, &str)], u16); 11] = [
        (&[], 401),
        (&[("Authorization", "Bearer wrong")], 401),
        (&[("Authorization", "Basic right")], 401),
        (&[BEARER], 200),
        (&[BEARER, ("Host", "localhost:1")], 200),
        (&[BEARER, ("Host", "[::1]")], 200),
        (&[BEARER, ("Host", "localhost.site.test")], 403),
        (&[BEARER, ("Host", "site.test@localhost")], 403),
        (&[BEARER, ("Origin", "https://app.test")], 200),
        (&[BEARER, ("Origin", "https://app.test.site.test")], 403),
        (&[BEARER, ("Origin", "null")], 403),
    ];
    for (headers, status) in cases {
        assert_eq!(post(&server, headers, &initialize()).status, status, "{headers:?}");
    }
}

#[test]
fn tcp_does_not_start_without_a_usable_digest() {
    let home = Home::new();
    home.run("serve --tcp").fails("--tcp-token-digest");
    assert!(!home.run("serve --tcp --tcp-token-digest hunter2").fails("64 hex digits").contains("hunter2"));
    home.run("serve --tcp-port 1").fails("--tcp");
    home.run("serve --stdio --tcp").fails("cannot be used with");
}

#[test]
fn an_oversized_request_is_refused_and_the_largest_post_is_not() {
    let (home, pad) = Home::with_pad();
    let server = Server::start(&home, "serve");
    let session = Session::open(&server);
    let sized = |content: String| json!({"ref": pad, "author": "b", "title": "Big", "content": content});
    assert_eq!(session.send(&call(1, "pad_post", sized("x".repeat(1 << 20)))).status, 413);
    assert!(session.refusal("pad_post", sized("x".repeat(65_537))).starts_with("content_too_large: "));
    assert_eq!(session.ok("pad_post", sized("\u{1}".repeat(65_536)))["section"], 2);
}

#[test]
fn stdio_refuses_an_oversized_line_and_carries_on_until_its_input_ends() {
    let (home, pad) = Home::with_pad();
    let mut child = home.command("serve --stdio").stdin(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut ask = |line: String| {
        writeln!(input, "{line}").unwrap();
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()
    };
    assert_eq!(ask(initialize())["result"]["serverInfo"]["name"], "scratchpad");
    let oversized = call(1, "pad_get", json!({"ref": "x".repeat(16 << 20)}));
    assert!(ask(message(None, "notifications/initialized", json!({})) + "\n" + &oversized)["error"].is_object());
    assert_eq!(ask(call(2, "pad_get", json!({"ref": pad})))["result"]["structuredContent"]["section_count"], 1);
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_live_socket_is_never_taken_over() {
    let home = Home::new();
    let first = Server::start(&home, "serve");
    assert_eq!(fs::metadata(&first.address).unwrap().permissions().mode() & 0o777, 0o600);
    home.run("serve").fails("another server is listening");
    assert_eq!(Session::open(&first).ok("project_list", json!({})), json!({"projects": []}));
}

#[test]
fn a_dead_servers_socket_is_replaced_and_a_file_is_not() {
    let home = Home::new();
    let path = Server::start(&home, "serve").address.clone();
    assert!(fs::exists(&path).unwrap());
    let mut second = Server::start(&home, "serve");
    kill(Pid::from_raw(second.child.id() as i32), Signal::SIGTERM).unwrap();
    assert!(second.child.wait().unwrap().success() && !fs::exists(&path).unwrap());

    fs::write(&path, "mine").unwrap();
    home.run("serve").fails("not a socket");
    assert_eq!(fs::read_to_string(&path).unwrap(), "mine");
}

#[test]
fn a_server_leaves_a_socket_that_replaced_its_own() {
    let home = Home::new();
    let mut server = Server::start(&home, "serve");
    fs::remove_file(&server.address).unwrap();
    let _other = UnixListener::bind(&server.address).unwrap();
    kill(Pid::from_raw(server.child.id() as i32), Signal::SIGINT).unwrap();
    server.child.wait().unwrap();
    UnixStream::connect(&server.address).unwrap();
}

#[test]
fn bad_arguments_are_named_and_blank_ones_count_as_left_out() {
    let (home, pad) = Home::with_pad();
    let server = Server::start(&home, "serve");
    let session = Session::open(&server);
    for (tool, arguments, expected) in [
        ("pad_read", json!({"ref": pad, "sinse": 1}), "unknown field `sinse`"),
        ("pad_read", json!({"ref": pad, "since": "one"}), "invalid_input: since: "),
        ("pad_read", json!({"ref": pad, "new": true}), "needs `author`"),
        ("pad_read", json!({"ref": "../x"}), "invalid_ref: "),
        ("pad_wait", json!({"ref": pad}), "pass `since`"),
        ("pad_inbox", json!({}), "pass `author`"),
    ] {
        let refusal = session.refusal(tool, arguments);
        assert!(refusal.contains(expected), "{refusal}");
    }
    let read = session.ok("pad_read", json!({"ref": pad, "section": 0, "kind": "", "task": null}));
    assert_eq!(read, home.json(&format!("pad read {pad}")));
}

#[test]
fn a_running_server_follows_the_config() {
    let home = Home::new();
    let server = Server::start(&home, "serve");
    let session = Session::open(&server);
    let (config, opening) =
        (home.root().join("scratchpad.config.json"), json!({"author": "a", "title": "T", "content": "C"}));
    fs::write(&config, "{").unwrap();
    assert!(session.refusal("pad_create", opening.clone()).contains("cannot load"));
    fs::write(&config, json!({"default_project": "shop", "wait": {"max_s": 1}}).to_string()).unwrap();
    let created = session.ok("pad_create", opening);
    assert_eq!(created["project"], "shop");
    let waited = session.ok("pad_wait", json!({"ref": created["ref"], "since": 1, "timeout_s": i64::MAX}));
    assert_eq!(waited["changed"], false);
}
