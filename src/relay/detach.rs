//! `exec --detach`: the relay as a daemon, and the report of its start to the command that made it.

use super::{Options, Relay, start::cannot_start};
use crate::error::{Error, Result};
use crate::store::Store;
use crate::sys::process::{self, Side};
use crate::user_config::UserConfig;
use serde::{Deserialize, Serialize};
use std::io::{PipeWriter, Write};
use std::time::{Duration, Instant};

/// An agent that rejects its arguments does so within this.
const FALSE_START: Duration = Duration::from_millis(250);
/// A known host may take seconds to read its arguments, and shows when it is up by taking over its terminal.
const KNOWN_HOST_START: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub struct Started {
    pub pid: u32,
    pub notes: Vec<String>,
}

type Report = Result<Started, (String, u8)>;

pub struct Caller(PipeWriter);

impl Caller {
    fn tell(mut self, report: &Report) {
        let _ = writeln!(self.0, "{}", serde_json::json!(report));
    }
}

/// Returns in the caller only, once the agent has started or has failed to.
pub fn start(store: Store, options: Options, settings: UserConfig) -> Result<Started> {
    match process::daemonize().map_err(cannot_start)? {
        Side::Caller(pipe) => match serde_json::Deserializer::from_reader(pipe).into_iter::<Report>().next() {
            Some(Ok(report)) => report.map_err(|(message, exit_code)| Error::plain(message).with_exit_code(exit_code)),
            _ => Err(Error::plain("the relay ended before it could say why; try without --detach")),
        },
        Side::Daemon(pipe) => {
            let spare = pipe.try_clone().map(Caller);
            let outcome = super::run(store, options, settings, Some(Caller(pipe)));
            if let (Err(failure), Ok(caller)) = (&outcome, spare) {
                caller.tell(&Err((failure.to_string(), failure.exit_code())));
            }
            std::process::exit(i32::from(outcome.is_err()))
        }
    }
}

impl Relay {
    /// When the caller hears of a start at the latest, if one is waiting.
    pub(super) fn report_due(&self) -> Option<Instant> {
        self.caller.as_ref()?;
        let loading = self.waker.view.recogniser.known_host().is_some() && self.agent.in_line_mode();
        Some(self.agent.started + if loading { KNOWN_HOST_START } else { FALSE_START })
    }

    pub(super) fn report_start(&mut self, now: Instant) {
        let known = self.agent.status.is_some()
            || self.waker.view.screen.takes_pastes()
            || self.report_due().is_some_and(|due| now >= due);
        let Some(caller) = self.caller.take_if(|_| known) else { return };
        // Before the caller hears, so that what it asks next finds all in place.
        self.publish();
        let screen = &self.waker.view.screen;
        let report = match self.agent.status.filter(|status| !status.success()) {
            None => Ok(Started { pid: std::process::id(), notes: self.launcher.notes().to_vec() }),
            Some(status) => {
                // Before the caller hears, so that the name is free again.
                self.presence = None;
                let message = format!("{} ended at once with {status}\n{}", self.launcher.words()[0], screen.text());
                Err((message.trim_end().into(), status.code().map_or(1, |code| code as u8)))
            }
        };
        caller.tell(&report);
    }
}
