//! The kinds of cell and row that input boxes are drawn with.

use crate::term::screen::style_of;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::{Color, NamedColor};

/// A session's name may interrupt a rule, but not at its ends.
pub fn is_rule(row: &[Cell]) -> bool {
    [row.first(), row.last()].iter().all(|end| end.is_some_and(|cell| cell.c == '─'))
}

/// The top or bottom of a box: drawn from its first glyph on, and across at least half of the screen.
pub fn is_edge(row: &[Cell]) -> bool {
    row.iter().find(|cell| !is_blank(cell)).is_some_and(is_edge_glyph)
        && 2 * row.iter().filter(|cell| is_edge_glyph(cell)).count() >= row.len()
}

pub fn is_edge_glyph(cell: &Cell) -> bool {
    is_decoration(cell) && !is_side(cell)
}

pub fn text_of(cells: &[Cell]) -> String {
    cells.iter().map(|cell| cell.c).collect()
}

pub fn begins_with(cells: &[Cell], text: &str) -> bool {
    cells.iter().map(|cell| cell.c).take(text.chars().count()).eq(text.chars())
}

pub fn right_border(row: &[Cell], from: usize) -> Option<usize> {
    row.iter().rposition(|cell| !is_blank(cell)).filter(|&x| x >= from && is_side(&row[x]))
}

/// The cell's attributes, as SGR parameters.
pub fn parameters_of(cell: &Cell) -> String {
    style_of(cell).trim_matches(|c: char| !c.is_ascii_digit()).to_owned()
}

pub fn is_blank(cell: &Cell) -> bool {
    cell.c.is_whitespace()
}

pub fn is_side(cell: &Cell) -> bool {
    "│┃║|▌▐▏▕┆┊╎".contains(cell.c)
}

/// Box drawing, blocks and braille dots.
pub fn is_decoration(cell: &Cell) -> bool {
    matches!(cell.c, '\u{2500}'..='\u{259f}' | '\u{2800}'..='\u{28ff}')
}

pub fn is_text(cell: &Cell) -> bool {
    !(is_blank(cell) || is_decoration(cell) || is_side(cell))
}

pub fn is_inverse(cell: &Cell) -> bool {
    cell.flags.contains(Flags::INVERSE)
}

/// A single cell that stands out from the next and the one before: inverse, on another background, or a block.
pub fn is_drawn_cursor(row: &[Cell], x: usize) -> bool {
    let Some(cell) = row.get(x) else { return false };
    let mut beside = [x.checked_sub(1), Some(x + 1)].into_iter().filter_map(|x| row.get(x?));
    beside.all(|other| {
        is_inverse(cell) && !is_inverse(other) || cell.bg != other.bg || is_block(cell) && !is_decoration(other)
    })
}

fn is_block(cell: &Cell) -> bool {
    "█▉▊▋".contains(cell.c)
}

/// Nothing but blanks, and perhaps a cursor that is drawn as a block.
pub fn is_vacant(cells: &[Cell]) -> bool {
    cells.iter().skip(usize::from(cells.first().is_some_and(is_block))).all(is_blank)
}

/// Whether two glyphs have the same colour and weight, on whatever background.
pub fn is_same_ink(one: &Cell, other: &Cell) -> bool {
    let ink = |cell: &Cell| (cell.fg, cell.flags & (Flags::BOLD | Flags::DIM | Flags::ITALIC));
    ink(one) == ink(other)
}

pub fn is_dim(cell: &Cell) -> bool {
    cell.flags.contains(Flags::DIM)
}

pub fn is_faint(cell: &Cell) -> bool {
    let grey = match cell.fg {
        Color::Named(name) => name == NamedColor::BrightBlack,
        Color::Indexed(index) => matches!(index, 8 | 59 | 102 | 145 | 238..=249),
        Color::Spec(rgb) => {
            let (low, high) = (rgb.r.min(rgb.g).min(rgb.b), rgb.r.max(rgb.g).max(rgb.b));
            high - low <= 32 && low >= 68 && high <= 178
        }
    };
    grey || is_dim(cell)
}
