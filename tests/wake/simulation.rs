//! A `Session` between a scripted operator and an awkward agent, on a clock that only moves when told to.

use scratchpad::control::words;
use scratchpad::host::{Hosts, Outcome};
use scratchpad::pad::{PadRef, Seen};
use scratchpad::wake::{Action, Event, Outset, Policy, Pty, PtyState, Session, Viewer};
use scratchpad_proto::ssh::{MemberView, Scan};
use scratchpad_proto::{self as proto, Evidence, Notice, Size, Status};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub const POINTER: &str = "scratchpad notification 'new activity — run: scratchpad pad read p-a --since ";
pub const START_UNIX: u64 = 1_800_000_000;

pub fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// Takes input at once and paints it late.
#[derive(Default)]
pub struct Agent {
    pub text: String,
    pub dialog: bool,
    /// It says at once, with OSC 7501, that a dialog or a turn has begun or ended.
    pub reports: bool,
    pub is_busy: bool,
    pub has_unread_input: bool,
    pub paint_lag: Duration,
    pub enters_to_drop: u32,
    pub prompts: Vec<String>,
    /// The operator's keys, in the order they came.
    pub keys: String,
    pub enters_from_relay: Vec<Instant>,
    /// Bytes of the relay's that reached a dialog.
    pub bytes_at_dialog: usize,
    /// A key went in behind our line because a dialog had closed by itself, with no sign of that anywhere.
    pub key_met_unseen_line: bool,
    paint_at: Option<Instant>,
    /// What the box showed at the last paint; `None` under a dialog.
    painted: Option<String>,
    reported: Option<&'static str>,
    closed_by_itself: bool,
    has_unpainted_erasure: bool,
}

impl Agent {
    pub fn fell_into_a_gap(&self) -> bool {
        self.bytes_at_dialog > 0 || self.key_met_unseen_line
    }

    pub fn is_about_to_paint(&self) -> bool {
        self.paint_at.is_some()
    }
}

impl Pty for Agent {
    fn state(&self) -> PtyState {
        PtyState::Ready
    }
    fn has_unread_input(&self) -> bool {
        self.has_unread_input
    }
}

pub struct Simulation {
    pub session: Session,
    pub agent: Agent,
    pub now: Instant,
    pub posts: u32,
    /// What the pad holds for the agent, apart from its posts.
    pub view: MemberView,
    /// How its next turns end. After these, they succeed.
    pub outcomes: VecDeque<Outcome>,
    pub alerts: Vec<String>,
    pub notices: Vec<Notice>,
    pub asked_teammates: u32,
    pub typed: String,
    start: Instant,
    /// Nudges that were reported as delivered because they left the box.
    seen_to_leave: usize,
    has_had_dialog: bool,
    most_in_flight: u32,
    /// When each of the operator's keys that has not reached the agent was pressed.
    in_flight: Vec<Instant>,
}

fn pad() -> PadRef {
    "p-a".parse().unwrap()
}

impl Simulation {
    pub fn attended(reports: bool) -> Self {
        let mut simulation = Self::detached(reports, Policy::default());
        simulation.send(Event::Viewed(Viewer::Terminal));
        simulation
    }

    pub fn detached(reports: bool, policy: Policy) -> Self {
        let hosts =
            Hosts::new(toml::from_str("sim = { prompt = { marks = ['$'], column = 2 }, paste_limit = 500 }").unwrap())
                .unwrap();
        let (size, now) = (Size { rows: 40, columns: 60, pixel_width: 0, pixel_height: 0 }, Instant::now());
        let named = hosts.named("sim").cloned();
        let outset = Outset { size, hosts, named, learned: None, unstyled: false, is_rehearsal: false };
        let mut simulation = Self {
            session: Session::new(outset, policy, START_UNIX, now),
            agent: Agent { paint_at: Some(now), reports, ..Agent::default() },
            now,
            posts: 0,
            view: MemberView { author: "worker".into(), ..MemberView::default() },
            outcomes: VecDeque::new(),
            alerts: Vec::new(),
            notices: Vec::new(),
            asked_teammates: 0,
            typed: String::new(),
            start: now,
            seen_to_leave: 0,
            has_had_dialog: false,
            most_in_flight: 0,
            in_flight: Vec::new(),
        };
        simulation.send(Event::Joined { pad: pad(), author: "worker".parse().unwrap(), start: Seen::default() });
        simulation.pass(ms(2000));
        simulation
    }

    pub fn status(&self) -> Status {
        self.session.snapshot()
    }

    pub fn unix_time(&self) -> u64 {
        START_UNIX + (self.now - self.start).as_secs()
    }

    pub fn send(&mut self, event: Event) {
        if matches!(event, Event::Restarted) {
            (self.agent.text, self.agent.is_busy, self.agent.reported) = (String::new(), false, None);
            self.touch();
        }
        self.session.handle(event, self.now);
        self.step();
    }

    pub fn post(&mut self) {
        self.posts += 1;
        self.scan();
    }

    /// Tells the session of a change to `view`.
    pub fn scan(&mut self) {
        let waking = (1..=self.posts).map(|n| (n, "lead".into())).collect();
        let (views, has_unfinished_tasks) =
            (vec![MemberView { waking, ..self.view.clone() }], !self.view.assignments.is_empty());
        let scan =
            Scan { pad: pad().to_string(), last: Some(self.posts), views, has_unfinished_tasks, ..Scan::default() };
        self.send(Event::Scanned(scan));
    }

    pub fn read(&mut self) {
        self.send(Event::Used(pad(), Seen::up_to(self.posts)));
    }

    /// A capital letter, or Enter.
    pub fn press(&mut self, key: char) {
        self.typed.push(key);
        self.in_flight.push(self.now);
        self.most_in_flight = self.most_in_flight.max(self.in_flight.len() as u32);
        // The operator's Enter comes in kitty's encoding, so that the agent can tell it from the relay's.
        self.send(Event::Input(key.to_string().replace('\n', "\x1b[13u").as_bytes()));
    }

    pub fn set_dialog(&mut self, open: bool) {
        self.agent.closed_by_itself |= self.agent.dialog && !open;
        (self.agent.dialog, self.has_had_dialog) = (open, self.has_had_dialog || open);
        self.touch();
        self.step();
    }

    pub fn set_busy(&mut self, is_busy: bool) {
        self.agent.is_busy = is_busy;
        self.step();
    }

    /// Wakes the machine only when a real loop would: at its own deadline, or on output.
    pub fn pass(&mut self, time: Duration) {
        let end = self.now + time;
        for _ in 0..100_000 {
            let next = [self.session.deadline(), self.agent.paint_at].into_iter().flatten().min();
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
        self.carry_out();
        self.draw();
        self.session.handle(Event::Look { pty: &self.agent, unix_time: self.unix_time() }, self.now);
        self.carry_out();
    }

    fn draw(&mut self) {
        let agent = &mut self.agent;
        let state = if agent.dialog { "blocked" } else { ["idle", "working"][usize::from(agent.is_busy)] };
        if agent.reports && agent.reported.replace(state) != Some(state) {
            self.session.handle(Event::Output(format!("\x1b]7501;state={state}\x07").as_bytes()), self.now);
        }
        if agent.paint_at.take_if(|at| *at <= self.now).is_some() {
            (agent.painted, agent.closed_by_itself) = ((!agent.dialog).then(|| agent.text.clone()), false);
            agent.has_unpainted_erasure = false;
            let body = agent.painted.as_ref().map_or("Allow?\r\n $ yes\r\n".into(), |text| format!("$ {text}"));
            let frame = format!("\x1b[?2004h\x1b[?2026h\x1b[2J\x1b[H{}\r\n{body}\x1b[?2026l", agent.prompts.len());
            self.session.handle(Event::Output(frame.as_bytes()), self.now);
        }
    }

    fn carry_out(&mut self) {
        while let Some(action) = self.session.poll_action() {
            match action {
                Action::Write(bytes) => self.take_input(String::from_utf8(bytes).unwrap()),
                Action::Publish(proto::Event::Alerted(alert)) => self.alerts.push(words::alert(alert, &self.status())),
                Action::Publish(proto::Event::Nudged(_)) => {
                    self.seen_to_leave +=
                        usize::from(self.status().last_nudge.unwrap().confirmed_by == Evidence::BoxEmptied);
                    let arrived = self.agent.prompts.iter().filter(|prompt| prompt.contains(POINTER)).count();
                    assert!(self.seen_to_leave <= arrived, "a delivery was reported that never happened");
                }
                Action::Post(notice) => self.notices.push(notice),
                Action::ReadOutcome => self.session.handle(Event::Outcome(self.outcomes.pop_front()), self.now),
                Action::AskTeammates(_) => {
                    self.asked_teammates += 1;
                    self.session.handle(Event::Standstill, self.now);
                }
                _ => {}
            }
        }
    }

    fn take_input(&mut self, write: String) {
        if write.contains('\r') {
            assert_eq!(write, "\r", "Enter is a write of its own");
            let painted = self.agent.painted.as_deref().expect("Enter at a painted dialog");
            assert!(is_pointer(painted) || is_prod(painted), "Enter while the box showed {painted:?}");
            assert!(!self.agent.has_unpainted_erasure, "Enter at a line that was taken back");
            assert!(self.in_flight.is_empty(), "Enter overtook a key");
            self.agent.enters_from_relay.push(self.now);
        }
        if write.contains('\x7f') {
            let painted = self.agent.painted.as_deref().expect("DELs at a painted dialog");
            assert!(painted.ends_with('\''), "DELs while the box showed {painted:?}");
            self.agent.has_unpainted_erasure = true;
        }
        let is_paste = write.starts_with("\x1b[200~");
        let markers = [("\x1b[200~", ""), ("\x1b[201~", ""), ("\x1b[<35;1;1M", ""), ("\x1b[13u", "\n")];
        for character in markers.iter().fold(write, |text, (marker, plain)| text.replace(marker, plain)).chars() {
            assert!(!matches!(character, '\x1b' | '\x03' | '\x15'), "a helper key was sent");
            let is_operators = !is_paste && (character.is_ascii_uppercase() || character == '\n');
            if is_operators {
                // A key may wait for a paint that the operator could not have seen sooner either, or that never comes.
                let per_key = if self.has_had_dialog { ms(500) } else { self.agent.paint_lag };
                let for_lost_paste = if self.agent.bytes_at_dialog > 0 { ms(3000) } else { ms(0) };
                let patience = (ms(100) + per_key) * self.most_in_flight + for_lost_paste;
                assert!(self.now - self.in_flight.remove(0) <= patience, "a key was held too long");
                self.agent.keys.push(character);
            }
            self.take_character(character, is_operators);
        }
    }

    fn take_character(&mut self, character: char, is_operators: bool) {
        let agent = &mut self.agent;
        agent.key_met_unseen_line |=
            is_operators && agent.closed_by_itself && !agent.reports && agent.text.ends_with('\'');
        match character {
            '\n' if agent.dialog => agent.dialog = false,
            _ if agent.dialog && is_operators => return,
            _ if agent.dialog => {
                // No look can see a dialog that is neither reported nor painted. Any other must get no byte.
                assert!(!agent.reports && agent.painted.is_some(), "{character:?} reached a dialog that could be seen");
                return agent.bytes_at_dialog += 1;
            }
            '\r' if agent.enters_to_drop > 0 => agent.enters_to_drop -= 1,
            '\r' | '\n' => agent.prompts.extend(Some(std::mem::take(&mut agent.text)).filter(|text| !text.is_empty())),
            '\x7f' => {
                assert!(!agent.text.pop().is_some_and(|erased| erased.is_ascii_uppercase()), "a draft was damaged")
            }
            _ => agent.text.push(character),
        }
        self.touch();
    }
}

pub fn is_pointer(text: &str) -> bool {
    text.strip_prefix(POINTER)
        .and_then(|rest| rest.strip_suffix('\''))
        .is_some_and(|since| since.parse::<u32>().is_ok())
}

pub fn is_prod(text: &str) -> bool {
    text.starts_with("scratchpad notification '") && text.contains("no answer or approval") && text.ends_with('\'')
}
