//! The fake agent's own reading of its input, which shares nothing with the relay's.

#[derive(Debug, PartialEq)]
pub enum Key {
    Char(char),
    Paste(String),
    Focus(bool),
    /// An escape sequence that a terminal sends by itself.
    Report,
    /// Any other.
    Special,
}

/// The first key and its length, unless it is unfinished. An escape is always waited on.
pub fn first(bytes: &[u8]) -> Option<(Key, usize)> {
    let find = |part: &[u8]| memchr::memmem::find(bytes, part);
    match bytes {
        [] | [0x1b] => None,
        [0x1b, b'[', b'2', b'0', b'0', b'~', ..] => {
            find(b"\x1b[201~").map(|end| (Key::Paste(String::from_utf8_lossy(&bytes[6..end]).into()), end + 6))
        }
        [0x1b, b'[', rest @ ..] => {
            let last = rest.iter().position(|byte| *byte >= 0x40)?;
            let key = match &rest[..=last] {
                b"I" => Key::Focus(true),
                b"O" => Key::Focus(false),
                [b'?' | b'>' | b'<', ..] | [.., b'R'] | [.., b':', b'3', _] => Key::Report,
                _ => Key::Special,
            };
            Some((key, last + 3))
        }
        [0x1b, b']' | b'P', ..] => find(b"\x1b\\").map(|end| (Key::Report, end + 2)),
        [lead, ..] => {
            let length = (lead.leading_ones() as usize).max(1);
            String::from_utf8_lossy(bytes.get(..length)?).chars().next().map(|c| (Key::Char(c), length))
        }
    }
}
