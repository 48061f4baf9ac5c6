//! Makes the error for a bad command line name the word that is wrong, and the right one.

use std::ffi::OsString;

use clap::Command;
use clap::error::{ContextKind, ContextValue, Error, ErrorKind};

use super::args::looks_like_option;
use crate::pad::{join, nearest};

/// What people type to get the list that a command prints by itself.
const LISTING: [&str; 2] = ["list", "ls"];

/// The quick parse builds only the subcommands that it enters, so the line is parsed again with all of them.
pub fn explain(quick: Error) -> Error {
    let words: Vec<OsString> = std::env::args_os().collect();
    let error = super::command().try_get_matches_from(&words).err().unwrap_or(quick);
    match error.kind() {
        ErrorKind::InvalidSubcommand => with_right_command(error, &words),
        _ if error.use_stderr() => unknown_option(&words).unwrap_or_else(|| with_quoting_tip(error)),
        _ => error,
    }
}

/// A text may start with a dash, so a mistyped option is taken for the text, and the error is about a later word.
fn unknown_option(words: &[OsString]) -> Option<Error> {
    fn strict(command: Command) -> Command {
        let is_text =
            |arg: &clap::Arg| arg.is_positional() && arg.is_allow_hyphen_values_set() && !arg.is_trailing_var_arg_set();
        command.mut_args(|arg| if is_text(&arg) { arg.allow_hyphen_values(false) } else { arg }).mut_subcommands(strict)
    }
    let masked = words.iter().map(|word| {
        let text = word.to_string_lossy();
        let is_dashed_text = text.starts_with('-') && text != "--" && !looks_like_option(&text);
        if is_dashed_text { "text".into() } else { word.clone() }
    });
    let error = strict(super::command()).try_get_matches_from(masked).err()?;
    (error.kind() == ErrorKind::UnknownArgument && looks_like_option(&error.get(ContextKind::InvalidArg)?.to_string()))
        .then_some(error)
}

/// A word too many is most often a text that lacks its quotes.
fn with_quoting_tip(mut error: Error) -> Error {
    let is_word = error.get(ContextKind::InvalidArg).is_some_and(|word| !word.to_string().starts_with('-'));
    if error.kind() == ErrorKind::UnknownArgument && is_word && error.get(ContextKind::Suggested).is_none() {
        let tip = "if it is part of a text, put all of that text in quotes";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

/// Clap suggests only the commands beside the mistyped one. The right one is often a level up or down.
fn with_right_command(mut error: Error, words: &[OsString]) -> Error {
    let word = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string).unwrap_or_default();
    let root = super::command();
    let before = words.iter().skip(1).take_while(|it| **it != *word);
    let parent = before.fold(&root, |command, it| command.find_subcommand(it).unwrap_or(command));
    let all = descendants(&root);
    let has_suggestion = error.get(ContextKind::SuggestedSubcommand).is_some();
    let meant = nearest(&word, all.iter().map(|it| it.get_name())).filter(|name| *name == word || !has_suggestion);
    let commands = match LISTING.contains(&&*word) && !parent.is_subcommand_required_set() {
        true => vec![parent],
        false => all.iter().copied().filter(|it| Some(it.get_name()) == meant).collect(),
    };
    if !commands.is_empty() {
        let names = commands.iter().map(|it| format!("`{}`", it.get_bin_name().unwrap_or(it.get_name())));
        error.remove(ContextKind::SuggestedSubcommand);
        let tip = format!("did you mean {}?", join(names, " or "));
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

fn descendants(command: &Command) -> Vec<&Command> {
    let children = command.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help");
    children.flat_map(|child| std::iter::once(child).chain(descendants(child))).collect()
}
