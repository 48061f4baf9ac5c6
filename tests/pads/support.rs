//! Shorthands for pad commands, on top of the shared home.

#[path = "../support/mod.rs"]
mod shared;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use scratchpad::store::Store;
use serde_json::{Value, json};

pub use shared::Ran;

pub const BINARY: &str = env!("CARGO_BIN_EXE_scratchpad");

pub struct Home {
    /// Behind a lock, since some tests run commands from several threads.
    shared: Mutex<shared::Home>,
    path: PathBuf,
}

impl Ran {
    /// Asserts a failure whose message contains `text`, and returns the message.
    #[track_caller]
    pub fn fails(self, text: &str) -> String {
        assert!(self.code == Some(1) && self.err.contains("error: ") && self.err.contains(text), "{text}: {self:?}");
        self.err
    }
}

pub fn run(command: &mut Command) -> Ran {
    command.output().unwrap().into()
}

pub fn finish(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

/// For a state that raises no event.
#[track_caller]
pub fn until(reached: impl FnMut() -> bool) {
    shared::until("the state", reached, |reached| *reached);
}

pub fn field(output: &str, name: &str) -> String {
    output.lines().find_map(|line| line.strip_prefix(&format!("{name}: "))).unwrap_or_else(|| panic!("{output}")).into()
}

/// The values of `key` in a JSON array of objects.
pub fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().into_iter().flatten().map(|row| row[key].clone()).collect()
}

pub fn sample_dir() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pads/sample")
}

impl Home {
    pub fn empty() -> Home {
        let shared = shared::Home::with_default_timings();
        Home { path: shared.root().into(), shared: Mutex::new(shared) }
    }

    pub fn new() -> Home {
        Home::with_config(json!({}))
    }

    pub fn with_config(config: Value) -> Home {
        let home = Home::empty();
        Store::init(&home.root(), None, None).unwrap();
        fs::write(home.root().join("scratchpad.config.json"), config.to_string()).unwrap();
        home
    }

    /// A copy of the store that the Go scratchpad wrote.
    pub fn sample() -> Home {
        let home = Home::empty();
        run(Command::new("cp").arg("-R").arg(sample_dir().join("store")).arg(home.root())).ok();
        home
    }

    /// A store with one pad, opened by `a`.
    pub fn with_pad() -> (Home, String) {
        let home = Home::new();
        let pad = home.create();
        (home, pad)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn root(&self) -> PathBuf {
        self.path().join(".scratchpad")
    }

    pub fn store(&self) -> Store {
        Store::open(Some(&self.root())).unwrap()
    }

    pub fn file(&self, pad: &str) -> PathBuf {
        self.store().pad_path(&pad.parse().unwrap())
    }

    pub fn text(&self, pad: &str) -> String {
        fs::read_to_string(self.file(pad)).unwrap()
    }

    pub fn edit(&self, pad: &str, change: impl FnOnce(String) -> String) {
        fs::write(self.file(pad), change(self.text(pad))).unwrap();
    }

    /// Saves the way most editors do: to a new file, which then takes the name.
    pub fn save_by_rename(&self, pad: &str, text: &str) {
        let saved = self.path().join("saved");
        fs::write(&saved, text).unwrap();
        fs::rename(saved, self.file(pad)).unwrap();
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = self.shared.lock().unwrap().command(r#"exec "$0" "$@""#);
        command.arg(program).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        run(&mut self.command(line))
    }

    pub fn spawn(&self, line: &str) -> Child {
        self.command(line).spawn().unwrap()
    }

    pub fn pipe(&self, line: &str, input: &[u8]) -> Ran {
        let mut child = self.command(line).stdin(Stdio::piped()).spawn().unwrap();
        // An oversized body is refused before all of it is read.
        let _ = child.stdin.take().unwrap().write_all(input);
        finish(child)
    }

    /// Runs with files limited to one block, which fails a write as a full disk does.
    pub fn run_on_full_disk(&self, line: &str) -> Ran {
        self.shared.lock().unwrap().sh(&format!("ulimit -f 1; exec scratchpad {line}"))
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.run(line).ok()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    pub fn create(&self) -> String {
        field(&self.ok("pad create --as a --title Opening Hello."), "ref")
    }

    pub fn try_post(&self, pad: &str, author: &str, flags: &str) -> Ran {
        self.run(&format!("pad post {pad} --as {author} --title Title {flags} Body."))
    }

    #[track_caller]
    pub fn post(&self, pad: &str, author: &str, flags: &str) -> String {
        self.try_post(pad, author, flags).ok()
    }

    /// One key of each section that `pad read` returns.
    #[track_caller]
    pub fn read(&self, arguments: &str, key: &str) -> Value {
        column(&self.json(&format!("pad read {arguments}"))["sections"], key)
    }

    /// Starts a wait by `author`, and returns once it is running.
    pub fn start_wait(&self, pad: &str, author: &str, line: &str) -> Child {
        let child = self.spawn(&format!("{line} --as {author} --timeout 60s"));
        let store = self.store();
        until(|| store.is_waiting(&pad.parse().unwrap(), &author.parse().unwrap()));
        child
    }
}
