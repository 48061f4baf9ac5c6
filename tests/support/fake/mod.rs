//! A fake coding agent, less forgiving than a real one: any stray key presses something.
//!
//! It is the test binary itself, started through a link that has a plan beside it, so it is never out of date.

mod draw;
mod keys;
pub mod script;
mod system;

use draw::View;
use keys::Key;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, raise};
use script::{Do, Enter, Event, LOG, Launch, Layout, ORDERS, Overlay, PLAN};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{Read, Write, stdin, stdout};
use std::mem::take;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Command, Stdio, exit};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// For Gemini, an Enter this soon after a paste is part of it.
const PASTE_TAIL: Duration = Duration::from_millis(40);
const TICK_MS: u8 = 25;

#[ctor::ctor(unsafe)]
fn become_the_agent_if_linked() {
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let Ok(plan) = std::fs::read(program.with_file_name(PLAN)) else { return };
    let open = |name| File::options().read(true).append(true).open(program.with_file_name(name)).unwrap();
    let (layout, steps) = serde_json::from_slice(&plan).unwrap();
    Fake::new(layout, open(LOG)).run(steps, open(ORDERS))
}

struct Fake {
    view: View,
    log: Arc<File>,
    unparsed: Vec<u8>,
    /// Lines that go above the box at the next paint.
    said: Vec<String>,
    /// How far the cursor is below the top of what was painted last.
    cursor_row: usize,
    shown: String,
    pasted_at: Option<Instant>,
    quirks: Quirks,
}

#[derive(Default)]
struct Quirks {
    frozen: bool,
    lag: u64,
    deaf: bool,
    not_reading: bool,
    echo: bool,
    vi: bool,
    has_shell_mode: bool,
    enters: VecDeque<Enter>,
    before_paste: Vec<Do>,
    after_paste: Vec<Do>,
    after_enter: Vec<Do>,
    obey: Option<String>,
    stop_with: Option<Signal>,
}

impl Fake {
    fn new(layout: Layout, log: File) -> Self {
        let view = View {
            layout,
            columns: 0,
            text: String::new(),
            cursor_at_start: false,
            hint: if matches!(layout, Layout::Repl | Layout::Gutter | Layout::Bare) { "" } else { "Ask anything" }
                .into(),
            hint_style: "2".into(),
            mark_style: "0".into(),
            indent: 0,
            blinks: false,
            last_prompt: String::new(),
            overlay: None,
            in_turn: false,
            has_clock: false,
            focused: true,
            tick: 0,
        };
        let (unparsed, said, shown, quirks) = Default::default();
        Self { view, log: log.into(), unparsed, said, cursor_row: 0, shown, pasted_at: None, quirks }
    }

    fn run(mut self, first: Vec<Do>, mut orders: File) -> ! {
        let (mut resizes, notifier) = UnixStream::pair().unwrap();
        signal_hook::low_level::pipe::register(Signal::SIGWINCH as i32, notifier).unwrap();
        system::enter_raw_mode();
        let (pid, folder) = (std::process::id(), std::env::current_dir().unwrap());
        let (arguments, environment) = (std::env::args().skip(1).collect(), std::env::vars().collect());
        note(&self.log, Event::Started(Launch { pid, arguments, folder, environment }));
        self.measure();
        write("\x1b[?2004h\x1b[?1004h");
        self.follow(first);
        let (mut pending, mut buffer) = (Vec::new(), [0; 4096]);
        loop {
            self.paint();
            let (input, animated) = (stdin(), self.view.in_turn || self.view.has_clock || self.view.blinks);
            let mut fds = [orders.as_fd(), resizes.as_fd(), input.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            let watched = if self.quirks.not_reading { 2 } else { 3 };
            let _ = poll(&mut fds[..watched], if animated { TICK_MS.into() } else { PollTimeout::NONE });
            let [ordered, resized, typed] = fds.map(|fd| fd.any() == Some(true));
            self.view.tick += 1;
            if typed {
                let Ok(count @ 1..) = nix::unistd::read(input, &mut buffer) else { exit(0) };
                self.take_input(&buffer[..count]);
            } else if resized {
                let _ = resizes.read(&mut buffer);
                self.measure();
                self.redraw_all();
            } else if ordered {
                let count = orders.read(&mut buffer).unwrap();
                pending.extend_from_slice(&buffer[..count]);
                while let Some(end) = memchr::memchr(b'\n', &pending) {
                    let (order, steps) = serde_json::from_slice(pending.drain(..=end).as_slice()).unwrap();
                    self.follow(steps);
                    self.paint();
                    note(&self.log, Event::Done(order));
                }
            }
        }
    }

    fn measure(&mut self) {
        let size = system::size();
        self.view.columns = size[1].into();
        note(&self.log, Event::Size(size));
    }

    fn follow(&mut self, steps: Vec<Do>) {
        for step in steps {
            let (view, quirks) = (&mut self.view, &mut self.quirks);
            match step {
                Do::Open(overlay) => view.overlay = Some((overlay, String::new())),
                Do::Close => view.overlay = None,
                Do::Prefill(text) => (view.cursor_at_start, view.text) = (!text.is_empty(), text),
                Do::Hint(hint) => view.hint = hint,
                Do::HintStyle(style) => view.hint_style = style,
                Do::MarkStyle(style) => view.mark_style = style,
                Do::Indent(columns) => view.indent = columns,
                Do::ShellMode(on) => quirks.has_shell_mode = on,
                Do::Blink(on) => view.blinks = on,
                Do::Say(line) => self.said.push(line),
                Do::Turn(on) => view.in_turn = on,
                Do::Clock(on) => view.has_clock = on,
                Do::Painting(on) => quirks.frozen = !on,
                Do::Paint => self.paint(),
                Do::Sleep(ms) => std::thread::sleep(Duration::from_millis(ms)),
                Do::Lag(ms) => quirks.lag = ms,
                Do::Deaf(on) => quirks.deaf = on,
                Do::Reading(on) => quirks.not_reading = !on,
                Do::Echo(true) => quirks.echo = true,
                Do::Echo(false) => {
                    quirks.echo = false;
                    self.redraw_all();
                }
                Do::ViCommandMode(on) => quirks.vi = on,
                Do::Enters(fates) => quirks.enters = fates.into(),
                Do::BeforePaste(steps) => quirks.before_paste = steps,
                Do::AfterPaste(steps) => quirks.after_paste = steps,
                Do::AfterEnter(steps) => quirks.after_enter = steps,
                Do::Obey(script) => quirks.obey = Some(script),
                Do::Run(script) => self.spawn(script),
                Do::RefuseSockets => system::refuse_sockets(),
                Do::StopWith(signal) => quirks.stop_with = signal.try_into().ok(),
                Do::Write(text) => write(text),
                Do::Exit(code) => exit(code),
            }
        }
    }

    fn spawn(&self, script: String) {
        let log = self.log.clone();
        std::thread::spawn(move || {
            let output = Command::new("/bin/sh").args(["-c", &script]).stdin(Stdio::null()).output().unwrap();
            note(&log, Event::Ran(script, output.into()));
        });
    }

    fn take_input(&mut self, bytes: &[u8]) {
        note(&self.log, Event::Read(hex::encode(bytes)));
        if self.quirks.echo {
            write(bytes);
        } else if !self.quirks.deaf {
            self.unparsed.extend(bytes);
            while let Some((key, length)) = keys::first(&self.unparsed) {
                self.unparsed.drain(..length);
                self.take_key(key);
            }
            self.follow(vec![Do::Sleep(self.quirks.lag)]);
        }
    }

    fn take_key(&mut self, key: Key) {
        let (before, after) = match key {
            Key::Paste(_) => (take(&mut self.quirks.before_paste), take(&mut self.quirks.after_paste)),
            Key::Char('\r') => (Vec::new(), take(&mut self.quirks.after_enter)),
            _ => Default::default(),
        };
        self.follow(before);
        match (key, &mut self.view.overlay) {
            (Key::Report, _) | (Key::Paste(_), Some((Overlay::Menu | Overlay::Picker | Overlay::Quote, _))) => {}
            (Key::Focus(focused), _) => self.view.focused = focused,
            (Key::Char('\x1a'), _) => raise(self.quirks.stop_with.unwrap_or(Signal::SIGTSTP)).unwrap(),
            (Key::Char(c @ ('\x1b' | '\x03' | '\x15')), _) => self.press(format!("{c:?}")),
            (Key::Char('\r'), Some((Overlay::Twin, answer))) => {
                let answer = take(answer);
                self.view.overlay = None;
                self.said.push(format!("{}{answer}", self.view.mark().0));
                self.press(format!("answered {answer}"));
            }
            (key, Some((overlay @ (Overlay::Menu | Overlay::Picker | Overlay::Quote), _)))
            | (key @ Key::Char('\r'), Some((overlay, _))) => {
                let answer = format!("{overlay:?} got {key:?}");
                self.view.overlay = None;
                self.press(answer);
            }
            (key, Some((_, field))) => edit(field, key),
            (Key::Char('\r' | '\x7f'), None) if self.quirks.vi => {}
            (Key::Char(c), None) if self.quirks.vi => self.press(format!("vi command {c}")),
            (Key::Char('!'), None) if self.quirks.has_shell_mode && self.view.text.is_empty() => {
                self.view.mark_style = if self.view.mark_style == "0" { "33" } else { "0" }.into();
            }
            (Key::Char('\r'), None) => self.enter(),
            (key, None) => {
                self.pasted_at = matches!(key, Key::Paste(_)).then(Instant::now);
                self.view.cursor_at_start = false;
                edit(&mut self.view.text, key);
                if self.view.text.starts_with('!') || self.view.text.contains(['@', '$', '/']) {
                    self.press("a mode or a picker".into());
                }
            }
        }
        self.follow(after);
    }

    fn enter(&mut self) {
        let hasty = self.view.layout == Layout::Gemini && self.pasted_at.is_some_and(|at| at.elapsed() < PASTE_TAIL);
        match self.quirks.enters.pop_front().or(hasty.then_some(Enter::Newline)) {
            Some(Enter::Dropped) => {}
            Some(Enter::Newline) => self.view.text.push('\n'),
            None => {
                let prompt = take(&mut self.view.text);
                (self.view.cursor_at_start, self.view.last_prompt) = (false, prompt.clone());
                self.said.push(format!("{}{prompt}", self.view.mark().0));
                note(&self.log, Event::Submitted(prompt.clone()));
                if let (Some(then), Some((_, commands))) = (&self.quirks.obey, prompt.split_once("run: ")) {
                    self.spawn(format!("{}\n{then}", commands.trim_end_matches('\'')));
                }
            }
        }
    }

    fn press(&self, what: String) {
        note(&self.log, Event::Pressed(what));
    }

    fn redraw_all(&mut self) {
        if !self.quirks.frozen && !self.quirks.echo {
            write("\x1b[H\x1b[2J");
            (self.cursor_row, self.shown) = (0, String::new());
        }
    }

    fn paint(&mut self) {
        if self.quirks.echo {
            return;
        }
        let (frame, report) = (self.view.frame(), self.view.report());
        if self.quirks.frozen {
            self.shown.clear();
            return write(report);
        }
        let up = |rows: usize| if rows == 0 { String::new() } else { format!("\x1b[{rows}A") };
        let ((y, x), visibility) = (frame.cursor, if frame.cursor_shows { 'h' } else { 'l' });
        let (rows, back) = (frame.rows.join("\r\n"), up(frame.rows.len() - 1 - y));
        let body = format!("{report}{rows}{back}\x1b[{}G\x1b[?25{visibility}", x + 1);
        if body == self.shown && self.said.is_empty() {
            return;
        }
        let said: String = self.said.drain(..).map(|line| line + "\r\n").collect();
        let (open, close) = if self.view.layout == Layout::Codex { ("\x1b[?2026h", "\x1b[?2026l") } else { ("", "") };
        let whole = format!("{open}\r{}\x1b[J{said}{body}{close}", up(self.cursor_row));
        // In pieces that split sequences and characters.
        whole.as_bytes().chunks(97).for_each(write);
        (self.cursor_row, self.shown) = (y, body);
    }
}

fn edit(text: &mut String, key: Key) {
    match key {
        Key::Char('\x7f') => drop(text.pop()),
        Key::Char(c) => text.push(c),
        Key::Paste(pasted) => *text += &pasted,
        _ => {}
    }
}

fn write(bytes: impl AsRef<[u8]>) {
    stdout().write_all(bytes.as_ref()).and_then(|()| stdout().flush()).unwrap_or_else(|_| exit(0));
}

fn note(mut log: &File, event: Event) {
    log.write_all(format!("{}\n", serde_json::json!(event)).as_bytes()).unwrap();
}
