//! Judges a shell command line, for hosts whose own rules cannot tell a pad command from one that does more.
//!
//! It knows a small part of the shell's grammar, in which nothing expands. Anything else is left to the host's dialog.

use super::approvals::APPROVED;

/// Whether the line runs approved commands and nothing else.
pub fn runs_only_pad_commands(line: &str) -> bool {
    let has_control = line.contains(|letter: char| letter.is_control() && !"\n\t".contains(letter));
    !has_control && read_commands(line.trim_start_matches(' ').trim_matches('\n')).is_some()
}

fn read_commands(mut rest: &str) -> Option<()> {
    loop {
        let ends_name = |after: &&str| after.is_empty() || after.starts_with([' ', ';', '&', '\n']);
        rest = APPROVED.iter().find_map(|command| rest.strip_prefix(command).filter(ends_name))?;
        while let Some(after) = after_literal(rest) {
            rest = after;
        }
        if rest.is_empty() {
            return Some(());
        } else if let Some(document) = rest.strip_prefix("<<") {
            return read_here_document(document);
        }
        rest = ["&&", ";", "\n"].iter().find_map(|joint| rest.strip_prefix(joint))?.trim_start_matches([' ', '\n']);
    }
}

/// Takes one piece that stands for itself: a plain character, an escaped apostrophe or a quoted string.
fn after_literal(text: &str) -> Option<&str> {
    let is_plain = |letter: char| letter.is_alphanumeric() || " -_.,:/=@%+".contains(letter);
    let single_quoted = || Some(text.strip_prefix('\'')?.split_once('\'')?.1);
    let double_quoted = || after_double_quotes(text.strip_prefix('"')?);
    text.strip_prefix(is_plain).or_else(|| text.strip_prefix("\\'")).or_else(single_quoted).or_else(double_quoted)
}

fn after_double_quotes(inside: &str) -> Option<&str> {
    let mut letters = inside.chars();
    loop {
        match letters.next()? {
            '"' => return Some(letters.as_str()),
            '$' | '`' => return None,
            '\\' => drop(letters.next()),
            _ => {}
        }
    }
}

/// Its delimiter must be quoted, or the shell expands its text. It must end the line, too.
fn read_here_document(text: &str) -> Option<()> {
    let (opening, body) = text.split_once('\n')?;
    let name =
        ['\'', '"'].iter().find_map(|quote| opening.trim_matches(' ').strip_prefix(*quote)?.strip_suffix(*quote))?;
    let is_name = !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let mut from_its_end = body.split('\n').skip_while(|line| *line != name);
    (is_name && from_its_end.next().is_some() && from_its_end.next().is_none()).then_some(())
}
