use super::relay::refuse_agents;
use super::team_file::{self, Member};
use crate::cli::Global;
use crate::control::record::Record;
use crate::control::{self, RelayFiles};
use crate::error::{Error, Result};
use crate::store::{Store, locate::DIR_VARIABLE};
use scratchpad_proto::{AgentState, Order, Request, Status};
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// Start the agents of a team file that are not running
///
/// Each runs detached, on the conversation that it had last. One that is running with another command, folder,
/// environment, pads or options than the file's is left alone, and named. Exits with 1 if any could not be started.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad up team.toml
  scratchpad up --restart team.toml")]
pub struct Up {
    #[command(flatten)]
    team: TeamFile,
    /// Also restart the agents that differ from the file
    #[arg(long)]
    restart: bool,
    /// Start new conversations instead of resuming
    #[arg(long)]
    fresh: bool,
}

/// Stop the agents of a team file
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad down team.toml")]
pub struct Down {
    #[command(flatten)]
    team: TeamFile,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct TeamFile {
    /// The team file
    #[arg(default_value = "team.toml")]
    file: PathBuf,
}

#[derive(Serialize)]
struct Outcome {
    name: String,
    ok: bool,
    result: String,
}

impl Up {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        for_each_member(&self.team.file, global, |store, member, running| {
            let running = running.filter(|(_, status)| status.agent != AgentState::Exited);
            let Some((files, status)) = running else { return self.start(store, member, "started") };
            match differences(store, member, status).join(", ") {
                differences if differences.is_empty() => Ok("already running".into()),
                _ if self.restart => stop(files).and_then(|_| self.start(store, member, "restarted")),
                differences => Ok(format!(
                    "running, but differs from the file in: {differences}; nothing was applied, and `up --restart` will apply it"
                )),
            }
        })
    }

    fn start(&self, store: &Store, member: &Member, done: &str) -> Result<String> {
        let mut exec = Command::new(crate::sys::spawn::own_program()?);
        exec.args(["exec", "--detach"]).args((!self.fresh).then_some("--resume"));
        exec.args(member.exec_options()).arg("--").args(&member.command);
        exec.current_dir(&member.folder)
            .env("PWD", &member.folder)
            .envs(&member.environment)
            .env(DIR_VARIABLE, store.location());
        let output = exec
            .output()
            .map_err(|cause| Error::io(format_args!("cannot start in {}", member.folder.display()), cause))?;
        let remarks = String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("error: ").replace('\n', "; ");
        match output.status.success() {
            true if remarks.is_empty() => Ok(done.into()),
            true => Ok(format!("{done}; {remarks}")),
            false => Err(Error::plain(remarks)),
        }
    }
}

impl Down {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        for_each_member(&self.team.file, global, |_, _, running| {
            running.map_or(Ok("not running".into()), |(files, _)| stop(files))
        })
    }
}

fn stop(files: &RelayFiles) -> Result<String> {
    control::ask(files, &Request::Order(Order::Stop)).map(|_| "stopped".into())
}

/// Judged by the launch record, since an agent can write what the store says of it.
fn differences(store: &Store, member: &Member, status: &Status) -> Vec<&'static str> {
    let record = Record::load(store, &member.name).unwrap_or_default();
    let environment = crate::sys::peer::environment(status.pid as i32);
    let is_set =
        |(name, value)| environment.as_ref().is_none_or(|entries| entries.contains(&format!("{name}={value}")));
    let launched_on: BTreeSet<_> = record.launched_on.iter().map(|(pad, author)| (pad, author.as_str())).collect();
    // An agent that was started by hand has no earlier file to differ from.
    let now = member.declared();
    let then = record.declared.as_ref().unwrap_or(&now);
    let checks = [
        ("command", record.command == member.command),
        ("folder", record.folder == member.folder),
        ("environment", then.variables == now.variables && member.environment.iter().all(is_set)),
        ("pads", launched_on == member.pads().collect()),
        ("options", then.options == now.options),
    ];
    checks.into_iter().filter(|(_, same)| !same).map(|(what, _)| what).collect()
}

/// Acts on all members at once, and prints a line for each.
fn for_each_member(
    file: &Path,
    global: &Global,
    act: impl Fn(&Store, &Member, Option<&(RelayFiles, Status)>) -> Result<String> + Sync,
) -> Result<ExitCode> {
    refuse_agents()?;
    let (members, store) = (team_file::read(file)?, global.relay_store()?);
    let relays = control::asked(&store);
    let one = |member: &Member| {
        let result = act(&store, member, relays.iter().find(|(_, status)| status.name.as_ref() == Some(&member.name)));
        Outcome {
            name: member.name.clone(),
            ok: result.is_ok(),
            result: result.unwrap_or_else(|error| format!("failed: {error}")),
        }
    };
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = members.iter().map(|member| scope.spawn(|| one(member))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    global
        .output()
        .print(&outcomes, |text| outcomes.iter().try_for_each(|outcome| text.field(&outcome.name, &outcome.result)))?;
    Ok(if outcomes.iter().all(|outcome| outcome.ok) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
