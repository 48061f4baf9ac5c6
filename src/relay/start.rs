//! Setting a relay up.

use super::launch::{LaunchFolder, Launcher, Start};
use super::record::{Declared, Membership, Record};
use super::{Relay, agent::Agent, alerts::Alerts, cast::Cast, detach::Caller, lifecycle::Life, mailbox::Mailbox};
use super::{
    pads::Pads, presence::Presence, secret::Secret, server::Server, signals, sources, status::Told, terminal::Terminal,
};
use crate::control::files::MAIL;
use crate::error::{Error, Result};
use crate::pad::Selectors;
use crate::store::Store;
use crate::sys::pty::{self, Settings as LineSettings};
use crate::user_config::UserConfig;
use crate::wake::{Waker, gate::View, recogniser::Recogniser};
use crate::{host::Host, term::screen::Screen};
use mio::{Interest, Poll};
use scratchpad_proto::{Size, Status};
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Instant;

/// For an agent that nobody is watching yet.
pub(super) const DETACHED_SIZE: Size = Size { rows: 40, columns: 120, ..pty::DEFAULT_SIZE };
const BUFFER_SIZE: usize = 64 * 1024;

pub struct Options {
    pub command: Vec<String>,
    pub name: Option<String>,
    /// The name that the agent posts under unless it gives another.
    pub author: Option<crate::pad::Author>,
    pub host: Option<Host>,
    pub plain: bool,
    pub log: bool,
    pub record: Option<PathBuf>,
    pub wake_for: Selectors,
    pub joins: Vec<Membership>,
    pub declared: Option<Declared>,
    /// How many failures in a row are answered with a restart.
    pub max_restarts: u32,
    /// An earlier launch to carry on from.
    pub earlier: Option<Record>,
}

pub(super) fn cannot_start(cause: io::Error) -> Error {
    Error::io("cannot start the relay", cause)
}

/// Runs the agent to its end. With a `caller` to report the start to, there is no terminal.
pub fn run(store: Store, options: Options, settings: UserConfig, caller: Option<Caller>) -> Result<ExitStatus> {
    // A panic's message would land in the agent's screen.
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    let _log =
        options.log.then(|| super::log::start(&store).inspect_err(|error| eprintln!("warning: no log: {error}")));
    let mut relay = Relay::start(store, options, settings, caller)?;
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| relay.run()));
    outcome
        .unwrap_or_else(|_| Err(io::Error::other("a fault in scratchpad; run with --log for its details")))
        .map_err(|error| Error::io("the relay failed", error))
}

impl Relay {
    fn start(store: Store, options: Options, settings: UserConfig, caller: Option<Caller>) -> Result<Self> {
        let poll = Poll::new().map_err(cannot_start)?;
        // First, so that no signal can end us between making a file and being ready to remove it.
        let signals = signals::catch(poll.registry()).map_err(cannot_start)?;
        let (detached, now) = (caller.is_some(), Instant::now());
        let mut terminal = if detached { None } else { Some(Terminal::open(poll.registry()).map_err(cannot_start)?) };
        let size = terminal.as_ref().map_or(DETACHED_SIZE, Terminal::size);
        let line_settings =
            terminal.as_ref().map_or(Ok(LineSettings::Default), Terminal::settings_for_agent).map_err(cannot_start)?;

        let (pid, name, command) = (std::process::id(), options.name.clone(), options.command.clone());
        let (presence, listener) =
            Presence::create(&store, &Status { pid, name, command, detached, ..Status::default() })?;
        let secret = Secret::new()?;
        let address = format!("{}#{}", presence.files.socket().display(), secret.text);
        let private = LaunchFolder::of(&presence.files.id);
        let mut launcher =
            Launcher::new(options.command, options.host.clone(), options.plain, &store, address, private);
        let start = match &options.earlier {
            Some(earlier) if earlier.conversation.is_some() => Start::Again,
            _ if options.name.is_some() || detached || options.max_restarts > 0 => Start::Traceable,
            _ => Start::Untouched,
        };
        let earlier = options.earlier.unwrap_or_default();
        launcher.set_conversation(earlier.conversation);
        let command = launcher.command(start)?;
        if !detached {
            launcher.notes().iter().for_each(|note| eprintln!("warning: {note}"));
        }
        let record = |path: PathBuf| {
            Cast::create(&path, size).map_err(|error| Error::io(format!("cannot record to {}", path.display()), error))
        };
        let cast = options.record.map(record).transpose()?;
        let agent = Agent::spawn(command, size, &line_settings, poll.registry())?;
        terminal.iter_mut().for_each(Terminal::take);
        tracing::info!("started {} as pid {}", launcher.words()[0], agent.job.pid);

        let mut pads = Pads::new(store.clone(), options.wake_for);
        pads.watcher.add(&presence.files.path(MAIL));
        if let Some(fd) = pads.watcher.fd() {
            sources::watch(poll.registry(), fd, sources::FILES, Interest::READABLE).map_err(cannot_start)?;
        }
        let recogniser = Recogniser::new(settings.hosts, options.host, earlier.learned);
        let screen = Screen::new(size.rows, size.columns, now);
        let mut waker = Waker::new(View::new(screen, recogniser, settings.timings), settings.budget);
        waker.view.unstyled = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let launched_on = options.joins.iter().map(|joining| (joining.pad.clone(), joining.author.clone())).collect();
        for Membership { pad, author, seen } in earlier.pads.into_iter().chain(options.joins) {
            waker.ledger.join(&pad, author, seen);
            pads.follow(&pad, &waker.ledger, now);
        }
        Ok(Self {
            server: Server::new(listener, poll.registry()).map_err(cannot_start)?,
            mailbox: Mailbox::new(presence.mail().map_err(cannot_start)?),
            presence: Some(presence),
            life: Life::new(options.max_restarts),
            alerts: Alerts::new(settings.notify_command),
            name: options.name,
            author: options.author,
            files_due: Some(now),
            repaint_owed: false,
            told: Told::new(launched_on, options.declared),
            mid_line: false,
            has_slack: true,
            buffer: vec![0; BUFFER_SIZE],
            poll,
            signals,
            store,
            terminal,
            detached,
            caller,
            size,
            line_settings,
            launcher,
            agent,
            waker,
            pads,
            secret,
            cast,
        })
    }
}
