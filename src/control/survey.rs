//! Finding the running relays and asking them things.

use super::connection::Connection;
use super::files::RelayFiles;
use crate::error::{Error, Result};
use crate::pad::join;
use crate::store::Store;
use scratchpad_proto::{Reply, Request, Status};
use serde::{Serialize, Serializer};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// For all relays together, so that hung ones do not add up.
pub(super) const SURVEY_PATIENCE: Duration = Duration::from_millis(500);
/// Long enough for an agent to be ended firmly and started again.
const ORDER_PATIENCE: Duration = Duration::from_secs(15);

#[derive(Clone, Debug, PartialEq)]
pub struct RelayInfo {
    pub status: Status,
    /// `None` on another machine.
    pub socket: Option<PathBuf>,
    /// Why the relay gave no answer. The rest is then what it last wrote down.
    pub problem: Option<String>,
}

impl Serialize for RelayInfo {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            #[serde(flatten)]
            status: &'a Status,
            held: Option<String>,
            socket: &'a Option<PathBuf>,
            problem: &'a Option<String>,
        }
        let RelayInfo { status, socket, problem } = self;
        Json { status, held: super::words::hold(status), socket, problem }.serialize(serializer)
    }
}

/// What each running relay says of itself now. Those of other machines say what they last sent.
pub fn survey(store: &Store) -> Vec<RelayInfo> {
    let info = |(files, status, problem): (RelayFiles, Status, _)| match status.machine {
        None => RelayInfo { status, socket: Some(files.socket()), problem },
        Some(_) => RelayInfo { status, socket: None, problem: None },
    };
    let here = answers(store).into_iter().map(info);
    here.chain(elsewhere(store).into_iter().map(|status| RelayInfo { status, socket: None, problem: None })).collect()
}

/// The relays that a remote store knows of, less this machine's. If it cannot be reached, those say so themselves.
pub(super) fn elsewhere(store: &Store) -> Vec<Status> {
    let mut relays = store.remote().and_then(|_| super::ssh::call::relays(store).ok()).unwrap_or_default();
    if !relays.is_empty() {
        let (here, machine) = (RelayFiles::live(store), Some(super::machine_name()));
        relays.retain(|status| status.machine != machine || !here.iter().any(|files| files.pid() == status.pid));
    }
    relays
}

/// This machine's relays, for choosing which to act on. Those that answered come first: the rest may be forged.
pub fn asked(store: &Store) -> Vec<(RelayFiles, Status)> {
    let mut here: Vec<_> = answers(store).into_iter().filter(|(_, status, _)| status.machine.is_none()).collect();
    here.sort_by_key(|(.., problem)| problem.is_some());
    here.into_iter().map(|(files, status, _)| (files, status)).collect()
}

pub(super) fn answers(store: &Store) -> Vec<(RelayFiles, Status, Option<String>)> {
    let mut relays = Vec::new();
    for all_files in RelayFiles::live(store).chunks(crate::sys::limits::room_for_connections()) {
        let asked: Vec<_> = all_files.iter().map(|files| open_with(files, &Request::Status)).collect();
        let deadline = Instant::now() + SURVEY_PATIENCE;
        for (files, asked) in all_files.iter().zip(asked) {
            let (status, problem) = match asked.and_then(|mut connection| connection.receive(deadline)) {
                Ok(Reply::Status(status)) => (*status, None),
                _ if !files.is_alive() => continue,
                // A sandbox that refuses sockets is no fault of the relay's.
                answer => (
                    files.published().unwrap_or(Status { pid: files.pid(), ..Status::default() }),
                    answer
                        .err()
                        .filter(|error| error.kind() != ErrorKind::PermissionDenied)
                        .map(|error| error.to_string()),
                ),
            };
            relays.push((files.clone(), status, problem));
        }
    }
    relays
}

/// What each running relay last wrote down. It needs no socket and never waits.
pub fn published(store: &Store) -> Vec<(RelayFiles, Status)> {
    RelayFiles::live(store).into_iter().filter_map(|files| files.published().map(|status| (files, status))).collect()
}

pub fn named(store: &Store, name: &str) -> Option<(RelayFiles, Status)> {
    published(store).into_iter().find(|(_, status)| status.name.as_deref() == Some(name) && status.machine.is_none())
}

/// The running relay with this name or pid.
pub fn find(store: &Store, name: &str) -> Result<RelayFiles> {
    let relays = asked(store);
    let is_meant = |status: &Status| is_called(status, name);
    let found = relays.iter().find(|(_, status)| is_meant(status));
    found.map(|(files, _)| files.clone()).ok_or_else(|| {
        if let Some(machine) =
            survey(store).into_iter().find(|relay| is_meant(&relay.status)).and_then(|relay| relay.status.machine)
        {
            return Error::plain(format!("{name} runs on {machine}, and can be operated only there"));
        }
        let running = relays.iter().map(|(files, status)| status.name.clone().unwrap_or(files.pid().to_string()));
        no_such_relay(name, running)
    })
}

pub fn is_called(status: &Status, name_or_pid: &str) -> bool {
    status.name.as_deref() == Some(name_or_pid) || name_or_pid.parse() == Ok(status.pid)
}

pub fn no_such_relay(name: &str, running: impl Iterator<Item = String>) -> Error {
    let running = Some(join(running, ", ")).filter(|list| !list.is_empty()).unwrap_or("none".into());
    Error::plain(format!("no relay has the name or pid {name:?}; running on this store: {running}"))
}

/// Sends one request and waits for the first reply.
pub fn ask(files: &RelayFiles, request: &Request) -> Result<(Reply, Connection)> {
    let answered = open_with(files, request)
        .and_then(|mut connection| Ok((connection.receive(Instant::now() + ORDER_PATIENCE)?, connection)));
    answered.map_err(|error| Error::io(format_args!("relay {}", files.pid()), error))
}

pub(super) fn open_with(files: &RelayFiles, request: &Request) -> io::Result<Connection> {
    let mut connection = Connection::open(&files.socket())?;
    connection.send(request)?;
    Ok(connection)
}
