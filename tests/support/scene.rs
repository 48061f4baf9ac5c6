//! The usual cast: a pad, and a fake agent that has joined it as `me` under a relay named `api`.

use super::home::QUICK_REST;
use super::{Agent, Home, Layout, Pad, Terminal, until};
use serde_json::Value;
use std::cell::Cell;

pub struct Scene {
    terminal: Option<Terminal>,
    pub agent: Agent,
    pub pad: Pad,
    pub home: Home,
    /// How much of the agent's input, of the operator's keys and of the prompts has been accounted for.
    checked: Cell<[usize; 3]>,
}

pub fn nudge(pad: &Pad, since: u32) -> String {
    format!("scratchpad notification 'new activity — run: scratchpad pad read {pad} --since {since}'")
}

pub fn paste(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
}

impl Scene {
    /// Not launched yet, so that the home and the agent can be prepared.
    pub fn new(layout: Layout) -> Self {
        Self::within(Home::new(), layout)
    }

    pub fn within(home: Home, layout: Layout) -> Self {
        let (agent, pad) = (Agent::new(&home, "fake", layout), home.pad());
        Self { terminal: None, agent, pad, home, checked: Cell::default() }
    }

    pub fn running(layout: Layout) -> Self {
        Self::new(layout).launch("")
    }

    /// The `exec` command line.
    pub fn exec(&self, options: &str) -> String {
        format!("scratchpad exec --log --name api --join {} --as me {options} -- {}", self.pad, self.agent)
    }

    /// Starts the relay in a terminal, and returns once it trusts the agent's prompt.
    #[track_caller]
    pub fn launch(self, options: &str) -> Self {
        let script = format!("exec {}", self.exec(options));
        self.open(&script).recognised()
    }

    #[track_caller]
    pub fn detach(self, options: &str) -> Self {
        self.home.sh(&self.exec(&format!("--detach {options}"))).ok();
        self.recognised()
    }

    /// Gives the operator a new terminal that runs this.
    pub fn open(self, script: &str) -> Self {
        let terminal = Terminal::run(&self.home, script);
        self.at(terminal)
    }

    pub fn at(mut self, terminal: Terminal) -> Self {
        self.terminal = Some(terminal);
        self.checked.set([self.agent.input().len(), 0, self.agent.prompts().len()]);
        self
    }

    /// An agent without a host table registers at its prompt, which is how its mark is learned.
    #[track_caller]
    pub fn recognised(self) -> Self {
        self.agent.tell([]);
        if !self.agent.layout.has_host_table() {
            let join = || self.agent.sh(&format!("scratchpad pad join {} --as me", self.pad)).ok();
            until("a learned mark", || (join(), self.status()), |(_, relay)| relay["learned_mark"].is_string());
        }
        self.await_status("the prompt", |relay| relay["host"].is_string() || relay["learned_mark"].is_string());
        self
    }

    pub fn terminal(&self) -> &Terminal {
        self.terminal.as_ref().expect("a terminal is open")
    }

    pub fn post(&self) {
        self.home.post(&self.pad);
    }

    /// The agent reads the whole pad, without naming itself, as it does after a nudge.
    #[track_caller]
    pub fn read(&self) {
        self.agent.sh(&format!("scratchpad pad read {} --since 0", self.pad)).ok();
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.await_status("the relay", |relay| relay["problem"].is_null())
    }

    pub fn relay_pid(&self) -> u32 {
        self.status()["pid"].as_u64().unwrap() as u32
    }

    #[track_caller]
    pub fn await_status(&self, what: &str, will_do: impl Fn(&Value) -> bool) -> Value {
        self.home.await_relay("api", what, will_do)
    }

    #[track_caller]
    pub fn await_hold(&self, reason: &str) {
        let is_held = |relay: &Value| relay["held"].as_str().is_some_and(|held| held.contains(reason));
        self.await_status(&format!("the hold {reason:?}"), is_held);
    }

    /// The relay gives this reason and has typed nothing.
    #[track_caller]
    pub fn expect_held(&self, reason: &str) {
        self.await_hold(reason);
        // A reason may show before the screen has rested, so the gate must first have had its chance to open.
        std::thread::sleep(2 * QUICK_REST);
        self.await_hold(reason);
        self.expect_nothing_typed();
    }

    /// The relay has seen the pad up to section `last`, and has nothing to type.
    #[track_caller]
    pub fn expect_state(&self, state: &str, last: u32) {
        let is_so = |relay: &Value| relay["watching"][0]["state"] == state && relay["watching"][0]["last"] == last;
        self.await_status(&format!("{state} at §{last}"), is_so);
        self.expect_nothing_typed();
    }

    /// Since the last wake, the agent has got the operator's keys and no other byte but focus reports.
    #[track_caller]
    pub fn expect_nothing_typed(&self) {
        let [input, typed, _] = self.checked.get();
        let unfocused = |text: &str| text.replace("\x1b[I", "").replace("\x1b[O", "");
        let keys = unfocused(&String::from_utf8_lossy(&self.typed()[typed..]));
        self.agent.tell([]);
        let got = until("the keys", || unfocused(&self.agent.input()[input..]), |got| got.len() >= keys.len());
        assert_eq!(got, keys);
    }

    /// Exactly one prompt has been submitted, the nudge, and no button has ever been pressed.
    #[track_caller]
    pub fn expect_wake(&self, since: u32) {
        self.expect_prompts(&[&nudge(&self.pad, since)]);
        assert_eq!(self.agent.presses(), [""; 0]);
    }

    /// Exactly these have been submitted since the last such check, and the relay has no more to type.
    #[track_caller]
    pub fn expect_prompts(&self, expected: &[&str]) {
        let before = self.checked.get()[2];
        self.agent.await_prompts(before + expected.len());
        let is_settled = |pad: &Value| ["submitted", "quiet", "missing"].iter().any(|state| pad["state"] == *state);
        self.await_status("confirmation", |relay| relay["watching"].as_array().unwrap().iter().all(is_settled));
        self.agent.tell([]);
        let prompts = self.agent.prompts();
        assert_eq!(prompts[before..], *expected);
        self.checked.set([self.agent.input().len(), self.typed().len(), prompts.len()]);
    }

    fn typed(&self) -> Vec<u8> {
        self.terminal.as_ref().map_or(Vec::new(), Terminal::typed)
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let screen = self.home.sh("scratchpad relay screen api").out;
            let input = format!("{:?}", self.agent.input());
            eprintln!("{:?} got {input:.2000}\nand shows:\n{screen}", self.agent.layout);
        }
    }
}
