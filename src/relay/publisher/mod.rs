//! What the relay leaves for others to find: its status file, its launch record, the journal and alerts.

mod notify;
mod presence;

pub use presence::Presence;

use crate::control::events::EventLine;
use crate::control::journal::Journal;
use crate::control::record::Record;
use crate::control::{unix_time_ms, words};
use crate::host::{program_index, program_name};
use crate::store::Store;
use notify::Notifier;
use scratchpad_proto::{Alert, Event, Status};

pub struct Publisher {
    store: Store,
    /// Gone before the last replies go out, so that a stopped relay is gone when its caller hears so.
    presence: Option<Presence>,
    status: Status,
    record: Record,
    journal: Journal,
    notifier: Notifier,
    /// Faults of the relay's own that the operator should know of.
    notes: Vec<String>,
}

impl Publisher {
    /// `status` and `record` hold what will never change.
    pub fn new(
        store: Store,
        presence: Presence,
        status: Status,
        record: Record,
        notify_command: Option<String>,
    ) -> Self {
        let (journal, notifier) = (Journal::of(&store), Notifier::new(notify_command));
        Self { store, presence: Some(presence), status, record, journal, notifier, notes: Vec::new() }
    }

    /// As last published.
    pub fn status(&self) -> &Status {
        &self.status
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            tracing::warn!("{note}");
            self.notes.push(note);
        }
    }

    /// Says whether the status differs from the last.
    pub fn publish(&mut self, event: Event, status: Status) -> bool {
        let is_new = status != self.status;
        if let Some(hold) = words::hold(&status).filter(|_| status.hold != self.status.hold) {
            tracing::info!("holding: {hold}");
        }
        self.status = status;
        if let Some(Err(error)) = self.presence.as_ref().filter(|_| is_new).map(|it| it.publish(&self.status)) {
            tracing::warn!("cannot write the status file: {error}");
        }
        let line = EventLine::new(unix_time_ms(), event, &self.status);
        if let Some(Err(error)) = Journal::keeps(&line).then(|| self.journal.append(&line)) {
            self.note(format!("cannot write the journal: {error}"));
        }
        is_new
    }

    pub fn save(&mut self, record: Record) {
        let Some(name) = self.status.name.as_ref().filter(|_| record != self.record) else { return };
        record.save(&self.store, name).unwrap_or_else(|error| tracing::warn!("cannot save the launch record: {error}"));
        self.record = record;
    }

    /// Runs the user's command, and returns the message for their terminal.
    pub fn alert(&mut self, alert: Alert) -> String {
        let Status { name, command, pid, .. } = &self.status;
        let relay = name.clone().unwrap_or(format!("{} (pid {pid})", program_name(&command[program_index(command)])));
        self.notifier.notify(&relay, &words::alert(alert, &self.status))
    }

    pub fn notify_failure(&self) -> Option<&str> {
        self.notifier.failure()
    }

    /// Says whether that changes the status.
    pub fn reap_commands(&mut self) -> bool {
        self.notifier.reap();
        self.notify_failure() != self.status.notify_failure.as_deref()
    }

    /// From here on the relay no longer counts as running, and its name is free.
    pub fn withdraw(&mut self) {
        self.presence = None;
    }
}
