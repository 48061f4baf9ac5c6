//! `relay restart` for an agent whose relay has gone.

use crate::cli::output::note;
use crate::control::{self, fleet::launches::Launch};
use crate::error::{Error, Result};
use crate::store::{Store, locate::DIR_VARIABLE};
use std::process::{Command, Stdio};

/// `None` if the name was never launched here, or now runs on another machine.
pub fn candidate(store: &Store, name: &str) -> Option<Launch> {
    let is_running = || control::survey(store).iter().any(|relay| relay.status.name.as_deref() == Some(name));
    Launch::named(store, name).filter(|_| !is_running())
}

pub fn run(store: &Store, launch: &Launch) -> Result<()> {
    let Launch { name, record } = launch;
    if launch.is_from_team_file() {
        return Err(Error::plain(format!("no relay runs for {name}; `scratchpad up` starts it from its team file")));
    }
    let mut exec = Command::new(crate::sys::spawn::own_program()?);
    exec.args(["exec", "--detach", "--resume", "--name", name]);
    exec.args(record.launched_on.first().map(|(_, author)| format!("--as={author}"))).arg("--").args(&record.command);
    exec.current_dir(&record.folder).env("PWD", &record.folder).env(DIR_VARIABLE, store.location());
    let started = exec.stdout(Stdio::null()).status();
    if !started
        .map_err(|cause| Error::io(format_args!("cannot start in {}", record.folder.display()), cause))?
        .success()
    {
        return Err(Error::plain(format!("{name} could not be started again")));
    }
    note(format_args!("its relay had gone, so {name} now runs detached, with this shell's environment"));
    Ok(())
}
