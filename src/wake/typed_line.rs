//! What the operator has typed since their last Enter, as far as their keys tell.

const BACKSPACE: [u8; 2] = [0x08, 0x7f];
/// Ctrl-A, Ctrl-B, Ctrl-E, Ctrl-F and Tab.
const ERASE_NOTHING: [u8; 5] = [0x01, 0x02, 0x05, 0x06, b'\t'];

#[derive(Default)]
pub struct TypedLine(Vec<u8>);

impl TypedLine {
    pub fn push(&mut self, byte: u8) {
        match byte {
            _ if BACKSPACE.contains(&byte) => {
                let is_first_byte = |byte: &u8| !(0x80..0xc0).contains(byte);
                self.0.truncate(self.0.iter().rposition(is_first_byte).unwrap_or(0));
            }
            _ if ERASE_NOTHING.contains(&byte) => {}
            b'\n' | b' '.. => self.0.push(byte),
            // Enter, Esc and the other control keys may empty the box.
            _ => self.0.clear(),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Blanks do not show in a box, and neither does a `!` that switched it to shell mode.
    pub fn is_invisible(&self) -> bool {
        !self.0.is_empty() && matches!(self.0.trim_ascii(), b"" | b"!")
    }

    /// Whether it is a message, rather than a command to the agent's own program.
    pub fn is_message(&self) -> bool {
        self.0.trim_ascii().first().is_some_and(|first| !b"/!$".contains(first))
    }
}
