//! One relay as a subscriber follows it: over its socket, or else through its status file.

use super::update;
use crate::control::connection::no_answer;
use crate::control::files::{LOCK, STATUS};
use crate::control::survey::{SURVEY_PATIENCE, open_with};
use crate::control::{Connection, Frames, RelayFiles};
use crate::store::Change;
use scratchpad_proto::{Channel, Event, Life, Reply, Request, Status, Update};
use std::io::ErrorKind;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

/// A dying process closes its files before its lock is released, and that release raises no event.
/// So the lock is looked at again, at doubling gaps from the first of these to the last.
const LOCK_RECHECK: (Duration, Duration) = (Duration::from_millis(2), Duration::from_secs(2));

pub struct Followed {
    files: RelayFiles,
    connection: Option<Frames<UnixStream>>,
    /// When a relay that has not answered yet counts as silent.
    answer_due: Option<Instant>,
    /// When to look at its lock again, and the gap before that.
    recheck: Option<(Instant, Duration)>,
    life: Life,
    /// As last told.
    status: Option<Status>,
}

impl Followed {
    pub fn new(files: RelayFiles, may_connect: bool, updates: &mut Vec<Update>) -> Self {
        let mut followed =
            Self { files, connection: None, answer_due: None, recheck: None, life: Life::Running, status: None };
        if may_connect && followed.files.published().is_none_or(|status| status.machine.is_none()) {
            match open_with(&followed.files, &Request::Subscribe).and_then(Connection::into_nonblocking) {
                Ok(connection) => {
                    followed.connection = Some(connection);
                    followed.answer_due = Some(Instant::now() + SURVEY_PATIENCE);
                    return followed;
                }
                // A sandbox that refuses sockets is no fault of the relay's.
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {}
                Err(error) => {
                    followed.life = Life::Silent(error.to_string());
                    followed.suspect_death();
                }
            }
        }
        followed.read_files(updates);
        followed
    }

    pub fn fd(&self) -> Option<BorrowedFd<'_>> {
        self.connection.as_ref().map(AsFd::as_fd)
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.answer_due.or(self.recheck.map(|(at, _)| at))
    }

    pub fn awaits_answer(&self) -> bool {
        self.answer_due.is_some()
    }

    pub fn is_over(&self) -> bool {
        self.life == Life::Ended
    }

    /// Reads once, so that one busy relay cannot crowd out the others.
    pub fn read_socket(&mut self, updates: &mut Vec<Update>) {
        let Some(connection) = &mut self.connection else { return };
        let mut is_open = connection.fill().is_ok();
        while is_open {
            match connection.pop() {
                Ok(None) => return,
                Ok(Some(Reply::Event { ts_ms, event, status })) => {
                    self.life = if event == Event::Ended { Life::Ended } else { Life::Running };
                    (self.answer_due, self.status) = (None, Some((*status).clone()));
                    updates.push(Update::Relay {
                        id: self.files.id.clone(),
                        ts_ms,
                        event,
                        life: self.life.clone(),
                        status,
                    });
                }
                // It has no room for another subscriber.
                Ok(Some(_)) => is_open = false,
                Err(fault) => (self.life, is_open) = (Life::Silent(fault.to_string()), false),
            }
        }
        (self.connection, self.answer_due) = (None, None);
        self.suspect_death();
        self.read_files(updates);
    }

    pub fn files_changed(&mut self, change: &Change, updates: &mut Vec<Update>) {
        if self.connection.is_some() {
            return;
        }
        let is_lock_touched = change.touches(&self.files.path(LOCK));
        if is_lock_touched && self.life != Life::Killed {
            self.suspect_death();
        }
        if is_lock_touched || change.touches(&self.files.path(STATUS)) {
            self.read_files(updates);
        }
    }

    pub fn tick(&mut self, now: Instant, updates: &mut Vec<Update>) {
        if self.answer_due.take_if(|due| *due <= now).is_some() {
            self.life = Life::Silent(no_answer().to_string());
            self.read_files(updates);
        }
        if let Some((_, gap)) = self.recheck.take_if(|(at, _)| *at <= now) {
            self.recheck = (gap < LOCK_RECHECK.1).then(|| (now + 2 * gap, 2 * gap));
            self.read_files(updates);
        }
    }

    fn suspect_death(&mut self) {
        self.recheck = Some((Instant::now() + LOCK_RECHECK.0, LOCK_RECHECK.0));
    }

    fn read_files(&mut self, updates: &mut Vec<Update>) {
        if self.is_over() {
            return;
        }
        if !self.files.is_alive() {
            return self.gone(updates);
        }
        let status = match (self.files.published(), &self.status) {
            (Some(status), _) => status,
            (None, None) => Status { pid: self.files.pid(), ..Status::default() },
            (None, Some(_)) => return,
        };
        let events = self.status.as_ref().map_or(vec![Event::Present], |before| events_between(before, &status));
        updates.extend(events.into_iter().map(|event| update(&self.files, event, self.life.clone(), status.clone())));
        self.status = Some(status);
    }

    fn gone(&mut self, updates: &mut Vec<Update>) {
        let (last_words, was_killed) = (self.files.last_words(), self.life == Life::Killed);
        self.life = if last_words.is_some() { Life::Killed } else { Life::Ended };
        (self.connection, self.recheck) = (None, None);
        if was_killed {
            return updates.extend(self.is_over().then(|| Update::Cleared { id: self.files.id.clone() }));
        }
        let event = if self.status.is_some() { Event::Ended } else { Event::Present };
        updates
            .extend(last_words.or(self.status.take()).map(|last| update(&self.files, event, self.life.clone(), last)));
    }
}

/// What the relay will have told its subscribers, as far as two of its status files show it.
fn events_between(before: &Status, after: &Status) -> Vec<Event> {
    let channel = after.last_nudge.as_ref().map_or(Channel::Typing, |nudge| nudge.channel);
    let happened = [
        (after.restarts > before.restarts, Event::Restarted),
        ((after.agent, after.waiting_at) != (before.agent, before.waiting_at), Event::State),
        (after.nudges > before.nudges, Event::Nudged(channel)),
        (after.prods > before.prods, Event::Prodded(Channel::Typing)),
    ];
    let alerts = after.alerts.iter().map(|alert| (!before.alerts.contains(alert), Event::Alerted(*alert)));
    let events: Vec<_> =
        happened.into_iter().chain(alerts).filter_map(|(is_so, event)| is_so.then_some(event)).collect();
    if events.is_empty() && before != after { vec![Event::Changed] } else { events }
}
