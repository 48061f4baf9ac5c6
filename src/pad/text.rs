//! Keeping other people's text from acting on a terminal.

use std::borrow::Cow;
use std::fmt::{Display, Write};

/// Control characters, and the bidirectional overrides that make a line read as something else.
fn acts_on_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn push_escaped(out: &mut String, text: &str, keep: &[char]) {
    for c in text.chars() {
        if acts_on_terminal(c) && !keep.contains(&c) { out.extend(c.escape_default()) } else { out.push(c) }
    }
}

/// `text` as one harmless terminal line: control characters, newlines included, are escaped.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(acts_on_terminal) {
        return text.into();
    }
    let mut out = String::new();
    push_escaped(&mut out, text, &[]);
    out.into()
}

/// Like [`printable`], but keeps newlines and tabs, and shows bytes that are not UTF-8 as `\xNN`.
pub fn printable_lines(bytes: &[u8]) -> String {
    let mut out = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        push_escaped(&mut out, &chunk.valid().replace("\r\n", "\n"), &['\n', '\t']);
        for byte in chunk.invalid() {
            let _ = write!(out, "\\x{byte:02x}");
        }
    }
    out
}

pub fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// The one of `words` that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, words: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let most_edits = typed.chars().count().div_ceil(4);
    let edits = |word: &&str| strsim::osa_distance(&typed.to_lowercase(), &word.to_lowercase());
    words.into_iter().min_by_key(edits).filter(|word| edits(word) <= most_edits)
}
