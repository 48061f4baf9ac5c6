//! What the person at the terminal has done lately.

use crate::term::keys::{Key, Keys, Unit};
use crate::term::screen::Screen;
use std::time::{Duration, Instant};

/// How long a typed character counts as a draft while the agent has drawn nothing at its cursor.
pub const UNPAINTED: Duration = Duration::from_secs(5);
const ERASURE_PAINTED: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Operator {
    keys: Keys,
    last_key: Option<(Instant, Key)>,
    /// A fingerprint of the cursor's row when the latest character was typed.
    row_at_last_key: u64,
    /// A fingerprint of the screen before the first character that was typed into the box since the last Enter.
    screen_before_draft: Option<u64>,
    /// A key has been pressed since the screen was last compared with that.
    may_have_erased: bool,
    is_away: bool,
}

impl Operator {
    /// Returns the keys among these bytes, without the reports that a terminal sends by itself.
    pub fn input(&mut self, bytes: &[u8], screen: &Screen, has_box: impl Fn() -> bool, now: Instant) -> Vec<Key> {
        self.expire(now);
        let mut pressed = Vec::new();
        self.keys.feed(bytes, now, |unit| match unit {
            Unit::Key(key) if pressed.last() != Some(&key) => pressed.push(key),
            Unit::Focus(focused) => self.is_away = !focused,
            Unit::Key(_) | Unit::Report => {}
        });
        let since_enter = pressed.rsplit(|key| *key == Key::Enter).next().unwrap_or_default();
        if since_enter.len() < pressed.len() {
            self.forget_draft();
        }
        if since_enter.contains(&Key::Text) {
            self.row_at_last_key = screen.cursor_row_fingerprint();
            if self.screen_before_draft.is_none() && has_box() {
                self.screen_before_draft = Some(screen.text_fingerprint(0..screen.rows()));
            }
        }
        self.may_have_erased |= !pressed.is_empty();
        self.last_key = pressed.last().map(|key| (now, *key)).or(self.last_key);
        pressed
    }

    /// Counts a sequence that stayed unfinished for too long as a key.
    pub fn expire(&mut self, now: Instant) {
        if let Some(pressed) = self.keys.expire(now) {
            self.last_key = Some((pressed, Key::Other));
        }
    }

    /// Call before output changes the screen, which may be the only evidence that a draft was erased.
    pub fn notice_erasure(&mut self, screen: &Screen, now: Instant) {
        let is_painted = |(pressed, key): (Instant, Key)| key == Key::Other && now >= pressed + ERASURE_PAINTED;
        if self.last_key.is_some_and(is_painted) && std::mem::take(&mut self.may_have_erased) && !self.has_typed(screen)
        {
            self.forget_draft();
        }
    }

    pub fn forget_draft(&mut self) {
        self.screen_before_draft = None;
    }

    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    /// The terminal last reported that it lost the focus.
    pub fn is_away(&self) -> bool {
        self.is_away
    }

    pub fn maybe_drafting(&self) -> bool {
        self.last_key.is_some_and(|(_, key)| key != Key::Enter)
    }

    /// A screen that looks as it did before they typed shows that they have erased it all.
    pub fn has_typed(&self, screen: &Screen) -> bool {
        self.screen_before_draft.is_some_and(|before| before != screen.text_fingerprint(0..screen.rows()))
    }

    /// When the latest key stops counting.
    pub fn quiet_at(&self, quiet: Duration, screen: &Screen) -> Option<Instant> {
        let (pressed, key) = self.last_key?;
        // Output elsewhere, such as a clock's, is no sign that the key was painted.
        let unpainted = key == Key::Text && screen.cursor_row_fingerprint() == self.row_at_last_key;
        Some(pressed + if unpainted { quiet.max(UNPAINTED) } else { quiet })
    }
}
