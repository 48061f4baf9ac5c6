//! Tells a hint in an empty box from a draft that has the cursor at its start.

use super::cells::*;
use super::{Context, Placeholder};
use alacritty_terminal::term::cell::Cell;

impl Placeholder {
    /// Whether the cells from the cursor on are blank or a hint.
    pub(super) fn allows(self, cells: &[Cell], context: Context) -> bool {
        let [under_cursor, rest @ ..] = cells else { return false };
        let is_styled_as_hint = match self {
            Self::None => return is_vacant(cells),
            Self::AlwaysDim => return is_dim(under_cursor) && !is_blank(under_cursor),
            Self::Indented => return cells.iter().position(|cell| !is_blank(cell)) == Some(2),
            Self::Dim => is_all(cells, is_dim),
            Self::Faint => is_all(cells, is_faint),
            Self::Untyped | Self::Plain => is_untyped(cells, context),
        };
        // A key may have brought text back, such as an entry of the history.
        let cannot_be_a_draft = !context.maybe_drafting && !rest.iter().any(is_inverse);
        is_styled_as_hint || cannot_be_a_draft && (context.unstyled || self == Self::Plain)
    }
}

fn is_all(cells: &[Cell], is_hint: impl Fn(&Cell) -> bool) -> bool {
    // A drawn cursor takes the style away from the hint's first letter.
    let is_drawn_on =
        is_drawn_cursor(cells, 0) && cells.iter().skip(1).find(|cell| !is_blank(cell)).is_some_and(&is_hint);
    cells.iter().skip(usize::from(is_drawn_on)).all(|cell| is_blank(cell) || is_hint(cell))
}

/// What an agent puts back into its box looks as typed text does. A hint looks otherwise, or was there before the keys.
fn is_untyped(cells: &[Cell], context: Context) -> bool {
    let glyphs = |cells: &[Cell]| cells.iter().filter(|cell| is_text(cell)).map(|cell| cell.c).collect::<String>();
    let earlier = context.hint.iter().rfind(|cell| is_text(cell));
    let is_hint = |cell: &Cell| match context.ink {
        Some(ink) if is_same_ink(cell, ink) => false,
        _ if is_faint(cell) => true,
        _ if is_same_ink(cell, &Cell::default()) => false,
        _ => !context.maybe_drafting || earlier.is_some_and(|earlier| is_same_ink(cell, earlier)),
    };
    is_vacant(cells) || is_all(cells, is_hint) || earlier.is_some() && glyphs(cells) == glyphs(context.hint)
}
