//! The title of a post that was given none.

use super::Section;

const MOST_CHARS: usize = 72;

/// The first line of `content` that is not blank, cut after a word if it is long.
pub(super) fn from_content(content: &[u8]) -> String {
    let text = String::from_utf8_lossy(content);
    let line = text.trim_start().split(['\r', '\n']).next().unwrap_or_default().trim_end();
    match line.char_indices().nth(MOST_CHARS) {
        Some((end, _)) => format!("{}…", line[..end].rsplit_once(' ').map_or(&line[..end], |(words, _)| words)),
        None => line.into(),
    }
}

impl Section {
    /// False if the title only repeats the start of the body.
    pub fn has_own_title(&self) -> bool {
        self.head.title != from_content(&self.content)
    }
}
