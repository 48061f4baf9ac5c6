//! What the relay tells others: its status, its launch record, its alerts.

use super::Relay;
use super::record::{Declared, Membership, Record};
use crate::control::{to_ranges, unix_time};
use crate::host::{Veto, program_index, program_name};
use crate::pad::{Author, PadRef};
use crate::wake::Notice;
use crate::wake::hold::Hold;
use scratchpad_proto::{AgentState, LastNudge, Membership as Watching, PadState, Status};
use std::time::Instant;

#[derive(Default)]
pub struct Told {
    /// Something may have changed since the files were written.
    pub stale: bool,
    status: Status,
    record: Record,
    nudges: u64,
    last_nudge: Option<LastNudge>,
    /// What the host last reported about its turn.
    veto: Option<Veto>,
    warned_of_launch: bool,
}

impl Told {
    pub fn new(launched_on: Vec<(PadRef, Author)>, declared: Option<Declared>) -> Self {
        Self { stale: true, record: Record { launched_on, declared, ..Record::default() }, ..Self::default() }
    }
}

impl Relay {
    pub(super) fn status(&mut self) -> Status {
        let agent = self.waker.agent_state(&self.agent.line(false, false), Instant::now());
        Status { agent, ..self.status_of_wakes() }
    }

    /// All that needs no look at the screen.
    fn status_of_wakes(&self) -> Status {
        let recogniser = &self.waker.view.recogniser;
        let polling = self
            .pads
            .watcher
            .polling()
            .map(|every| format!("file events are not available, so pads are polled every {every:?}"));
        let notes = self.launcher.notes().iter().chain(self.pads.problems()).cloned();
        Status {
            pid: std::process::id(),
            name: self.name.clone(),
            machine: None,
            command: self.launcher.words().to_vec(),
            additions: self.launcher.additions().to_vec(),
            detached: self.detached,
            agent: if self.agent.stopped { AgentState::Stopped } else { AgentState::default() },
            restarts: self.life.restarts,
            host: recogniser.known_host().map(|host| host.name.clone()),
            learned_mark: recogniser.learned().map(|prompt| prompt.marks.concat()),
            nudges: self.told.nudges,
            last_nudge: self.told.last_nudge.clone(),
            // Said beforehand, since a relay that stops with its agent will not see the next post.
            held: self.waker.hold().or(self.agent.stopped.then_some(Hold::Stopped)).map(|hold| hold.to_string()),
            watching: self.watching(),
            notes: notes.chain(polling).chain(self.launch_warning()).collect(),
        }
    }

    fn launch_warning(&self) -> Option<String> {
        let name = &self.waker.view.recogniser.known_host().filter(|host| self.launcher.lacks_additions(host))?.name;
        Some(format!(
            "the screen shows {name}, launched without its arguments: its commands may reach another launch's relay, \
             or be unable to write the store; use `exec --host {name}`, without --plain"
        ))
    }

    fn watching(&self) -> Vec<Watching> {
        let (now, mut all) = (Instant::now(), Vec::new());
        for (pad, joined) in self.waker.ledger.pads() {
            all.extend(joined.members.iter().map(|(author, member)| Watching {
                pad: pad.to_string(),
                author: author.to_string(),
                since: member.seen.through(),
                state: match member.unread.is_empty() {
                    _ if joined.missing => PadState::Missing,
                    true => PadState::Quiet,
                    false => self.waker.pad_state(pad, now),
                },
                last: joined.last,
                seen: to_ranges(&member.seen),
                unread: to_ranges(&member.unread.iter().map(|(n, _)| *n).collect()),
                waiting: member.senders(),
            }));
        }
        all
    }

    pub(super) fn publish(&mut self) {
        if !std::mem::take(&mut self.told.stale) {
            return;
        }
        let status = self.status_of_wakes();
        if status != self.told.status {
            if status.held != self.told.status.held {
                let mark = status.held.as_ref().map_or("not held".into(), |reason| format!("held: {reason}"));
                self.cast.iter_mut().for_each(|cast| cast.mark(&mark));
            }
            self.told.status = status;
            let whole = self.status();
            self.pads.share(&whole);
            if let Some(Err(error)) = self.presence.as_ref().map(|presence| presence.publish(&whole)) {
                tracing::warn!("cannot write the status file: {error}");
            }
        }
        self.save_record();
    }

    pub(super) fn save_record(&mut self) {
        let Some(name) = &self.name else { return };
        let pads = self.waker.ledger.pads().iter().flat_map(|(pad, joined)| {
            joined.members.iter().map(|(author, member)| Membership {
                pad: pad.clone(),
                author: author.clone(),
                seen: member.seen.clone(),
            })
        });
        let record = Record {
            command: self.launcher.words().to_vec(),
            folder: std::env::current_dir().unwrap_or_default(),
            conversation: self.launcher.conversation().map(str::to_owned),
            launched_on: self.told.record.launched_on.clone(),
            declared: self.told.record.declared.clone(),
            pads: pads.collect(),
            learned: self.waker.view.recogniser.learned().cloned(),
            ended: self.agent.status.map(|status| status.to_string()),
        };
        if record != self.told.record {
            record
                .save(&self.store, name)
                .unwrap_or_else(|error| tracing::warn!("cannot save the launch record: {error}"));
            self.told.record = record;
        }
    }

    /// A turn's start and end are when a host opens its conversation's file, and after a crash it is too late to look.
    pub(super) fn track_conversation(&mut self) {
        let veto = self.waker.view.recogniser.known_host().and_then(|host| host.veto(&self.waker.view.screen));
        if std::mem::replace(&mut self.told.veto, veto) != veto {
            self.launcher.look_for_conversation(self.agent.job.pid.as_raw());
            self.told.stale = true;
        }
    }

    pub(super) fn take_notices(&mut self) {
        for notice in std::mem::take(&mut self.waker.notices) {
            match notice {
                Notice::Alert(text) => self.alert(&text),
                Notice::Nudged(nudge) => {
                    self.cast.iter_mut().for_each(|cast| cast.mark("submitted"));
                    self.told.nudges += 1;
                    self.told.last_nudge =
                        Some(LastNudge { line: nudge.line, ts: unix_time(), confirmed_by: nudge.by.into() });
                }
            }
        }
        if !self.told.warned_of_launch
            && let Some(warning) = self.launch_warning()
        {
            (self.told.warned_of_launch, self.told.stale) = (true, true);
            tracing::warn!("{warning}");
        }
    }

    pub(super) fn alert(&mut self, text: &str) {
        let program = program_name(&self.launcher.words()[program_index(self.launcher.words())]);
        self.alerts.raise(&self.name.clone().unwrap_or(format!("{program} (pid {})", std::process::id())), text);
        self.show_alert();
    }
}
