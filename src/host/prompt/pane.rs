//! The columns of the screen that a box takes up. What lies beside them, such as a sidebar, is not looked at.

use super::cells::{is_drawn_cursor, is_edge_glyph, is_inverse};
use crate::term::screen::{Cursor, Screen};
use alacritty_terminal::term::cell::Cell;
use std::ops::Range;

pub struct Pane<'a> {
    screen: &'a Screen,
    columns: Range<usize>,
    /// Counted from the pane's first column.
    cursor: Cursor,
}

impl<'a> Pane<'a> {
    pub fn whole(screen: &'a Screen) -> Self {
        Self { screen, columns: 0..screen.row(0).len(), cursor: screen.cursor() }
    }

    /// The whole screen, with the lowest cell that is drawn as a cursor in place of the terminal's hidden one.
    pub fn at_drawn_cursor(screen: &'a Screen) -> Option<Self> {
        let mut cells = (0..screen.rows()).rev().flat_map(|y| (0..screen.row(y).len() - 1).map(move |x| (y, x)));
        // A scroll bar or a logo goes on in the row above.
        let goes_on = |y: usize, x| y > 0 && screen.row(y - 1)[x] == screen.row(y)[x];
        let is_cursor = |&(y, x): &(usize, usize)| is_drawn_cursor(screen.row(y), x) && !goes_on(y, x);
        let (y, x) = cells.find(is_cursor).filter(|_| !screen.cursor().visible)?;
        Some(Self { cursor: Cursor { y, x, visible: false }, ..Self::whole(screen) })
    }

    /// The box that has a bar in column `x` of the cursor's row. It is as wide as its lower edge, or its background.
    pub fn beside_bar(&self, x: usize) -> Option<Self> {
        let row = self.row(self.cursor.y);
        let below = Some(self.rows_of_bar(x).end).filter(|y| *y < self.rows()).map(|y| self.row(y));
        // An edge that begins further left belongs to a wider box, in which the bar is only text.
        if below.is_some_and(|row| row[..=x].iter().rev().take_while(|cell| is_edge_glyph(cell)).count() > 1) {
            return None;
        }
        let edge = below.map_or(0, |row| row[x..].iter().take_while(|cell| is_edge_glyph(cell)).count());
        let inside = row.get(x + 1)?.bg;
        let width = match row.iter().rposition(|cell| cell.bg == inside && !is_inverse(cell)) {
            _ if edge > 1 => edge,
            Some(last) if inside != row[x].bg => last + 1 - x,
            _ => row.len() - x,
        };
        let cursor = Cursor { x: self.cursor.x.checked_sub(x).filter(|x| *x <= width)?, ..self.cursor };
        Some(Self { screen: self.screen, columns: x..x + width, cursor })
    }

    /// The rows around the cursor's that repeat its glyph in column `x`, in the same colour.
    pub fn rows_of_bar(&self, x: usize) -> Range<usize> {
        let (y, bar) = (self.cursor.y, &self.row(self.cursor.y)[x]);
        let bears_bar = |y: &usize| (self.row(*y)[x].c, self.row(*y)[x].fg) == (bar.c, bar.fg);
        y - (0..y).rev().take_while(bears_bar).count()..y + (y..self.rows()).take_while(bears_bar).count()
    }

    pub fn rows(&self) -> usize {
        self.screen.rows()
    }

    pub fn row(&self, y: usize) -> &'a [Cell] {
        &self.screen.row(y)[self.columns.clone()]
    }

    /// Upwards from the row above `y`.
    pub fn above(&self, y: usize) -> impl Iterator<Item = &'a [Cell]> + Clone {
        (0..y).rev().map(|y| self.row(y))
    }

    /// Downwards from the row below the cursor's.
    pub fn below(&self) -> impl Iterator<Item = &'a [Cell]> + Clone {
        (self.cursor.y + 1..self.rows()).map(|y| self.row(y))
    }

    pub fn cursor(&self) -> Cursor {
        self.cursor
    }
}
