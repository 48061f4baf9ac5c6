//! What an agent's input box holds, judged by position and attributes and never by words.

use super::cells::*;
use crate::term::screen::Screen;
use alacritty_terminal::term::cell::{Cell, Flags};
use serde::{Deserialize, Serialize};

/// The look of one agent's input box.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Prompt {
    /// What the box's first row begins with; any one of these.
    pub marks: Vec<String>,
    pub bold: bool,
    /// The exact attributes of the mark's last glyph in an empty box, as SGR parameters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub style: Option<String>,
    /// Where text starts.
    pub column: usize,
    pub cursor: Caret,
    pub placeholder: Placeholder,
    #[serde(rename = "box")]
    pub outline: Outline,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Caret {
    #[default]
    Any,
    Visible,
    /// An inverse cell where the cursor is parked.
    Drawn,
}

/// How a hint in an empty box differs from a draft with the cursor at its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Placeholder {
    /// Dim or grey, if there is one.
    #[default]
    Faint,
    /// Dim, if there is one.
    Dim,
    /// There always is one, dim.
    AlwaysDim,
    /// There always is one, two cells in.
    Indented,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outline {
    /// No border at the right.
    #[default]
    Open,
    /// A border at the right.
    Sides,
    /// Between the last two full-width rules.
    Rules,
    /// No border at the right, and a row without text below.
    Band,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sight {
    Empty,
    /// The box holds exactly our line.
    Ours,
    /// An Enter went in as a newline.
    OursAndNewline,
    /// Our line ends at the cursor, in the box but beside other text.
    OursBesideText,
    Draft,
    /// What shows of the box is empty, but its edges do not show and the operator has typed.
    PossibleDraft,
    /// The cursor is not in the box: a dialog, a menu, or a layout we do not know.
    Elsewhere,
}

impl Sight {
    /// Whether the box holds our line, with the cursor at its end.
    pub fn holds_line(self) -> bool {
        matches!(self, Self::Ours | Self::OursAndNewline | Self::OursBesideText)
    }
}

/// What the rows above and below some rows of a box show. The worse of two is the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rest {
    /// No text, up to an edge.
    Clear,
    /// No edge shows, so it is not known which rows belong to the box.
    Unbounded,
    Text,
}

/// What the screen alone cannot tell.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// The line we typed, if it may still be there.
    pub line: Option<&'a str>,
    /// The operator has pressed a key since their last Enter.
    pub maybe_drafting: bool,
    /// They have typed text into the box since then, and the screen is not as it was before.
    pub has_typed: bool,
    /// The agent was told to use no colours, so its hints look like text.
    pub unstyled: bool,
}

impl Prompt {
    pub fn check(&self) -> Result<(), &'static str> {
        let fits = |mark: &String| !mark.trim().is_empty() && mark.chars().count() <= self.column;
        let usable = !self.marks.is_empty() && self.marks.iter().all(fits);
        usable.then_some(()).ok_or("needs marks that are not blank and end by `column`; `scratchpad probe` prints one")
    }

    /// The empty text field that the cursor is in, whichever that is.
    pub fn of_empty_field(screen: &Screen) -> Option<Self> {
        let cursor = screen.cursor();
        let row = screen.row(cursor.y);
        let glyph = row[..cursor.x].iter().rfind(|cell| !is_blank(cell))?;
        let prompt = Self {
            marks: vec![row[..cursor.x].iter().map(|cell| cell.c).collect()],
            bold: glyph.flags.contains(Flags::BOLD),
            style: Some(parameters_of(glyph)),
            column: cursor.x,
            cursor: if cursor.visible { Caret::Visible } else { Caret::Drawn },
            placeholder: Placeholder::Faint,
            outline: if right_border(row, cursor.x).is_some() { Outline::Sides } else { Outline::Open },
        };
        (screen.takes_pastes() && prompt.is_empty_on(screen)).then_some(prompt)
    }

    pub fn is_empty_on(&self, screen: &Screen) -> bool {
        self.look(screen, Context::default()) == Sight::Empty
    }

    pub fn look(&self, screen: &Screen, context: Context) -> Sight {
        let cursor = screen.cursor();
        let row = screen.row(cursor.y);
        let caret_shows = match self.cursor {
            Caret::Any => true,
            Caret::Visible => cursor.visible,
            Caret::Drawn => row.get(cursor.x).is_none_or(|cell| cell.flags.contains(Flags::INVERSE)),
        };
        let border = right_border(row, cursor.x);
        let right = &row[cursor.x..border.unwrap_or(row.len())];
        let is_box = |top| {
            caret_shows
                && border.is_some() == (self.outline == Outline::Sides)
                && self.marks_row(screen.row(top))
                && (self.outline != Outline::Rules || top > 0 && is_rule(screen.row(top - 1)))
        };
        let first_row =
            (0..=cursor.y).rev().find(|&y| self.marks_row(screen.row(y)) || !self.is_indented(screen.row(y)));
        let in_box = cursor.x >= self.column && first_row.is_some_and(is_box);

        if let Some(found) = context.line.and_then(|line| find_before_cursor(screen, line, self.column)) {
            let alone = found.x == self.column
                && is_box(found.y)
                && right.iter().all(is_blank)
                && self.rest_of_box(screen, found.y, context) != Rest::Text;
            match (alone, found.newline) {
                (true, false) => return Sight::Ours,
                (true, true) if cursor.x == self.column => return Sight::OursAndNewline,
                (false, false) if in_box || is_box(found.y) => return Sight::OursBesideText,
                // The line in another field, or the echo of a submitted one with the cursor below it.
                _ => {}
            }
        }
        if cursor.x == self.column && is_box(cursor.y) && self.is_hint(right, context) {
            let glyph = row[..cursor.x].iter().rfind(|cell| !is_blank(cell));
            let styled =
                self.style.as_ref().is_none_or(|style| glyph.is_some_and(|cell| parameters_of(cell) == *style));
            // Such a host shows its placeholder only while the whole box is empty.
            let is_proven = matches!(self.placeholder, Placeholder::AlwaysDim | Placeholder::Indented);
            return match self.rest_of_box(screen, cursor.y, context) {
                Rest::Text => Sight::Draft,
                _ if !styled => Sight::Elsewhere,
                Rest::Unbounded if context.has_typed && !is_proven => Sight::PossibleDraft,
                Rest::Clear | Rest::Unbounded => Sight::Empty,
            };
        }
        if in_box { Sight::Draft } else { Sight::Elsewhere }
    }

    /// The text of the two rows that enclose our line. A menu that quotes the line has other rows around it.
    pub fn around(&self, screen: &Screen, line: &str) -> Option<String> {
        let found = find_before_cursor(screen, line, self.column)?;
        let rows = [found.y.checked_sub(1), Some(screen.cursor().y + 1).filter(|y| *y < screen.rows())];
        let cells = rows.into_iter().flatten().flat_map(|y| screen.row(y));
        Some(cells.filter(|cell| is_text(cell)).map(|cell| cell.c).collect())
    }

    fn marks_row(&self, row: &[Cell]) -> bool {
        self.marks.iter().any(|mark| {
            let Some(cells) = row.get(..mark.chars().count()) else { return false };
            let bold =
                || cells.iter().rfind(|cell| !is_blank(cell)).is_some_and(|cell| cell.flags.contains(Flags::BOLD));
            cells.iter().map(|cell| cell.c).eq(mark.chars()) && (!self.bold || bold())
        })
    }

    fn is_indented(&self, row: &[Cell]) -> bool {
        row.iter().take(self.column).all(|cell| is_blank(cell) || is_side(cell))
            && !row.get(self.column).is_some_and(is_decoration)
    }

    /// Examines the box above row `top` and below the cursor's row, from edge to edge.
    fn rest_of_box(&self, screen: &Screen, top: usize, context: Context) -> Rest {
        let above = (0..top).rev().map(|y| screen.row(y));
        let mut below = (screen.cursor().y + 1..screen.rows()).map(|y| screen.row(y));
        if self.outline == Outline::Rules {
            let is_last = below.next().is_none_or(|next| is_rule(next) && !below.any(is_rule));
            return if is_last { Rest::Clear } else { Rest::Text };
        }
        // Some boxes repeat a bar on every row, so a row that bears the mark need not be the first.
        let first = screen.row(top);
        let bar = first.iter().take(self.column).position(|cell| !is_blank(cell)).filter(|&x| is_side(&first[x]));
        let has_bar = |row: &[Cell]| bar.is_some_and(|x| row[x].c == first[x].c);
        let is_typed = |cell: &Cell| is_text(cell) && !is_faint(cell);
        let continues_below = below.clone().next().is_some_and(|next| match self.outline {
            _ if is_edge(next) => false,
            Outline::Band => next.iter().any(is_text),
            _ if has_bar(next) => next.iter().any(is_typed),
            // A footer can look like a draft's second row; only the keys tell them apart.
            _ => context.maybe_drafting && self.is_indented(next) && next.get(self.column).is_some_and(is_typed),
        });
        // Text further down may be a caption inside the box, such as the model's name.
        let below = if continues_below { Rest::Text } else { up_to_edge(below, has_bar).min(Rest::Unbounded) };
        up_to_edge(above, has_bar).max(below)
    }

    /// Whether the cells from the cursor on are blank or a placeholder.
    fn is_hint(&self, cells: &[Cell], context: Context) -> bool {
        let [under_cursor, rest @ ..] = cells else { return false };
        let quiet = match self.placeholder {
            Placeholder::AlwaysDim => return is_dim(under_cursor) && !is_blank(under_cursor),
            Placeholder::Indented => return cells.iter().position(|cell| !is_blank(cell)) == Some(2),
            Placeholder::Dim => is_dim,
            Placeholder::Faint => is_faint,
        };
        // A drawn cursor takes the style away from the hint's first letter.
        let drawn_on_hint = under_cursor.flags.contains(Flags::INVERSE) && rest.first().is_some_and(quiet);
        let hint_or_blank = |cell| is_blank(cell) || quiet(cell);
        let cannot_be_a_draft = context.unstyled && !context.maybe_drafting && !rest.iter().any(is_inverse);
        (drawn_on_hint || hint_or_blank(under_cursor)) && rest.iter().all(hint_or_blank) || cannot_be_a_draft
    }
}

/// Goes outwards through the rows that bear the box's bar.
fn up_to_edge<'a>(rows: impl Iterator<Item = &'a [Cell]>, has_bar: impl Fn(&[Cell]) -> bool) -> Rest {
    for row in rows {
        if is_edge(row) {
            return Rest::Clear;
        } else if !has_bar(row) {
            break;
        } else if row.iter().any(is_text) {
            return Rest::Text;
        }
    }
    Rest::Unbounded
}

struct Found {
    y: usize,
    x: usize,
    /// The cursor is on a row of its own below the line.
    newline: bool,
}

/// Where `line` starts, if it ends at the cursor. It may be wrapped anywhere, losing a space at the break.
fn find_before_cursor(screen: &Screen, line: &str, column: usize) -> Option<Found> {
    /// A row that ends this near the edge may have pushed the cursor to the next.
    const MARGIN: usize = 5;
    let cursor = screen.cursor();
    let line: Vec<char> = line.chars().collect();
    let (mut left, mut newline) = (&line[..], false);
    for y in (0..=cursor.y).rev() {
        let row = screen.row(y);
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
