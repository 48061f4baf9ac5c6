//! Setting a relay's parts up.

use super::child::{AgentProcess, Child, Plan, Recording};
use super::detach::Caller;
use super::feed::Feed;
use super::frontend::{Frontend, Terminal};
use super::identity::Strangers;
use super::launch::{LaunchFolder, Launcher, Start};
use super::parts::Parts;
use super::port::{Port, Secret};
use super::publisher::{Presence, Publisher};
use super::router::Relay;
use super::signals;
use crate::control::files::MAIL;
use crate::control::record::{Declared, Joining, Record};
use crate::control::unix_time;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::pad::{Author, Selectors};
use crate::store::Store;
use crate::sys::pty::{self, LineSettings};
use crate::user_config::UserConfig;
use crate::wake::{Event, OnDemand, Outset, Policy, Session};
use mio::Poll;
use scratchpad_proto::{Size, Status};
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Instant;

/// For an agent that nobody is watching yet.
pub(super) const DETACHED_SIZE: Size = Size { rows: 40, columns: 120, ..pty::DEFAULT_SIZE };

pub struct Options {
    pub command: Vec<String>,
    pub name: Option<String>,
    /// The name that the agent posts under unless it gives another.
    pub author: Option<Author>,
    pub host: Option<Host>,
    pub plain: bool,
    pub log: bool,
    pub record: Option<PathBuf>,
    pub wake_for: Selectors,
    pub joins: Vec<Joining>,
    pub declared: Option<Declared>,
    /// How many failures in a row are answered with a restart.
    pub max_restarts: u32,
    pub on_demand: Option<OnDemand>,
    /// Each start on demand begins a new conversation.
    pub is_fresh: bool,
    /// An earlier launch to carry on from.
    pub earlier: Option<Record>,
}

pub(super) fn cannot_start(cause: io::Error) -> Error {
    Error::io("cannot start the relay", cause)
}

/// Runs the agent to its end. With a `caller` to report the start to, there is no terminal.
pub fn run(store: Store, options: Options, config: UserConfig, caller: Option<Caller>) -> Result<ExitStatus> {
    // A panic's message would land in the agent's screen.
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    let _log =
        options.log.then(|| super::log::start(&store).inspect_err(|error| eprintln!("warning: no log: {error}")));
    let mut relay = Relay::new(assemble(store, options, config, caller)?).map_err(cannot_start)?;
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| relay.run()));
    outcome
        .unwrap_or_else(|_| Err(io::Error::other("a fault in scratchpad; run with --log for its details")))
        .map_err(|error| Error::io("the relay failed", error))
}

fn assemble(store: Store, options: Options, config: UserConfig, caller: Option<Caller>) -> Result<Parts> {
    let poll = Poll::new().map_err(cannot_start)?;
    // First, so that no signal can end us between making a file and being ready to remove it.
    let signals = signals::catch(poll.registry()).map_err(cannot_start)?;
    let (detached, now) = (caller.is_some(), Instant::now());
    let mut terminal = if detached { None } else { Some(Terminal::open(poll.registry()).map_err(cannot_start)?) };
    let size = terminal.as_ref().map_or(DETACHED_SIZE, Terminal::size);
    let line_settings =
        terminal.as_ref().map_or(Ok(LineSettings::Default), Terminal::settings_for_agent).map_err(cannot_start)?;

    let (pid, name, command) = (std::process::id(), options.name.clone(), options.command.clone());
    let status = Status { pid, name, command, detached, agent_since: unix_time(), ..Status::default() };
    let (presence, listener) = Presence::create(&store, &status)?;
    let secret = Secret::new()?;
    let (address, folder) = (secret.address(&presence.files().socket()), LaunchFolder::of(&presence.files().id));
    let mut launcher =
        Launcher::new(options.command, options.host.clone(), &config.hosts, options.plain, &store, address, folder);
    let mut earlier = options.earlier.unwrap_or_default();
    earlier.conversation.take_if(|_| options.is_fresh && !earlier.mid_turn);
    let start = match &earlier.conversation {
        Some(_) => Start::Again,
        _ if options.name.is_some() || detached || options.max_restarts > 0 => Start::Traceable,
        _ => Start::Untouched,
    };
    launcher.set_conversation(earlier.conversation);
    launcher.set_worktree(options.declared.as_ref().and_then(|declared| declared.worktree.clone()));
    let command = match options.on_demand {
        Some(_) => launcher.check_program().map(|()| None)?,
        None => Some(launcher.command(start)?),
    };
    if !detached {
        launcher.notes().iter().for_each(|note| eprintln!("warning: {note}"));
    }
    let record_to = |path: PathBuf| {
        Recording::create(&path, size).map_err(|error| Error::io(format!("cannot record to {}", path.display()), error))
    };
    let recording = options.record.map(record_to).transpose()?;
    let spawn = |command| AgentProcess::spawn(command, size, &line_settings, poll.registry());
    let process = command.map_or(Ok(AgentProcess::absent(0)), spawn)?;
    terminal.iter_mut().for_each(Terminal::take);

    let unstyled = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let outset = Outset {
        size,
        hosts: config.hosts.clone(),
        named: options.host,
        learned: earlier.learned,
        unstyled,
        is_rehearsal: false,
    };
    let mut session = Session::new(outset, Policy { on_demand: options.on_demand, ..config.policy }, unix_time(), now);
    if options.on_demand.is_some() {
        session.handle(Event::Dormant, now);
    }
    let launched_on = options.joins.iter().map(|joining| (joining.pad.clone(), joining.author.clone())).collect();
    for Joining { pad, author, seen } in earlier.pads.into_iter().chain(options.joins) {
        session.handle(Event::Joined { pad, author, start: seen }, now);
    }
    if earlier.mid_turn && start == Start::Again {
        session.handle(Event::ResumedMidTurn, now);
    }
    let record = Record { launched_on, declared: options.declared, ..Record::default() };
    let (mail_path, mail) = (presence.files().path(MAIL), presence.mail().map_err(cannot_start)?);
    let plan = Plan {
        max_restarts: options.max_restarts,
        is_on_demand: options.on_demand.is_some(),
        is_fresh: options.is_fresh,
    };
    let mut parts = Parts {
        child: Child::new(launcher, process, (size, line_settings), plan, recording),
        frontend: Frontend::new(terminal),
        port: Port::new(listener, mail, secret, poll.registry()).map_err(cannot_start)?,
        feed: Feed::new(store.clone(), options.wake_for, mail_path, poll.registry()).map_err(cannot_start)?,
        publisher: Publisher::new(store.clone(), presence, status, record, config.notify_command),
        author: options.author,
        brief: None,
        strangers: Strangers::new(config.hosts),
        poll,
        signals,
        store,
        session,
        caller,
    };
    parts.load_brief();
    Ok(parts)
}
