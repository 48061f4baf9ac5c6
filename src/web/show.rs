//! Small pieces that the templates share.

use std::fmt::Display;

use askama::filters::Safe;

pub use super::assets::url as asset;
use crate::control::fleet::Row;
use crate::pad::{printable, time};
use crate::store::now;

const HUES: usize = 8;

pub fn markdown(text: &str) -> Safe<String> {
    Safe(super::markdown::to_html(text.as_bytes(), None))
}

/// One line of other people's text, with control and direction characters spelled out.
pub fn line(text: impl Display) -> String {
    printable(&text.to_string()).into_owned()
}

/// A message as a sentence, in pieces, each with whether it stood between backticks.
pub fn sentence(message: &str) -> Vec<(String, bool)> {
    let mut letters = message.chars();
    let is_prose = message.split(' ').next().is_some_and(|word| word.chars().all(char::is_alphabetic));
    let first: String = letters.next().iter().map(|c| if is_prose { c.to_ascii_uppercase() } else { *c }).collect();
    (first + letters.as_str()).split('`').enumerate().map(|(index, piece)| (piece.into(), index % 2 == 1)).collect()
}

/// For a URL's query.
pub fn encoded(text: &str) -> String {
    askama::filters::urlencode_strict(text).map(|encoded| encoded.0.to_string()).unwrap_or_default()
}

/// The page on which a row can be dealt with.
pub fn way_to(row: &Row) -> Option<String> {
    match (&row.relay, &row.pad, row.section, row.task) {
        (Some(relay), ..) => Some(format!("/agents/{relay}")),
        (_, Some(pad), Some(n), _) => Some(format!("/pads/{pad}?at={n}&re={n}")),
        (_, Some(pad), _, Some(task)) => Some(format!("/pads/{pad}?task={task}")),
        (_, pad, ..) => pad.as_ref().map(|pad| format!("/pads/{pad}")),
    }
}

/// The same colour for a name on every page.
pub fn hue(name: impl Display) -> usize {
    name.to_string().bytes().fold(0, |sum, byte| (sum * 31 + usize::from(byte)) % 65_521) % HUES
}

/// A `<time>` that shows an age. A section without a time has none.
pub fn age(ts: impl std::borrow::Borrow<i64>) -> Safe<String> {
    let (ts, now) = (*ts.borrow(), now());
    let age = if now - ts < 60 { "now".into() } else { time::age(ts, now) };
    Safe(if ts == 0 { String::new() } else { format!(r#"<time datetime="{}">{age}</time>"#, time::stamp(ts)) })
}

/// Such as `1 pad` or `2 pads`.
pub fn count(n: impl Display, noun: &str) -> String {
    let n = n.to_string();
    format!("{n} {noun}{}", if n == "1" { "" } else { "s" })
}
