//! Puts runs of characters into the model's grid.
//!
//! The model takes one character per call, which was two thirds of all parsing. So the plain stretch of a run is copied
//! into its row here, and every character with a special case still goes through the model.

use super::model::Answers;
use alacritty_terminal::index::Column;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::term::{Term, TermMode};
use alacritty_terminal::vte::ansi::Handler;
use unicode_width::UnicodeWidthChar;

const MAX_COMBINING_MARKS: usize = 8;
const WIDE: Flags = Flags::WIDE_CHAR.union(Flags::WIDE_CHAR_SPACER);

pub fn write(term: &mut Term<Answers>, mut text: &[char]) {
    while let Some((&special, rest)) = text[copy_plain(term, text)..].split_first() {
        if special.width() != Some(0) || !cell_is_full(term) {
            term.input(special);
        }
        text = rest;
    }
}

/// Says how many characters it took. It stops short of the last column, and of cells that are half of a wide character.
fn copy_plain(term: &mut Term<Answers>, text: &[char]) -> usize {
    let cursor = &term.grid().cursor;
    let Cell { fg, bg, flags, ref extra, .. } = cursor.template;
    let translated = cursor.charsets != Default::default();
    if cursor.input_needs_wrap || extra.is_some() || translated || term.mode().contains(TermMode::INSERT) {
        return 0;
    }
    let (point, grid) = (cursor.point, term.grid_mut());
    let row = &mut grid[point.line];
    // The model clears a row only as far as it was borrowed, so no more is asked for than the text can fill.
    let room = if text.iter().fold(0, |all, &c| all | c as u32) < 0x80 { text.len() } else { 2 * text.len() };
    let end = Column((row.len() - 1).min(point.column.0 + room));
    let (cells, mut x, mut taken) = (&mut row[point.column..end], 0, 0);
    let cell = |c, width_flag| Cell { c, fg, bg, flags: flags | width_flag, extra: None };
    let is_free = |cell: &Cell| !cell.flags.intersects(WIDE);
    for &c in text {
        match (if (' '..='~').contains(&c) { Some(1) } else { c.width() }, &mut cells[x..]) {
            (Some(1), [only, ..]) if is_free(only) => (*only, x) = (cell(c, Flags::empty()), x + 1),
            (Some(2), [left, right, ..]) if is_free(left) && is_free(right) => {
                (*left, *right, x) = (cell(c, Flags::WIDE_CHAR), cell(' ', Flags::WIDE_CHAR_SPACER), x + 2);
            }
            _ => break,
        }
        taken += 1;
    }
    grid.cursor.point.column += x;
    taken
}

/// Whether the cell that a combining mark would join has its share of them. The model would keep them all.
fn cell_is_full(term: &Term<Answers>) -> bool {
    let grid = term.grid();
    let (row, mut column) = (&grid[grid.cursor.point.line], grid.cursor.point.column);
    column.0 = column.0.saturating_sub(usize::from(!grid.cursor.input_needs_wrap));
    column.0 = column.0.saturating_sub(usize::from(row[column].flags.contains(Flags::WIDE_CHAR_SPACER)));
    row[column].zerowidth().is_some_and(|marks| marks.len() >= MAX_COMBINING_MARKS)
}
