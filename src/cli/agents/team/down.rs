use super::file::TeamFile;
use super::{FileArgument, Outcome, exit_code, for_each, names, relay_of, stop};
use crate::cli::Global;
use crate::cli::agents::relay::refuse_agents;
use crate::control::{self, record::Record};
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
        let store = global.relay_store()?;
        let file = TeamFile::read(&self.team.path(&store)).map_err(|error| {
            error.with_advice("Without the file, `scratchpad relay stop NAME` or `--all` stops agents.")
        })?;
        let relays = control::asked(&store);
        global.console().warn_of(names::left_over(&store, &file, &relays));
        let outcomes = for_each(&file.members, |member| {
            let result = match (relay_of(&member.name, &relays), names::other_team(&store, &member.name, &file.path)) {
                (None, _) => Ok("not running".into()),
                (_, Some(other)) => Ok(format!("not running; the agent of that name is of {}", other.display())),
                (Some((files, _)), None) => {
                    let was_in_turn = Record::load(&store, &member.name).is_some_and(|record| record.mid_turn);
                    let remark =
                        if was_in_turn { " in the middle of a turn; after `up`, tell it to carry on" } else { "" };
                    stop(files).map(|()| format!("stopped{remark}"))
                }
            };
            Outcome::new(member, result)
        });
        global.output().print(&outcomes, |text| outcomes.iter().try_for_each(|it| text.field(&it.name, &it.result)))?;
        Ok(exit_code(outcomes.iter()))
    }
}
