use std::process::ExitCode;
use std::time::Duration;

use serde_json::json;

use super::Speech;
use crate::cli::args::exit_on_interrupt;
use crate::cli::{EXIT_TIMEOUT, Global};
use crate::control::receipts::ReceiptState;
use crate::error::{Error, Result};
use crate::ops::Question;
use crate::pad::time::parse_duration;

/// Put a question to one agent as the operator, and print its answer
///
/// It posts as `say --to NAME` does, and then waits. It fails if the agent exits, is limited or fails, and says on
/// stderr what else holds the answer up.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad ask ios 'How far along is the receipt?' --timeout 10m")]
pub struct Ask {
    /// The agent's name in the pad, or its relay's
    #[arg(add = clap_complete::ArgValueCandidates::new(crate::cli::candidates::relays))]
    name: String,
    #[command(flatten)]
    pub(super) speech: Speech,
    /// Give up after this long, with exit code 3; 0 never does
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
}

impl Ask {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let deadline = global.deadline(self.timeout);
        exit_on_interrupt()?;
        let (posted, mut to) = self.speech.post(global, &[self.name], None)?;
        let question = Question {
            pad: posted.post.pad,
            section: posted.post.section,
            agent: to.remove(0),
            password: self.speech.password.get(),
            was_heard: posted.receipts.iter().any(|receipt| receipt.state != ReceiptState::NotListening),
        };
        let with_question = |error: Error| error.with_fact("ref", &question.pad).with_fact("section", question.section);
        let answer = global.ops()?.await_answer(&question, deadline).map_err(with_question)?;
        let section = answer.as_ref().and_then(|answer| answer.sections.iter().next()).transpose()?;
        let result = json!({
            "ref": question.pad,
            "section": question.section,
            "timed_out": answer.is_none(),
            "answer_ref": answer.as_ref().map(|answer| &answer.pad),
            "answer": section,
        });
        global
            .output()
            .print(&result, |text| section.iter().try_for_each(|section| text.verbatim(&section.content)))?;
        global.output().aside(|text| match &section {
            // A title may be the whole answer, as "Yes" is.
            Some(section) if section.has_own_title() => {
                text.line(format_args!("{}: {}", question.agent, section.head.title))
            }
            Some(_) => Ok(()),
            None => {
                text.line(format_args!("timed out with no answer from {}. {}", question.agent, question.is_stored()))
            }
        });
        Ok(if section.is_some() { ExitCode::SUCCESS } else { EXIT_TIMEOUT.into() })
    }
}
