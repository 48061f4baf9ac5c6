//! What a search looks for. Plain text is found as a reader sees it: across markup and line breaks, and however its
//! quotes and accents are encoded.

use std::ops::Range;

use pulldown_cmark::{Event, TagEnd};
use regex::bytes::{Regex, RegexBuilder};
use unicode_normalization::UnicodeNormalization;

use super::{SearchRequest, markup};
use crate::error::{Code, Result};

/// What markdown can put between two letters without parting them on the screen.
const MARKUP: &str = r"(?-u:[*_~`\[<>]|\](?:\([^\n]*\)|\[[^\n]*\])?)*";
const LOOK_ALIKES: [&str; 2] = ["'‘’ʼ", "\"“”„"];
/// More letters than this rule out no more bodies, and take longer to compile.
const MOST_CLUE_LETTERS: usize = 12;

pub struct Pattern {
    regex: Regex,
    /// A body without this has no match, and need not be rendered. `None` for a regular expression.
    clue: Option<Regex>,
}

impl Pattern {
    pub fn new(request: &SearchRequest) -> Result<Self> {
        if request.pattern.trim().is_empty() {
            return Err(Code::InvalidInput.error("the pattern is blank"));
        }
        let build = |pattern: &str| {
            RegexBuilder::new(pattern).case_insensitive(!request.case_sensitive).build().map_err(|cause| {
                let advice =
                    "the pattern is not usable; unless it is a regular expression, search for it as plain text";
                Code::InvalidInput.error(format!("{advice}\n{cause}"))
            })
        };
        let text: String = request.pattern.nfc().collect();
        let pattern = if request.regexp { request.pattern.clone() } else { in_any_spelling(&text) };
        let mut regex = build(&pattern)?;
        if request.word {
            regex = build(&format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}"))?;
        }
        Ok(Pattern { regex, clue: (!request.regexp).then(|| build(&clue(&text))).transpose()? })
    }

    pub fn find_all<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> {
        self.regex.find_iter(text).map(|found| found.range())
    }

    pub(super) fn find(&self, text: &[u8]) -> Option<usize> {
        self.regex.find(text).map(|found| found.start())
    }

    pub(super) fn rules_out(&self, body: &[u8]) -> bool {
        self.clue.as_ref().is_some_and(|clue| !clue.is_match(body))
    }

    /// A regular expression is about lines as they are stored.
    pub(super) fn is_plain(&self) -> bool {
        self.clue.is_some()
    }
}

fn in_any_spelling(text: &str) -> String {
    let spellings = |letter: char| match LOOK_ALIKES.iter().find(|set| set.contains(letter)) {
        Some(set) => format!("[{set}]"),
        None if has_one_spelling(letter) => regex::escape(&letter.to_string()),
        None => format!("(?:{letter}|{})", regex::escape(&letter.nfd().collect::<String>())),
    };
    let words: Vec<String> = text.split_whitespace().map(|word| word.chars().map(spellings).collect()).collect();
    words.join(r"\s+")
}

fn has_one_spelling(letter: char) -> bool {
    letter.nfd().eq([letter]) && !LOOK_ALIKES.iter().any(|set| set.contains(letter))
}

/// The longest run of letters in `text`, with any markup between them.
fn clue(text: &str) -> String {
    let runs = text.split(|letter: char| !letter.is_alphanumeric() || !has_one_spelling(letter));
    let longest = runs.max_by_key(|run| run.len()).unwrap_or_default();
    crate::pad::join(longest.chars().take(MOST_CLUE_LETTERS), MARKUP)
}

/// What an event adds to the text that a reader sees.
pub fn visible_text<'a>(event: &'a Event) -> &'a str {
    match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => text,
        Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image) => "",
        Event::End(_) | Event::SoftBreak | Event::HardBreak => "\n",
        // A list or a table that starts inside an item is on a line of its own.
        Event::Start(pulldown_cmark::Tag::List(_)) => "\n",
        _ => "",
    }
}

/// A body as a reader sees it.
pub(super) struct Rendered {
    text: String,
    /// Where each piece of `text` starts, and the line of the body that it comes from.
    pieces: Vec<(usize, usize)>,
}

impl Rendered {
    pub fn of(body: &str) -> Self {
        let (mut text, mut pieces) = (String::new(), Vec::new());
        for (event, first_line) in markup::events(body) {
            for (line, piece) in (first_line..).zip(visible_text(&event).split_inclusive('\n')) {
                pieces.push((text.len(), line));
                text.push_str(piece);
            }
        }
        Rendered { text, pieces }
    }

    /// The line of the body, counted from 0, that the byte at `offset` comes from.
    pub fn line_at(&self, offset: usize) -> usize {
        self.pieces[self.pieces.partition_point(|(start, _)| *start <= offset) - 1].1
    }

    pub fn text(&self) -> &[u8] {
        self.text.as_bytes()
    }

    /// The whole lines that hold `found`, as one line, and where `found` starts in it.
    pub fn around(&self, found: Range<usize>) -> (Vec<u8>, usize) {
        let text = self.text();
        let start = memchr::memrchr(b'\n', &text[..found.start]).map_or(0, |newline| newline + 1);
        let end = memchr::memchr(b'\n', &text[found.end..]).map_or(text.len(), |newline| found.end + newline);
        (text[start..end].iter().map(|&byte| if byte == b'\n' { b' ' } else { byte }).collect(), found.start - start)
    }
}
