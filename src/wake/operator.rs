//! What the person at the terminal has done lately.

use super::typed_line::TypedLine;
use crate::host::prompt::{Context, cells_at_caret};
use crate::term::SubmitKey;
use crate::term::keys::{Key, Keys, Unit};
use crate::term::screen::Screen;
use alacritty_terminal::term::cell::Cell;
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
    line: TypedLine,
    /// A character that they typed, as the agent drew it.
    ink: Option<Cell>,
    /// What the empty box showed before their first key since an Enter.
    hint: Vec<Cell>,
}

/// What is before the operator as they press a key.
pub struct Seat<'a> {
    pub screen: &'a Screen,
    /// The cursor is in the input box, as far as can be told.
    pub has_box: bool,
    pub is_box_empty: bool,
    pub submit_key: Option<&'a SubmitKey>,
}

impl Operator {
    /// Returns the keys among these bytes, without the reports that a terminal sends by itself, and what they type.
    pub fn input(&mut self, bytes: &[u8], at: &Seat, now: Instant) -> (Vec<Key>, Vec<u8>) {
        self.expire(now);
        let (screen, mut pressed) = (at.screen, Vec::new());
        self.keys.feed(bytes, now, |unit| match unit {
            Unit::Key(key) if pressed.last() != Some(&key) => pressed.push(key),
            Unit::Focus(focused) => self.is_away = !focused,
            Unit::Key(_) | Unit::Report => {}
        });
        let mut typed = self.keys.take_typed();
        // At a dialog, Enter still answers.
        if let Some(submit_key) = at.submit_key.filter(|key| !key.is_enter() && at.has_box) {
            pressed.iter_mut().filter(|key| **key == Key::Enter).for_each(|key| *key = Key::Text);
            typed.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
            if submit_key.ends(bytes) && !self.keys.in_paste() {
                pressed.push(Key::Enter);
                typed.push(b'\r');
            }
        }
        if !pressed.is_empty() && !self.maybe_drafting() && at.is_box_empty {
            self.hint = cells_at_caret(screen).map_or(Vec::new(), |(_, after)| after.to_vec());
        }
        let since_enter = pressed.rsplit(|key| *key == Key::Enter).next().unwrap_or_default();
        if since_enter.len() < pressed.len() {
            self.forget_draft();
        }
        if since_enter.contains(&Key::Text) {
            self.row_at_last_key = screen.cursor_row_fingerprint();
            if self.screen_before_draft.is_none() && at.has_box {
                self.screen_before_draft = Some(screen.text_fingerprint(0..screen.rows()));
            }
        }
        typed.iter().for_each(|byte| self.line.push(*byte));
        self.may_have_erased |= !pressed.is_empty();
        self.last_key = pressed.last().map(|key| (now, *key)).or(self.last_key);
        (pressed, typed)
    }

    /// Call with a whole frame on the screen, to see how the agent draws what is typed.
    pub fn notice_ink(&mut self, screen: &Screen) {
        // A command or a mention is drawn in a colour of its own.
        let is_plain_words = self.line.bytes().iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b' ');
        let last = self.line.bytes().last().filter(|byte| **byte != b' ' && is_plain_words);
        let drawn = last.and_then(|last| cells_at_caret(screen)?.0.filter(|cell| cell.c == char::from(*last)));
        self.ink = drawn.cloned().or(self.ink.take());
    }

    /// What their keys say of the box. `line` is ours, if it may be there.
    pub fn context<'a>(&'a self, line: Option<&'a str>, screen: &Screen) -> Context<'a> {
        Context {
            line,
            maybe_drafting: self.maybe_drafting(),
            has_typed: self.has_typed(screen),
            typed_nothing_visible: self.line.is_invisible(),
            ink: self.ink.as_ref(),
            hint: &self.hint,
            unstyled: false,
            unfocused: false,
        }
    }

    pub fn last_key_at(&self) -> Option<Instant> {
        self.last_key.map(|(pressed, _)| pressed)
    }

    /// Counts a sequence that stayed unfinished for too long as a key.
    pub fn expire(&mut self, now: Instant) {
        if let Some(pressed) = self.keys.expire(now) {
            self.last_key = Some((pressed, Key::Other));
            self.line = TypedLine::default();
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
        (self.screen_before_draft, self.line) = (None, TypedLine::default());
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
    fn has_typed(&self, screen: &Screen) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn where_another_key_submits_enter_only_adds_a_row() {
        let (now, submit_key) = (Instant::now(), SubmitKey::try_from("ctrl-s".to_owned()).unwrap());
        let (screen, mut operator) = (Screen::new(5, 20, now), Operator::default());
        let seat = Seat { screen: &screen, has_box: true, is_box_empty: true, submit_key: Some(&submit_key) };
        assert_eq!(operator.input(b"\r", &seat, now), (vec![Key::Text], b"\n".to_vec()));
        assert!(operator.maybe_drafting());
        operator.input(b"\x13", &seat, now);
        assert!(!operator.maybe_drafting());
    }
}
