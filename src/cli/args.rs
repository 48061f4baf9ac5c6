//! Arguments that several commands share. A flag beats the environment, and a blank value counts as none.

use std::ffi::OsString;
use std::str::FromStr;
use std::sync::Arc;

use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap_complete::ArgValueCandidates;

use crate::error::{Error, Result};
use crate::pad::{Author, PadRef, Project, SectionNo, TaskNo};
use crate::store::locate::variable;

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

    /// Only what is on the command line.
    pub fn given(&self) -> Option<&str> {
        self.password.as_deref()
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

/// `2`, or `T2` as tasks are printed.
pub fn task_number(text: &str) -> Result<TaskNo, &'static str> {
    crate::pad::task_number(text).ok_or("a task's number is written 2 or T2")
}

/// `2`, or `§2` as sections are printed.
pub fn section_number(text: &str) -> Result<SectionNo, &'static str> {
    text.strip_prefix('§').unwrap_or(text).parse().map_err(|_| "a section's number is written 2 or §2")
}

pub fn looks_like_option(word: &str) -> bool {
    let name = word.trim_start_matches('-').split('=').next().unwrap_or_default();
    word.starts_with('-') && name.starts_with(char::is_alphabetic) && !name.contains(char::is_whitespace)
}

/// Lets a body start with a dash, as a list does, while a mistyped option is still an error.
pub fn body_parser() -> impl TypedValueParser<Value = OsString> {
    OsStringValueParser::new().try_map(|body| {
        if looks_like_option(&body.to_string_lossy())
            && !std::env::args_os().skip_while(|argument| argument != "--").any(|argument| argument == body)
        {
            return Err("there is no such option: see --help, or to post it as text, put `--` before it");
        }
        Ok(body)
    })
}

/// Makes Ctrl-C end a wait with exit code 1.
pub fn exit_on_interrupt() -> Result<()> {
    let registered =
        signal_hook::flag::register_conditional_shutdown(signal_hook::consts::SIGINT, 1, Arc::new(true.into()));
    registered.map(drop).map_err(|cause| Error::io("cannot handle Ctrl-C", cause))
}
