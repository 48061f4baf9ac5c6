//! A whole section, and the way a body is stored so that it cannot pass for a heading.

use serde::{Serialize, Serializer};

use super::Head;
use super::head::split_heading;
use super::scan::is_uncommitted;

/// A file's line ending, as its first line shows it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Newline {
    #[default]
    Lf,
    CrLf,
}

impl Newline {
    pub fn as_str(self) -> &'static str {
        if self == Newline::Lf { "\n" } else { "\r\n" }
    }

    /// A line without its ending. In an LF file, a CR is the line's own.
    pub(super) fn strip(self, line: &[u8]) -> &[u8] {
        let bare = line.strip_suffix(b"\n").unwrap_or(line);
        if self == Newline::CrLf { bare.strip_suffix(b"\r").unwrap_or(bare) } else { bare }
    }

    fn convert(self, text: Vec<u8>, to: Newline) -> Vec<u8> {
        if self == to {
            return text;
        }
        lines(&text).flat_map(|line| [self.strip(line), to.as_str().as_bytes()]).flatten().copied().collect()
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

fn starts_a_section(line: &[u8]) -> bool {
    split_heading(line).is_some() || is_uncommitted(line)
}

/// Lines that are already indented count too, or taking the space away again would be ambiguous.
fn takes_a_space(line: &[u8]) -> bool {
    starts_a_section(&line[line.iter().take_while(|&&byte| byte == b' ').count()..])
}

#[derive(Clone, Debug, Serialize)]
pub struct Section {
    #[serde(flatten)]
    pub head: Head,
    /// As it was posted, but ending in exactly one newline when read from a file.
    #[serde(serialize_with = "lossy", skip_serializing_if = "Vec::is_empty")]
    pub content: Vec<u8>,
}

fn lossy<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&String::from_utf8_lossy(bytes))
}

impl Section {
    pub fn new(head: Head, content: impl Into<Vec<u8>>) -> Self {
        let content = content.into();
        let escaped = lines(&content).any(starts_a_section);
        Section { head: Head { escaped, ..head }, content }
    }

    /// Builds a section from the bytes of `head.span`. `None` if they no longer start with its heading.
    pub fn from_file(head: Head, mut stored: Vec<u8>, newline: Newline) -> Option<Self> {
        let found = Head::from_heading(newline.strip(lines(&stored).next()?))?;
        if (found.n, &found.author) != (head.n, &head.author) {
            return None;
        }
        stored.drain(..(head.span.body - head.span.start) as usize);
        let mut content = newline.convert(stored, Newline::Lf);
        if content.starts_with(b"\n") {
            content.remove(0);
        }
        while content.pop_if(|byte| *byte == b'\n').is_some() {}
        if !content.is_empty() {
            content.push(b'\n');
        }
        if head.escaped {
            let unindented = |line| <[u8]>::strip_prefix(line, b" ").filter(|rest| takes_a_space(rest)).unwrap_or(line);
            content = lines(&content).flat_map(unindented).copied().collect();
        }
        Some(Section { head, content })
    }

    /// The body as the file holds it.
    pub fn stored_body(&self) -> Vec<u8> {
        let mut body = if self.head.escaped {
            let indent = |line| if takes_a_space(line) { &b" "[..] } else { b"" };
            lines(&self.content).flat_map(|line| [indent(line), line]).flatten().copied().collect()
        } else {
            self.content.clone()
        };
        if !body.ends_with(b"\n") {
            body.push(b'\n');
        }
        body
    }

    /// What is appended to a pad, from the blank line before the heading on.
    pub fn to_file(&self, newline: Newline) -> Vec<u8> {
        Newline::Lf.convert([format!("\n{}\n", self.head).into_bytes(), self.stored_body()].concat(), newline)
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.content)
    }
}
