//! The commands that run agents and look after their relays.

mod demo;
mod demo_agent;
mod exec;
mod notification;
mod probe;
mod relay;
mod setup;
mod status;
mod team;
mod whoami;

use super::Global;
use crate::error::Result;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    Exec(Box<exec::Exec>),
    Relay(relay::Relay),
    Status(status::Status),
    #[command(subcommand)]
    Team(team::Command),
    Up(team::Up),
    Down(team::Down),
    Whoami(whoami::Whoami),
    Setup(setup::Setup),
    Probe(probe::Probe),
    Notification(notification::Notification),
    Demo(demo::Demo),
    #[command(hide = true)]
    DemoAgent(demo_agent::DemoAgent),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        match self {
            Command::Exec(command) => command.run(global),
            Command::Relay(command) => command.run(global),
            Command::Status(command) => command.run(global),
            Command::Team(command) => command.run(global),
            Command::Up(command) => command.run(global),
            Command::Down(command) => command.run(global),
            Command::Whoami(command) => command.run(global),
            Command::Setup(command) => command.run(global),
            Command::Probe(command) => command.run(global),
            Command::Notification(command) => command.run(global),
            Command::Demo(command) => command.run(),
            Command::DemoAgent(command) => command.run(),
        }
    }

    /// Whether the command ends with word of what is due to the agent that ran it.
    pub fn mentions_due(&self) -> bool {
        matches!(self, Command::Relay(_) | Command::Status(_) | Command::Whoami(_))
    }
}
