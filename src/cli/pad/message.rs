//! The arguments that `create` and `post` share, and what both do with a post that the rules gate refuses.

use std::ffi::OsString;

use crate::cli::Global;
use crate::cli::args::{As, body_parser};
use crate::error::{Code, Result};
use crate::pad::{Author, Draft};
use crate::store::{HeldFor, Store};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Message {
    /// The text, in markdown; `-` reads it from stdin
    #[arg(required_unless_present = "resume", allow_hyphen_values = true, value_parser = body_parser())]
    body: Option<OsString>,
    #[command(flatten)]
    pub author: As,
    /// One line that says what the section is about
    #[arg(long, required_unless_present = "resume", allow_hyphen_values = true)]
    title: Option<String>,
    /// The digest of the rules in force, to show that you have read them
    #[arg(long, value_name = "DIGEST")]
    pub ack_rules: Option<String>,
    /// Send the post that `rules_unread` refused, as it was
    #[arg(long, conflicts_with_all = ["body", "title"])]
    resume: bool,
}

impl Message {
    /// `draft` with the title and body filled in and checked, or `None` under `--resume`.
    pub fn fill(&mut self, global: &Global, draft: Draft) -> Result<Option<Draft>> {
        if self.resume {
            return Ok(None);
        }
        let (title, body) = (self.title.take().unwrap_or_default(), self.body.take().unwrap_or_default());
        let draft = Draft { title, content: global.text_or_stdin(body)?, ..draft }.completed();
        global.store()?.check_draft(&draft).map(|()| Some(draft))
    }

    /// Sends `draft`, or else the held one. If the rules gate refuses it, holds it for `--resume`.
    pub fn send<T>(
        store: &Store,
        target: HeldFor,
        author: &Author,
        draft: Option<Draft>,
        send: impl FnOnce(Draft) -> Result<T>,
    ) -> Result<T> {
        let draft = draft.map_or_else(|| store.held(target, author), Ok)?;
        match send(draft.clone()) {
            Err(error) if error.is(Code::RulesUnread) && store.hold(target, author, &draft) => {
                let command = match target {
                    HeldFor::Pad(pad) => format!("post {pad}"),
                    HeldFor::NewPad { project, protect } => {
                        format!("create --project {project}{}", if protect { " --protect" } else { "" })
                    }
                };
                let name = shlex::try_quote(author.as_str()).unwrap_or_default();
                let digest = error.fact("digest").unwrap_or_default();
                let resume = format!("scratchpad pad {command} --as={name} --resume --ack-rules {digest}");
                Err(error
                    .with_advice(format_args!("Your post is kept. To send it as it is: {resume}"))
                    .with_fact("resume", resume))
            }
            // Once anything of theirs is in, an older held post must not be sent by a stray --resume.
            sent => sent.inspect(|_| store.discard_held(target, author)),
        }
    }
}
