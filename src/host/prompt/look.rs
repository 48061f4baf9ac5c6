//! Holds one layout against the screen.

use super::cells::*;
use super::line::find_before_cursor;
use super::pane::Pane;
use super::{Caption, Caret, Context, Layout, Outline, Placeholder, Sight};
use crate::term::screen::Screen;
use alacritty_terminal::term::cell::{Cell, Flags};
use std::ops::Range;

/// What the rows above and below some rows of a box show. The worse of two is the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rest {
    /// No text, up to an edge.
    Clear,
    /// No edge shows, so it is not known which rows belong to the box.
    Unbounded,
    Text,
}

impl Layout {
    pub(super) fn look(&self, screen: &Screen, context: Context) -> Sight {
        self.pane(screen).map_or(Sight::Elsewhere, |pane| self.look_in(&pane, context))
    }

    pub(super) fn around(&self, screen: &Screen, line: &str) -> Option<String> {
        let pane = self.pane(screen)?;
        let found = find_before_cursor(&pane, line, self.column)?;
        let cells = pane.above(found.y).take(1).chain(pane.below().take(1)).flatten();
        Some(cells.filter(|cell| is_text(cell)).map(|cell| cell.c).collect())
    }

    /// Where the box must be, if the cursor is in it.
    pub(super) fn pane<'a>(&self, screen: &'a Screen) -> Option<Pane<'a>> {
        let whole = if self.cursor == Caret::Apart { Pane::at_drawn_cursor(screen)? } else { Pane::whole(screen) };
        if self.outline != Outline::Bar {
            return Some(whole);
        }
        let row = whole.row(whole.cursor().y);
        let bars = (0..whole.cursor().x).filter(|&x| self.marks_row(&row[x..]));
        bars.filter_map(|x| whole.beside_bar(x)).find(|pane| self.ends_bar(pane))
    }

    /// Questions stand beside a bar too. They have neither the box's lower edge nor the text of its caption.
    fn ends_bar(&self, pane: &Pane) -> bool {
        let end = pane.rows_of_bar(0).end;
        let has_edge = end < pane.rows() && is_edge(pane.row(end));
        let Some(Caption { has, lacks }) = &self.caption else { return has_edge };
        let holds = |text: &String| text_of(pane.row(end - 1)).contains(text);
        let stands_apart = end > pane.cursor().y + 2 && pane.row(end - 2)[1..].iter().all(is_blank);
        stands_apart && has.as_ref().map_or(has_edge, holds) && !lacks.as_ref().is_some_and(holds)
    }

    fn look_in(&self, pane: &Pane, context: Context) -> Sight {
        let cursor = pane.cursor();
        let row = pane.row(cursor.y);
        let caret_shows = match self.cursor {
            Caret::Any | Caret::Apart => true,
            Caret::Visible => cursor.visible || context.unfocused,
            Caret::Drawn => row.get(cursor.x).is_none_or(is_inverse),
        };
        let border = right_border(row, cursor.x);
        let right = &row[cursor.x..border.unwrap_or(row.len())];
        let is_box =
            |top| caret_shows && border.is_some() == (self.outline == Outline::Sides) && self.starts_box(pane, top);
        let in_box = cursor.x >= self.column && self.first_row(pane).is_some_and(is_box);

        if let Some(found) = context.line.and_then(|line| find_before_cursor(pane, line, self.column)) {
            let alone = found.x == self.column
                && is_box(found.y)
                && is_vacant(right)
                && self.rest_of_box(pane, found.y, context) != Rest::Text;
            match (alone, found.newline) {
                (true, false) => return Sight::Ours,
                (true, true) if cursor.x == self.column => return Sight::OursAndNewline,
                (false, false) if in_box || is_box(found.y) => return Sight::OursBesideText,
                // The line in another field, or the echo of a submitted one with the cursor below it.
                _ => {}
            }
        }
        let is_at_start = cursor.x == self.column && is_box(cursor.y);
        if is_at_start && self.placeholder.allows(right, context) {
            let glyph = row[..cursor.x].iter().rfind(|cell| !is_blank(cell));
            let styled =
                self.style.as_ref().is_none_or(|style| glyph.is_some_and(|cell| parameters_of(cell) == *style));
            // Such a host shows its placeholder only while the whole box is empty.
            let is_proven = matches!(self.placeholder, Placeholder::AlwaysDim | Placeholder::Indented);
            return match self.rest_of_box(pane, cursor.y, context) {
                Rest::Text => Sight::Draft,
                _ if !styled => Sight::Elsewhere,
                _ if is_proven => Sight::Empty,
                _ if context.has_typed && context.typed_nothing_visible => Sight::PossibleDraft,
                Rest::Unbounded if context.has_typed => Sight::PossibleDraft,
                Rest::Clear | Rest::Unbounded => Sight::Empty,
            };
        }
        let is_other_mode =
            is_at_start && self.placeholder == Placeholder::None && Placeholder::Faint.allows(right, context);
        if in_box && !is_other_mode { Sight::Draft } else { Sight::Elsewhere }
    }

    /// The row in which the text around the cursor begins.
    fn first_row(&self, pane: &Pane) -> Option<usize> {
        let mut upwards = (0..=pane.cursor().y).rev();
        if self.marks.is_empty() {
            upwards.find(|&y| y > 0 && self.is_rule(pane.row(y - 1)))
        } else {
            upwards.find(|&y| self.marks_row(pane.row(y)) || !self.is_indented(pane.row(y)))
        }
    }

    fn starts_box(&self, pane: &Pane, y: usize) -> bool {
        let is_below_rule = || pane.above(y).next().is_some_and(|row| self.is_rule(row));
        if self.marks.is_empty() {
            return is_below_rule() && pane.row(y).iter().take(self.column).all(is_blank) && !is_in_frame(pane, y);
        }
        self.marks_row(pane.row(y)) && (self.outline != Outline::Rules || is_below_rule())
    }

    /// A box without a mark may lie between edges of any kind.
    fn is_rule(&self, row: &[Cell]) -> bool {
        is_rule(row) || self.marks.is_empty() && is_edge(row)
    }

    fn marks_row(&self, row: &[Cell]) -> bool {
        self.marks.iter().filter(|mark| begins_with(row, mark)).any(|mark| {
            let glyph = row[..mark.chars().count()].iter().rfind(|cell| !is_blank(cell));
            !self.bold || glyph.is_some_and(|cell| cell.flags.contains(Flags::BOLD))
        })
    }

    fn is_indented(&self, row: &[Cell]) -> bool {
        row.iter().take(self.column).all(|cell| is_blank(cell) || is_side(cell))
            && !row.get(self.column).is_some_and(is_decoration)
    }

    /// Examines the box above row `top` and below the cursor's row, from edge to edge.
    fn rest_of_box(&self, pane: &Pane, top: usize, context: Context) -> Rest {
        let mut below = pane.below();
        if self.outline == Outline::Rules {
            let is_last = below.next().is_none_or(|next| self.is_rule(next) && !below.any(is_rule));
            return if is_last { Rest::Clear } else { Rest::Text };
        } else if self.outline == Outline::Bar {
            let rows = pane.rows_of_bar(0);
            let cells = |rows: Range<usize>| rows.flat_map(|y| &pane.row(y)[1..]).filter(|cell| !is_blank(cell));
            // A long hint wraps. Its row's last glyph is clear of a drawn cursor.
            let hint = pane.row(pane.cursor().y)[pane.cursor().x..].iter().rfind(|cell| !is_blank(cell));
            let mut below = cells(pane.cursor().y + 1..rows.end - usize::from(self.caption.is_some()));
            let is_clear = cells(rows.start..top).next().is_none()
                && below.all(|cell| hint.is_some_and(|hint| is_same_ink(cell, hint)));
            return if is_clear { Rest::Clear } else { Rest::Text };
        }
        // Some boxes repeat a bar on every row, so a row that bears the mark need not be the first.
        let first = pane.row(top);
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
        // Where Enter adds a row, the rows that repeat the mark reach up to an edge. In a REPL, none follows below.
        let marked_rows = pane.above(top).take_while(|row| self.marks_row(row)).count();
        let is_enclosed =
            pane.above(top).nth(marked_rows).is_some_and(is_edge) && pane.below().next().is_some_and(is_edge);
        if bar.is_none() && marked_rows > 0 && is_enclosed {
            return Rest::Text;
        }
        up_to_edge(pane.above(top), has_bar).max(below)
    }
}

/// Whether the rule above row `top` belongs to a dialog, which has rules of its own and a blank row inside each.
fn is_in_frame(pane: &Pane, top: usize) -> bool {
    let last_row = pane.below().take_while(|row| !is_edge(row)).last();
    let is_padded =
        top < pane.cursor().y && last_row.is_some_and(|last| last.iter().chain(pane.row(top)).all(is_blank));
    is_padded || pane.below().filter(|row| is_edge(row) || is_rule(row)).count() != 1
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
