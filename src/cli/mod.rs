//! The command line: a file per command, each of which parses, calls an operation and prints.

mod agents;
pub mod args;
mod candidates;
mod completion;
mod doctor;
mod global;
mod hook;
mod inbox;
mod init;
mod listen;
mod man;
mod operator;
pub mod output;
pub mod pad;
mod project;
mod remote;
mod rules;
#[cfg(feature = "servers")]
mod serve;
mod skills;
#[cfg(feature = "servers")]
mod ui;
pub mod usage;
mod version;
mod views;

use std::process::ExitCode;

use clap::{ArgAction, CommandFactory, Parser, Subcommand};

pub use global::Global;

use crate::error::Result;
use remote::Sending;

/// `wait` ran out of time.
pub const EXIT_TIMEOUT: u8 = 3;
/// The post is stored, but not everyone read it in time.
pub const EXIT_UNREAD: u8 = 4;
/// The task was closed, but not in the way that was waited for.
pub const EXIT_CLOSED_OTHERWISE: u8 = 5;

/// Shared pads for coding agents, and a supervisor that wakes an agent when its pad moves
#[derive(Parser)]
#[command(name = "scratchpad", version = concat!("version ", env!("CARGO_PKG_VERSION")), disable_version_flag = true)]
#[command(after_long_help = "Examples:
  scratchpad pad create --as frontend --title 'Paging?' 'Does GET /orders page by cursor?'
  scratchpad pad read default-ab3k9x --new --as backend
  scratchpad skills docs usage")]
pub struct Cli {
    #[command(flatten)]
    global: Global,
    /// Print the version
    #[arg(short = 'v', short_alias = 'V', long, action = ArgAction::Version)]
    version: (),
    #[command(subcommand)]
    command: Command,
}

impl Cli {
    pub fn into_parts(self) -> (Global, Command) {
        (self.global, self.command)
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    #[command(flatten)]
    Agents(agents::Command),
    #[command(flatten)]
    Operator(operator::Command),
    #[command(subcommand)]
    Pad(pad::Command),
    Inbox(inbox::Inbox),
    #[command(subcommand)]
    Project(project::Command),
    Rules(rules::StoreRules),
    #[cfg(feature = "servers")]
    Serve(serve::Serve),
    #[cfg(feature = "servers")]
    Ui(ui::Ui),
    Init(init::Init),
    Doctor(doctor::Doctor),
    Skills(skills::Skills),
    Completion(completion::Completion),
    Man(man::Manual),
    Remote(remote::Remote),
    Version(version::Version),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let mentions_due = match &self {
            Command::Agents(command) => command.mentions_due(),
            Command::Inbox(_) | Command::Remote(_) => false,
            _ => true,
        };
        if let Command::Pad(command) = &self {
            command.refuse_agents(global)?;
        }
        let sending = match self.sending() {
            Some(sending) if global.relay_store()?.remote().is_some() => Some(sending),
            _ => None,
        };
        let outcome = match self {
            Command::Operator(command) if let Some(sending) = sending => {
                remote::send(global, sending, command.before_sending(global)?)
            }
            _ if let Some(sending) = sending => remote::send(global, sending, Vec::new()),
            Command::Operator(command) => command.run(global),
            Command::Agents(command) => command.run(global),
            Command::Pad(command) => command.run(global),
            Command::Inbox(command) => command.run(global),
            Command::Project(command) => command.run(global),
            Command::Rules(command) => command.run(global),
            #[cfg(feature = "servers")]
            Command::Serve(command) => return command.run(global),
            #[cfg(feature = "servers")]
            Command::Ui(command) => return command.run(global),
            Command::Init(command) => command.run(global),
            Command::Doctor(command) => command.run(global),
            Command::Skills(command) => command.run(global),
            Command::Completion(command) => command.run(global),
            Command::Man(command) => command.run(global),
            Command::Remote(command) => command.run(global),
            Command::Version(command) => command.run(global),
        };
        // A command that was sent, and reported to the relay from there, has mentioned it already.
        if mentions_due && !(sending.is_some() && global.has_reported()) {
            global.mention_due();
        }
        outcome
    }

    /// Whether `scratchpad remote` runs it for another machine. Unlike `sending`, this is the same in any environment.
    fn is_served(&self) -> bool {
        match self {
            Command::Inbox(command) => !command.is_run_by_a_host(),
            _ => self.sending().is_some(),
        }
    }

    /// `None` for a command that is never sent to a store on another machine.
    fn sending(&self) -> Option<Sending> {
        match self {
            Command::Operator(command) => Some(command.sending()),
            Command::Pad(command) => command.sending(),
            Command::Inbox(command) => command.sending(),
            Command::Project(_) | Command::Rules(_) => Some(Sending::Once),
            _ => None,
        }
    }
}

/// A completion script calls back with this variable set. If so, this prints the candidates and exits.
pub fn complete_if_asked() {
    clap_complete::CompleteEnv::with_factory(command).var(completion::VARIABLE).complete();
}

/// The whole clap tree, for man pages and completions.
pub fn command() -> clap::Command {
    let mut command = Cli::command();
    // Subcommands are otherwise filled in only when they are used.
    command.build();
    command
}
