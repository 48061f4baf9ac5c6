//! Who `ui` lets in, what it withholds, and what its forms change.

use std::fs;

use serde_json::{Value, json};

use crate::http::{Response, Server};
use crate::support::Home;

const FORM: (&str, &str) = ("Content-Type", "application/x-www-form-urlencoded");

struct Browser {
    server: Server,
    authorization: String,
    cookies: String,
}

impl Browser {
    fn log_in(home: &Home) -> Browser {
        let server = Server::start(home, "ui --port 0");
        let token = server.address.split_once("/?t=").unwrap().1;
        let login = server.send("GET", &format!("/?t={token}"), &[], "");
        assert_eq!((login.status, login.header("set-cookie")), (200, None));
        Browser { authorization: format!("Bearer {token}"), cookies: String::new(), server }
    }

    fn credentials(&self) -> [(&str, &str); 3] {
        [("Authorization", &self.authorization), ("Cookie", &self.cookies), ("Scratchpad-Browser", "this browser")]
    }

    fn get(&self, path: &str) -> Response {
        self.server.send("GET", path, &self.credentials(), "")
    }

    fn post(&self, path: &str, form: &str) -> Response {
        let origin = format!("http://{}", self.server.host());
        self.server.send("POST", path, &[&self.credentials()[..], &[("Origin", &origin), FORM]].concat(), form)
    }
}

#[test]
fn nothing_is_served_without_the_token_or_under_a_foreign_name() {
    let (home, pad) = Home::with_pad();
    let browser = Browser::log_in(&home);
    let forged = format!("{}0", browser.authorization);
    for path in
        ["/", "/?t=wrong", "/?t=", "/events", "/settings", &format!("/pads/{pad}"), &format!("/pads/{pad}/latest")]
    {
        assert_eq!(browser.server.send("GET", path, &[], "").status, 401, "{path}");
        assert_eq!(browser.server.send("GET", path, &[("Authorization", &forged)], "").status, 401, "{path}");
        assert_eq!(
            browser
                .server
                .send("GET", path, &[("Authorization", &browser.authorization), ("Host", "site.test")], "")
                .status,
            403
        );
    }
    assert!(
        browser
            .get("/")
            .header("content-security-policy")
            .unwrap()
            .starts_with("default-src 'none'; script-src 'self';")
    );
}

#[test]
fn a_write_needs_this_pages_origin_even_without_a_token() {
    let (home, pad) = Home::with_pad();
    let server = Server::start(&home, "ui --port 0 --no-auth");
    assert_eq!(server.send("GET", "/", &[], "").status, 200);
    for origin in
        [&[][..], &[("Origin", "http://site.test")], &[("Origin", "http://127.0.0.1:1")], &[("Origin", "null")]]
    {
        assert_eq!(server.send("POST", &format!("/pads/{pad}/delete"), origin, "").status, 403, "{origin:?}");
    }
    assert!(home.file(&pad).exists());
}

#[test]
fn a_bad_or_busy_port_is_explained() {
    let home = Home::new();
    home.run("ui --port http").fails("is not a port");
    let server = Server::start(&home, "ui --port 0");
    home.run(&format!("ui --port {}", server.host().split(':').nth(1).unwrap())).fails("--port");
}

#[test]
fn a_reply_keeps_to_the_limits() {
    let (home, pad) = Home::with_pad();
    let (browser, path) = (Browser::log_in(&home), format!("/pads/{pad}/reply"));
    for (form, status, message) in [
        ("author=a&content=Hi", 422, "unknown field"),
        ("act=hand_over&task=1", 400, "needs an owner"),
        ("content=+", 400, "blank"),
        ("content=Hi&re=x", 400, "number"),
        ("content=Hi&titel=x", 422, "unknown field"),
        (&format!("content={}", "x".repeat(65_537)), 400, "over 65536 bytes"),
        (&format!("content={}", "x".repeat(1 << 20)), 413, "over 1048576 bytes"),
    ] {
        let response = browser.post(&path, form);
        assert_eq!(response.status, status, "{message}");
        assert!(response.text().contains(message), "{message}");
    }
    assert_eq!(browser.post(&path, "re=1&content=First%0D%0Asecond").status, 303);
    let reply = &home.json(&format!("pad read {pad} --since 1"))["sections"][0];
    assert_eq!(
        (&reply["title"], &reply["content"], &reply["to"]),
        (&json!("First"), &json!("First\nsecond\n"), &json!(["a"]))
    );
    assert_eq!(browser.post("/settings", "limits.max_content_kb=2048").status, 303);
    assert_eq!(browser.post(&path, &format!("content={}", "x".repeat(1 << 20))).status, 303);
}

#[test]
fn reading_marks_nothing_even_under_an_agents_name() {
    let (home, pad) = Home::with_pad();
    home.post(&pad, "b", "--to a");
    let browser = Browser::log_in(&home);
    assert_eq!(browser.post("/settings", "operator=a").status, 303);
    assert!(browser.get("/").text().contains("asks you"));
    assert!(browser.get(&format!("/pads/{pad}")).text().contains("Body."));
    assert_eq!(home.json("inbox --as a")["pads"][0]["unread"], 1);
}

#[test]
fn a_protected_pad_shows_nothing_until_this_browser_unlocks_it() {
    let home = Home::new();
    let created = home.json("pad create --as hushauthor --title hushtitle --protect 'hushbody needle'");
    let (pad, password) = (created["ref"].as_str().unwrap(), created["password"].as_str().unwrap());
    home.post(pad, "b", &format!("--task-open --to hushowner --password {password}"));
    let (mut browser, page) = (Browser::log_in(&home), format!("/pads/{pad}"));
    let views =
        ["/".into(), "/pads".into(), page.clone(), format!("{page}/latest"), format!("/search?q=needle&pad={pad}")];

    let unlocked = browser.post(&format!("{page}/unlock"), &format!("password={password}"));
    for view in views.iter().chain([&"/search?q=needle".into(), &format!("/rules?pad={pad}")]) {
        assert!(!browser.get(view).text().contains("hush"), "{view}");
    }
    for (action, form) in [("unlock", "password=wrong"), ("delete", ""), ("reply", "content=Hi")] {
        assert_eq!(browser.post(&format!("{page}/{action}"), form).status, 403, "{action}");
    }

    browser.cookies = unlocked.cookie().into();
    let [token, cookie, _] = browser.credentials();
    for headers in [&[token, cookie][..], &[token, cookie, ("Scratchpad-Browser", "another")]] {
        assert!(!browser.server.send("GET", &page, headers, "").text().contains("hush"), "{headers:?}");
    }
    views.iter().for_each(|view| assert!(browser.get(view).text().contains("hush"), "{view}"));
    assert_eq!(browser.post(&format!("{page}/delete"), "").status, 303);
    assert!(!home.file(pad).exists());
}

#[test]
fn settings_are_checked_and_the_rest_of_the_config_is_kept() {
    let home = Home::with_config(json!({"mine": [1], "limits": {"warn_at_percent": [50, 70]}}));
    let browser = Browser::log_in(&home);
    let config =
        || serde_json::from_slice::<Value>(&fs::read(home.root().join("scratchpad.config.json")).unwrap()).unwrap();
    let before = config();
    for form in ["ui.no_auth=true", "wait.max_s=soon", "limits.on_full=rejct", "display_name=New&default_project=A"] {
        assert_eq!(browser.post("/settings", form).status, 400, "{form}");
        assert_eq!(config(), before);
    }
    assert_eq!(browser.post("/settings", "display_name=Shop&wait.max_s=9&limits.warn_at_percent=50").status, 303);
    let expected =
        json!({"mine": [1], "limits": {"warn_at_percent": [50, 70]}, "display_name": "Shop", "wait": {"max_s": 9}});
    assert_eq!(config(), expected);
    assert!(browser.get("/").text().contains("Overview · Shop"));
}

#[test]
fn rules_are_written_at_each_level_and_only_over_the_version_shown() {
    let (home, pad) = Home::with_pad();
    let browser = Browser::log_in(&home);
    for (target, text) in [(String::new(), "one"), ("project=default".into(), "two"), (format!("pad={pad}"), "three")] {
        let path = format!("/rules?{target}");
        assert_eq!(browser.post(&path, &format!("version=none&text={text}")).status, 303);
        assert_eq!(browser.post(&path, "version=none&text=stale").status, 409);
    }
    let rules = home.json(&format!("pad rules {pad}"));
    assert_eq!((&rules["text"], &rules["layers"][2]["author"]), (&json!("one\n\ntwo\n\nthree"), &json!("scratchpad")));
}

#[test]
fn events_name_the_pad_that_moved() {
    let (home, pad) = Home::with_pad();
    let browser = Browser::log_in(&home);
    let mut events = browser.get("/events");
    assert_eq!(events.event(), "null");
    home.post(&pad, "b", "");
    let named = std::iter::repeat_with(|| events.event()).find(|pads| pads != "[]" && pads != "null");
    assert_eq!(named, Some(json!([pad]).to_string()));
}

#[test]
fn a_pad_that_is_unreadable_or_nested_without_end_still_gets_a_page() {
    let (home, deep) = Home::with_pad();
    home.pipe(&format!("pad post {deep} --as b --title Deep -"), "> ".repeat(30_000).as_bytes()).ok();
    let broken = home.create();
    home.edit(&broken, |_| "not a pad".into());
    let browser = Browser::log_in(&home);
    assert!(browser.get(&format!("/pads/{deep}")).text().contains("<pre><code>&gt; &gt; "));
    assert!(browser.get("/pads").text().contains("Unreadable pad"));
    assert!(browser.get(&format!("/pads/{broken}")).text().contains("is unreadable"));
    assert_eq!(browser.get("/pads/default-gone").status, 404);
}

#[test]
fn an_agents_change_of_state_and_its_relays_death_reach_the_overview() {
    let (home, _) = Home::with_pad();
    let browser = Browser::log_in(&home);
    let mut events = browser.get("/events");
    let mut await_text = |text: &str| {
        while !browser.get("/").text().contains(text) {
            events.event();
        }
    };
    await_text("Nothing needs you");
    home.ok("exec --detach --name api -- sleep 60");
    let pid = home.json("relay")[0]["pid"].as_i64().unwrap();
    await_text("scratchpad relay attach api");
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid as i32), nix::sys::signal::SIGKILL).unwrap();
    crate::support::until(|| browser.get("/").text().contains("its relay was killed"));
}
