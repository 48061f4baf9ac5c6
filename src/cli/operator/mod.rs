//! The commands with which a person speaks to agents.

mod ask;
mod name;
mod say;

use std::ffi::OsString;
use std::process::ExitCode;

use clap_complete::ArgValueCandidates;

use super::args::{Password, body_parser, parsed};
use super::{Global, Sending};
use crate::control::receipts::Posted;
use crate::control::team::Team;
use crate::control::{OPERATOR_ONLY, is_inside_agent};
use crate::error::{Error, Result};
use crate::ops::Address;
use crate::pad::{Author, Draft, PadRef, SectionNo};
use crate::store::locate::variable;

/// Takes the team's pad to a store on another machine, which knows nothing of the operator's folder.
pub const TEAM_PAD_VARIABLE: &str = "SCRATCHPAD_TEAM_PAD";

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    Say(say::Say),
    Ask(ask::Ask),
    Operator(name::Operator),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        self.refuse_agents(global)?;
        match self {
            Command::Say(command) => command.run(global),
            Command::Ask(command) => command.run(global),
            Command::Operator(command) => command.run(global),
        }
    }

    pub(super) fn sending(&self) -> Sending {
        if let Command::Operator(_) = self { Sending::Plain } else { Sending::Post }
    }

    /// Does the part that only the operator's machine can do. Returns what the store's machine needs to know of it.
    pub(super) fn before_sending(&self, global: &Global) -> Result<Vec<(String, String)>> {
        self.refuse_agents(global)?;
        let pad = match self {
            Command::Say(say::Say { speech, .. }) | Command::Ask(ask::Ask { speech, .. }) => speech.team_pad(global)?,
            Command::Operator(_) => None,
        };
        Ok(pad.map(|pad| (TEAM_PAD_VARIABLE.into(), pad.to_string())).into_iter().collect())
    }

    fn refuse_agents(&self, global: &Global) -> Result<()> {
        let only_looks = matches!(self, Command::Operator(command) if command.name.is_none());
        if only_looks || global.is_serving() || !is_inside_agent(&global.relay_store()?) {
            return Ok(());
        }
        Err(Error::plain(OPERATOR_ONLY).with_advice("An agent writes with `scratchpad pad post`."))
    }
}

/// What `say` and `ask` share.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct Speech {
    /// The text, in markdown; `-` reads it from stdin
    #[arg(allow_hyphen_values = true, value_parser = body_parser())]
    text: OsString,
    /// The pad [default: the team's, or the only one that fits]
    #[arg(long, value_name = "REF", add = ArgValueCandidates::new(super::candidates::pads))]
    pad: Option<String>,
    #[command(flatten)]
    password: Password,
}

impl Speech {
    fn team_pad(&self, global: &Global) -> Result<Option<PadRef>> {
        if global.is_serving() {
            return parsed(variable(TEAM_PAD_VARIABLE).as_deref());
        } else if self.pad.is_some() {
            return Ok(None);
        }
        let store = global.relay_store()?;
        Team::nearest(&store)?.map_or(Ok(None), |team| team.current_pad(&store))
    }

    /// Also returns the addressees, by the names that they have in the pad.
    fn post(&self, global: &Global, to: &[String], re: Option<SectionNo>) -> Result<(Posted, Vec<Author>)> {
        let (ops, password) = (global.ops()?, self.password.get());
        let address = Address {
            pad: self.pad.as_deref().map(str::parse).transpose()?,
            team_pad: self.team_pad(global)?,
            to: to.iter().map(|name| name.trim().parse()).collect::<Result<_>>()?,
            password: password.clone(),
        };
        let (latest, to) = ops.resolve(&address)?;
        let content = global.text_or_stdin(self.text.clone())?;
        let draft = Draft { content, to: to.iter().map(Author::to_string).collect(), re, ..Draft::default() };
        // A section's number belongs to the pad that was named, also once that has continued.
        let pad = address.pad.filter(|_| re.is_some());
        let posted = ops.post_as_operator(&pad.unwrap_or(latest), draft, password.as_deref())?;
        global.console().warn_of(&posted.post.warnings);
        Ok((posted, to))
    }
}
