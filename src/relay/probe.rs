//! `probe`: could this agent be woken? A session rehearses a wake: it takes the line back where it would press Enter.

use super::child::AgentProcess;
use super::start::DETACHED_SIZE;
use crate::control::{unix_time, words};
use crate::error::Result;
use crate::host::Host;
use crate::host::prompt::{Field, Layout, Prompt};
use crate::pad::{PadRef, Seen};
use crate::sys::pty::LineSettings;
use crate::user_config::UserConfig;
use crate::wake::{Action, Event, Outset, Session};
use mio::{Events, Poll};
use nix::sys::signal::Signal;
use scratchpad_proto::Hold;
use scratchpad_proto::ssh::{MemberView, Scan};
use serde::Serialize;
use std::process::Command;
use std::time::{Duration, Instant};

/// Some hosts draw a provisional box, and replace it with a dialog about two seconds later.
const SETTLE: Duration = Duration::from_millis(2500);
const TICK: Duration = Duration::from_millis(20);

#[derive(Serialize)]
pub struct Step {
    pub step: &'static str,
    pub ok: bool,
    pub detail: String,
}

#[derive(Serialize)]
pub struct Findings {
    pub wakeable: bool,
    pub steps: Vec<Step>,
    /// The field that was tried, where no host table fits. A start screen's is left out, as its box will move.
    pub prompt: Option<Prompt>,
    /// The table that was selected for the agent, and does not fit its prompt.
    pub misfit: Option<String>,
    pub start_screen: bool,
    pub screen: String,
}

struct Probe {
    poll: Poll,
    agent: AgentProcess,
    session: Session,
    /// How often the session has typed: first the paste, then the DELs.
    writes: usize,
    steps: Vec<Step>,
}

pub fn run(words: &[String], named: Option<Host>, config: UserConfig, patience: Duration) -> Result<Findings> {
    let (poll, mut command) = (Poll::new().map_err(super::start::cannot_start)?, Command::new(&words[0]));
    command.args(&words[1..]).env_remove(crate::control::RELAY_VARIABLE);
    let agent = AgentProcess::spawn(command, DETACHED_SIZE, &LineSettings::Default, poll.registry())?;
    let outset =
        Outset { size: DETACHED_SIZE, hosts: config.hosts, named, learned: None, unstyled: false, is_rehearsal: true };
    let session = Session::new(outset, config.policy, unix_time(), Instant::now());
    let mut probe = Probe { poll, agent, session, writes: 0, steps: Vec::new() };
    let wakeable = probe.try_steps(patience, config.policy.timings.look).is_some();
    let session = &probe.session;
    let seen = session.learned().or(session.misfit());
    let start_screen = seen.is_some_and(|prompt| prompt.layouts().iter().any(Layout::is_centred));
    let (prompt, screen) = (seen.filter(|_| !start_screen).cloned(), session.screen().text());
    let misfit = session.misfit().and(session.snapshot().host);
    probe.agent.hang_up();
    if probe.until(Duration::from_secs(2), |_| false).is_none() {
        probe.agent.signal(Signal::SIGKILL);
    }
    Ok(Findings { wakeable, steps: probe.steps, prompt, misfit, start_screen, screen })
}

impl Probe {
    fn try_steps(&mut self, patience: Duration, look: Duration) -> Option<()> {
        let (pad, author): (PadRef, &str) = ("probe-only".parse().ok()?, "probe");
        let views = vec![MemberView { author: author.into(), waking: vec![(1, String::new())], ..Default::default() }];
        let joined = Event::Joined { pad: pad.clone(), author: author.parse().ok()?, start: Seen::default() };
        let unread = Event::Scanned(Scan { pad: pad.to_string(), last: Some(1), views, ..Scan::default() });
        [joined, unread].into_iter().for_each(|event| self.session.handle(event, Instant::now()));

        let is_decided = |probe: &mut Self| probe.writes > 0 || probe.session.misfit().is_some() || probe.is_asked();
        let open = self.until(patience, is_decided).filter(|_| self.writes > 0);
        let status = self.session.snapshot();
        let rules = match &status.host {
            Some(host) => format!("the empty prompt of the host table `{host}`"),
            None => "an empty text field that no host table describes".into(),
        };
        let why = match (status.hold, Field::on(self.session.screen())) {
            _ if self.session.misfit().is_some() => format!("the screen rests at a prompt, but not at {rules}"),
            (Some(Hold::NoMark), Some(field)) if field.asks => "the field on the screen looks like a question's".into(),
            (Some(Hold::NoMark), Some(_)) => "the field on the screen looks like a dialog's or a picker's".into(),
            (Some(Hold::NoMark), None) => "the cursor is not in an empty text field with a mark or edges".into(),
            _ => words::hold(&status).unwrap_or("the agent was not given time to start".into()),
        };
        self.note("gate", open, &format!("the screen rests at {rules}"), &why)?;
        self.note("stage", Some(Duration::ZERO), "pasted one line", "")?;

        let erased = self.until(look + TICK * 10, |probe| probe.writes > 1);
        // A line that landed beside other text is taken back too, but counts as not taken.
        self.look();
        let painted = erased.filter(|_| self.session.snapshot().hold != Some(Hold::NotTaken));
        self.session.handle(Event::Left(pad), Instant::now());
        let passed = format!("the box holds exactly the line, after {} ms", painted.unwrap_or_default().as_millis());
        let looked = self.note("look", painted, &passed, "the box does not hold exactly the line");
        if erased.is_some() {
            let is_empty =
                |session: &Session| session.host().is_some_and(|host| host.prompt.is_empty_on(session.screen()));
            let emptied = self.until(look, |probe| is_empty(&probe.session));
            let failed = "the box is not empty after one DEL per character";
            self.note("take back", emptied, "the box is empty again", failed)?;
        }
        looked
    }

    /// The screen rests at a field that is no prompt, and that only a person will close.
    fn is_asked(&self) -> bool {
        self.session.snapshot().hold == Some(Hold::NoMark)
            && Field::on(self.session.screen()).is_some_and(|field| field.takes_answers())
    }

    fn note(&mut self, step: &'static str, outcome: Option<Duration>, passed: &str, failed: &str) -> Option<()> {
        let detail = match (outcome, self.agent.status()) {
            (Some(_), _) => passed.into(),
            (None, Some(status)) => format!("the agent ended with {status}"),
            (None, None) => failed.into(),
        };
        self.steps.push(Step { step, ok: outcome.is_some(), detail });
        outcome.map(drop)
    }

    /// Plays the terminal until `done`, and says how long that took. Gives up if the agent ends.
    fn until(&mut self, patience: Duration, mut done: impl FnMut(&mut Self) -> bool) -> Option<Duration> {
        let (start, mut events, mut buffer) = (Instant::now(), Events::with_capacity(4), [0; 4096]);
        while start.elapsed() < patience && self.agent.status().is_none() {
            self.agent.next_change();
            if let count @ 1.. = self.agent.read(&mut buffer) {
                self.session.handle(Event::Output(&buffer[..count]), Instant::now());
                self.carry_out();
                continue;
            }
            if self.agent.started().elapsed() >= SETTLE {
                self.look();
            }
            if done(self) {
                return Some(start.elapsed());
            }
            let _ = self.poll.poll(&mut events, Some(TICK));
        }
        None
    }

    fn look(&mut self) {
        self.session.handle(Event::Look { pty: &self.agent.pty(false), unix_time: unix_time() }, Instant::now());
        self.carry_out();
    }

    fn carry_out(&mut self) {
        while let Some(action) = self.session.poll_action() {
            self.writes += usize::from(matches!(action, Action::Write(_)));
            match action {
                Action::Write(bytes) | Action::Answer(bytes) => self.agent.write(&bytes, self.poll.registry()),
                Action::ReadOutcome => self.session.handle(Event::Outcome(None), Instant::now()),
                _ => {}
            }
        }
    }
}
