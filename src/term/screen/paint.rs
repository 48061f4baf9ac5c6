//! Draws the model on another terminal, or as plain text.

use super::Screen;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::Color;
use std::fmt::Write;

const STYLES: [(Flags, u8); 7] = [
    (Flags::BOLD, 1),
    (Flags::DIM, 2),
    (Flags::ITALIC, 3),
    (Flags::ALL_UNDERLINES, 4),
    (Flags::INVERSE, 7),
    (Flags::HIDDEN, 8),
    (Flags::STRIKEOUT, 9),
];
const PLAIN: &str = "\x1b[0m";

impl Screen {
    pub fn text(&self) -> String {
        let rows = (0..self.rows()).map(|y| {
            let mut row = String::new();
            glyph_cells(self.row(y)).for_each(|cell| push_glyph(&mut row, cell));
            row.trim_end().to_owned()
        });
        rows.collect::<Vec<_>>().join("\n").trim_end().to_owned()
    }

    /// Brings a terminal in its default modes to this screen: cells, colours, modes, title and cursor.
    pub fn repaint(&self) -> String {
        let (mut cells, mut pen) = (format!("{PLAIN}\x1b[H\x1b[2J"), PLAIN.to_owned());
        for y in 0..self.rows() {
            let row = self.row(y);
            let used = row.iter().rposition(|cell| *cell != Cell::default()).map_or(0, |x| x + 1);
            let _ = write!(cells, "\x1b[{}H", y + 1);
            for cell in glyph_cells(&row[..used]) {
                let style = style_of(cell);
                if style != pen {
                    cells += &style;
                    pen = style;
                }
                push_glyph(&mut cells, cell);
            }
        }
        let (mut out, cursor) = (self.model.modes.setup(&cells), &self.model.term.grid().cursor);
        if !self.signals.title().is_empty() {
            let _ = write!(out, "\x1b]0;{}\x07", self.signals.title());
        }
        let _ = write!(out, "\x1b[{};{}H", cursor.point.line.0 + 1, cursor.point.column.0 + 1);
        out + &style_of(&cursor.template)
    }

    /// Undoes what the agent left switched on. Empty if it left nothing.
    pub fn undo(&self) -> String {
        // CAN abandons a sequence that the agent did not finish.
        let cancel = if self.between_sequences() { "" } else { "\x18" };
        let styled = style_of(&self.model.term.grid().cursor.template) != PLAIN;
        format!("{cancel}{}{}", if styled { PLAIN } else { "" }, self.model.modes.undo())
    }

    /// Switches back on what `undo` switched off.
    pub fn redo(&self) -> String {
        let cursor = self.model.term.grid().cursor.point;
        let setup = self.model.modes.setup("");
        // The alternate screen lost its cells when it was left, and a region moves the cursor.
        match (self.on_alternate_screen(), self.model.modes.region) {
            (true, _) => self.repaint(),
            (false, Some(_)) => format!("{setup}\x1b[{};{}H", cursor.line.0 + 1, cursor.column.0 + 1),
            (false, None) => setup,
        }
    }
}

fn glyph_cells(row: &[Cell]) -> impl Iterator<Item = &Cell> {
    row.iter().filter(|cell| !cell.flags.contains(Flags::WIDE_CHAR_SPACER))
}

fn push_glyph(out: &mut String, cell: &Cell) {
    out.push(if cell.c.is_control() { ' ' } else { cell.c });
    out.extend(cell.zerowidth().unwrap_or_default());
}

/// The escape sequence that selects a cell's attributes and colours.
pub fn style_of(cell: &Cell) -> String {
    let mut out = String::from("\x1b[0");
    for (_, code) in STYLES.iter().filter(|(flags, _)| cell.flags.intersects(*flags)) {
        let _ = write!(out, ";{code}");
    }
    for (colour, base) in [(cell.fg, 30), (cell.bg, 40)] {
        let _ = match colour {
            Color::Spec(rgb) => write!(out, ";{};2;{};{};{}", base + 8, rgb.r, rgb.g, rgb.b),
            Color::Indexed(index) => write!(out, ";{};5;{index}", base + 8),
            Color::Named(name) => match name as usize {
                index @ 0..8 => write!(out, ";{}", base + index),
                index @ 8..16 => write!(out, ";{}", base + 52 + index),
                _ => Ok(()),
            },
        };
    }
    out + "m"
}
