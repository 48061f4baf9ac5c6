use super::{VARIABLES, ZONE_VARIABLE};
use crate::cli::operator::TEAM_PAD_VARIABLE;
use crate::cli::{Cli, Global};
use crate::control::ssh::far_end::{self, CALLER_VARIABLE, Incoming};
use crate::control::{self, RELAY_VARIABLE};
use crate::error::{Error, Result};
use crate::store::Store;
use crate::store::locate::{DIR_VARIABLE, expand};
use clap::Parser;
use scratchpad_proto::ssh::{Caller, FromStore, Job, ToStore};
use std::ffi::OsString;
use std::io::IsTerminal;
use std::os::unix::{ffi::OsStringExt, process::CommandExt};
use std::path::Path;
use std::process::{Command, ExitCode};

/// Serve a store to another machine; ssh runs this
///
/// It speaks frames on stdin and stdout, and runs only the pad, project, rules, inbox, say, ask and operator commands. With
/// --dir it serves that store and no other, which makes it fit for a forced command in authorized_keys.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  echo \"restrict,command=\\\"scratchpad remote --dir /srv/pads\\\" $(cat laptop.pub)\" >> ~/.ssh/authorized_keys")]
pub struct Remote {}

impl Remote {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        if std::io::stdin().is_terminal() {
            return Err(Error::plain("this command is for ssh to run; see scratchpad-ssh(7)"));
        }
        Ok(match serve(global.dir.as_deref()) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                far_end::send(&FromStore::Refused(error.to_string())).map_or(ExitCode::FAILURE, |()| ExitCode::FAILURE)
            }
        })
    }
}

fn broken(cause: std::io::Error) -> Error {
    Error::io("the session broke off", cause)
}

fn serve(only: Option<&Path>) -> Result<()> {
    let mut incoming = Incoming::default();
    let ToStore::Open { path, job } = incoming.next_frame().map_err(broken)? else {
        return Err(Error::plain("a session starts by naming its store"));
    };
    let asked = expand(Path::new(&path))?;
    if let Some(only) = only.map(expand).transpose()?.filter(|only| *only != asked) {
        return Err(Error::plain(format!("this key is only for the store {}", only.display())));
    }
    let store = Store::open(Some(&asked))?;
    match job {
        Job::Command { arguments, variables, caller } => Err(become_command(&store, arguments, variables, &caller)?),
        Job::Link { wake_for } => crate::relay::stand_in::run(store, wake_for.parse()?, incoming),
        Job::Fleet { done_since, follow } => control::fleet::remote::serve(&store, done_since, follow, incoming),
        Job::Relays => {
            let here = || Some(control::machine_name());
            let relays = control::survey(&store).into_iter().map(|relay| {
                FromStore::Relay(Box::new(scratchpad_proto::Status {
                    machine: relay.status.machine.clone().or_else(here),
                    ..relay.status
                }))
            });
            [FromStore::Opened].into_iter().chain(relays).try_for_each(|frame| far_end::send(&frame)).map_err(broken)
        }
    }
}

/// Returns only if that failed.
fn become_command(
    store: &Store,
    arguments: Vec<Vec<u8>>,
    variables: Vec<(String, String)>,
    caller: &Caller,
) -> Result<Error> {
    let arguments: Vec<_> = arguments.into_iter().map(OsString::from_vec).collect();
    let parsed = Cli::try_parse_from([OsString::from("scratchpad")].iter().chain(&arguments)).map_err(|_| {
        Error::plain("its scratchpad does not take this command line; install the same version on both machines")
    })?;
    if parsed.global.dir.is_some() || !parsed.command.is_served() {
        return Err(Error::plain(
            "only pad, project, rules, inbox, say, ask and operator commands are served, and without --dir",
        ));
    }
    let mut command = Command::new(crate::sys::spawn::own_program()?);
    for name in VARIABLES.iter().chain(&[RELAY_VARIABLE, TEAM_PAD_VARIABLE]) {
        command.env_remove(name);
    }
    let is_zone = |value: &str| jiff::tz::TimeZone::get(value).is_ok();
    command.envs(variables.into_iter().filter(|(name, value)| {
        VARIABLES.contains(&name.as_str()) || name == TEAM_PAD_VARIABLE || name == ZONE_VARIABLE && is_zone(value)
    }));
    command.args(arguments).env(DIR_VARIABLE, store.root()).env(CALLER_VARIABLE, serde_json::json!(caller).to_string());
    far_end::send(&FromStore::Opened).map_err(broken)?;
    Ok(Error::io("cannot run the command", command.exec()))
}
