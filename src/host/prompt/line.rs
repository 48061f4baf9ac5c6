//! Finds our line on the screen, however the agent has wrapped it.

use super::cells::{is_blank, is_text};
use super::pane::Pane;
use alacritty_terminal::term::cell::Cell;

pub struct Found {
    pub y: usize,
    pub x: usize,
    /// The cursor is on a row of its own below the line.
    pub newline: bool,
}

/// Where `line` starts, if it ends at the cursor. It may be wrapped anywhere, losing a space at the break.
pub fn find_before_cursor(pane: &Pane, line: &str, column: usize) -> Option<Found> {
    /// A row that ends this near the edge may have pushed the cursor to the next.
    const MARGIN: usize = 5;
    let cursor = pane.cursor();
    let line: Vec<char> = line.chars().collect();
    let (mut left, mut newline) = (&line[..], false);
    for y in (0..=cursor.y).rev() {
        let row = pane.row(y);
        let text_end = row.iter().rposition(is_text).map_or(0, |x| x + 1);
        let cells = &row[..if y == cursor.y { cursor.x } else { text_end }];
        let same = |cells: &[Cell], text: &[char]| cells.iter().map(|cell| cell.c).eq(text.iter().copied());
        if left.len() == line.len() && y < cursor.y {
            // A line that fills its last row leaves a blank one between itself and a newline.
            if y + 1 == cursor.y && row.iter().all(is_blank) {
                continue;
            }
            let is_full = text_end + if cursor.x < column { 0 } else { MARGIN } >= row.len();
            let has_blank_row = y + 1 < cursor.y;
            if has_blank_row && !is_full {
                return None;
            }
            newline = has_blank_row || !is_full;
        }
        if let Some(x) = cells.len().checked_sub(left.len()).filter(|&x| same(&cells[x..], left)) {
            return Some(Found { y, x, newline });
        }
        // A continuation row is indented, or repeats a gutter as wide as the mark.
        let starts = [cells.iter().position(is_text).unwrap_or(cells.len()), column.min(cells.len())];
        left = starts.iter().find_map(|&start| {
            let at = left.len().checked_sub(cells.len() - start)?;
            // A mark with nothing behind it is the next prompt, below the echo of a submitted line.
            let bare_cursor_row = y == cursor.y && start == starts[0];
            (same(&cells[start..], &left[at..]) && (at < left.len() || bare_cursor_row)).then(|| &left[..at])
        })?;
        left = left.strip_suffix(&[' ']).unwrap_or(left);
    }
    None
}
