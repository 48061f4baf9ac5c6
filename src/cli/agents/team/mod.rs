//! The commands around a team file: `team init`, `up` and `down`.

mod differences;
mod down;
mod file;
mod init;
mod pad;
mod readiness;
mod setup;
mod up;

pub use down::Down;
pub use up::Up;

use crate::cli::Global;
use crate::control::{self, RelayFiles};
use crate::error::Result;
use file::Member;
use scratchpad_proto::{Order, Request, Status};
use std::path::PathBuf;
use std::process::ExitCode;

/// Write a team file, for `up` to start
#[derive(clap::Subcommand)]
#[command(after_long_help = "Examples:\n  scratchpad team init night.toml")]
pub enum Command {
    Init(init::Init),
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let Command::Init(command) = self;
        command.run(global)
    }
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct FileArgument {
    /// The team file
    #[arg(default_value = control::team::FILE_NAME)]
    file: PathBuf,
}

type Relay = (RelayFiles, Status);

fn relay_of<'a>(name: &str, relays: &'a [Relay]) -> Option<&'a Relay> {
    relays.iter().find(|(_, status)| status.name.as_deref() == Some(name))
}

fn stop(files: &RelayFiles) -> Result<()> {
    control::ask(files, &Request::Order(Order::Stop)).map(drop)
}

/// Acts on all members at once.
fn for_each<T: Send>(members: &[Member], act: impl Fn(&Member) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = members.iter().map(|member| scope.spawn(|| act(member))).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results.map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

/// What was done about one member.
#[derive(serde::Serialize)]
struct Outcome {
    name: String,
    ok: bool,
    result: String,
}

impl Outcome {
    fn new(member: &Member, result: Result<String, impl std::fmt::Display>) -> Self {
        let (name, ok) = (member.name.clone(), result.is_ok());
        Self { name, ok, result: result.unwrap_or_else(|error| format!("failed: {error}")) }
    }
}

fn exit_code<'a>(mut outcomes: impl Iterator<Item = &'a Outcome>) -> ExitCode {
    if outcomes.all(|outcome| outcome.ok) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
