use crate::cli::{Global, output::Text};
use crate::control::events::{EventLine, EventName};
use crate::control::fleet::{self, Kind, Row};
use crate::control::journal::Journal;
use crate::control::{unix_time, words};
use crate::error::Result;
use crate::pad::{join, printable, time::parse_duration};
use serde_json::json;
use std::io;
use std::process::ExitCode;
use std::time::Duration;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The summary, the line about what was left out, and the shell's prompt before and after.
const OTHER_LINES: usize = 4;
const GAP: usize = 2;
const WIDEST_SUBJECT: usize = 16;
/// Commands line up no further right than this allows.
const WIDEST_ALIGNED_TEXT: usize = 48;

/// Show what needs you, what is stalled, limited or dead, and what got done
///
/// Worst first, each with the command that deals with it. On a terminal it shows what fits; piped, it shows all.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad status
  scratchpad status --since 8h
  scratchpad status --json")]
pub struct Status {
    /// Add what happened in this long, and list the tasks done in it instead of in the last 24 hours
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    since: Option<Duration>,
}

impl Status {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let store = global.relay_store()?;
        let start = unix_time().saturating_sub(self.since.unwrap_or(fleet::LATELY).as_secs());
        let picture = fleet::look(&store, start)?;
        let (found, events) = (fleet::assess(&picture), self.since.map(|_| Journal::of(&store).since(start)));
        let healthy = found.healthy.iter().map(|it| json!({ "relay": it.target(), "state": it.status.agent }));
        let result = Report { rows: &found.rows, healthy: healthy.collect(), events: events.as_deref() };
        global.output().print(&result, |text| {
            let size = crate::sys::pty::size_of(io::stdout()).filter(|size| size.rows > 0 && size.columns > 0);
            let (height, width) = size.map_or((usize::MAX, usize::MAX), |size| (size.rows.into(), size.columns.into()));
            let history = events.as_deref().map(|events| history(events, start)).unwrap_or_default();
            self.print(text, &found.rows, &found.summary(), &history, (height, width))
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn print(
        &self,
        text: &mut Text,
        rows: &[Row],
        summary: &str,
        history: &[String],
        size: (usize, usize),
    ) -> io::Result<()> {
        let (height, width) = (size.0.saturating_sub(OTHER_LINES + summary.len() / size.1).max(2), size.1);
        // What happened gets a third of the screen, and whatever the rows do not need.
        let mut room = height - history.len().min(height / 3);
        let layout = Layout::of(&rows[..rows.len().min(room)], width);
        let mut shown = 0;
        for lines in rows.iter().map(|row| layout.lines(row)) {
            let needed: usize = lines.iter().map(|line| line.width().div_ceil(width)).sum();
            let Some(left) = room.checked_sub(needed) else { break };
            lines.iter().try_for_each(|line| text.line(line))?;
            (room, shown) = (left, shown + 1);
        }
        text.line(summary)?;
        let room = room + history.len().min(height / 3);
        let (heading, events) = history.split_at(history.len().min(1));
        let skipped = events.len().saturating_sub(room.saturating_sub(1));
        heading.iter().chain(&events[skipped..]).try_for_each(|line| text.line(cut(&printable(line), width)))?;

        let kinds = rows[shown..].chunk_by(|a, b| a.kind == b.kind);
        let counts = kinds.map(|rows| format!("{} {}", rows.len(), rows[0].kind.label()));
        let counts = join(counts.chain((skipped > 0).then(|| format!("{skipped} earlier events"))), ", ");
        let since = self.since.map_or(String::new(), |since| format!(" --since {}", duration(since)));
        if counts.is_empty() {
            Ok(())
        } else {
            text.line(format_args!("not shown: {counts}; see: scratchpad status{since} | less"))
        }
    }
}

#[derive(serde::Serialize)]
struct Report<'a> {
    rows: &'a [Row],
    healthy: Vec<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<&'a [EventLine]>,
}

fn duration(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let unit = [(3600, "h"), (60, "m")].into_iter().find(|(unit, _)| seconds.is_multiple_of(*unit)).unwrap_or((1, "s"));
    format!("{}{}", seconds / unit.0, unit.1)
}

/// A heading, and then a line for each event, oldest first.
fn history(events: &[EventLine], start: u64) -> Vec<String> {
    let line = |line: &EventLine| {
        let what = match line.event {
            EventName::Prodded => "prodded".into(),
            EventName::Restarted => "restarted".into(),
            EventName::Alerted => format!("alert: {}", line.text.as_deref().unwrap_or_default()),
            _ => line.text.clone().unwrap_or_default(),
        };
        format!("  {}  {}  {what}", words::clock(line.ts as u64), line.name)
    };
    let nothing = if events.is_empty() { " no limit, failure, exit, prod or alert" } else { "" };
    [format!("since {}:{nothing}", words::clock(start))].into_iter().chain(events.iter().map(line)).collect()
}

/// The widths of the columns. A command is never cut.
struct Layout {
    subject: usize,
    text: usize,
    screen: usize,
}

impl Layout {
    fn of(rows: &[Row], screen: usize) -> Self {
        let widest = |width: fn(&Row) -> usize| rows.iter().map(width).max().unwrap_or(0);
        let subject = widest(|row| row.subject.width()).min(WIDEST_SUBJECT);
        Self { subject, text: widest(|row| printable(&row.text).width()).min(WIDEST_ALIGNED_TEXT), screen }
    }

    fn lines(&self, row: &Row) -> Vec<String> {
        let (label, subject) = (Kind::NeedsYou.label().len(), self.subject);
        let (start, text) = (format!("{:label$}  {:subject$}  ", row.kind.label(), row.subject), printable(&row.text));
        let room = self.screen.saturating_sub(start.width() + GAP + row.command.len());
        // The command goes on a line of its own, unless there is nothing to deal with.
        if room < text.width().min(WIDEST_ALIGNED_TEXT) {
            let command = (row.kind != Kind::Done).then(|| format!("  {}", row.command));
            return [cut(&(start + &text), self.screen)].into_iter().chain(command).collect();
        }
        let text = cut(&text, room);
        let padding = self.text.min(room).saturating_sub(text.width()) + GAP;
        vec![format!("{start}{text}{:padding$}{}", "", row.command)]
    }
}

fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used < width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
