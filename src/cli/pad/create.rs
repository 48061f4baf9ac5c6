use std::process::ExitCode;

use super::message::Message;
use crate::cli::Global;
use crate::cli::args::{flag_or_variable, parsed};
use crate::error::Result;
use crate::pad::{Draft, Project};
use crate::store::{CreateRequest, HeldFor};

/// Open a new pad with its first section, and print its ref
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad create --as frontend --title 'Paging?' 'Does GET /orders page by cursor?'
  scratchpad pad create --as sre --project ops --protect --title 'Incident review' - < notes.md")]
pub struct Create {
    #[command(flatten)]
    message: Message,
    /// The project to put it in [env: SCRATCHPAD_PROJECT_NAME] [default: the config's default_project]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Require a password, which is generated and shown once. The file is not encrypted
    #[arg(long)]
    protect: bool,
}

impl Create {
    pub fn run(mut self, global: &Global) -> Result<ExitCode> {
        let (store, ops) = (global.store()?, global.ops()?);
        let who = ops.identify(None, self.message.author.optional()?);
        let author = who.author()?;
        let draft = self.message.fill(global, Draft::default())?;
        let project: Project = parsed(flag_or_variable(self.project.as_deref(), "SCRATCHPAD_PROJECT_NAME").as_deref())?
            .unwrap_or_else(|| store.config().default_project.clone());
        let (protect, ack_rules) = (self.protect, self.message.ack_rules);
        let created = Message::send(&store, HeldFor::NewPad { project: &project, protect }, &author, draft, |draft| {
            let (Draft { title, content, .. }, author, project) = (draft, author.clone(), Some(project.clone()));
            ops.create(&who, &CreateRequest { author, title, content, project, protect, ack_rules })
        })?;
        global.output().print(&created, |text| {
            text.field("ref", &created.pad)?;
            text.field("section", created.section)?;
            text.field("next", created.next)?;
            text.optional_field("password", created.password.as_ref())
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
