//! A host's command line, split into options and plain words.

use crate::host::Arguments;

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// An option as it was typed, with its values.
    Option(Vec<String>),
    /// A subcommand or an initial prompt.
    Word(String),
    /// `--` and all that follows it.
    Rest(Vec<String>),
}

impl Argument {
    pub fn option(words: &[&str]) -> Self {
        Self::Option(words.iter().map(|word| word.to_string()).collect())
    }

    pub fn is(&self, names: &[impl AsRef<str>]) -> bool {
        let Self::Option(words) = self else { return false };
        names.iter().any(|name| words[0].split('=').next() == Some(name.as_ref()))
    }

    pub fn value_of(&self, names: &[impl AsRef<str>]) -> Option<&str> {
        match self {
            Self::Option(words) if self.is(names) => {
                words.get(1).map(String::as_str).or(words[0].split_once('=').map(|(_, value)| value))
            }
            _ => None,
        }
    }

    pub fn into_words(self) -> Vec<String> {
        match self {
            Self::Option(words) | Self::Rest(words) => words,
            Self::Word(word) => vec![word],
        }
    }
}

pub fn split(words: &[String], grammar: &Arguments) -> Vec<Argument> {
    let (mut words, mut arguments) = (words.iter().cloned().peekable(), Vec::new());
    // A prompt may start with a dash, but an option has no space in its name.
    let is_option =
        |word: &String| word.starts_with('-') && !word.split('=').next().is_some_and(|name| name.contains(' '));
    while let Some(word) = words.next() {
        let most = if grammar.lists.contains(&word) { usize::MAX } else { grammar.valued.contains(&word).into() };
        arguments.push(match word {
            word if word == "--" => Argument::Rest([word].into_iter().chain(words.by_ref()).collect()),
            word if is_option(&word) => {
                let values = std::iter::from_fn(|| words.next_if(|next| !is_option(next))).take(most);
                Argument::Option([word].into_iter().chain(values).collect())
            }
            word => Argument::Word(word),
        });
    }
    arguments
}

pub fn last_value<'a>(arguments: &'a [Argument], names: &[impl AsRef<str>]) -> Option<&'a str> {
    arguments.iter().rev().find_map(|argument| argument.value_of(names))
}
