//! The list on a terminal: its keys, and the way to an agent and back.

use super::draw;
use super::entries::{self, Entry, Identity};
use crate::cli::agents::relay::{attach::attach, refuse_agents};
use crate::control::fleet::{LATELY, Picture, Subscription};
use crate::control::{self, unix_time, unix_time_ms};
use crate::error::{Error, Result};
use crate::store::Store;
use crate::sys::stdio::Stream;
use crate::sys::tty::RawMode;
use crate::term::keys::{Keys, Unit};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::widgets::TableState;
use scratchpad_proto::{Life, Reply, Request};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
use signal_hook::iterator::{backend::SignalDelivery, exfiltrator::SignalOnly};
use std::io::{self, BufWriter, ErrorKind, Read, Stdout, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::process::ExitCode;
use std::time::{Duration, Instant};

const CTRL_C: &[u8] = b"\x03";

/// The alternate screen, in raw mode. Dropping it gives the terminal back as it was.
struct Display {
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    _raw: RawMode,
}

impl Display {
    fn open() -> io::Result<Self> {
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::new(io::stdout())))?;
        let mut display = Self { terminal, _raw: RawMode::enter()? };
        display.terminal.backend_mut().write_all(b"\x1b[?1049h\x1b[2J")?;
        Ok(display)
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        let _ = self.terminal.backend_mut().write_all(b"\x1b[?1049l");
        if self.terminal.show_cursor().is_err() {
            // The terminal is gone. ratatui would try again, and panic when it cannot print its complaint.
            std::process::exit(1);
        }
    }
}

/// What lies over the list until the next key.
enum Cover {
    Remark(String),
    Screen { name: String, text: String },
}

struct List {
    picture: Picture,
    entries: Vec<Entry>,
    table: TableState,
    /// Until the operator chooses, the choice stays on the worst entry.
    chosen: Option<Identity>,
    cover: Option<Cover>,
    /// Closed while an agent has the terminal.
    display: Option<Display>,
}

pub fn run(store: &Store) -> Result<ExitCode> {
    let (mut subscription, present) = Subscription::start(store, Some(unix_time() - LATELY.as_secs()))?;
    let (reader, writer) = UnixStream::pair().map_err(unusable)?;
    let signals = SignalDelivery::with_pipe(reader, writer, SignalOnly, [SIGWINCH, SIGHUP, SIGINT, SIGQUIT, SIGTERM]);
    let (mut signals, mut keyboard) = (signals.map_err(unusable)?, Keyboard::open().map_err(unusable)?);
    let (picture, table) = (Picture::of(store, present), TableState::new());
    let mut list = List { picture, entries: Vec::new(), table, chosen: None, cover: None, display: None };
    loop {
        let stale_at = list.draw().map_err(unusable)?;
        let updates = subscription.next(&[keyboard.stream.as_fd(), signals.get_read().as_fd()], stale_at)?;
        list.picture.apply(updates);
        let is_ended = signals.pending().any(|signal| signal != SIGWINCH);
        if is_ended || !keyboard.keys().is_some_and(|keys| keys.iter().all(|key| list.press(key))) {
            return Ok(ExitCode::SUCCESS);
        }
    }
}

fn unusable(cause: io::Error) -> Error {
    Error::io("cannot use the terminal", cause)
}

impl List {
    /// Returns when an age that is in view will change.
    fn draw(&mut self) -> io::Result<Option<Instant>> {
        let (entries, summary) = entries::of(&self.picture);
        let place = |is_it: &dyn Fn(&Identity) -> bool| entries.iter().position(|entry| is_it(&entry.identity));
        let index = self.chosen.as_ref().map_or(Some(0), |chosen| {
            let same_agent = || place(&|it| it.member.is_some() && it.member == chosen.member);
            place(&|it| it == chosen).or_else(same_agent).or(self.table.selected())
        });
        self.table.select(entries.len().checked_sub(1).map(|last| index.unwrap_or(0).min(last)));
        self.entries = entries;

        let display = self.display.take().map_or_else(Display::open, Ok)?;
        let mut in_view = 0..0;
        self.display.insert(display).terminal.draw(|frame| match &self.cover {
            Some(Cover::Screen { name, text }) => draw::screen(frame, name, text),
            Some(Cover::Remark(remark)) => {
                in_view = draw::list(frame, &self.entries, &summary, Some(remark), &mut self.table)
            }
            None => in_view = draw::list(frame, &self.entries, &summary, None, &mut self.table),
        })?;
        let stale_at = self.entries.get(in_view).into_iter().flatten().filter_map(|entry| entry.stale_at).min();
        let left = stale_at.map(|at| Duration::from_millis(at.saturating_mul(1000).saturating_sub(unix_time_ms())));
        Ok(left.and_then(|left| Instant::now().checked_add(left)))
    }

    /// False for a key that quits.
    fn press(&mut self, key: &[u8]) -> bool {
        if matches!(self.cover.take(), Some(Cover::Screen { .. })) {
            return key != CTRL_C;
        }
        let index = self.table.selected().unwrap_or(0);
        match key {
            b"q" | CTRL_C => return false,
            b"k" | b"\x1b[A" | b"\x1bOA" => self.choose(index.saturating_sub(1)),
            b"j" | b"\x1b[B" | b"\x1bOB" => self.choose(index + 1),
            b"\r" | b"\n" => {
                self.choose(index);
                self.cover = self.visit(index).unwrap_or_else(|error| Some(Cover::Remark(error.to_string())));
            }
            _ => {}
        }
        true
    }

    fn choose(&mut self, index: usize) {
        if let Some(entry) = self.entries.get(index) {
            self.chosen = Some(entry.identity.clone());
            self.table.select(Some(index));
        }
    }

    /// Attaches to an entry's agent, or else gets its screen.
    fn visit(&mut self, index: usize) -> Result<Option<Cover>> {
        let Some(entry) = self.entries.get(index) else { return Ok(None) };
        let member = entry.identity.member.as_ref().and_then(|id| self.picture.member(id));
        let Some(member) = member.filter(|member| !member.is_gone()) else {
            return Ok(Some(Cover::Remark(format!("no agent runs for {}. {}", entry.subject, entry.command))));
        };
        let files = member.files.as_ref();
        let files = files.ok_or_else(|| Error::plain("it runs on another machine, and can be operated only there"))?;
        if let Life::Silent(why) = &member.life {
            return Err(Error::plain(format!("its relay: {why}. {}", entry.command)));
        }
        if member.can_be_attached() && refuse_agents().is_ok() {
            self.display = None;
            return attach(files).map(|why| Some(Cover::Remark(format!("{}: {why}", member.target()))));
        }
        Ok(match control::ask(files, &Request::Screen)?.0 {
            Reply::Screen(text) => Some(Cover::Screen { name: member.target(), text }),
            _ => None,
        })
    }
}

/// Cuts the terminal's input into keys, however the reads divide it.
struct Keyboard {
    stream: Stream,
    parser: Keys,
    unfinished: Vec<u8>,
}

impl Keyboard {
    fn open() -> io::Result<Self> {
        Ok(Self { stream: Stream::input()?, parser: Keys::default(), unfinished: Vec::new() })
    }

    /// Never blocks. `None` once the terminal is gone.
    fn keys(&mut self) -> Option<Vec<Vec<u8>>> {
        let (mut buffer, mut keys, now) = ([0; 256], Vec::new(), Instant::now());
        let count = match self.stream.read(&mut buffer) {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => 0,
            read => read.ok().filter(|count| *count > 0)?,
        };
        self.parser.expire(now);
        for &byte in &buffer[..count] {
            if self.parser.between_units() {
                self.unfinished.clear();
            }
            self.unfinished.push(byte);
            self.parser.feed(&[byte], now, |unit| {
                keys.extend(matches!(unit, Unit::Key(_)).then(|| self.unfinished.clone()));
            });
        }
        Some(keys)
    }
}
