//! The skill, the documentation and the help say only what the real CLI accepts.

use std::fs;

use scratchpad::error::Code;

use crate::support::Home;

/// Every `scratchpad …` on a line of its own, and in backticks. The flag says which.
fn commands_in(text: &str) -> Vec<(&str, bool)> {
    let mut fenced = false;
    let mut commands = Vec::new();
    for line in text.lines() {
        fenced ^= line.starts_with("```");
        if fenced {
            commands.push((line, true));
        } else {
            commands.extend(line.split('`').skip(1).step_by(2).map(|span| (span, false)));
        }
    }
    commands.retain(|(command, _)| command.starts_with("scratchpad "));
    commands
}

#[track_caller]
fn assert_parses(command: &str, is_whole: bool) {
    let words = shlex::split(command).unwrap().into_iter().take_while(|word| !["<", ">", "|"].contains(&word.as_str()));
    if let Err(error) = scratchpad::cli::command().try_get_matches_from(words) {
        // Prose may name a command without its arguments.
        assert!(!is_whole && error.kind() == clap::error::ErrorKind::MissingRequiredArgument, "{command}\n{error}");
    }
}

#[test]
fn every_command_in_the_skill_and_its_topics_parses() {
    let home = Home::empty();
    let text = home.ok("skills install --print") + &home.ok("skills docs --all");
    let commands = commands_in(&text);
    assert!(commands.len() > 50);
    commands.into_iter().for_each(|(command, is_whole)| assert_parses(command, is_whole));
}

#[test]
fn every_command_has_a_description_and_examples_that_parse() {
    scratchpad::cli::command().debug_assert();
    let mut pending = vec![scratchpad::cli::command()];
    while let Some(command) = pending.pop() {
        let help = command.get_after_long_help().map(ToString::to_string).unwrap_or_default();
        assert!(command.get_about().is_some() && help.contains("Examples:"), "{}", command.get_name());
        help.lines()
            .map(str::trim)
            .filter(|line| line.starts_with("scratchpad "))
            .for_each(|line| assert_parses(line, true));
        pending.extend(
            command.get_subcommands().filter(|child| !child.is_hide_set() && child.get_name() != "help").cloned(),
        );
    }
}

#[test]
fn the_skill_is_short_and_covers_every_error_code() {
    let skill = Home::empty().ok("skills install --print");
    assert!(skill.starts_with("---\nname: scratchpad\ndescription: ") && skill.lines().count() <= 240);
    for code in Code::WORDS {
        assert!(skill.contains(&format!("\n| `{code}` | ")), "{code}");
    }
}

#[test]
fn installing_never_overwrites_an_edited_skill_unasked() {
    let home = Home::empty();
    let (install, file) = ("skills install --into '~/skills'", home.path().join("skills/scratchpad/SKILL.md"));
    home.run("skills install").fails("--into");
    home.ok(install);
    assert!(home.run(install).err.contains("up to date"));
    fs::write(&file, "mine").unwrap();
    home.run(install).fails("--force");
    assert_eq!(fs::read_to_string(&file).unwrap(), "mine");
    home.ok(&format!("{install} --force"));
    assert_eq!(fs::read_to_string(&file).unwrap(), home.ok("skills install --print"));
}

#[test]
fn help_lists_each_command_with_its_summary() {
    let home = Home::new();
    for (asked, summary) in [("--help", "Run an agent"), ("pad -h", "Add a section"), ("help pad", "Add a section")] {
        assert!(home.ok(asked).contains(summary), "{asked}");
    }
}
