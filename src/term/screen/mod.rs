//! What the agent has drawn, what it reports about itself, and when each row last changed.

mod blink;
mod guard;
mod model;
mod modes;
mod paint;
mod signals;
mod text;

pub use guard::unfinished_character;
pub use paint::style_of;
pub use signals::{STATUS_QUERY, Signals};

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Line;
use alacritty_terminal::term::{TermMode, cell::Cell};
use alacritty_terminal::vte::ansi::{Color, Processor};
use blink::Blink;
use guard::{Guard, Piece};
use model::{Extent, Model, Unbuffered};
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

/// Rows are compared at most this often, so that a flood pays for parsing alone.
const COMPARE_EVERY: Duration = Duration::from_millis(10);
/// A synchronized update that stays open this long is shown as it is, as terminals do.
const FRAME_TIMEOUT: Duration = Duration::from_millis(150);
/// For an agent that does not mark its frames, a pause this long ends one.
const FRAME_GAP: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cursor {
    pub y: usize,
    /// One past the last column after a character was written there.
    pub x: usize,
    pub visible: bool,
}

pub struct Screen {
    guard: Guard,
    parser: Processor<Unbuffered>,
    model: Model,
    extent: Extent,
    signals: Signals,
    /// The model failed, and the agent has not cleared the screen since.
    lost: bool,
    /// Per row: a hash of its cells, and when that last changed.
    history: Vec<(u64, Instant)>,
    blink: Blink,
    last_output: Instant,
    compared: Instant,
    dirty: bool,
}

impl Screen {
    pub fn new(rows: u16, columns: u16, now: Instant) -> Self {
        let extent = Extent::new(rows, columns);
        Self {
            guard: Guard::default(),
            parser: Processor::new(),
            model: Model::new(extent, Default::default()),
            extent,
            signals: Signals::default(),
            lost: false,
            history: Vec::new(),
            blink: Blink::default(),
            last_output: now,
            compared: now,
            dirty: true,
        }
    }

    pub fn feed(&mut self, bytes: &[u8], now: Instant) {
        if now >= self.compared + COMPARE_EVERY && !self.model.in_frame {
            self.compare_rows(now);
        }
        self.model.answers.0.borrow_mut().clear();
        self.change(now, |screen| {
            let Self { guard, parser, model, signals, .. } = screen;
            guard.feed(bytes, |piece| match piece {
                Piece::Bytes(bytes) => parser.advance(model, bytes),
                Piece::Osc(b"10;?") => model.answers.add("\x1b]10;rgb:dddd/dddd/dddd\x1b\\"),
                Piece::Osc(b"11;?") => model.answers.add("\x1b]11;rgb:0000/0000/0000\x1b\\"),
                Piece::Osc(payload) => signals.read(&String::from_utf8_lossy(payload), now),
            });
            model.settled();
        });
        self.lost &= !self.model.cleared;
    }

    pub fn resize(&mut self, rows: u16, columns: u16, now: Instant) {
        self.extent = Extent::new(rows, columns);
        self.change(now, |screen| screen.model.resize(screen.extent));
    }

    /// A failure of the model must not end the agent: it starts again, blank and untrusted.
    fn change(&mut self, now: Instant, apply: impl FnOnce(&mut Self)) {
        (self.last_output, self.dirty) = (now, true);
        if catch_unwind(AssertUnwindSafe(|| apply(self))).is_err() {
            self.model = Model::new(self.extent, self.model.modes.clone());
            (self.parser, self.guard, self.lost) = (Processor::new(), Guard::default(), true);
        }
    }

    /// Brings `last_change` up to date. A change is dated by the last output, which errs towards later.
    pub fn compare_rows(&mut self, now: Instant) {
        if std::mem::take(&mut self.dirty) {
            self.compared = now;
            self.history.resize(self.rows(), (0, self.last_output));
            for y in 0..self.rows() {
                let hash = hash_row(self.row(y));
                if self.history[y].0 != hash {
                    self.history[y].0 = hash;
                    if !self.blink.explains(y, self.row(y)) {
                        self.history[y].1 = self.last_output;
                        self.blink.forget_in(y);
                    }
                }
            }
            let cursor = self.cursor();
            if let Some(blink) = Blink::at(cursor, self.row(cursor.y)) {
                self.blink = blink;
            }
        }
    }

    /// When a cell in the first `rows` rows last changed, or the status: Codex says `done` just before it paints a dialog.
    pub fn last_change(&self, rows: usize) -> Instant {
        self.last_change_in(0..rows)
    }

    pub fn last_change_in(&self, rows: std::ops::Range<usize>) -> Instant {
        self.history
            .iter()
            .take(rows.end)
            .skip(rows.start)
            .map(|(_, changed)| *changed)
            .chain(self.signals.status_changed())
            .max()
            .unwrap_or(self.last_output)
    }

    /// Equal for equal cells in the first `rows` rows.
    pub fn fingerprint(&self, rows: usize) -> u64 {
        self.history.iter().take(rows).fold(0, |all: u64, (hash, _)| all.rotate_left(7) ^ hash)
    }

    /// Equal while the cursor stays in its place and these rows keep their text.
    pub fn text_fingerprint(&self, rows: Range<usize>) -> u64 {
        let (Cursor { y, x, .. }, mut hasher) = (self.cursor(), foldhash::fast::FixedState::default().build_hasher());
        let text = rows.flat_map(|y| self.row(y)).map(|cell| cell.c as usize);
        [y, x].into_iter().chain(text).for_each(|n| hasher.write_usize(n));
        hasher.finish()
    }

    pub fn cursor_row_fingerprint(&self) -> u64 {
        self.text_fingerprint(self.cursor().y..self.cursor().y + 1)
    }

    /// From when on the screen is not visibly half drawn, if no more output comes.
    pub fn whole_at(&self) -> Instant {
        let open = self.model.in_frame || !self.between_sequences();
        self.last_output + if open { FRAME_TIMEOUT } else { Duration::ZERO }
    }

    /// Stricter than `whole_at`: also waits out the pieces of a frame that is not marked as one.
    pub fn settles_at(&self) -> Instant {
        self.whole_at().max(self.last_output + if self.model.draws_frames { Duration::ZERO } else { FRAME_GAP })
    }

    pub fn is_settled(&self, now: Instant) -> bool {
        now >= self.settles_at()
    }

    pub fn between_sequences(&self) -> bool {
        self.guard.between_sequences()
    }

    pub fn is_lost(&self) -> bool {
        self.lost
    }

    /// What a terminal would answer to the bytes fed last.
    pub fn take_answers(&mut self) -> Vec<u8> {
        self.model.answers.0.take()
    }

    pub fn rows(&self) -> usize {
        self.model.term.screen_lines()
    }

    pub fn row(&self, y: usize) -> &[Cell] {
        &self.model.term.grid()[Line(y as i32)][..]
    }

    pub fn cursor(&self) -> Cursor {
        let cursor = &self.model.term.grid().cursor;
        Cursor {
            y: cursor.point.line.0 as usize,
            x: cursor.point.column.0 + usize::from(cursor.input_needs_wrap),
            visible: self.model.modes.is_on(modes::SHOW_CURSOR),
        }
    }

    /// Whether the hidden cursor is where the agent lately drew one, which may be in the dark half of a blink.
    pub fn is_cursor_blinking(&self) -> bool {
        self.blink.is_at(self.cursor())
    }

    pub fn takes_pastes(&self) -> bool {
        self.model.modes.is_on(modes::BRACKETED_PASTE)
    }

    pub fn takes_focus_reports(&self) -> bool {
        self.model.modes.is_on(modes::FOCUS_REPORTS)
    }

    pub fn on_alternate_screen(&self) -> bool {
        self.model.term.mode().contains(TermMode::ALT_SCREEN)
    }

    /// A state that the agent has reported by other means than its output.
    pub fn tell_state(&mut self, state: &str, now: Instant) {
        self.signals.tell(state, now);
    }

    pub fn signals(&self) -> &Signals {
        &self.signals
    }

    /// True once after the agent has asked whether the terminal takes status reports.
    pub fn take_status_query(&mut self) -> bool {
        self.signals.take_query()
    }
}

fn hash_row(row: &[Cell]) -> u64 {
    let colour = |colour| match colour {
        Color::Named(name) => name as u64,
        Color::Indexed(index) => 1 << 16 | u64::from(index),
        Color::Spec(rgb) => u64::from(u32::from_be_bytes([1, rgb.r, rgb.g, rgb.b])),
    };
    let mut hasher = foldhash::fast::FixedState::default().build_hasher();
    for cell in row {
        hasher.write_u64(u64::from(cell.c) << 16 | u64::from(cell.flags.bits()));
        hasher.write_u64(colour(cell.fg) << 32 | colour(cell.bg));
    }
    hasher.finish()
}

#[cfg(test)]
mod tests;
