//! The key with which an agent submits what is in its box.

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct SubmitKey {
    /// As a plain terminal sends it, or else as `extended`.
    plain: Vec<u8>,
    /// As a terminal sends it under the kitty protocol, and under xterm's modifyOtherKeys.
    extended: [String; 2],
}

const SHIFT: u8 = 2;
const ALT: u8 = 3;
const CTRL: u8 = 5;

impl Default for SubmitKey {
    fn default() -> Self {
        Self::new(Some(b"\r"), b'\r', 1)
    }
}

impl TryFrom<String> for SubmitKey {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Ok(match name.as_bytes() {
            b"enter" => Self::default(),
            b"alt-enter" => Self::new(Some(b"\x1b\r"), b'\r', ALT),
            b"shift-enter" => Self::new(None, b'\r', SHIFT),
            b"ctrl-enter" => Self::new(None, b'\r', CTRL),
            // The others interrupt, end or suspend an agent, or are Backspace, Tab and Enter.
            &[b'c', b't', b'r', b'l', b'-', letter @ b'a'..=b'z'] if !b"cdhimz".contains(&letter) => {
                Self::new(Some(&[letter & 0x1f]), letter, CTRL)
            }
            _ => {
                return Err(format!(
                    "{name:?} is no submit key; give enter, alt-enter, shift-enter, ctrl-enter, \
                     or ctrl- with a letter other than c, d, h, i, m and z"
                ));
            }
        })
    }
}

impl SubmitKey {
    fn new(plain: Option<&[u8]>, code: u8, modifiers: u8) -> Self {
        let extended = [format!("\x1b[{code};{modifiers}u"), format!("\x1b[27;{modifiers};{code}~")];
        Self { plain: plain.unwrap_or(extended[0].as_bytes()).into(), extended }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.plain
    }

    pub fn is_enter(&self) -> bool {
        self.plain == b"\r"
    }

    /// Whether it is the last key among these bytes from a terminal.
    pub fn ends(&self, input: &[u8]) -> bool {
        input.ends_with(&self.plain) || self.extended.iter().any(|form| input.ends_with(form.as_bytes()))
    }
}
