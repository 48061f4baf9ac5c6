//! Printing results as text or JSON. A terminal gets colour, and never another author's control characters.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use scratchpad_proto::ssh::FromStore;
use serde::Serialize;

use crate::control::ssh::far_end::Framed;
use crate::error::{Error, Result};
use crate::pad::{Section, printable, printable_lines};
use crate::store::Sections;
use crate::store::locate::variable;
use crate::sys::pipe::PacedStdout;

const HEADING: Style = AnsiColor::Cyan.on_default().bold();
const META: Style = Style::new().dimmed();
const TABLE_HEADER: Style = Style::new().bold();
/// Blank lines, and the codes that colour a heading.
const AROUND_A_SECTION: usize = 32;

#[derive(Clone, Copy)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Whose stdout and stderr a command prints to.
#[derive(Clone, Copy)]
pub enum Console {
    Own,
    /// Those of a caller on another machine, with whether each is a terminal.
    Remote([bool; 2]),
}

impl Console {
    pub fn open(self, stream: Stream) -> Box<dyn Write> {
        match (self, stream) {
            (Console::Own, Stream::Stdout) => Box::new(io::stdout()),
            (Console::Own, Stream::Stderr) => Box::new(io::stderr()),
            (Console::Remote(_), Stream::Stdout) => Box::new(Framed(FromStore::Stdout)),
            (Console::Remote(_), Stream::Stderr) => Box::new(Framed(FromStore::Stderr)),
        }
    }

    pub fn is_terminal(self, stream: Stream) -> bool {
        match (self, stream) {
            (Console::Own, Stream::Stdout) => io::stdout().is_terminal(),
            (Console::Own, Stream::Stderr) => io::stderr().is_terminal(),
            (Console::Remote([stdout, _]), Stream::Stdout) => stdout,
            (Console::Remote([_, stderr]), Stream::Stderr) => stderr,
        }
    }

    /// One line on stderr. There is nowhere to report that it could not be written.
    pub fn note(self, message: impl Display) {
        let _ = self.open(Stream::Stderr).write_all(format!("{}\n", printable(&message.to_string())).as_bytes());
    }

    pub fn warn(self, message: impl Display) {
        self.note(format_args!("warning: {message}"));
    }

    pub fn warn_of(self, messages: impl IntoIterator<Item = impl Display>) {
        messages.into_iter().for_each(|message| self.warn(message));
    }
}

/// For a command that never runs for a caller on another machine. The others ask `Global` for their console.
pub fn note(message: impl Display) {
    Console::Own.note(message);
}

pub fn warn(message: impl Display) {
    Console::Own.warn(message);
}

pub struct Output {
    console: Console,
    json: bool,
    text: Text,
}

impl Output {
    pub fn new(console: Console, json: bool) -> Self {
        Output { console, json, text: Text::new(console, Stream::Stdout) }
    }

    pub fn paced(mut self) -> Self {
        *self.text.out.get_mut() = Box::new(PacedStdout::default());
        self
    }

    /// The most that a host can count for the section once it is printed.
    pub fn size(&self, section: &Section) -> usize {
        let printed = match self.json {
            true => serde_json::to_vec(section).unwrap_or_default(),
            false => [section.head.to_string().into_bytes(), section.stored_body()].concat(),
        };
        let count = |wanted| memchr::memchr_iter(wanted, &printed).count();
        AROUND_A_SECTION
            + match self.text.is_terminal {
                // A terminal ends each line with CR LF, and a host that reads its screen finds spaces for a tab.
                true => printable_lines(&printed).len() + count(b'\n') + 7 * count(b'\t'),
                false => String::from_utf8_lossy(&printed).len(),
            }
    }

    /// Prints `result` as one line of JSON, or else lets `as_text` print it.
    pub fn print(&mut self, result: &impl Serialize, as_text: impl FnOnce(&mut Text) -> io::Result<()>) -> Result<()> {
        let text = &mut self.text;
        let written = if !self.json {
            as_text(text)
        } else if text.is_terminal {
            // JSON escapes the C0 controls, but not DEL or C1.
            let escape = |c: char| if c.is_control() { format!("\\u{:04x}", c as u32) } else { c.into() };
            let json = serde_json::to_string(result).map_err(io::Error::from);
            json.and_then(|json| writeln!(text.out, "{}", json.chars().map(escape).collect::<String>()))
        } else {
            serde_json::to_writer(&mut text.out, result).map_err(io::Error::from).and_then(|()| writeln!(text.out))
        };
        written.and_then(|()| text.out.flush()).map_err(|cause| Error::io("cannot print the result", cause))
    }

    /// Prints at once what the JSON will carry later.
    pub fn plain(&mut self, as_text: impl FnOnce(&mut Text) -> io::Result<()>) -> Result<()> {
        if self.json { Ok(()) } else { self.print(&(), as_text) }
    }

    /// Adds remarks on stderr, unless the JSON carries them.
    pub fn aside(&self, remarks: impl FnOnce(&mut Text) -> io::Result<()>) {
        if !self.json {
            let _ = remarks(&mut Text::new(self.console, Stream::Stderr));
        }
    }
}

pub struct Text {
    out: BufWriter<Box<dyn Write>>,
    is_terminal: bool,
    colour: bool,
    has_sections: bool,
}

impl Text {
    fn new(console: Console, stream: Stream) -> Self {
        let (stream, is_terminal) = (console.open(stream), console.is_terminal(stream));
        let colour = is_terminal && variable("NO_COLOR").is_none() && variable("TERM").as_deref() != Some("dumb");
        Text { out: BufWriter::with_capacity(64 * 1024, stream), is_terminal, colour, has_sections: false }
    }

    pub fn line(&mut self, line: impl Display) -> io::Result<()> {
        self.styled(Style::new(), line)
    }

    pub fn blank(&mut self) -> io::Result<()> {
        writeln!(self.out)
    }

    pub fn field(&mut self, name: &str, value: impl Display) -> io::Result<()> {
        self.line(format_args!("{name}: {value}"))
    }

    pub fn optional_field(&mut self, name: &str, value: Option<impl Display>) -> io::Result<()> {
        value.map_or(Ok(()), |value| self.field(name, value))
    }

    pub fn heading(&mut self, line: impl Display) -> io::Result<()> {
        self.styled(HEADING, line)
    }

    fn styled(&mut self, style: Style, line: impl Display) -> io::Result<()> {
        let style = if self.colour { style } else { Style::new() };
        writeln!(self.out, "{style}{}{style:#}", printable(&line.to_string()))
    }

    /// Someone's text: exact down a pipe, escaped on a terminal.
    pub fn verbatim(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.is_terminal { self.out.write_all(printable_lines(bytes).as_bytes()) } else { self.out.write_all(bytes) }
    }

    /// Left-aligned columns, two spaces apart.
    pub fn table<const N: usize>(
        &mut self,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> io::Result<()> {
        let escaped =
            |cell: String| if cell.bytes().all(|b| matches!(b, b' '..=b'~')) { cell } else { printable(&cell).into() };
        let rows: Vec<_> = std::iter::once(header.map(String::from)).chain(rows).map(|row| row.map(escaped)).collect();
        let widths: [usize; N] =
            std::array::from_fn(|i| rows.iter().map(|row| row[i].chars().count()).max().unwrap_or(0) + 2);
        let mut line = String::new();
        for (index, row) in rows.iter().enumerate() {
            line.clear();
            for (cell, width) in row[..N - 1].iter().zip(widths) {
                line.push_str(cell);
                line.extend(std::iter::repeat_n(' ', width - cell.chars().count()));
            }
            line.push_str(&row[N - 1]);
            if index == 0 { self.styled(TABLE_HEADER, &line)? } else { writeln!(self.out, "{line}")? }
        }
        Ok(())
    }

    /// As in the file, so that no body can pass for a heading here either.
    pub fn sections(&mut self, sections: &Sections) -> io::Result<()> {
        sections.iter().try_for_each(|section| self.section(&*section.map_err(io::Error::other)?))
    }

    fn section(&mut self, section: &Section) -> io::Result<()> {
        if std::mem::replace(&mut self.has_sections, true) {
            self.blank()?;
        }
        let head = section.head.to_string();
        if self.is_terminal {
            head.split_terminator('\n').zip([HEADING, META]).try_for_each(|(line, style)| self.styled(style, line))?;
        } else {
            self.out.write_all(head.as_bytes())?;
        }
        self.blank()?;
        self.verbatim(&section.stored_body())
    }
}
