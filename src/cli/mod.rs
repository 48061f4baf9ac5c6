//! The command line: a file per command, each of which parses, calls the store and prints.

pub mod activity;
mod agents;
pub mod args;
mod completion;
mod doctor;
mod inbox;
mod init;
mod man;
pub mod output;
pub mod pad;
mod project;
mod rules;
#[cfg(feature = "servers")]
mod serve;
mod skills;
#[cfg(feature = "servers")]
mod ui;
mod version;
mod views;

use std::process::ExitCode;

use clap::{ArgAction, CommandFactory, Parser, Subcommand};

pub use args::Global;

use crate::error::Result;

/// `wait` ran out of time.
pub const EXIT_TIMEOUT: u8 = 3;
/// The post is stored, but not everyone read it in time.
pub const EXIT_UNREAD: u8 = 4;

/// Shared pads for coding agents, and a supervisor that wakes an agent when its pad moves
#[derive(Parser)]
#[command(name = "scratchpad", version = concat!("version ", env!("CARGO_PKG_VERSION")), disable_version_flag = true)]
#[command(after_long_help = "Examples:
  scratchpad pad create --as frontend --title 'Paging?' 'Does GET /orders page by cursor?'
  scratchpad pad read default-ab3k9x --new --as backend
  scratchpad skills docs usage")]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    /// Print the version
    #[arg(short = 'v', short_alias = 'V', long, action = ArgAction::Version)]
    version: (),
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Agents(agents::Command),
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
    Version(version::Version),
}

impl Cli {
    pub fn run(self) -> Result<ExitCode> {
        let global = &self.global;
        let mentions_due = match &self.command {
            Command::Agents(command) => command.mentions_due(),
            Command::Inbox(_) => false,
            _ => true,
        };
        let outcome = match self.command {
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
            Command::Version(command) => command.run(global),
        };
        if mentions_due {
            activity::mention_due(global.dir.as_deref());
        }
        outcome
    }
}

/// The whole clap tree, for man pages and completions.
pub fn command() -> clap::Command {
    Cli::command()
}
