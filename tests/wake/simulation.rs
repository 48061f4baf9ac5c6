//! A `Waker` between a scripted operator and an awkward agent, on a clock that only moves when told to.

use scratchpad::host::Hosts;
use scratchpad::pad::{PadRef, Seen};
use scratchpad::term::screen::Screen;
use scratchpad::wake::gate::{Pty, PtyState, View};
use scratchpad::wake::{Notice, Waker, brake::Budget, recogniser::Recogniser, timings::Timings};
use std::time::{Duration, Instant};

pub const POINTER: &str = "scratchpad notification 'new activity — run: scratchpad pad read p-a --since ";

pub fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// Takes input at once and paints it late.
#[derive(Default)]
pub struct Agent {
    pub text: String,
    pub dialog: bool,
    pub paint_lag: Duration,
    pub enters_to_drop: u32,
    pub prompts: Vec<String>,
    /// The operator's keys, in the order they came.
    pub keys: String,
    pub enters_from_relay: Vec<Instant>,
    paint_at: Option<Instant>,
    /// What the box showed at the last paint; `None` under a dialog.
    painted: Option<String>,
}

impl Agent {
    pub fn is_about_to_paint(&self) -> bool {
        self.paint_at.is_some()
    }
}

struct Ready;

impl Pty for Ready {
    fn state(&self) -> PtyState {
        PtyState::Ready
    }
    fn has_unread_input(&self) -> bool {
        false
    }
}

pub struct Simulation {
    pub waker: Waker,
    pub agent: Agent,
    pub now: Instant,
    pub posts: u32,
    pub alerts: Vec<String>,
    pub typed: String,
    /// When each of the operator's keys that has not reached the agent was pressed.
    in_flight: Vec<Instant>,
}

fn pad() -> PadRef {
    "p-a".parse().unwrap()
}

impl Simulation {
    pub fn new(budget: Budget) -> Self {
        let (hosts, now) = (
            Hosts::new(toml::from_str("sim.prompt = { marks = ['$'], column = 2 }").unwrap()).unwrap(),
            Instant::now(),
        );
        let recogniser = Recogniser::new(hosts.clone(), hosts.named("sim").cloned(), None);
        let mut waker = Waker::new(View::new(Screen::new(12, 60, now), recogniser, Timings::default()), budget);
        waker.ledger.join(&pad(), "worker".parse().unwrap(), Seen::default());
        let agent = Agent { paint_at: Some(now), ..Agent::default() };
        let mut simulation =
            Self { waker, agent, now, posts: 0, alerts: Vec::new(), typed: String::new(), in_flight: Vec::new() };
        simulation.pass(ms(2000));
        simulation
    }

    pub fn post(&mut self) {
        self.posts += 1;
        let last = self.posts;
        let waking = |_: &_| (1..=last).map(|n| (n, "lead".parse().unwrap())).collect();
        self.waker.ledger.scanned(&pad(), Some(last), waking, self.now);
        self.step();
    }

    pub fn read(&mut self) {
        self.waker.ledger.shown(&pad(), &Seen::up_to(self.posts));
        self.step();
    }

    /// A capital letter, or Enter.
    pub fn press(&mut self, key: char) {
        self.typed.push(key);
        self.in_flight.push(self.now);
        // A line feed stands for the operator's Enter, so that the agent can tell it from the relay's.
        self.waker.input(key.to_string().as_bytes(), self.now);
        self.step();
    }

    pub fn report(&mut self, report: &str) {
        self.waker.input(report.as_bytes(), self.now);
        self.step();
    }

    pub fn set_dialog(&mut self, open: bool) {
        self.agent.dialog = open;
        self.touch();
        self.step();
    }

    /// Wakes the machine only when a real loop would: at its own deadline, or on output.
    pub fn pass(&mut self, time: Duration) {
        let end = self.now + time;
        for _ in 0..100_000 {
            let next = [self.waker.deadline(), self.agent.paint_at].into_iter().flatten().min();
            let Some(next) = next.filter(|next| *next <= end) else { return self.now = end };
            self.now = self.now.max(next);
            self.step();
        }
        panic!("the machine spins");
    }

    fn touch(&mut self) {
        self.agent.paint_at.get_or_insert(self.now + self.agent.paint_lag);
    }

    fn step(&mut self) {
        self.deliver_input();
        if self.agent.paint_at.take_if(|at| *at <= self.now).is_some() {
            self.agent.painted = (!self.agent.dialog).then(|| self.agent.text.clone());
            let body = self.agent.painted.as_ref().map_or("Allow?\r\n $ yes\r\n".into(), |text| format!("$ {text}"));
            let frame = format!("\x1b[?2004h\x1b[?2026h\x1b[2J\x1b[H{}\r\n{body}\x1b[?2026l", self.agent.prompts.len());
            self.waker.output(frame.as_bytes(), self.now);
        }
        self.waker.step(&Ready, self.now);
        self.deliver_input();
        let alerts = self
            .waker
            .notices
            .drain(..)
            .filter_map(|notice| if let Notice::Alert(text) = notice { Some(text) } else { None });
        self.alerts.extend(alerts);
    }

    fn deliver_input(&mut self) {
        let write = String::from_utf8(std::mem::take(&mut self.waker.to_agent)).unwrap();
        if write.contains('\r') {
            assert_eq!(write, "\r", "Enter is a write of its own");
            let painted = self.agent.painted.as_deref().expect("Enter at a painted dialog");
            assert!(is_pointer(painted), "Enter while the box showed {painted:?}");
            assert!(self.in_flight.is_empty(), "Enter overtook a key");
            self.agent.enters_from_relay.push(self.now);
        }
        let plain =
            ["\x1b[200~", "\x1b[201~", "\x1b[<35;1;1M"].iter().fold(write, |text, marker| text.replace(marker, ""));
        for character in plain.chars() {
            assert!(!matches!(character, '\x1b' | '\x03' | '\x15'), "a helper key was sent");
            if character.is_ascii_uppercase() || character == '\n' {
                assert!(self.now - self.in_flight.remove(0) <= ms(100), "a key was held too long");
                self.agent.keys.push(character);
            }
            let agent = &mut self.agent;
            match character {
                _ if agent.dialog => continue,
                '\r' if agent.enters_to_drop > 0 => agent.enters_to_drop -= 1,
                '\r' | '\n' => {
                    agent.prompts.extend(Some(std::mem::take(&mut agent.text)).filter(|text| !text.is_empty()))
                }
                '\x7f' => {
                    assert!(!agent.text.pop().is_some_and(|erased| erased.is_ascii_uppercase()), "a draft was damaged")
                }
                _ => agent.text.push(character),
            }
            self.touch();
        }
    }
}

pub fn is_pointer(text: &str) -> bool {
    text.strip_prefix(POINTER)
        .and_then(|rest| rest.strip_suffix('\''))
        .is_some_and(|since| since.parse::<u32>().is_ok())
}
