//! Describes a text field that no table knows, and what its surroundings say of it.

use super::cells::*;
use super::pane::Pane;
use super::{Caption, Caret, Context, Layout, Outline, Placeholder, Sight};
use crate::term::screen::Screen;
use alacritty_terminal::term::cell::{Cell, Flags};

/// A question stands at most this many rows above its field.
const QUESTION_ROWS: usize = 4;
/// More rows of text than this below a field are a list to pick from.
const FOOTER_ROWS: usize = 3;
const MARK_WORDS: usize = 6;
/// A mark that stands this far in belongs to a centred box.
const CENTRED: usize = 8;

/// An empty text field that has the cursor.
#[derive(Clone, Debug)]
pub struct Field {
    pub layout: Layout,
    /// Its mark, or the text just above it, reads like a question.
    pub asks: bool,
    /// It stands in a dialog's frame, or above a list.
    pub is_in_dialog: bool,
}

impl Field {
    pub fn on(screen: &Screen) -> Option<Self> {
        let (cursor, pane) = caret_on(screen).filter(|_| screen.takes_pastes())?;
        let mut layouts = beside_bar(&pane, cursor).into_iter().chain(behind_mark(&pane, cursor));
        let layout = layouts.find_map(|layout| {
            let fitting =
                [Placeholder::Untyped, Placeholder::Plain].map(|it| Layout { placeholder: it, ..layout.clone() });
            fitting.into_iter().find(|layout| layout.look(screen, Context::default()) == Sight::Empty)
        })?;
        let pane = layout.pane(screen)?;
        let label = pane.above(pane.cursor().y).take(QUESTION_ROWS).find(|row| row.iter().any(is_text));
        let mark = words_of(&pane.row(pane.cursor().y)[..pane.cursor().x]);
        // One word and a colon, such as `You:`, is a common mark.
        let is_name = mark.len() == 1 && mark[0].ends_with(':');
        let asks = reads_as_question(&mark) && !is_name || label.is_some_and(|row| reads_as_question(&words_of(row)));
        Some(Self { asks, is_in_dialog: is_in_dialog(&pane, &layout), layout })
    }

    /// Whether it looks like a question's or a picker's.
    pub fn takes_answers(&self) -> bool {
        self.asks || self.is_in_dialog
    }
}

impl Layout {
    /// Such a box belongs to a start screen, and will not stay where it is.
    pub fn is_centred(&self) -> bool {
        self.indent() >= CENTRED
    }

    /// Whether `later` is this box, moved to the left and perhaps in another colour. A question stands further right.
    pub fn has_moved_to(&self, later: &Self) -> bool {
        later.indent() < self.indent() && self.glyphs() == later.glyphs()
    }

    /// Whether `later` is this box in the same place, whatever its colour, hint and caption.
    pub fn has_shape_of(&self, later: &Self) -> bool {
        (self.column, self.glyphs()) == (later.column, later.glyphs())
    }

    /// Whether `shown` is this box but for its caption, which a host may fill in late.
    pub fn lacks_only_caption(&self, shown: &Self) -> bool {
        self.caption.is_some() && self.glyphs() == shown.glyphs()
    }

    /// Whether its mark is that of `earlier` with more behind it.
    pub fn extends(&self, earlier: &Self) -> bool {
        self.column > earlier.column && self.marks.concat().starts_with(&earlier.marks.concat())
    }

    fn indent(&self) -> usize {
        self.marks.concat().chars().take_while(|c| *c == ' ').count()
    }

    fn glyphs(&self) -> (String, Outline, Caret) {
        (self.marks.concat().trim_start().into(), self.outline, self.cursor)
    }
}

/// Whether the row right above the cursor asks something. A prompt without a box may then be waiting for the answer.
pub fn follows_question(screen: &Screen) -> bool {
    screen.cursor().y.checked_sub(1).is_some_and(|y| is_asking(&words_of(screen.row(y))))
}

/// The cells from the cursor of a text field on, and the one before it.
pub fn cells_at_caret(screen: &Screen) -> Option<(Option<&Cell>, &[Cell])> {
    let (_, pane) = caret_on(screen)?;
    let (before, after) = pane.row(pane.cursor().y).split_at(pane.cursor().x);
    Some((before.last(), after))
}

fn caret_on(screen: &Screen) -> Option<(Caret, Pane<'_>)> {
    let (cursor, whole) = (screen.cursor(), Pane::whole(screen));
    if cursor.visible {
        Some((Caret::Visible, whole))
    } else if screen.is_cursor_blinking() || is_drawn_cursor(screen.row(cursor.y), cursor.x) {
        // It may blink.
        Some((Caret::Any, whole))
    } else {
        Pane::at_drawn_cursor(screen).map(|pane| (Caret::Apart, pane))
    }
}

fn beside_bar(whole: &Pane, cursor: Caret) -> Option<Layout> {
    let left = &whole.row(whole.cursor().y)[..whole.cursor().x];
    let x = left.iter().rposition(|cell| !is_blank(cell)).filter(|&x| is_side(&left[x]))?;
    let pane = whole.beside_bar(x)?;
    let last = pane.rows_of_bar(0).end - 1;
    // Its first word names the mode. The rest names a model or counts tokens.
    let word = words_of(pane.row(last)).into_iter().next().filter(|_| last > pane.cursor().y);
    let caption = word.map(|word| Caption { has: Some(word), lacks: None });
    Some(Layout { outline: Outline::Bar, caption, ..marked(&left[x..], cursor) })
}

fn behind_mark(pane: &Pane, cursor: Caret) -> Option<Layout> {
    let (row, x) = (pane.row(pane.cursor().y), pane.cursor().x);
    let outline = if right_border(row, x).is_some() { Outline::Sides } else { Outline::Open };
    match row[..x].last() {
        _ if row[..x].iter().all(is_blank) => {
            Some(Layout { column: x, cursor, outline: Outline::Rules, ..Layout::default() })
        }
        // Text that is being typed.
        Some(last) if last.c.is_alphanumeric() || words_of(&row[..x]).len() > MARK_WORDS => None,
        _ => Some(Layout { outline, ..marked(&row[..x], cursor) }),
    }
}

fn marked(mark: &[Cell], cursor: Caret) -> Layout {
    let glyph = mark.iter().rfind(|cell| !is_blank(cell));
    Layout {
        marks: vec![text_of(mark)],
        bold: glyph.is_some_and(|glyph| glyph.flags.contains(Flags::BOLD)),
        style: glyph.map(parameters_of),
        column: mark.len(),
        cursor,
        ..Layout::default()
    }
}

fn words_of(cells: &[Cell]) -> Vec<String> {
    cells.split(|cell| !is_text(cell)).filter(|word| !word.is_empty()).map(text_of).collect()
}

/// Words can only delay trust, and never give it.
fn reads_as_question(words: &[String]) -> bool {
    let is_secret = |word: &String| {
        let word = word.trim_matches(|c: char| !c.is_alphabetic());
        ["key", "password"].iter().any(|secret| word.eq_ignore_ascii_case(secret))
    };
    is_asking(words) || words.iter().any(is_secret)
}

fn is_asking(words: &[String]) -> bool {
    words.iter().any(|word| word.ends_with(['?', '？']) && word.chars().count() > 1)
        || words.last().is_some_and(|word| word.ends_with([':', '：']))
}

fn is_in_dialog(pane: &Pane, layout: &Layout) -> bool {
    let has_text = |row: &&[Cell]| row.iter().any(is_text);
    let is_framed = pane.row(pane.cursor().y)[..pane.cursor().x].iter().filter(|cell| is_side(cell)).count() > 1;
    // A box's own edge follows it at once, or follows its caption.
    let mut past_text = pane.below().skip_while(|row| is_edge(row) || !has_text(row));
    let is_framed = is_framed || layout.caption.is_none() && past_text.any(is_edge);
    let own_rows = usize::from(layout.caption.is_some());
    is_framed || pane.below().filter(|row| !is_edge(row)).filter(has_text).count() > FOOTER_ROWS + own_rows
}
