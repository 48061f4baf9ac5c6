//! What the person at the terminal has done lately.

use super::keys::{Key, Keys, Unit};
use std::time::{Duration, Instant};

/// How long a typed character counts as a draft while the agent has drawn nothing in answer.
const UNPAINTED: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Operator {
    pub keys: Keys,
    last_key: Option<(Instant, Key)>,
    /// The terminal last reported focus-out.
    pub away: bool,
}

impl Operator {
    pub fn input(&mut self, bytes: &[u8], now: Instant, mut pressed: impl FnMut(Key)) {
        self.expire(now);
        self.keys.feed(bytes, now, |unit| match unit {
            Unit::Key(key) => {
                self.last_key = Some((now, key));
                pressed(key);
            }
            Unit::Focus(focused) => self.away = !focused,
            Unit::Report => {}
        });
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
    pub fn quiet_at(&self, quiet: Duration, last_output: Instant) -> Option<Instant> {
        let (pressed, key) = self.last_key?;
        Some(pressed + if key == Key::Text && last_output <= pressed { quiet.max(UNPAINTED) } else { quiet })
    }
}
