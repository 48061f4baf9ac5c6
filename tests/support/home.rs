//! A user who has just installed the binary: an empty home, and an environment built from nothing.

use super::{process, until};
use nix::sys::signal::{Signal, kill};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::os::unix::{fs::symlink, process::CommandExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;
use std::{fmt, fs};

pub(super) const QUICK_REST: Duration = Duration::from_millis(100);

/// Kills every process that was started in it when dropped.
pub struct Home {
    folder: tempfile::TempDir,
    variables: RefCell<BTreeMap<String, String>>,
    config: RefCell<BTreeMap<String, String>>,
    posts: Cell<u32>,
    obeys_permissions: Cell<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

#[derive(Clone, Debug)]
pub struct Pad(pub String);

impl Home {
    /// With a store, and short waits before a wake.
    pub fn new() -> Self {
        let home = Self::with_default_timings();
        for key in ["timings.rest", "timings.key_quiet"] {
            home.set(key, format!("{QUICK_REST:?}"));
        }
        home.sh("scratchpad pad list").ok();
        home
    }

    /// Too long for a socket, at over 200 bytes.
    pub fn with_a_long_store_path() -> Self {
        let home = Self::new();
        let long = home.path(&"d".repeat(200));
        fs::rename(home.path(".scratchpad"), &long).unwrap();
        home.export("SCRATCHPAD_DIR", long.display());
        home
    }

    pub fn with_default_timings() -> Self {
        // Not TMPDIR, whose length would decide where sockets go.
        let folder = tempfile::Builder::new().prefix("sp").tempdir_in("/tmp").unwrap();
        let (variables, config, posts, obeys_permissions) = Default::default();
        let home = Self { folder, variables, config, posts, obeys_permissions };
        fs::create_dir(home.path("bin")).unwrap();
        symlink(env!("CARGO_BIN_EXE_scratchpad"), home.path("bin/scratchpad")).unwrap();
        home.export("HOME", home.root().display());
        home.export("PATH", format!("{}:/usr/bin:/bin", home.path("bin").display()));
        home.export("SHELL", "/bin/sh");
        home.export("TERM", "xterm-256color");
        home.export("LANG", "C.UTF-8");
        home
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), contents).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, relative: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(relative)).unwrap_or_default()).into()
    }

    #[track_caller]
    pub fn await_file(&self, relative: &str, part: &str) -> String {
        until(&format!("{part:?} in {relative}"), || self.read(relative), |text| text.contains(part))
    }

    /// The pid that a script wrote with `echo $$ > FILE`.
    #[track_caller]
    pub fn pid_in(&self, relative: &str) -> u32 {
        self.await_file(relative, "\n").trim().parse().unwrap()
    }

    pub fn export(&self, name: &str, value: impl ToString) {
        self.variables.borrow_mut().insert(name.into(), value.to_string());
    }

    /// Sets a dotted key of the user's `config.toml`.
    pub fn set(&self, key: &str, value: impl Into<toml_edit::Value>) {
        let mut config = self.config.borrow_mut();
        config.insert(key.into(), value.into().to_string());
        let lines: String = config.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
        self.write(".config/scratchpad/config.toml", lines);
    }

    /// Puts a program from the test's own PATH on the home's.
    #[track_caller]
    pub fn provide(&self, program: &str) {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let found = std::env::split_paths(&folders).map(|folder| folder.join(program)).find(|path| path.is_file());
        symlink(found.unwrap_or_else(|| panic!("{program} is not on PATH")), self.path("bin").join(program)).unwrap();
    }

    /// From now on, file permissions bind its commands even if they run as root.
    pub fn obey_permissions(&self) {
        self.obeys_permissions.set(true);
    }

    pub fn command(&self, script: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]).env_clear().envs(self.variables.borrow().iter());
        command.current_dir(self.root()).stdin(Stdio::null());
        if self.obeys_permissions.get() {
            // SAFETY: it makes only system calls.
            unsafe { command.pre_exec(drop_permission_overrides) };
        }
        command
    }

    pub fn sh(&self, script: &str) -> Ran {
        self.command(script).output().unwrap().into()
    }

    /// A new pad whose §1, by `lead`, has been read by `me`.
    pub fn pad(&self) -> Pad {
        let created = self.sh("scratchpad pad create --as lead --title Plan --json 'The plan.'").json();
        let pad = Pad(created["ref"].as_str().unwrap().into());
        self.sh(&format!("scratchpad pad read {pad} --as me")).ok();
        pad
    }

    pub fn post(&self, pad: &Pad) {
        self.post_with(pad, "");
    }

    /// Posts as `peer1`, then `peer2` and so on, so that the turn rule never refuses.
    pub fn post_with(&self, pad: &Pad, options: &str) {
        self.posts.set(self.posts.get() + 1);
        self.sh(&format!("scratchpad pad post {pad} --as peer{} --title News {options} Text", self.posts.get())).ok();
    }

    pub fn relays(&self) -> Vec<Value> {
        serde_json::from_value(self.sh("scratchpad relay --json").json()).unwrap()
    }

    /// Waits until `relay --json` says this of the named relay.
    #[track_caller]
    pub fn await_relay(&self, name: &str, what: &str, will_do: impl Fn(&Value) -> bool) -> Value {
        let look = || self.relays().into_iter().find(|relay| relay["name"] == name).unwrap_or_default();
        until(what, look, |relay| !relay.is_null() && will_do(relay))
    }

    /// What relays keep in the default store and in the user's state folder while they run.
    pub fn relay_files(&self) -> Vec<PathBuf> {
        let folders = [".scratchpad/relays", ".local/state/scratchpad/run"].map(|path| fs::read_dir(self.path(path)));
        folders.into_iter().flatten().flatten().map(|entry| entry.unwrap().path()).collect()
    }

    #[track_caller]
    pub fn assert_no_relay_files(&self) {
        assert_eq!(self.relay_files(), Vec::<PathBuf>::new());
    }

    pub fn processes(&self) -> Vec<u32> {
        process::with_environment(&format!("HOME={}", self.root().display()))
    }

    /// As a power cut would: nothing gets to clean up.
    pub fn kill_everything(&self) {
        while let pids @ [_, ..] = &self.processes()[..] {
            for signal in [Signal::SIGSTOP, Signal::SIGKILL] {
                pids.iter().for_each(|pid| _ = kill(nix::unistd::Pid::from_raw(*pid as i32), signal));
            }
        }
    }
}

/// The calls fail for an ordinary user, who has nothing to drop.
fn drop_permission_overrides() -> std::io::Result<()> {
    const CAP_DAC_OVERRIDE: u64 = 1;
    const CAP_DAC_READ_SEARCH: u64 = 2;
    for capability in [CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH] {
        // SAFETY: this `prctl` takes no pointer.
        unsafe { nix::libc::prctl(nix::libc::PR_CAPBSET_DROP, capability) };
    }
    Ok(())
}

impl Drop for Home {
    fn drop(&mut self) {
        self.kill_everything();
        if std::thread::panicking() {
            let log = self.read(".scratchpad/relay.log");
            eprintln!("the end of relay.log:\n{}", &log[log.ceil_char_boundary(log.len().saturating_sub(6000))..]);
        }
    }
}

impl Ran {
    /// The output of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.out
    }

    /// The error output of a command that must have ended with this code.
    #[track_caller]
    pub fn exits(self, code: i32) -> String {
        assert_eq!(self.code, Some(code), "{self:?}");
        self.err
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
    }
}

impl fmt::Display for Pad {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}
