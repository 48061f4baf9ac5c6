//! Coming back to the very conversation that an agent was having.

use super::arguments::{Argument, last_value};
use crate::host::Resume;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

const ID: &str = "{id}";
const UUID_LENGTH: usize = 36;
const LONGEST_FIRST_LINE: u64 = 1 << 20;

/// Ids come from the agent and end up in a command line, so nothing but a UUID is one.
pub fn is_id(text: &str) -> bool {
    text.len() == UUID_LENGTH && uuid::Uuid::try_parse(text).is_ok()
}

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
    let forks = arguments.iter().any(|argument| argument.is(&["--fork-session"]));
    last_value(arguments, &resume.replaces)
        .or_else(after_subcommand)
        .filter(|id| is_id(id) && !forks)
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

/// Drops what would send the initial prompt again or pick another conversation, and names `id` if there is one.
pub fn continue_with(arguments: &mut Vec<Argument>, resume: &Resume, id: Option<&str>) {
    arguments.retain(|argument| {
        matches!(argument, Argument::Option(_)) && !argument.is(&resume.replaces) && !argument.is(&resume.prompts)
    });
    arguments.splice(0..0, id.map(|id| fill(&resume.arguments, id)));
}

fn pattern(resume: &Resume, id: &str) -> Option<String> {
    let pattern = super::expand(resume.stored.as_ref()?).to_string_lossy().replace(ID, id);
    Some(pattern.replace("{short_id}", id.get(..8).unwrap_or(id)))
}

/// A host saves nothing until the first message, and refuses to resume what it has not saved.
pub fn is_stored(resume: &Resume, id: &str) -> bool {
    resume.stored.is_none() || stored_file(resume, id).is_some()
}

fn stored_file(resume: &Resume, id: &str) -> Option<PathBuf> {
    glob::glob(&pattern(resume, id)?).ok()?.flatten().next()
}

/// A subagent has an id and a file of its own, and cannot be resumed by itself.
pub fn root_of(resume: &Resume, id: &str) -> String {
    let file = resume.root_id.as_ref().and_then(|_| stored_file(resume, id));
    file.and_then(|file| root_in(&file, resume)).unwrap_or_else(|| id.into())
}

fn root_in(file: &Path, resume: &Resume) -> Option<String> {
    let pointer = resume.root_id.as_ref()?;
    let line = BufReader::new(File::open(file).ok()?.take(LONGEST_FIRST_LINE)).lines().next()?.ok()?;
    let first: serde_json::Value = serde_json::from_str(&line).ok()?;
    first.pointer(pointer)?.as_str().filter(|id| is_id(id)).map(str::to_owned)
}

/// The conversation whose file the agent has open and wrote last.
pub fn open_in(files: Vec<PathBuf>, resume: &Resume) -> Option<String> {
    let pattern = glob::Pattern::new(&pattern(resume, "*")?).ok()?;
    let newest = files.into_iter().filter(|file| pattern.matches_path(file));
    let newest = newest.max_by_key(|file| file.metadata().and_then(|metadata| metadata.modified()).ok())?;
    let stem = newest.file_stem()?.to_str()?;
    let own = stem.get(stem.len().checked_sub(UUID_LENGTH)?..).filter(|id| is_id(id));
    root_in(&newest, resume).or(own.map(str::to_owned))
}
