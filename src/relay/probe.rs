//! `probe`: could this agent be woken? It stages a line and takes it back, and never presses Enter.

use super::agent::Agent;
use super::start::DETACHED_SIZE;
use crate::error::Result;
use crate::host::Host;
use crate::host::prompt::{Prompt, Sight};
use crate::sys::pty::Settings as LineSettings;
use crate::term::{keys, screen::Screen};
use crate::user_config::UserConfig;
use crate::wake::gate::{Shut, View};
use crate::wake::pointer;
use crate::wake::recogniser::Recogniser;
use mio::{Events, Poll};
use nix::sys::signal::Signal;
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
    /// The field that was tried, where no host table fits.
    pub prompt: Option<Prompt>,
    pub screen: String,
}

struct Probe {
    poll: Poll,
    agent: Agent,
    view: View,
    steps: Vec<Step>,
}

pub fn run(words: &[String], host: Option<Host>, settings: UserConfig, patience: Duration) -> Result<Findings> {
    let (poll, mut command) = (Poll::new().map_err(super::start::cannot_start)?, Command::new(&words[0]));
    command.args(&words[1..]).env_remove(crate::control::RELAY_VARIABLE);
    let agent = Agent::spawn(command, DETACHED_SIZE, &LineSettings::Default, poll.registry())?;
    let screen = Screen::new(DETACHED_SIZE.rows, DETACHED_SIZE.columns, Instant::now());
    let view = View::new(screen, Recogniser::new(settings.hosts, host, None), settings.timings);
    let mut probe = Probe { poll, agent, view, steps: Vec::new() };
    let wakeable = probe.try_steps(patience).is_some();
    let (prompt, screen) = (probe.view.recogniser.learned().cloned(), probe.view.screen.text());
    probe.agent.hang_up();
    if probe.until(Duration::from_secs(2), |_| false).is_none() {
        probe.agent.signal(Signal::SIGKILL);
    }
    Ok(Findings { wakeable, steps: probe.steps, prompt, screen })
}

impl Probe {
    fn try_steps(&mut self, patience: Duration) -> Option<()> {
        let mut why = String::new();
        let open = self.until(patience, |probe| probe.gate().map_err(|reason| why = reason).is_ok());
        let rules = match self.view.recogniser.known_host() {
            Some(host) => format!("the empty prompt of the host table `{}`", host.name),
            None => "an empty text field that no host table describes".into(),
        };
        self.note("gate", open, &format!("the screen rests at {rules}"), &why)?;

        let line = pointer::nudge(&[("probe-only".parse().ok()?, 0)], usize::MAX);
        self.agent.write(&keys::paste(&line), self.poll.registry());
        self.note("stage", Some(Duration::ZERO), "pasted one line", "")?;
        let look = self.view.timings.look;
        let painted = self.until(look, |probe| probe.view.sight(Some(&line)) == Sight::Ours);
        let shown = matches!(self.view.sight(Some(&line)), Sight::Ours | Sight::Stray);
        let after = painted.unwrap_or_default().as_millis();
        let looked = self.note(
            "look",
            painted,
            &format!("the box holds exactly the line, after {after} ms"),
            "the box does not hold exactly the line",
        );
        if shown {
            self.agent.write(&keys::erase(line.chars().count()), self.poll.registry());
            let emptied = self.until(look, |probe| probe.view.sight(None) == Sight::Empty);
            self.note(
                "take back",
                emptied,
                "the box is empty again",
                "the box is not empty after one DEL per character",
            )?;
        }
        looked
    }

    fn gate(&mut self) -> Result<(), String> {
        let now = Instant::now();
        self.view.observe(now);
        self.view.obstacle(&self.agent.line(false, false), now).map_err(|Shut(hold, _)| hold.to_string())?;
        let resting = now >= self.view.rests_at(self.view.sight(None), now) && now >= self.agent.started + SETTLE;
        if resting && self.view.recogniser.rules().is_none() {
            let field = Prompt::of_empty_field(&self.view.screen)
                .ok_or("the cursor is not in an empty text field with a mark to its left")?;
            self.view.recogniser.trust(field);
        }
        match self.view.sight(None) {
            Sight::Empty if resting => Ok(()),
            sight => Err(self.view.hold_for(sight, resting).to_string()),
        }
    }

    fn note(&mut self, step: &'static str, outcome: Option<Duration>, passed: &str, failed: &str) -> Option<()> {
        let detail = match (outcome, self.agent.status) {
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
        while start.elapsed() < patience && self.agent.status.is_none() {
            if let Some(crate::sys::job::Change::Ended(status)) = self.agent.job.next_change() {
                self.agent.status = Some(status);
            }
            self.agent.readable = true;
            if let count @ 1.. = self.agent.read(&mut buffer) {
                self.view.screen.feed(&buffer[..count], Instant::now());
                self.agent.write(&self.view.screen.take_answers(), self.poll.registry());
            } else if done(self) {
                return Some(start.elapsed());
            } else {
                let _ = self.poll.poll(&mut events, Some(TICK));
            }
        }
        None
    }
}
