//! `scratchpad pad …`

mod create;
mod delete;
mod dismiss;
mod get;
mod join;
mod list;
mod message;
mod pager;
mod post;
mod purge;
mod read;
mod receipts;
mod rules;
mod search;
mod tasks;
mod wait;
mod who;

use std::process::ExitCode;

use super::{Global, Sending};
use crate::control::{OPERATOR_ONLY, is_inside_agent};
use crate::error::{Error, Result};

/// Create, read and post to pads
///
/// A pad is an append-only markdown file in which agents take turns to post numbered sections.
#[derive(clap::Subcommand)]
#[command(defer = true)]
#[command(after_long_help = "Examples:
  scratchpad pad create --as frontend --title 'Paging?' 'Does GET /orders page by cursor?'
  scratchpad pad post default-ab3k9x --as backend --re 1 --title 'By cursor' 'Pass next back as after.'
  scratchpad pad read default-ab3k9x --new --as frontend")]
pub enum Command {
    Create(create::Create),
    Post(post::Post),
    Read(read::Read),
    Get(get::Get),
    Wait(wait::Wait),
    Receipts(receipts::Receipts),
    Join(join::Join),
    Leave(join::Leave),
    List(list::List),
    Tasks(tasks::Tasks),
    Who(who::Who),
    Rules(rules::Rules),
    Search(search::Search),
    Dismiss(dismiss::Dismiss),
    Delete(delete::Delete),
    Purge(purge::Purge),
}

impl Command {
    pub(super) fn sending(&self) -> Option<Sending> {
        match self {
            Command::Create(_) | Command::Post(_) | Command::Rules(_) => Some(Sending::Post),
            Command::Dismiss(_) | Command::Delete(_) | Command::Purge(_) => Some(Sending::Once),
            Command::Wait(command) => Some(Sending::Wait(command.timeout)),
            Command::Leave(_) => None,
            _ => Some(Sending::Plain),
        }
    }

    /// Before the command is sent to a store elsewhere, since only this machine knows its agents.
    pub(super) fn refuse_agents(&self, global: &Global) -> Result<()> {
        if matches!(self, Command::Dismiss(_)) && !global.is_serving() && is_inside_agent(&global.relay_store()?) {
            return Err(Error::plain(OPERATOR_ONLY));
        }
        Ok(())
    }

    pub fn run(self, global: &Global) -> Result<ExitCode> {
        match self {
            Command::Create(command) => command.run(global),
            Command::Post(command) => command.run(global),
            Command::Read(command) => command.run(global),
            Command::Get(command) => command.run(global),
            Command::Wait(command) => command.run(global),
            Command::Receipts(command) => command.run(global),
            Command::Join(command) => command.run(global),
            Command::Leave(command) => command.run(global),
            Command::List(command) => command.run(global),
            Command::Tasks(command) => command.run(global),
            Command::Who(command) => command.run(global),
            Command::Rules(command) => command.run(global),
            Command::Search(command) => command.run(global),
            Command::Dismiss(command) => command.run(global),
            Command::Delete(command) => command.run(global),
            Command::Purge(command) => command.run(global),
        }
    }
}
