//! The arguments that name a conversation, or come back to it.

use super::arguments::{Argument, last_value};
use crate::host::Resume;

pub const ID: &str = "{id}";

fn fill(template: &[String], id: &str) -> Argument {
    Argument::Option(template.iter().map(|word| word.replace(ID, id)).collect())
}

/// The conversation that the user's own arguments name.
pub fn named_in(arguments: &[Argument], resume: &Resume) -> Option<String> {
    let after_subcommand =
        || match arguments.iter().filter(|argument| matches!(argument, Argument::Word(_))).collect::<Vec<_>>()[..] {
            [Argument::Word(subcommand), Argument::Word(id), ..] if resume.arguments.first() == Some(subcommand) => {
                Some(id.as_str())
            }
            _ => None,
        };
    let forks = arguments.iter().any(|argument| argument.is(&resume.forks));
    last_value(arguments, &resume.replaces)
        .or_else(after_subcommand)
        .filter(|id| resume.id.fits(id) && !forks)
        .map(str::to_owned)
}

/// Gives a new conversation an id of our choosing, where the host takes one and the user has chosen none.
pub fn name_new(arguments: &mut Vec<Argument>, resume: &Resume) -> Option<(String, String)> {
    if resume.new.is_empty() || arguments.iter().any(|argument| argument.is(&resume.replaces)) {
        return None;
    }
    let id = uuid::Uuid::new_v4().to_string();
    arguments.insert(0, fill(&resume.new, &id));
    Some((arguments[0].clone().into_words().join(" "), id))
}

pub fn is_prompt(argument: &Argument, resume: &Resume) -> bool {
    match argument {
        Argument::Option(_) => argument.is(&resume.prompts),
        Argument::Word(_) | Argument::Rest(_) => !resume.keeps_words,
    }
}

/// Whether the user's own arguments choose a conversation, by an option or by the subcommand.
pub fn picks_conversation(arguments: &[Argument], resume: &Resume) -> bool {
    let is_subcommand =
        |argument: &Argument| matches!(argument, Argument::Word(it) if resume.arguments.first() == Some(it));
    arguments.iter().any(|argument| argument.is(&resume.replaces) || is_subcommand(argument))
}

/// Drops what would send the initial prompt again or pick another conversation, and names `id` if there is one.
pub fn continue_with(arguments: &mut Vec<Argument>, resume: &Resume, id: Option<&str>) {
    arguments.retain(|argument| !is_prompt(argument, resume) && !argument.is(&resume.replaces));
    arguments.splice(0..0, id.map(|id| fill(&resume.arguments, id)));
}
