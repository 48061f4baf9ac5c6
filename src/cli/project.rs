use std::process::ExitCode;

use super::Global;
use super::rules::RulesFile;
use crate::error::Result;

/// List projects, and show or set their rules
///
/// A project is a folder of pads. It is created with its first pad.
#[derive(clap::Subcommand)]
#[command(after_long_help = "Examples:
  scratchpad project list
  scratchpad project rules shop")]
pub enum Command {
    /// List the projects, and how many pads each has
    #[command(after_long_help = "Examples:
  scratchpad project list --json")]
    List,
    /// Show or set a project's rules
    ///
    /// Setting them here needs `rules.project: "agent"` in the config. Blank text removes them.
    #[command(after_long_help = "Examples:
  scratchpad project rules shop
  scratchpad project rules shop --set '- Link the commit.' --if-digest none")]
    Rules {
        /// The project
        project: String,
        #[command(flatten)]
        file: RulesFile,
    },
}

impl Command {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        match self {
            Command::Rules { project, file } => file.run(global, Some(project.parse()?)),
            Command::List => {
                let listed = global.store()?.project_list()?;
                let rows =
                    listed.projects.iter().map(|project| [project.name.to_string(), project.pad_count.to_string()]);
                global.output().print(&listed, |text| text.table(["PROJECT", "PADS"], rows))?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}
