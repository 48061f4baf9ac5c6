//! `exec --detach`: the relay as a daemon, and the report of its start to the command that made it.

use super::child::Child;
use super::{Options, start::cannot_start};
use crate::error::{Error, Result};
use crate::store::Store;
use crate::sys::process::{self, Side};
use crate::term::screen::Screen;
use crate::user_config::UserConfig;
use crate::wake::Session;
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

type StartReport = Result<Started, (String, u8)>;

pub struct Caller(PipeWriter);

impl Caller {
    /// When it hears of a start at the latest.
    pub(super) fn due(child: &Child, session: &Session) -> Instant {
        let is_loading = session.host().is_some_and(|host| !host.name.is_empty()) && child.process().in_line_mode();
        child.process().started() + if is_loading { KNOWN_HOST_START } else { FALSE_START }
    }

    pub(super) fn can_be_told(child: &Child, session: &Session, now: Instant) -> bool {
        child.process().status().is_some() || session.screen().takes_pastes() || now >= Self::due(child, session)
    }

    pub(super) fn tell_start(self, child: &Child, screen: &Screen) {
        self.tell(&match child.process().status().filter(|status| !status.success()) {
            None => Ok(Started { pid: std::process::id(), notes: child.launcher().notes().into() }),
            Some(status) => {
                let message = format!("{} ended at once with {status}\n{}", child.launcher().words()[0], screen.text());
                Err((message.trim_end().into(), status.code().map_or(1, |code| code as u8)))
            }
        });
    }

    fn tell(mut self, report: &StartReport) {
        let _ = writeln!(self.0, "{}", serde_json::json!(report));
    }
}

/// Returns in the caller only, once the agent has started or has failed to.
pub fn start(store: Store, options: Options, config: UserConfig) -> Result<Started> {
    match process::daemonize().map_err(cannot_start)? {
        Side::Caller(pipe) => match serde_json::Deserializer::from_reader(pipe).into_iter::<StartReport>().next() {
            Some(Ok(report)) => report.map_err(|(message, exit_code)| Error::plain(message).with_exit_code(exit_code)),
            _ => Err(Error::plain("the relay ended before it could say why; try without --detach")),
        },
        Side::Daemon(pipe) => {
            let spare = pipe.try_clone().map(Caller);
            let outcome = super::run(store, options, config, Some(Caller(pipe)));
            if let (Err(failure), Ok(caller)) = (&outcome, spare) {
                caller.tell(&Err((failure.to_string(), failure.exit_code())));
            }
            std::process::exit(i32::from(outcome.is_err()))
        }
    }
}
