//! The global options, and the surroundings of one command: its store, its console, and whom it runs for.

use std::ffi::OsString;
use std::io::{self, BufRead, ErrorKind, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use clap::builder::{OsStringValueParser, TypedValueParser};
use scratchpad_proto::Ack;
use scratchpad_proto::ssh::{Answer, Question};

use super::output::{Console, Output, Stream};
use crate::control::OwnRelay;
use crate::control::ssh::far_end::RemoteCaller;
use crate::error::{Error, Result};
use crate::ops::{LocalRelay, Ops, Relay, Remark};
use crate::store::Store;
use crate::store::locate::variable;
use crate::sys::dir::read_up_to;
use crate::sys::pipe::reader_left_early;
use crate::wake::pointer::pointer;

/// Resets the text's style, which shows nothing.
const NO_OP: &[u8] = b"\x1b[m";
/// Linux holds up to 20 KB. Once this much more is written, the host must have read all that came before it.
const MORE_THAN_A_PTY_HOLDS: usize = 48 * 1024;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options", about = None, long_about = None)]
pub struct Global {
    /// The store to use [env: SCRATCHPAD_DIR] [default: ~/.scratchpad]
    #[arg(long, global = true, value_name = "DIR", value_parser = OsStringValueParser::new().map(PathBuf::from))]
    pub dir: Option<PathBuf>,
    /// Print the result, or the error, as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Never prompt [env: SCRATCHPAD_NONINTERACTIVE]
    #[arg(long, global = true)]
    pub non_interactive: bool,
    #[arg(skip)]
    caller: Option<RemoteCaller>,
    /// Made when the store is first needed.
    #[arg(skip)]
    ops: OnceLock<Arc<Ops>>,
}

impl Global {
    /// With a caller, the command runs for that process on another machine.
    pub fn serving(self, caller: Option<RemoteCaller>) -> Self {
        Global { caller, ..self }
    }

    pub fn is_serving(&self) -> bool {
        self.caller.is_some()
    }

    /// The first call opens the store, and says so if it is new or its config has faults.
    pub fn ops(&self) -> Result<Arc<Ops>> {
        if let Some(ops) = self.ops.get() {
            return Ok(ops.clone());
        }
        let store = Store::open_anywhere(self.dir.as_deref())?;
        if store.was_created() {
            self.console().note(format_args!("created a store in {}", store.root().display()));
        }
        self.console().warn_of(&store.config().warnings);
        Ok(self.ops_on(store).clone())
    }

    fn ops_on(&self, store: Store) -> &Arc<Ops> {
        let relay: Option<Box<dyn Relay>> = match &self.caller {
            Some(caller) => Some(Box::new(caller.clone())),
            None => OwnRelay::from_env().map(|relay| LocalRelay::boxed(relay.into(), &store)),
        };
        let console = self.console();
        let print = move |remark| match remark {
            Remark::Note(text) => console.note(text),
            Remark::Warning(text) => console.warn(text),
        };
        let store = store.retrying(self.caller.as_ref().and_then(|caller| caller.facts().retry_key.clone()));
        self.ops.get_or_init(|| Arc::new(Ops::new(store, relay, print)))
    }

    pub fn store(&self) -> Result<Store> {
        self.relay_store()?.local()
    }

    /// For the commands about relays, which also work where the pads are on another machine.
    pub fn relay_store(&self) -> Result<Store> {
        Ok(self.ops()?.store().clone())
    }

    pub fn console(&self) -> Console {
        self.caller.as_ref().map_or(Console::Own, |caller| Console::Remote(caller.facts().terminals))
    }

    pub fn output(&self) -> Output {
        Output::new(self.console(), self.json)
    }

    /// Asks a person, unless `yes` has answered already.
    pub fn confirm(&self, question: &str, yes: bool) -> Result<bool> {
        match &self.caller {
            _ if yes => Ok(true),
            None => self.ask(question),
            Some(caller) => match caller.ask(Question::Confirm(question.into())) {
                Ok(answer) => Ok(answer == Answer::Confirmed(true)),
                Err(refusal) => Err(Error::plain(refusal.to_string())),
            },
        }
    }

    pub fn can_ask(&self) -> bool {
        let is_on = |value: String| !["0", "false", "no", "off"].contains(&&*value.trim().to_lowercase());
        !self.non_interactive && !variable("SCRATCHPAD_NONINTERACTIVE").is_some_and(is_on) && io::stdin().is_terminal()
    }

    pub fn ask(&self, question: &str) -> Result<bool> {
        if !self.can_ask() {
            return Err(Error::plain(format!("nobody can be asked \"{question}\"; pass --yes to go ahead")));
        }
        eprint!("{} [y/N] ", crate::pad::printable(question));
        let mut answer = String::new();
        io::stdin().lock().read_line(&mut answer).map_err(|cause| Error::io("cannot read the answer", cause))?;
        let agreed = ["y", "yes"].contains(&&*answer.trim().to_lowercase());
        if !agreed {
            self.console().note("nothing was changed");
        }
        Ok(agreed)
    }

    /// The argument itself, or stdin if it is `-`. Reads just enough past the store's limit for that to be refused.
    pub fn text_or_stdin(&self, argument: OsString) -> Result<Vec<u8>> {
        if argument != "-" {
            return Ok(argument.into_vec());
        }
        let limit = self.store()?.config().limits.max_content_bytes.saturating_add(1);
        let read =
            self.caller.as_ref().map_or_else(|| read_up_to(io::stdin().lock(), limit), |caller| caller.stdin(limit));
        read.map_err(|cause| Error::io("cannot read stdin", cause))
    }

    /// When a wait of this length ends. Like no timeout, `0` means never.
    pub fn deadline(&self, timeout: Option<Duration>) -> Option<Instant> {
        let waited = Duration::from_millis(self.caller.as_ref().map_or(0, |caller| caller.facts().waited_ms));
        timeout.filter(|timeout| !timeout.is_zero()).map(|timeout| Instant::now() + timeout.saturating_sub(waited))
    }

    fn last_ack(&self) -> Option<Ack> {
        self.ops.get()?.last_ack()
    }

    pub(super) fn has_reported(&self) -> bool {
        self.last_ack().is_some()
    }

    /// A busy agent hears of new sections through each command that it runs.
    pub(super) fn mention_due(&self) {
        let has_relay = match self.caller {
            // A question to the caller costs a round trip, so it is not asked unless it is known to have a relay.
            Some(_) => self.last_ack().is_some_and(|ack| ack != Ack::default()),
            None => OwnRelay::from_env().is_some(),
        };
        let ops = || self.ops.get().or_else(|| Some(self.ops_on(Store::existing(self.dir.as_deref())?)));
        if let Some(due) = has_relay.then(ops).flatten().map(|ops| ops.news()).filter(|due| !due.is_empty()) {
            self.console().note(pointer(&due));
        }
    }

    /// For sections, so that `check_output_was_taken` can tell.
    pub(super) fn checked_output(&self) -> Output {
        if !self.is_serving() && self.has_reported() { self.output().paced() } else { self.output() }
    }

    /// Under a relay, fails as a write would if the reader of stdout has gone and left some of it behind.
    pub(super) fn check_output_was_taken(&self) -> Result<()> {
        // Over ssh, it is the caller that looks.
        if !self.is_serving() && self.has_reported() && reader_left_early(io::stdout().as_fd()) {
            return Err(Error::io("cannot print the result", ErrorKind::BrokenPipe.into()));
        }
        Ok(())
    }

    /// Stays alive until the agent's host has collected what was printed to its terminal, if it needs that.
    pub fn linger(&self) {
        let Some(ack) = self.last_ack().filter(|ack| ack.output.linger_ms > 0 && !self.is_serving()) else { return };
        let streams = [Stream::Stdout, Stream::Stderr];
        if let Some(terminal) = streams.into_iter().find(|stream| Console::Own.is_terminal(*stream)) {
            std::thread::sleep(Duration::from_millis(ack.output.linger_ms.into()));
            // A busy host can outlast any pause, and a pty cannot be asked whether it has been drained.
            let mut terminal = Console::Own.open(terminal);
            let _ =
                terminal.write_all(&NO_OP.repeat(MORE_THAN_A_PTY_HOLDS / NO_OP.len())).and_then(|()| terminal.flush());
        }
    }
}
