//! Finds the agent's prompt among the text fields that it shows.
//!
//! A prompt takes a line, starts a turn with it, and comes back. A question takes its answer and is gone.

use super::typed_line::TypedLine;
use crate::host::prompt::{Field, Layout, Placeholder};
use crate::term::screen::Screen;

/// So many words of a line are looked for in the transcript.
const ECHOED_WORDS: usize = 2;
const MOST_MODES: usize = 16;

/// A field that will prove to be the prompt if it comes back after a turn.
struct Candidate {
    field: Field,
    /// The first words of the line that it took.
    words: Vec<String>,
    /// The line showed in the transcript, or the agent ran a pad command or said that it works.
    has_turn: bool,
    /// The screen has not rested at a field since. If another is the first, that one takes over.
    is_fresh: bool,
}

impl Candidate {
    fn new(field: Field, words: Vec<String>) -> Self {
        Self { field, words, has_turn: false, is_fresh: true }
    }
}

#[derive(Default)]
pub struct Learner {
    /// The empty field in the latest whole frame.
    shown: Option<Field>,
    line: TypedLine,
    /// The field in which that line began.
    typing_in: Option<Field>,
    candidate: Option<Candidate>,
    /// Where a key was pressed that may open another mode, such as a shell.
    switched_from: Option<Layout>,
    /// The fields that such keys opened. Nothing makes them a prompt.
    modes: Vec<Layout>,
    has_seen_field: bool,
    has_found: bool,
    /// A prompt has come back after a line, so the start screen is over.
    is_in_session: bool,
    found: Vec<Layout>,
}

impl Learner {
    /// For an agent whose prompt is known already, so that its first field proves nothing.
    pub fn continuing() -> Self {
        Self { has_seen_field: true, has_found: true, ..Self::default() }
    }

    pub fn shown(&self) -> Option<&Field> {
        self.shown.as_ref()
    }

    /// The layouts that have proved to be the prompt since the last call.
    pub fn take_found(&mut self) -> Vec<Layout> {
        std::mem::take(&mut self.found)
    }

    /// Call with a whole frame on the screen.
    pub fn observe(&mut self, screen: &Screen, is_busy: bool) {
        // A draft passes for an empty field whose mark has grown.
        let is_draft = |field: &Field| self.typing_in.as_ref().is_some_and(|it| field.layout.extends(&it.layout));
        self.shown = Field::on(screen).filter(|field| self.line.bytes().is_empty() || !is_draft(field));
        if let Some(first) = self.shown.as_ref().filter(|_| !self.has_seen_field) {
            (self.candidate, self.has_seen_field) = (Some(Candidate::new(first.clone(), Vec::new())), true);
        }
        if let Some(candidate) = self.candidate.as_mut().filter(|it| !it.has_turn && !it.words.is_empty()) {
            candidate.has_turn = is_busy || echoes(screen, &candidate.words);
        }
    }

    /// The field that shows is a trusted prompt. If it has followed another, that one only took an answer.
    pub fn prompt_shows(&mut self) {
        self.candidate.take_if(|it| self.shown.as_ref().is_some_and(|shown| shown.layout != it.field.layout));
    }

    /// The agent ran a pad command.
    pub fn reported(&mut self) {
        let Some(candidate) = &mut self.candidate else { return };
        // A picker or a question that took no line may be on the screen by chance.
        candidate.has_turn |= !(candidate.words.is_empty() && candidate.field.is_in_dialog);
        if !candidate.has_turn {
            return;
        }
        // An agent that is given its first prompt at launch may not rest for a long time.
        let is_same = |shown: &Field| shown.layout == candidate.field.layout && !shown.asks;
        if !self.has_found && self.shown.as_ref().is_some_and(is_same) && !self.modes.contains(&candidate.field.layout)
        {
            self.found.push(candidate.field.layout.clone());
            self.has_found = true;
        }
    }

    /// Our own line is about to go into the field that shows.
    pub fn line_staged(&mut self) {
        self.candidate = self.shown.clone().map(|field| Candidate::new(field, Vec::new()));
        self.line = TypedLine::default();
    }

    /// Call before these keys are forwarded.
    pub fn typed(&mut self, bytes: &[u8], screen: &Screen) {
        // An operator may be quicker than the end of a frame.
        if self.shown.is_none() && self.line.bytes().is_empty() && !bytes.is_empty() {
            self.shown = Field::on(screen);
        }
        for &byte in bytes {
            if byte == b'\r' {
                self.submit();
                continue;
            }
            // Keys that went to a dialog are no part of the line.
            if (self.line.bytes().is_empty() || self.typing_in.is_none()) && self.shown.is_some() {
                self.settle_at_shown(false);
                (self.typing_in, self.line) = (self.shown.take(), TypedLine::default());
                // The same key may leave a mode, or skip a question.
                let is_home = |field: &&Field| !field.asks && !self.modes.contains(&field.layout);
                let from = self.typing_in.as_ref().filter(is_home).filter(|_| may_switch_mode(byte));
                self.switched_from = from.map(|field| field.layout.clone());
            }
            self.line.push(byte);
        }
    }

    /// The screen has come to rest since the last key.
    pub fn rested(&mut self) {
        self.settle_at_shown(true);
        // Whatever was typed has left no text. A plain hint could be that text, though.
        if self.shown.as_ref().is_some_and(|field| field.layout.placeholder != Placeholder::Plain) {
            (self.typing_in, self.line) = (None, TypedLine::default());
        }
    }

    fn submit(&mut self) {
        let line = std::mem::take(&mut self.line);
        self.shown = None;
        if let Some(field) = self.typing_in.take().filter(|_| line.is_message()) {
            let text = String::from_utf8_lossy(line.bytes());
            let words = text.split_whitespace().take(ECHOED_WORDS).map(Into::into).collect();
            (self.candidate, self.has_seen_field) = (Some(Candidate::new(field, words)), true);
        } else if let Some(candidate) = &mut self.candidate {
            // An Enter may have closed a question that took no text.
            candidate.is_fresh = true;
        }
    }

    fn settle_at_shown(&mut self, has_rested: bool) {
        let Some(shown) = self.shown.clone() else { return };
        let switched_from = if has_rested { self.switched_from.take() } else { self.switched_from.clone() };
        let is_mode = switched_from.is_some_and(|from| from != shown.layout && !from.has_moved_to(&shown.layout));
        if is_mode && !self.modes.contains(&shown.layout) && self.modes.len() < MOST_MODES {
            self.modes.push(shown.layout.clone());
        }
        if is_mode || self.modes.contains(&shown.layout) {
            return;
        }
        let Some(mut candidate) = self.candidate.take() else { return };
        if !self.has_come_back(&candidate.field, &shown) {
            // A question in mid-turn says nothing against the field that began the turn.
            let takes_over = candidate.is_fresh && !self.has_found && !(candidate.has_turn && shown.asks);
            let successor = || Candidate { is_fresh: false, ..Candidate::new(shown, Vec::new()) };
            self.candidate = if takes_over { Some(successor()) } else { Some(candidate) };
        } else if candidate.has_turn {
            self.is_in_session |= !candidate.words.is_empty() || self.has_found;
            self.found.extend([candidate.field.layout, shown.layout]);
            self.has_found = true;
        } else {
            candidate.is_fresh = false;
            self.candidate = Some(candidate);
        }
    }

    fn has_come_back(&self, before: &Field, now: &Field) -> bool {
        let (old, new) = (&before.layout, &now.layout);
        if self.modes.contains(old) || self.has_found && now.is_in_dialog {
            false
        } else if old == new {
            // An answer of the agent's may end in a question too. Two in a row are a form.
            !(before.asks && now.asks)
        } else {
            // A menu that is marked like the prompt shows an item where the hint was.
            let is_menu = new.placeholder == Placeholder::Plain && old.placeholder != Placeholder::Plain;
            let is_akin = old.has_moved_to(new) || !self.is_in_session && old.has_shape_of(new);
            is_akin && !(is_menu || before.asks || now.asks)
        }
    }
}

/// Tab is left out: it chooses among modes that all take prompts.
fn may_switch_mode(first: u8) -> bool {
    b"!$".contains(&first) || first.is_ascii_control() && !b"\x08\t\n\x1b\x7f".contains(&first)
}

/// Whether a row other than the cursor's holds these words.
fn echoes(screen: &Screen, words: &[String]) -> bool {
    let (text, cursor) = (screen.text(), screen.cursor());
    let mut rows = text.lines().enumerate().filter(|(y, _)| *y != cursor.y);
    rows.any(|(_, row)| row.split_whitespace().collect::<Vec<_>>().windows(words.len()).any(|found| found == words))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Instant;

    #[test]
    fn a_line_that_is_typed_before_the_first_frame_has_settled_teaches_too() {
        let (mut learner, mut screen) = (Learner::default(), Screen::new(5, 40, Instant::now()));
        screen.feed(b"\x1b[?2004hrepl> ", Instant::now());
        learner.typed(b"true\r", &screen);
        screen.feed(b"true\r\nrepl> ", Instant::now());
        learner.observe(&screen, false);
        learner.rested();
        assert_eq!(learner.take_found().pop().unwrap().marks, ["repl> "]);
    }
}
