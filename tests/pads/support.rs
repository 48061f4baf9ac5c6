use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use scratchpad::store::Store;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_scratchpad");

/// A home folder of its own, so that the default store is a fresh one.
pub struct Home(TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran { code: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.out
    }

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
pub fn until(mut reached: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !reached() {
        assert!(Instant::now() < deadline, "the state was never reached");
        std::thread::sleep(Duration::from_millis(1));
    }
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
        Home(TempDir::new().unwrap())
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
        self.0.path()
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
        let mut command = Command::new(program);
        command.env_clear().env("HOME", self.path()).current_dir(self.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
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
        run(self.program("/bin/sh").args(["-c", &format!("ulimit -f 1; exec \"$0\" {line}"), BINARY]))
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
