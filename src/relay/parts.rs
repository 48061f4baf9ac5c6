//! The parts of one relay, and the accounts that draw on several of them, such as its status and its launch record.

use super::child::Child;
use super::detach::Caller;
use super::feed::Feed;
use super::frontend::Frontend;
use super::identity::Strangers;
use super::port::Port;
use super::publisher::Publisher;
use super::signals::Signals;
use crate::control::brief::Brief;
use crate::control::record::{Joining, Record};
use crate::pad::Author;
use crate::store::Store;
use crate::wake::{Opening, Session};
use mio::Poll;
use scratchpad_proto::{self as proto, Exit, Listening, Status};
use std::collections::BTreeMap;

pub struct Parts {
    pub poll: Poll,
    pub signals: Signals,
    pub store: Store,
    /// The name that the agent was launched under.
    pub author: Option<Author>,
    /// Only a member of a team has one.
    pub brief: Option<Brief>,
    pub strangers: Strangers,
    pub session: Session,
    pub child: Child,
    pub frontend: Frontend,
    pub port: Port,
    pub feed: Feed,
    pub publisher: Publisher,
    /// The caller of `exec --detach`, until it has been told that the agent runs.
    pub caller: Option<Caller>,
}

impl Parts {
    pub fn status(&self) -> Status {
        let Self { session, child, feed, publisher, .. } = self;
        let (launcher, Status { pid, name, command, detached, .. }) = (child.launcher(), publisher.status());
        let lacking = session.host().and_then(|host| launcher.missing_additions(host));
        let notes = launcher.notes().iter().chain(publisher.notes()).cloned().chain(feed.notes()).chain(lacking);
        let (pid, name, command, detached) = (*pid, name.clone(), command.clone(), *detached);
        let (additions, notes) = (launcher.additions().into(), notes.collect());
        let notify_failure = publisher.notify_failure().map(str::to_owned);
        Status { pid, name, command, detached, additions, notes, notify_failure, ..session.snapshot() }
    }

    pub fn load_brief(&mut self) {
        let name = self.publisher.status().name.as_ref().filter(|_| self.publisher.record().declared.is_some());
        self.brief = name.and_then(|name| Brief::load(&self.store, name));
    }

    pub fn brief(&self) -> proto::Brief {
        let (Brief { role, mut teammates }, own) =
            (self.brief.clone().unwrap_or_default(), &self.publisher.status().name);
        teammates.retain(|name| Some(name) != own.as_ref());
        let (memberships, mut pads) = (self.session.snapshot().memberships, BTreeMap::<_, Vec<_>>::new());
        for membership in &memberships {
            pads.entry(membership.pad.clone()).or_default().extend(membership.tasks.iter().map(|task| task.task));
        }
        // A name that the agent chose for itself came from no team file, so a member is not told that one.
        let chosen = self.author.as_ref().map(Author::to_string).or(memberships.first().map(|it| it.author.clone()));
        let name = if self.brief.is_some() { own.clone() } else { chosen };
        proto::Brief { name, role, teammates, pads: pads.into_iter().collect() }
    }

    /// The native channel, if it would take a pointer now.
    pub fn opening(&self) -> Option<Opening> {
        let (launcher, listening) = (self.child.launcher(), self.port.listening());
        let channel = launcher.channel()?;
        // Without the host's word on its turns, a command could not be kept out of one.
        let reports_turns = || self.session.screen().signals().has_written_status();
        (listening.is_some()
            || reports_turns() && launcher.can_run_channel() && !self.strangers.host_has_left(launcher.conversation()))
        .then_some(Opening {
            goes_first: channel.goes_first,
            waits_out_turns: listening == Some(Listening::Always),
            patience: channel.deadline,
        })
    }

    pub fn save_record(&mut self) {
        let Self { session, child, publisher, .. } = self;
        let Record { launched_on, declared, .. } = publisher.record().clone();
        let status = publisher.status();
        let is_death = |exit: &Exit| !child.was_stopped() && (exit.code != Some(0) || !status.attended);
        let record = Record {
            command: child.launcher().words().into(),
            folder: child.launcher().workdir().into(),
            conversation: child.launcher().conversation().map(str::to_owned),
            pads: status.memberships.iter().filter_map(Joining::of).collect(),
            learned: session.learned().cloned(),
            // An agent that the operator stopped is not to be made to carry on.
            mid_turn: session.is_mid_turn() && (!child.is_being_stopped() || status.exit.is_some()),
            ended: child.end_status().map(|status| status.to_string()),
            died: status.exit.filter(is_death).map(|exit| (exit, status.agent_since)),
            launched_on,
            declared,
        };
        publisher.save(record);
    }
}
