//! Tells a hint in an empty box from a draft that has the cursor at its start.

use super::cells::*;
use super::{Context, Placeholder};
use alacritty_terminal::term::cell::Cell;

impl Placeholder {
    /// Whether the cells from the cursor on are blank or a hint.
    pub(super) fn allows(self, cells: &[Cell], context: Context) -> bool {
        let [under_cursor, rest @ ..] = cells else { return false };
        let quiet = |cell: &Cell| match self {
            Self::Dim => is_dim(cell),
            Self::Untyped => is_faint(cell) || !context.maybe_drafting && parameters_of(cell) != "0",
            _ => is_faint(cell),
        };
        match self {
            Self::None => return cells.iter().all(is_blank),
            Self::AlwaysDim => return is_dim(under_cursor) && !is_blank(under_cursor),
            Self::Indented => return cells.iter().position(|cell| !is_blank(cell)) == Some(2),
            Self::Dim | Self::Faint | Self::Untyped => {}
        }
        // A drawn cursor takes the style away from the hint's first letter.
        let drawn_on_hint = is_inverse(under_cursor) && rest.first().is_some_and(quiet);
        let hint_or_blank = |cell| is_blank(cell) || quiet(cell);
        let cannot_be_a_draft = context.unstyled && !context.maybe_drafting && !rest.iter().any(is_inverse);
        (drawn_on_hint || hint_or_blank(under_cursor)) && rest.iter().all(hint_or_blank) || cannot_be_a_draft
    }
}
