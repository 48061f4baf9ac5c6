//! Stands between the agent's output and the terminal model.
//!
//! The model's parser buffers an OSC string without limit, drops the ones it does not know, and
//! loses text when a character is split across two calls. So OSC payloads are taken out here, and
//! only whole characters go on.

use memchr::memchr;

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const CANCELS: [u8; 2] = [0x18, 0x1a];
const MAX_OSC: usize = 1024;

pub enum Piece<'a> {
    Bytes(&'a [u8]),
    /// The start of an OSC string's payload.
    Osc(&'a [u8]),
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Ground,
    Escape,
    /// After an escape's intermediate byte.
    Intermediate,
    Csi,
    Osc,
    /// DCS, APC, PM or SOS.
    String,
}

#[derive(Default)]
pub struct Guard {
    state: State,
    osc: Vec<u8>,
    split_character: Vec<u8>,
}

impl Guard {
    /// Whether bytes put into the stream now would break no sequence or character.
    pub fn between_sequences(&self) -> bool {
        self.state == State::Ground && self.split_character.is_empty()
    }

    pub fn feed(&mut self, bytes: &[u8], mut pass: impl FnMut(Piece)) {
        let joined;
        let bytes = if self.split_character.is_empty() {
            bytes
        } else {
            joined = [&self.split_character, bytes].concat();
            &joined
        };
        let (bytes, split) = bytes.split_at(bytes.len() - unfinished_character(bytes));
        self.split_character.clear();
        self.split_character.extend_from_slice(split);

        let (mut passed, mut at) = (0, 0);
        while let Some(&byte) = bytes.get(at) {
            match self.state {
                State::Osc => {
                    let rest = &bytes[at..];
                    let end = rest.iter().position(|byte| [ESC, BEL].contains(byte) || CANCELS.contains(byte));
                    let payload = &rest[..end.unwrap_or(rest.len())];
                    self.osc.extend(payload.iter().take(MAX_OSC - self.osc.len()));
                    pass(Piece::Bytes(&bytes[passed..at]));
                    at += payload.len();
                    passed = at;
                    if end.is_some() {
                        pass(Piece::Osc(&self.osc));
                        self.osc.clear();
                        self.state = State::Ground;
                    }
                }
                State::Escape => {
                    self.state = self.state.after(byte);
                    at += 1;
                }
                // Any escape ends these states, so only the bytes after the last one need a closer look.
                _ => match memchr(ESC, &bytes[at..]) {
                    Some(offset) => (self.state, at) = (State::Escape, at + offset + 1),
                    None => {
                        while self.state != State::Ground && at < bytes.len() {
                            self.state = self.state.after(bytes[at]);
                            at += 1;
                        }
                        break;
                    }
                },
            }
        }
        pass(Piece::Bytes(&bytes[passed..]));
    }
}

impl State {
    fn after(self, byte: u8) -> Self {
        match (self, byte) {
            (_, ESC) => Self::Escape,
            (_, byte) if CANCELS.contains(&byte) => Self::Ground,
            (Self::Escape, b']') => Self::Osc,
            (Self::Escape, b'[') => Self::Csi,
            (Self::Escape, b'P' | b'X' | b'^' | b'_') => Self::String,
            (Self::Escape, 0x20..=0x2f) => Self::Intermediate,
            (Self::Escape | Self::Intermediate, 0x30..=0x7e) | (Self::Csi, 0x40..=0x7e) => Self::Ground,
            _ => self,
        }
    }
}

/// How many bytes at the end begin a character that is not complete yet.
pub fn unfinished_character(bytes: &[u8]) -> usize {
    let lead = bytes.iter().rev().take(3).zip(1..).find(|(byte, _)| **byte & 0xc0 != 0x80);
    match lead {
        Some((byte, have)) if (have + 1..=4).contains(&(byte.leading_ones() as usize)) => have,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(chunks: impl IntoIterator<Item = impl AsRef<[u8]>>) -> (Guard, String, Vec<Vec<u8>>) {
        let (mut guard, mut text, mut strings) = (Guard::default(), String::new(), Vec::new());
        for chunk in chunks {
            guard.feed(chunk.as_ref(), |piece| match piece {
                Piece::Bytes(bytes) => text += std::str::from_utf8(bytes).expect("whole characters"),
                Piece::Osc(payload) => strings.push(payload.to_vec()),
            });
        }
        (guard, text, strings)
    }

    #[test]
    fn payloads_are_diverted_at_any_chunking() {
        let stream = "é\x1b]0;◇ a\x07日\x1b[1m\x1b\n]7501;x\x1b\\🙂".as_bytes();
        for size in 1..=stream.len() {
            let (guard, text, strings) = run(stream.chunks(size));
            assert_eq!(text, "é\x1b]\x07日\x1b[1m\x1b\n]\x1b\\🙂");
            assert_eq!(strings, ["0;◇ a".as_bytes(), b"7501;x"]);
            assert!(guard.between_sequences());
        }
    }

    #[test]
    fn an_endless_string_is_cut() {
        let (_, _, strings) = run([b"\x1b]".to_vec(), vec![b'x'; 100_000], vec![BEL]]);
        assert_eq!(strings[0].len(), MAX_OSC);
    }

    #[test]
    fn the_middle_of_a_sequence_is_no_boundary() {
        for stream in [&b"\x1b"[..], b"\x1b[3", b"\x1b]0;t", b"\x1b]0;t\x1b", b"\x1bPq", b"\x1b(", b"\xe2\x80"] {
            assert!(!run([stream]).0.between_sequences(), "{stream:?}");
        }
    }
}
