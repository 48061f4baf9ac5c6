//! How the list and an agent's screen look.

use super::entries::Entry;
use crate::cli::agents::relay::list::NO_RELAYS;
use crate::control::fleet::Kind;
use crate::pad::{join, printable};
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Layout;
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Row, Table, TableState, Wrap};
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

/// From this width on, there is room for what is unread and for the last wake.
const WIDE: u16 = 120;
const TRAFFIC: [(&str, u16); 3] = [("UNREAD", 22), ("WAITING FOR IT", 14), ("LAST WAKE", 28)];
/// A rule, and the chosen entry in full.
const DETAIL_HEIGHT: u16 = 5;

/// `remark` takes the place of the chosen entry's details. Returns which entries are in view.
pub fn list(
    frame: &mut Frame,
    entries: &[Entry],
    summary: &str,
    remark: Option<&str>,
    state: &mut TableState,
) -> Range<usize> {
    let detail_height = if frame.area().height >= 3 * DETAIL_HEIGHT || remark.is_some() { DETAIL_HEIGHT } else { 0 };
    let [top, middle, detail, bottom] =
        Layout::vertical([Length(1), Fill(1), Length(detail_height), Length(1)]).areas(frame.area());
    let troubles = entries.iter().filter(|entry| entry.kind.is_some_and(|kind| kind != Kind::Done)).count();
    let troubles = if troubles > 0 { format!("{troubles} to look at; ") } else { String::new() };
    frame.render_widget(Line::from(troubles + summary).bold(), top);

    let traffic = &TRAFFIC[..if frame.area().width >= WIDE { TRAFFIC.len() } else { 0 }];
    let subject =
        entries.iter().map(|entry| entry.subject.width()).max().unwrap_or(0).clamp(5, (middle.width / 4).max(5).into());
    let label = entries.iter().filter_map(|entry| entry.kind).map(|kind| kind.label().len()).max().unwrap_or(0);
    let widths = [Length(label as u16), Length(subject as u16), Fill(1)];
    let widths = widths.into_iter().chain(traffic.iter().map(|(_, width)| Length(*width)));
    let header = Row::new(["", "AGENT", "STATE"].into_iter().chain(traffic.iter().map(|(name, _)| *name))).dim();
    let rows = entries.iter().map(|entry| {
        let texts = [&entry.subject, &entry.text].into_iter().chain(&entry.traffic[..traffic.len()]);
        let label = entry.kind.map_or(Span::default(), |kind| kind.label().fg(colour(kind)));
        Row::new([label].into_iter().chain(texts.map(Span::raw)))
    });
    // A window that has grown must not keep the worst rows scrolled off.
    *state.offset_mut() = state.offset().min(entries.len().saturating_sub(middle.height.saturating_sub(1).into()));
    let table = Table::new(rows, widths).header(header).highlight_symbol("> ");
    frame.render_stateful_widget(table.row_highlight_style(ratatui::style::Style::new().bold()), middle, state);

    let chosen = state.selected().and_then(|index| entries.get(index));
    let lines = match (remark, chosen) {
        (Some(remark), _) => vec![Line::from(printable(remark))],
        (None, Some(entry)) => details(entry),
        (None, None) => vec![Line::from(NO_RELAYS)],
    };
    let place = state.selected().map_or(String::new(), |index| format!(" {} of {} ", index + 1, entries.len()));
    let rule = Block::new().borders(Borders::TOP).title(Line::from(place).right_aligned());
    frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: true }).block(rule), detail);
    frame.render_widget(Line::from("↑↓ choose  Enter attach (Ctrl-\\ returns)  q quit").dim(), bottom);
    state.offset()..entries.len().min(state.offset() + usize::from(middle.height.saturating_sub(1)))
}

fn details(entry: &Entry) -> Vec<Line<'_>> {
    let traffic = ["unread", "from", "last wake"].iter().zip(&entry.traffic).filter(|(_, text)| !text.is_empty());
    let traffic = join(traffic.map(|(name, text)| format!("{name} {text}")), ", ");
    let lines = [format!("{}: {}", entry.subject, entry.text), entry.command.clone(), traffic];
    lines.into_iter().filter(|line| !line.is_empty()).map(Line::from).collect()
}

fn colour(kind: Kind) -> Color {
    match kind {
        Kind::NeedsYou | Kind::Exited => Color::Red,
        Kind::Stalled | Kind::Limited => Color::Yellow,
        Kind::Done => Color::Green,
    }
}

/// The end of a screen matters most, so that is what stays if it does not fit.
pub fn screen(frame: &mut Frame, name: &str, text: &str) {
    let [body, bottom] = Layout::vertical([Fill(1), Length(1)]).areas(frame.area());
    let rows: Vec<_> = text.trim_end().lines().map(|row| Line::from(printable(row))).collect();
    frame.render_widget(Paragraph::new(&rows[rows.len().saturating_sub(body.height.into())..]), body);
    frame.render_widget(Line::from(format!("a key returns; this is the screen of {name}")).reversed(), bottom);
}
