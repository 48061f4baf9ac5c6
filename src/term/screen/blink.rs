//! A cursor that the agent draws may blink. That is no change of the screen, which would otherwise never rest.

use super::{Cursor, hash_row};
use alacritty_terminal::term::cell::{Cell, Flags};

/// Where an inverse cell was last seen under the hidden cursor, and a hash of the rest of its row.
#[derive(Default)]
pub struct Blink(Option<(Cursor, Rest)>);

type Rest = (u64, char, u64);

impl Blink {
    pub fn at(cursor: Cursor, row: &[Cell]) -> Option<Self> {
        let is_drawn = !cursor.visible && row.get(cursor.x)?.flags.contains(Flags::INVERSE);
        is_drawn.then(|| Self(rest_of(row, cursor.x).map(|rest| (cursor, rest))))
    }

    pub fn is_at(&self, cursor: Cursor) -> bool {
        self.0.is_some_and(|(drawn, _)| drawn == cursor)
    }

    /// Whether row `y` has changed in nothing but the style of that cell.
    pub fn explains(&self, y: usize, row: &[Cell]) -> bool {
        self.0.is_some_and(|(cursor, rest)| cursor.y == y && rest_of(row, cursor.x) == Some(rest))
    }

    /// Row `y` has changed in another way.
    pub fn forget_in(&mut self, y: usize) {
        self.0.take_if(|(cursor, _)| cursor.y == y);
    }
}

fn rest_of(row: &[Cell], x: usize) -> Option<Rest> {
    let glyph = row.get(x)?.c;
    Some((hash_row(&row[..x]), glyph, hash_row(&row[x + 1..])))
}
