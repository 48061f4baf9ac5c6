//! Runs this command line on the store's machine, and plays its terminal here.

use super::pending::Pending;
use super::{Sending, VARIABLES, ZONE_VARIABLE};
use crate::cli::output::note;
use crate::cli::{EXIT_TIMEOUT, Global, args::exit_on_interrupt};
use crate::control::ssh::{call, far_end::PIECE};
use crate::error::{Error, Result};
use crate::ops::Ops;
use crate::pad::{Author, PadRef, Seen};
use crate::store::{Store, locate::variable};
use scratchpad_proto::ssh::{Answer, Caller, FromStore, Job, Question};
use scratchpad_proto::{Ack, Report};
use std::io::{self, IsTerminal, Write};
use std::os::unix::ffi::OsStringExt;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long a command whose link was cut goes on trying, unless it is a wait.
const RECONNECT_FOR: Duration = Duration::from_secs(20);
const BACKOFF: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(5));

struct Exchange<'a> {
    global: &'a Global,
    ops: Arc<Ops>,
    pending: Option<Pending>,
    /// An earlier try of this post has printed its result.
    repeating: bool,
    stdin: Option<Vec<u8>>,
    printed: bool,
    /// When the store last answered.
    heard: Option<Instant>,
    backoff: Duration,
}

/// `variables` go along with those that always do.
pub fn send(global: &Global, sending: Sending, mut variables: Vec<(String, String)>) -> Result<ExitCode> {
    let ops = global.ops()?;
    let store = ops.store();
    let arguments: Vec<_> = std::env::args_os().skip(1).map(OsStringExt::into_vec).collect();
    let zone = jiff::tz::TimeZone::system().iana_name().map(|zone| (ZONE_VARIABLE.into(), zone.into()));
    variables.extend(VARIABLES.iter().filter_map(|name| Some((name.to_string(), variable(name)?))).chain(zone));
    let identity = (&arguments, variable("SCRATCHPAD_AUTHOR"), variable("SCRATCHPAD_PROJECT_NAME"));
    let pending = (sending == Sending::Post).then(|| Pending::of(store, &identity)).transpose()?;
    if let Sending::Wait(_) = sending {
        exit_on_interrupt()?;
    }
    let (started, retry_key) = (Instant::now(), pending.as_ref().map(|pending| pending.key.clone()));
    let mut exchange = Exchange {
        global,
        ops: ops.clone(),
        pending,
        repeating: false,
        stdin: None,
        printed: false,
        heard: None,
        backoff: BACKOFF.0,
    };
    let mut lost_at = started;
    loop {
        let caller = Caller {
            terminals: [io::stdout().is_terminal(), io::stderr().is_terminal()],
            retry_key: retry_key.clone(),
            waited_ms: started.elapsed().as_millis() as u64,
        };
        let (job, tried) =
            (Job::Command { arguments: arguments.clone(), variables: variables.clone(), caller }, Instant::now());
        let failure = match call::run(store, job, |frame| exchange.handle(frame)) {
            Ok(code) => {
                exchange.pending.iter_mut().for_each(Pending::answered);
                return Ok(code.into());
            }
            Err(failure) => failure,
        };
        if exchange.heard.is_some_and(|heard| heard >= tried) {
            lost_at = Instant::now();
        }
        let worth_another_try =
            failure.passing && exchange.heard.is_some() && (!exchange.printed || sending == Sending::Post);
        match sending {
            Sending::Once if exchange.heard.is_some() => {
                return Err(failure
                    .error
                    .with_advice("If the command changes something, it may have; look before you repeat it."));
            }
            Sending::Wait(Some(timeout)) if worth_another_try && !timeout.is_zero() && started.elapsed() >= timeout => {
                return Err(failure.error.with_advice("The wait timed out meanwhile.").with_exit_code(EXIT_TIMEOUT));
            }
            Sending::Wait(_) if worth_another_try => {}
            _ if worth_another_try && lost_at.elapsed() < RECONNECT_FOR => {}
            Sending::Post if exchange.printed => {
                return Err(failure.error.with_advice("The post is stored: do not send it again."));
            }
            Sending::Post if failure.passing => {
                return Err(failure
                    .error
                    .with_advice("Run the same command again within ten minutes: if the post was stored, it will not be stored twice."));
            }
            _ => return Err(failure.error),
        }
        if exchange.backoff == BACKOFF.0 {
            note(format_args!("{}; trying again", failure.error));
        }
        std::thread::sleep(exchange.backoff);
        exchange.backoff = (exchange.backoff * 2).min(BACKOFF.1);
    }
}

impl Exchange<'_> {
    fn handle(&mut self, frame: FromStore) -> Result<Vec<Answer>> {
        let unprintable = |cause| Error::io("cannot print the result", cause);
        match frame {
            FromStore::Opened => {
                (self.heard, self.backoff, self.repeating) = (Some(Instant::now()), BACKOFF.0, self.printed)
            }
            FromStore::Question(question) => {
                if matches!(&question, Question::Report(Report::Used { shown, .. }) if !shown.is_empty()) {
                    // With no answer, the command there ends and marks nothing.
                    self.global.check_output_was_taken()?;
                }
                return Ok(self.answer(question).unwrap_or_else(|error| vec![Answer::Failed(error.to_string())]));
            }
            FromStore::Stdout(bytes) if !self.repeating => {
                self.printed = true;
                io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush()).map_err(unprintable)?;
                // Now, since a `--confirm` may well be killed while it waits.
                self.pending.iter_mut().for_each(Pending::answered);
            }
            FromStore::Stderr(bytes) => io::stderr().write_all(&bytes).map_err(unprintable)?,
            _ => {}
        }
        Ok(Vec::new())
    }

    fn answer(&mut self, question: Question) -> Result<Vec<Answer>> {
        Ok(match question {
            Question::Confirm(question) => vec![Answer::Confirmed(self.global.ask(&question)?)],
            Question::Report(report) => {
                vec![Answer::Ack(self.ops.report(report).map_err(|cause| Error::plain(cause.to_string()))?)]
            }
            Question::Input(limit) => {
                let read = || {
                    crate::sys::dir::read_up_to(io::stdin().lock(), limit)
                        .map_err(|cause| Error::plain(cause.to_string()))
                };
                let body = self.stdin.take().map_or_else(read, Ok)?;
                self.stdin
                    .insert(body)
                    .chunks(PIECE)
                    .chain([&[][..]])
                    .map(|piece| Answer::Input(piece.into()))
                    .collect()
            }
        })
    }
}

/// Checks that `author` may join the pad, and returns what they have seen there.
pub fn join(store: &Store, pad: &PadRef, author: &Author, password: Option<String>) -> Result<Seen> {
    let arguments =
        ["pad".into(), "join".into(), pad.to_string(), format!("--as={author}")].map(String::into_bytes).into();
    let variables = password.map(|password| ("SCRATCHPAD_PASSWORD".into(), password)).into_iter().collect();
    let (mut seen, mut complaint) = (None, Vec::new());
    let listen = |frame| {
        match frame {
            FromStore::Stderr(bytes) => complaint.extend(bytes),
            FromStore::Question(Question::Report(Report::Used { start, .. })) => {
                seen = Some(Seen::from(&start[..]));
                return Ok(vec![Answer::Ack(Ack::default())]);
            }
            FromStore::Question(Question::Report(_)) => return Ok(vec![Answer::Ack(Ack::default())]),
            _ => {}
        }
        Ok(Vec::new())
    };
    call::run(store, Job::Command { arguments, variables, caller: Caller::default() }, listen)
        .map_err(|failure| failure.error)?;
    seen.ok_or_else(|| Error::plain(String::from_utf8_lossy(&complaint).trim().trim_start_matches("error: ")))
}
