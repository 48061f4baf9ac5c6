//! A user's HOME, with nothing inherited from the environment of the tests.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub struct Home {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
}

impl Home {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { root: folder.path().canonicalize().unwrap(), _folder: folder }
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Puts a shell script on the PATH. A child writes it: a descriptor of ours could leak into another test's fork,
    /// and a file that is open for writing cannot be run.
    pub fn program(&self, name: &str, script: &str) {
        let source = self.write(&format!("bin/{name}.source"), format!("#!/bin/sh\n{script}\n"));
        assert!(Command::new("cp").arg(&source).arg(source.with_extension("")).status().unwrap().success());
        fs::set_permissions(source.with_extension(""), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_scratchpad"));
        command.args(arguments).env_clear().env("HOME", &self.root).current_dir(&self.root).stdin(Stdio::null());
        command.env("PATH", format!("{}/bin:/usr/bin:/bin", self.root.display()));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    pub fn ok(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn error(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// Every file, relative to HOME and sorted.
    pub fn files(&self) -> Vec<String> {
        let all = glob::glob(&format!("{}/**/*", self.root.display())).unwrap().flatten();
        let relative = |path: &Path| path.strip_prefix(&self.root).unwrap().display().to_string();
        let mut files: Vec<_> = all.filter(|path| path.is_file()).map(|path| relative(&path)).collect();
        files.sort();
        files
    }
}
