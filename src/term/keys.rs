//! Tells an operator's keys from the reports that a terminal sends by itself.

use std::time::{Duration, Instant};

const ESC: u8 = 0x1b;
const DEL: u8 = 0x7f;
const PASTE_START: &[u8] = b"\x1b[200~";
pub const PASTE_END: &[u8] = b"\x1b[201~";
/// After this long, an escape with nothing behind it was the Escape key.
const LONE_ESCAPE: Duration = Duration::from_millis(500);
/// After this long, an unfinished sequence was a key such as Alt-[.
const ABANDONED: Duration = Duration::from_secs(5);
const MAX_PARAMETERS: usize = 64;
const SHIFT: u32 = 1;
const CTRL: u32 = 4;

pub fn paste(text: &str) -> Vec<u8> {
    [PASTE_START, text.as_bytes(), PASTE_END].concat()
}

pub fn erase(characters: usize) -> Vec<u8> {
    vec![DEL; characters]
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Key(Key),
    Focus(bool),
    Report,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    /// A character, a paste, or a key with which a draft gains a row.
    Text,
    Enter,
    /// Ctrl-\, in any of its encodings.
    Detach,
    Other,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Ground,
    /// Continuation bytes still to come.
    Character(u32),
    Escape,
    Csi,
    Ss3,
    /// Bytes still to come of an X10 mouse report, and what it is.
    Mouse(u8, Unit),
    StringStart,
    String,
    StringEscape,
    /// How much of the end marker has been seen.
    Paste(usize),
}

#[derive(Default)]
pub struct Keys {
    state: State,
    parameters: Vec<u8>,
    last_byte: Option<Instant>,
    typed: Vec<u8>,
}

impl Keys {
    /// Whether bytes put into the stream now would land inside no sequence, paste or character.
    pub fn between_units(&self) -> bool {
        self.state == State::Ground
    }

    pub fn in_paste(&self) -> bool {
        matches!(self.state, State::Paste(_))
    }

    /// When the unfinished unit will be given up on. A paste never is.
    pub fn gives_up_at(&self) -> Option<Instant> {
        match self.state {
            State::Ground | State::Paste(_) => None,
            State::Escape => Some(self.last_byte? + LONE_ESCAPE),
            _ => Some(self.last_byte? + ABANDONED),
        }
    }

    /// Ends a unit that stayed unfinished for too long, and says when that key was pressed.
    pub fn expire(&mut self, now: Instant) -> Option<Instant> {
        self.gives_up_at().filter(|at| now >= *at)?;
        self.typed.extend((self.state == State::Escape).then_some(ESC));
        self.state = State::Ground;
        self.last_byte
    }

    /// The characters and control keys since the last call, as a plain terminal sends them. Only Enter is `\r`.
    pub fn take_typed(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.typed)
    }

    pub fn feed(&mut self, bytes: &[u8], now: Instant, mut found: impl FnMut(Unit)) {
        self.last_byte = Some(now);
        for &byte in bytes {
            let (before, unit);
            (before, (self.state, unit)) = (self.state, self.next(byte));
            self.note_typed(before, byte, unit);
            unit.map(&mut found);
        }
    }

    fn note_typed(&mut self, before: State, byte: u8, unit: Option<Unit>) {
        match (before, byte, unit) {
            (_, ESC, _) => {}
            (_, _, Some(Unit::Key(Key::Enter))) => self.typed.push(b'\r'),
            (State::Paste(0) | State::Escape, b'\r', _) => self.typed.push(b'\n'),
            (State::Paste(0) | State::Ground | State::Character(_), ..) => self.typed.push(byte),
            (State::Csi, _, Some(Unit::Key(_))) => {
                let character = plain_form(&String::from_utf8_lossy(&self.parameters), byte);
                self.typed.extend(character.map(String::from).unwrap_or_default().bytes());
            }
            _ => {}
        }
    }

    fn next(&mut self, byte: u8) -> (State, Option<Unit>) {
        let key = |key| (State::Ground, Some(Unit::Key(key)));
        match (self.state, byte) {
            (State::Paste(seen), _) if byte != PASTE_END[seen] => (State::Paste(usize::from(byte == ESC)), None),
            (State::Paste(seen), _) if seen + 1 < PASTE_END.len() => (State::Paste(seen + 1), None),
            (State::Paste(_), _) => key(Key::Text),
            (State::Mouse(3, _), _) => (State::Mouse(2, mouse(u32::from(byte).saturating_sub(32))), None),
            (State::Mouse(2, unit), _) => (State::Mouse(1, unit), None),
            (State::Mouse(_, unit), _) => (State::Ground, Some(unit)),
            (State::String, ESC) => (State::StringEscape, None),
            (State::String, 0x07) | (State::StringEscape, b'\\') => (State::Ground, Some(Unit::Report)),
            (State::String, 0x20..) => (State::String, None),
            (State::Ground, ESC) => (State::Escape, None),
            (_, ESC) => (State::Escape, Some(Unit::Key(Key::Other))),
            // Replies start like this; anything else after ESC ], ESC P or ESC _ is typing after an Alt key.
            (State::StringStart, b'0'..=b'9' | b'>' | b'!' | b'G' | b'l' | b'L') => (State::String, None),
            (State::Escape, b']' | b'P' | b'_') => (State::StringStart, None),
            (State::Escape, b'O') => (State::Ss3, None),
            (State::Escape, b'[') => {
                self.parameters.clear();
                (State::Csi, None)
            }
            (State::Csi, 0x20..=0x3f) => {
                self.parameters.extend((self.parameters.len() < MAX_PARAMETERS).then_some(byte));
                (State::Csi, None)
            }
            (State::Csi, b'M') if self.parameters.is_empty() => (State::Mouse(3, Unit::Report), None),
            (State::Csi, b'~') if self.parameters == b"200" => (State::Paste(0), Some(Unit::Key(Key::Text))),
            (State::Csi, 0x40..=0x7e) => (State::Ground, Some(csi(&String::from_utf8_lossy(&self.parameters), byte))),
            (State::Character(left @ 2..), 0x80..=0xbf) => (State::Character(left - 1), None),
            (_, 0xc2..=0xf4) => (State::Character(byte.leading_ones() - 1), Some(Unit::Key(Key::Text))),
            (State::Ground, b'\r') => key(Key::Enter),
            (State::Ground, b'\n') | (State::Escape, b'\r') => key(Key::Text),
            (State::Ground, 0x1c) => key(Key::Detach),
            (State::Ground | State::Character(_), 0x20..=0x7e | 0x80..) => key(Key::Text),
            _ => key(Key::Other),
        }
    }
}

fn mouse(button: u32) -> Unit {
    const MOTION: u32 = 32;
    if button & MOTION != 0 { Unit::Report } else { Unit::Key(Key::Other) }
}

fn number(parameters: &str, field: usize, part: usize) -> Option<u32> {
    parameters.trim_start_matches('<').split(';').nth(field)?.split(':').nth(part)?.parse().ok()
}

/// A key's code and modifiers, under the kitty protocol or xterm's modifyOtherKeys.
fn extended_key(parameters: &str, last: u8) -> (Option<u32>, u32) {
    const LOCKS: u32 = 0b1100_0000;
    let code = match last {
        b'u' => number(parameters, 0, 0),
        b'~' if number(parameters, 0, 0) == Some(27) => number(parameters, 2, 0),
        _ => None,
    };
    (code, number(parameters, 1, 0).unwrap_or(1).saturating_sub(1) & !LOCKS)
}

/// What a plain terminal sends for that key.
fn plain_form(parameters: &str, last: u8) -> Option<char> {
    char::from_u32(match extended_key(parameters, last) {
        (Some(13), _) => 10,
        (Some(letter @ 97..=122), CTRL) => letter & 0x1f,
        (Some(code @ ..57344), 0) => code,
        (Some(code @ ..57344), SHIFT) => number(parameters, 0, 1).unwrap_or(code),
        _ => return None,
    })
}

fn csi(parameters: &str, last: u8) -> Unit {
    const RELEASE: u32 = 3;
    let first = number(parameters, 0, 0).unwrap_or(0);
    match (parameters.bytes().next(), last) {
        (None, b'I') => return Unit::Focus(true),
        (None, b'O') => return Unit::Focus(false),
        (Some(b'<'), b'M') => return mouse(first),
        (Some(b'<' | b'?' | b'>' | b'='), _) | (Some(_), b'R' | b'n' | b't' | b'y') => return Unit::Report,
        (Some(_), b'M') => return mouse(first.saturating_sub(32)),
        _ if number(parameters, 1, 1) == Some(RELEASE) => return Unit::Report,
        _ => {}
    }
    Unit::Key(match extended_key(parameters, last) {
        (Some(13), 0) => Key::Enter,
        (Some(13), _) | (Some(106), CTRL) => Key::Text,
        (Some(92), CTRL) => Key::Detach,
        (Some(32..127 | 160..57344), 0 | SHIFT) => Key::Text,
        _ => Key::Other,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Feeds `input` a byte at a time, checking that no point inside it passes for a boundary.
    fn units(input: &str) -> Vec<Unit> {
        let (mut keys, mut found) = (Keys::default(), Vec::new());
        for (index, byte) in input.bytes().enumerate() {
            keys.feed(&[byte], Instant::now(), |unit| found.push(unit));
            assert_eq!(keys.between_units(), index + 1 == input.len(), "{input:?} at byte {index}");
        }
        found.dedup();
        found
    }

    #[test]
    fn reports_are_not_keys() {
        let csi = ["?62;22c", ">1;2c", "12;40R", "0n", "?7u", "?2026;2$y", "<35;4;5M", "<0;4;5m", "MC!!", "97;1:3u"];
        let strings = ["\x1b]11;rgb:0/0/0\x1b\\", "\x1b]10;x\x07", "\x1bP>|term 1\x1b\\", "\x1b_Gi=1;OK\x1b\\"];
        let others = ["\x1b[1;1:3A", "\x1b[48;30;100;0;0t", "\x1b[?997;1n"];
        for report in csi.map(|tail| format!("\x1b[{tail}")).iter().map(String::as_str).chain(strings).chain(others) {
            assert_eq!(units(report), [Unit::Report], "{report:?}");
        }
        assert_eq!([units("\x1b[I"), units("\x1b[O")], [[Unit::Focus(true)], [Unit::Focus(false)]]);
    }

    #[test]
    fn keys_are_named_in_every_encoding() {
        let cases = [
            (Key::Text, &["a", "日", "\x1b[97u", "\x1b[97:65;2u", "\x1b[200~a\r\x1b[I\x1c\x1b\x1b[201~"][..]),
            (Key::Enter, &["\r", "\x1b[13u", "\x1b[13;129u"]),
            (Key::Detach, &["\x1c", "\x1b[92;5u", "\x1b[92;5:1u", "\x1b[27;5;92~"]),
            (Key::Text, &["\n", "\x1b\r", "\x1b[13;2u", "\x1b[106;5u"]),
            (Key::Other, &["\x03", "\x7f", "\x1b[A", "\x1bOP", "\x1bb", "\x1b]x", "\x1b[<0;4;5M"]),
        ];
        for (key, inputs) in cases {
            inputs.iter().for_each(|input| assert_eq!(units(input), [Unit::Key(key)], "{input:?}"));
        }
    }

    #[test]
    fn what_is_typed_is_the_same_in_every_encoding() {
        for input in
            ["!é\x18\n\x7f\r", "\x1b[49:33;2u\x1b[200~é\x1b[201~\x1b[A\x1b[120;5u\x1b[13;2u\x1b[I\x1b[127u\x1b[13u"]
        {
            let mut keys = Keys::default();
            keys.feed(input.as_bytes(), Instant::now(), |_| {});
            assert_eq!(keys.take_typed(), "!é\x18\n\x7f\r".as_bytes(), "{input:?}");
        }
    }

    #[test]
    fn a_lone_escape_becomes_a_key_but_a_paste_is_waited_for() {
        let (mut keys, start) = (Keys::default(), Instant::now());
        keys.feed(b"\x1b", start, |unit| panic!("{unit:?} too early"));
        assert_eq!(keys.expire(start + LONE_ESCAPE / 2), None);
        assert_eq!(keys.expire(start + LONE_ESCAPE), Some(start));
        keys.feed(PASTE_START, start, |_| {});
        assert_eq!((keys.expire(start + ABANDONED * 100), keys.between_units()), (None, false));
    }
}
