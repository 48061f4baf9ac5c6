//! What the person at the terminal has done lately.

use crate::term::keys::{Key, Keys, Unit};
use crate::term::screen::Screen;
use std::time::{Duration, Instant};

/// How long a typed character counts as a draft while the agent has drawn nothing at its cursor.
const UNPAINTED: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Operator {
    pub keys: Keys,
    last_key: Option<(Instant, Key)>,
    /// What was at the cursor when the latest character was typed.
    typed_at: u64,
    /// The terminal last reported focus-out.
    pub away: bool,
}

impl Operator {
    pub fn input(&mut self, bytes: &[u8], screen: &Screen, now: Instant, mut pressed: impl FnMut(Key)) {
        self.expire(now);
        let mut typed = false;
        self.keys.feed(bytes, now, |unit| match unit {
            Unit::Key(key) => {
                self.last_key = Some((now, key));
                typed |= key == Key::Text;
                pressed(key);
            }
            Unit::Focus(focused) => self.away = !focused,
            Unit::Report => {}
        });
        if typed {
            self.typed_at = screen.cursor_fingerprint();
        }
    }

    pub fn expire(&mut self, now: Instant) {
        if let Some(pressed) = self.keys.expire(now) {
            self.last_key = Some((pressed, Key::Other));
        }
    }

    pub fn maybe_drafting(&self) -> bool {
        self.last_key.is_some_and(|(_, key)| key != Key::Enter)
    }

    /// When the latest key stops counting.
    pub fn quiet_at(&self, quiet: Duration, screen: &Screen) -> Option<Instant> {
        let (pressed, key) = self.last_key?;
        // Output elsewhere, such as a clock's, is no sign that the key was painted.
        let unpainted = key == Key::Text && screen.cursor_fingerprint() == self.typed_at;
        Some(pressed + if unpainted { quiet.max(UNPAINTED) } else { quiet })
    }
}
