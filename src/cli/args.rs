//! Arguments that several commands share. A flag beats the environment, and a blank value counts as none.

use std::ffi::OsString;
use std::io::{BufRead, IsTerminal};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap_complete::ArgValueCandidates;
use scratchpad_proto::ssh::{Answer, Question};

use super::output::{Output, note, warn};
use crate::control::ssh::far_end;
use crate::error::{Error, Result};
use crate::pad::{Author, PadRef, Project};
use crate::store::Store;
use crate::store::locate::variable;

#[derive(Args)]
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
}

impl Global {
    /// Opens the store, and says so if it is new or its config has faults.
    pub fn store(&self) -> Result<Store> {
        let store = Store::open(self.dir.as_deref()).inspect(introduce)?;
        Ok(store.retrying(far_end::caller().and_then(|caller| caller.facts.retry_key.clone())))
    }

    /// For the commands about relays, which also work where the pads are on another machine.
    pub fn relay_store(&self) -> Result<Store> {
        Store::open_anywhere(self.dir.as_deref()).inspect(introduce)
    }

    pub fn output(&self) -> Output {
        Output::new(self.json)
    }

    /// Asks a person, unless `yes` has answered already.
    pub fn confirm(&self, question: &str, yes: bool) -> Result<bool> {
        match far_end::caller() {
            _ if yes => Ok(true),
            None => self.ask(question),
            Some(caller) => match caller.ask(Question::Confirm(question.into())) {
                Ok(answer) => Ok(answer == Answer::Confirmed(true)),
                Err(refusal) => Err(Error::plain(refusal.to_string())),
            },
        }
    }

    pub fn ask(&self, question: &str) -> Result<bool> {
        let is_on = |value: String| !["0", "false", "no", "off"].contains(&&*value.trim().to_lowercase());
        if self.non_interactive
            || variable("SCRATCHPAD_NONINTERACTIVE").is_some_and(is_on)
            || !std::io::stdin().is_terminal()
        {
            return Err(Error::plain(format!("nobody can be asked \"{question}\"; pass --yes to go ahead")));
        }
        eprint!("{} [y/N] ", crate::pad::printable(question));
        let mut answer = String::new();
        std::io::stdin().lock().read_line(&mut answer).map_err(|cause| Error::io("cannot read the answer", cause))?;
        let agreed = ["y", "yes"].contains(&&*answer.trim().to_lowercase());
        if !agreed {
            note("nothing was changed");
        }
        Ok(agreed)
    }
}

fn introduce(store: &Store) {
    if store.was_created() {
        note(format_args!("created a store in {}", store.root().display()));
    }
    store.config().warnings.iter().for_each(warn);
}

/// Parses a flag's value here instead of in clap, so that a refusal keeps its error code.
pub fn parsed<T: FromStr<Err = Error>>(value: Option<&str>) -> Result<Option<T>> {
    value.map(str::trim).filter(|value| !value.is_empty()).map(str::parse).transpose()
}

pub fn flag_or_variable(flag: Option<&str>, name: &str) -> Option<String> {
    flag.filter(|value| !value.trim().is_empty()).map(str::to_owned).or_else(|| variable(name))
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct As {
    /// Your name in the pad [env: SCRATCHPAD_AUTHOR]
    #[arg(long = "as", value_name = "NAME")]
    author: Option<String>,
}

impl As {
    pub fn optional(&self) -> Result<Option<Author>> {
        parsed(flag_or_variable(self.author.as_deref(), "SCRATCHPAD_AUTHOR").as_deref())
    }

    /// Whether the name is on the command line.
    pub fn is_given(&self) -> bool {
        self.author.is_some()
    }

    pub fn required(&self) -> Result<Author> {
        self.optional()?.ok_or_else(|| Error::plain("say who you are: pass --as NAME or set SCRATCHPAD_AUTHOR"))
    }
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Password {
    /// The password of a protected pad [env: SCRATCHPAD_PASSWORD]
    #[arg(long)]
    password: Option<String>,
}

impl Password {
    pub fn get(&self) -> Option<String> {
        flag_or_variable(self.password.as_deref(), "SCRATCHPAD_PASSWORD")
    }
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Ref {
    /// The pad, such as default-ab3k9x
    #[arg(value_name = "REF", add = ArgValueCandidates::new(super::candidates::pads))]
    pad: String,
}

impl Ref {
    pub fn get(&self) -> Result<PadRef> {
        self.pad.parse()
    }
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct InProject {
    /// Only the pads of this project
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
}

impl InProject {
    pub fn get(&self) -> Result<Option<Project>> {
        parsed(self.project.as_deref())
    }
}

/// Lets a body start with a dash, as a list does, while a mistyped option is still an error.
pub fn body_parser() -> impl TypedValueParser<Value = OsString> {
    OsStringValueParser::new().try_map(|body| {
        let text = body.to_string_lossy();
        let name = text.trim_start_matches('-').split('=').next().unwrap_or_default();
        let is_option =
            text.starts_with('-') && name.starts_with(char::is_alphabetic) && !name.contains(char::is_whitespace);
        if is_option && !std::env::args_os().skip_while(|argument| argument != "--").any(|argument| argument == body) {
            return Err("there is no such option: see --help, or to post it as text, put `--` before it");
        }
        Ok(body)
    })
}

/// The argument itself, or stdin if it is `-`. Reads just enough past the store's limit for that to be refused.
pub fn text_or_stdin(argument: OsString, store: &Store) -> Result<Vec<u8>> {
    if argument != "-" {
        return Ok(argument.into_vec());
    }
    let limit = store.config().limits.max_content_bytes.saturating_add(1);
    let own = || crate::sys::dir::read_up_to(std::io::stdin().lock(), limit);
    far_end::caller()
        .map_or_else(own, |caller| caller.stdin(limit))
        .map_err(|cause| Error::io("cannot read stdin", cause))
}

/// When a wait of this length ends. Like no timeout, `0` means never.
pub fn deadline(timeout: Option<Duration>) -> Option<Instant> {
    let waited = Duration::from_millis(far_end::caller().map_or(0, |caller| caller.facts.waited_ms));
    timeout.filter(|timeout| !timeout.is_zero()).map(|timeout| Instant::now() + timeout.saturating_sub(waited))
}

/// Makes Ctrl-C end a wait with exit code 1.
pub fn exit_on_interrupt() -> Result<()> {
    let registered =
        signal_hook::flag::register_conditional_shutdown(signal_hook::consts::SIGINT, 1, Arc::new(true.into()));
    registered.map(drop).map_err(|cause| Error::io("cannot handle Ctrl-C", cause))
}
