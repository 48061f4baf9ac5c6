use super::file::TeamFile;
use super::{FileArgument, Outcome, exit_code, for_each, relay_of, stop};
use crate::cli::Global;
use crate::cli::agents::relay::refuse_agents;
use crate::control;
use crate::error::Result;
use std::process::ExitCode;

/// Stop the agents of a team file
///
/// The pad and the worktrees stay, for the next `up`.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad down team.toml")]
pub struct Down {
    #[command(flatten)]
    team: FileArgument,
}

impl Down {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        refuse_agents()?;
        let file = TeamFile::read(&self.team.file)?;
        let relays = control::asked(&global.relay_store()?);
        let outcomes = for_each(&file.members, |member| {
            let stopped = relay_of(&member.name, &relays).map(|(files, _)| stop(files).map(|()| "stopped"));
            Outcome::new(member, stopped.unwrap_or(Ok("not running")).map(Into::into))
        });
        global.output().print(&outcomes, |text| outcomes.iter().try_for_each(|it| text.field(&it.name, &it.result)))?;
        Ok(exit_code(outcomes.iter()))
    }
}
