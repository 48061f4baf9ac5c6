//! The part of the fake agent's screen that it redraws: rows, and where the cursor goes.

use super::script::{Layout, Overlay};

pub struct View {
    pub layout: Layout,
    pub columns: usize,
    pub text: String,
    pub cursor_at_start: bool,
    pub hint: String,
    pub hint_style: String,
    pub mark_style: String,
    pub indent: usize,
    pub blinks: bool,
    pub last_prompt: String,
    /// With the text in its field, if it has one.
    pub overlay: Option<(Overlay, String)>,
    pub in_turn: bool,
    pub has_clock: bool,
    pub focused: bool,
    pub tick: usize,
}

#[derive(Default)]
pub struct Frame {
    pub rows: Vec<String>,
    /// Row and column.
    pub cursor: (usize, usize),
    pub cursor_shows: bool,
}

impl View {
    /// The mark, and its width.
    pub fn mark(&self) -> (&'static str, usize) {
        match self.layout {
            Layout::Claude | Layout::Strange => ("❯\u{a0}", 2),
            Layout::Codex => ("\x1b[1m›\x1b[0m ", 2),
            Layout::Gemini => (" \x1b[35m>\x1b[0m ", 3),
            Layout::Bordered | Layout::Parked => ("│ > ", 4),
            Layout::Bare => ("", 0),
            Layout::Repl => ("agent> ", 7),
            Layout::Gutter => ("┃ ", 2),
        }
    }

    pub fn report(&self) -> String {
        let asks = matches!(self.overlay, Some((Overlay::Menu | Overlay::Question, _)));
        let state = if asks { 2 } else { usize::from(self.in_turn) };
        match self.layout {
            Layout::Codex => format!("\x1b]7501;state={}\x1b\\", ["idle", "working", "blocked"][state]),
            Layout::Gemini => format!("\x1b]0;{}\x07", ["◇ Ready", "✦ Working", "✋ Action required"][state]),
            _ => String::new(),
        }
    }

    pub fn frame(&self) -> Frame {
        let (mut frame, (mark, width)) = (Frame::default(), self.mark());
        let mark = &format!("{:indent$}\x1b[{}m{mark}\x1b[0m", "", self.mark_style, indent = self.indent)[..];
        let width = width + self.indent;
        let mut spinner = self.in_turn.then(|| format!("Working {}", self.tick));
        frame.rows.extend(spinner.take_if(|_| self.layout != Layout::Gutter));
        match &self.overlay {
            None => self.field(&mut frame, (mark, width), &self.text),
            Some((Overlay::Menu, _)) => {
                frame
                    .rows
                    .extend(["Run `rm -rf build`?", "❯ 1. Yes (y)", "  2. Always (a)", "  3. No (n)"].map(Into::into));
                frame.cursor = (frame.rows.len() - 1, 0);
            }
            Some((Overlay::Picker, _)) => {
                (frame.cursor, frame.cursor_shows) = ((frame.rows.len() + 2, width), true);
                frame.rows.extend(["Pick a model".into(), format!("{:width$}small", ""), format!("{mark}large")]);
            }
            Some((Overlay::Quote, _)) => {
                frame.rows.push("Run this?".into());
                let pieces = wrap(&self.last_prompt, self.columns - width - 2, self.columns - width - 2);
                let lead = |y| if y == 0 { mark.into() } else { " ".repeat(width) };
                frame.rows.extend(pieces.iter().enumerate().map(|(y, piece)| lead(y) + piece));
                let column = width + pieces.last().unwrap().chars().count();
                (frame.cursor, frame.cursor_shows) = ((frame.rows.len() - 1, column), true);
                frame.rows.push(String::new());
            }
            Some((Overlay::Question, answer)) => {
                frame.rows.push("Which database?".into());
                self.field(&mut frame, ("  other: ", 9), answer);
            }
            Some((Overlay::Twin, answer)) => {
                frame.rows.push("Who are you?".into());
                self.field(&mut frame, (mark, width), answer);
            }
            Some((Overlay::SubAgent, text)) => self.field(&mut frame, (&format!("@scout {mark}"), width + 7), text),
        }
        frame.rows.extend(spinner);
        if self.has_clock {
            frame.rows.push(format!("  up {}", self.tick));
        }
        frame
    }

    fn field(&self, frame: &mut Frame, (mark, width): (&str, usize), text: &str) {
        let line = |glyph: &str| glyph.repeat(self.columns);
        let inner = "─".repeat(self.columns.saturating_sub(2));
        let (above, below) = match self.layout {
            Layout::Claude | Layout::Bare => (Some(line("─")), Some(line("─"))),
            Layout::Strange => (Some(line("≈")), Some(line("≈"))),
            Layout::Codex => (Some(String::new()), Some(String::new())),
            Layout::Gemini => (Some(line("▄")), Some(line("▀"))),
            Layout::Bordered | Layout::Parked => (Some(format!("╭{inner}╮")), Some(format!("╰{inner}╯"))),
            Layout::Repl => (None, None),
            Layout::Gutter => (
                Some(format!("╻{}", "▄".repeat(inner.chars().count()))),
                Some(format!("╹{}", "▀".repeat(inner.chars().count()))),
            ),
        };
        let (gutter, side) = match self.layout {
            Layout::Bordered | Layout::Parked => ("│", format!("\x1b[{}G│", self.columns)),
            Layout::Gutter => ("┃", String::new()),
            _ => ("", String::new()),
        };
        let (indent, margin) = if self.layout == Layout::Repl { (0, 0) } else { (width, 2) };
        let room = |from: usize| self.columns.saturating_sub(from + margin).max(1);
        let pieces = wrap(text, room(width), room(indent));
        let at = if self.cursor_at_start { 0 } else { pieces.len() - 1 };
        let column = if self.cursor_at_start { 0 } else { pieces[at].chars().count() };
        let has_cursor = self.focused || self.layout != Layout::Gemini;
        frame.cursor_shows = !matches!(self.layout, Layout::Claude | Layout::Gemini | Layout::Bare | Layout::Parked);
        let is_lit = !self.blinks || self.tick % 8 < 4;
        frame.rows.extend(above);
        frame.cursor = (frame.rows.len() + at, column + if at == 0 { width } else { indent });
        for (y, piece) in pieces.iter().enumerate() {
            let lead = if y == 0 { mark.into() } else { format!("{gutter:indent$}") };
            let (style, shown) =
                if text.is_empty() { (&self.hint_style[..], self.hint()) } else { ("0", piece.clone()) };
            let drawn = (y == at && has_cursor && is_lit && !frame.cursor_shows).then_some(column);
            frame.rows.push(format!("{lead}{}{side}", styled(&shown, style, drawn)));
        }
        frame.rows.extend(below.into_iter().flat_map(|rule| [rule, "\x1b[2m  ? for shortcuts\x1b[0m".into()]));
        if !has_cursor || self.layout == Layout::Parked {
            frame.cursor = (frame.rows.len() - 1, 0);
        }
    }

    fn hint(&self) -> String {
        match self.layout {
            Layout::Gemini => format!("  {}", self.hint),
            _ => self.hint.clone(),
        }
    }
}

/// `cursor` is the character to draw inverse.
fn styled(text: &str, style: &str, cursor: Option<usize>) -> String {
    let cells = text.chars().chain(cursor.map(|_| ' ')).enumerate();
    let style = |x| if cursor == Some(x) { "7" } else { style };
    cells.map(|(x, c)| if style(x) == "0" { c.into() } else { format!("\x1b[{}m{c}\x1b[0m", style(x)) }).collect()
}

/// A full row is followed by another, for the cursor.
fn wrap(text: &str, first: usize, later: usize) -> Vec<String> {
    let mut rows = vec![String::new()];
    for c in text.chars() {
        let room = if rows.len() == 1 { first } else { later };
        let row = rows.last_mut().unwrap();
        row.extend((c != '\n').then_some(c));
        if c == '\n' || row.chars().count() == room {
            rows.push(String::new());
        }
    }
    rows
}
