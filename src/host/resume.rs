//! The `resume` table: how a host names a conversation, and comes back to it.

use super::template::require_known;
use super::{HomePath, is_variable_name, require};
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Resume {
    pub arguments: Vec<String>,
    pub new: Vec<String>,
    pub variable: Option<String>,
    pub replaces: Vec<String>,
    /// Options with which the host copies the named conversation, and goes on under another id.
    pub forks: Vec<String>,
    pub prompts: Vec<String>,
    pub stored: Option<HomePath>,
    pub open_file: bool,
    /// Where the first line of a stored file names the conversation that it is part of, as a JSON pointer.
    pub root_id: Option<String>,
    pub id: IdForm,
    /// The hook says which conversation is the agent's.
    pub announced: bool,
    /// A plain word on its command line is no prompt, so a restart keeps it.
    pub keeps_words: bool,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IdForm {
    #[default]
    Uuid,
    Word,
}

impl IdForm {
    pub const UUID_LENGTH: usize = 36;
    const LONGEST_WORD: usize = 128;

    /// Ids come from the agent, and end up in a command line, a URL and a glob. None may read as an option or a path.
    pub fn fits(self, text: &str) -> bool {
        match self {
            Self::Uuid => text.len() == Self::UUID_LENGTH && uuid::Uuid::try_parse(text).is_ok(),
            Self::Word => {
                text.len() <= Self::LONGEST_WORD
                    && text.starts_with(|first: char| first.is_ascii_alphanumeric())
                    && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
            }
        }
    }
}

impl Resume {
    pub(super) fn check(&self) -> Result<(), String> {
        require(
            !self.arguments.is_empty(),
            "resume.arguments is missing. A `resume` table replaces the built-in one whole, so give all of its keys, \
             such as arguments = [\"--resume\", \"{id}\"]",
        )?;
        require_known("resume.arguments", &self.arguments, &["{id}"])?;
        require(
            self.new.is_empty() || self.new.iter().any(|word| word.contains("{id}")),
            "resume.new must contain {id}, or the agent never learns the id that a restart asks for",
        )?;
        require(
            self.variable.as_deref().is_none_or(is_variable_name),
            "resume.variable must be a variable's bare name",
        )?;
        if let Some(stored) = &self.stored {
            require_known("resume.stored", &[stored.template()], &["{id}", "{short_id}"])?;
            glob::Pattern::new(&stored.pattern())
                .map_err(|error| format!("resume.stored is not a glob: {}", error.msg))?;
        }
        require(
            self.stored.is_some() || !self.open_file && self.root_id.is_none(),
            "resume.stored is missing, and `open_file` and `root_id` need it",
        )?;
        require(
            self.root_id.as_ref().is_none_or(|pointer| pointer.starts_with('/')),
            "resume.root_id must be a JSON pointer, which starts with `/`",
        )
    }
}
