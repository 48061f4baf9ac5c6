use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;
use serde_json::json;

use super::Global;
use super::args::flag_or_variable;
use super::output::Output;
use crate::error::{Error, Result};
use crate::pad::join;
use crate::store::{config, locate};

pub const SKILL: &str = include_str!("../../skill/SKILL.md");

#[derive(Clone, Copy, Serialize)]
struct Topic {
    id: &'static str,
    title: &'static str,
    description: &'static str,
    order: u8,
    #[serde(skip_serializing_if = "str::is_empty")]
    body: &'static str,
}

const TOPICS: [Topic; 4] = [
    Topic {
        id: "overview",
        title: "Overview",
        description: "What pads are, and the words used for them",
        order: 1,
        body: include_str!("../../skill/overview.md"),
    },
    Topic {
        id: "usage",
        title: "Pad commands",
        description: "Every pad command: posting, waiting, tasks, rules, search",
        order: 2,
        body: include_str!("../../docs/pads.md"),
    },
    Topic {
        id: "mcp",
        title: "JSON results",
        description: "The objects that --json prints, by the name of their MCP tool",
        order: 3,
        body: include_str!("../../skill/mcp.md"),
    },
    Topic {
        id: "config",
        title: "Config",
        description: "Where the store is, its config keys, and the environment",
        order: 4,
        body: config::GUIDE,
    },
];

/// List the built-in documentation, print it, or install the skill that teaches an agent to use pads
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad skills docs usage
  scratchpad skills install --into ~/.agents/skills")]
pub struct Skills {
    #[command(subcommand)]
    command: Option<Command>,
    /// The format; `json` is the same as --json
    #[arg(long, short, global = true, value_name = "FORMAT", value_parser = ["text", "json"])]
    output: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a topic of the documentation
    #[command(after_long_help = "Examples:
  scratchpad skills docs config
  scratchpad skills docs --all")]
    Docs {
        /// One of the topics that `scratchpad skills` lists
        #[arg(required_unless_present = "all")]
        topic: Option<String>,
        /// Print every topic
        #[arg(long, conflicts_with = "topic")]
        all: bool,
    },
    /// Write scratchpad/SKILL.md into an agent's skills folder
    ///
    /// Claude Code reads ~/.claude/skills; Codex, Gemini CLI, Copilot CLI, opencode and pi read ~/.agents/skills.
    #[command(after_long_help = "Examples:
  scratchpad skills install --into ~/.claude/skills
  scratchpad skills install --print")]
    Install {
        /// The skills folder [env: SCRATCHPAD_SKILLS_DIR]
        #[arg(long, value_name = "DIR")]
        into: Option<String>,
        /// Replace a SKILL.md that differs
        #[arg(long)]
        force: bool,
        /// Print the skill instead of writing it
        #[arg(long)]
        print: bool,
    },
}

impl Skills {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let mut output = Output::new(global.console(), global.json || self.output.as_deref() == Some("json"));
        match self.command {
            None => {
                let rows = TOPICS.map(|topic| [topic.id.into(), topic.description.into()]);
                let topics = TOPICS.map(|topic| Topic { body: "", ..topic });
                output.print(&topics, |text| text.table(["TOPIC", "DESCRIPTION"], rows))?;
            }
            Some(Command::Docs { topic: wanted, .. }) => {
                let topics: Vec<_> =
                    TOPICS.iter().filter(|topic| wanted.as_ref().is_none_or(|id| id == topic.id)).collect();
                if topics.is_empty() {
                    return Err(Error::plain(format!("no such topic; there are {}", join(TOPICS.map(|t| t.id), ", "))));
                }
                output.print(&topics, |text| {
                    text.verbatim(join(topics.iter().map(|topic| topic.body), "\n").as_bytes())
                })?;
            }
            Some(Command::Install { print: true, .. }) => {
                output.print(&json!({ "body": SKILL }), |text| text.verbatim(SKILL.as_bytes()))?;
            }
            Some(Command::Install { into, force, .. }) => {
                let into = flag_or_variable(into.as_deref(), "SCRATCHPAD_SKILLS_DIR").ok_or_else(|| {
                    Error::plain("say where: --into ~/.claude/skills for Claude Code, ~/.agents/skills for most others")
                })?;
                let path = locate::expand(Path::new(&into))?.join("scratchpad/SKILL.md");
                let status = if install(&path, force)? { "installed" } else { "up to date" };
                output.print(&json!({ "path": path.to_string_lossy(), "status": status }), |_| Ok(()))?;
                output.aside(|text| text.field(status, path.display()));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Writes the skill to `path`. False if it is there already.
pub fn install(path: &Path, force: bool) -> Result<bool> {
    let failed = |cause| Error::io(format_args!("cannot write {}", path.display()), cause);
    match fs::read(path) {
        Ok(present) if present == SKILL.as_bytes() || present == crate::setup::stamped_skill(SKILL).as_bytes() => {
            return Ok(false);
        }
        Ok(_) if !force => return Err(Error::plain(format!("{} differs; pass --force to replace it", path.display()))),
        Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(failed(cause)),
        _ => {}
    }
    path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, SKILL)).map_err(failed)?;
    Ok(true)
}
