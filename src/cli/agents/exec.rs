use crate::cli::args::{As, Password};
use crate::cli::output::warn;
use crate::cli::{Global, remote};
use crate::control::record::{Declared, Joining, Record};
use crate::control::{self, relay_name};
use crate::error::{Error, Result};
use crate::host::{Host, Hosts, program_index};
use crate::pad::time::parse_duration;
use crate::pad::{PadRef, Selectors, join};
use crate::relay::{self, Options};
use crate::store::Store;
use crate::user_config::UserConfig;
use crate::wake::OnDemand;
use scratchpad_proto::{AgentState, Order, Reply, Request, Status};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

/// Run an agent, and wake it when a pad that it has joined moves
///
/// The agent runs on a pseudo-terminal that this process, the relay, owns. Keys and output pass through unchanged. When
/// someone else posts to a pad that the agent has posted to or joined, the relay waits for the agent's empty prompt and
/// types one line that points at the new sections. It never types into a dialog or over a draft.
///
/// It ends as the agent did: with the same exit code, or by the same signal. 127 means that the command was not found,
/// and 126 that it could not be run.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad exec -- codex
  scratchpad exec --join default-ab3k9x --as backend -- claude --model opus
  scratchpad exec --detach --name api --restart on-failure -- gemini")]
pub struct Exec {
    /// A name for `relay` commands, unique in the store
    #[arg(long, value_parser = relay_name)]
    name: Option<String>,
    /// Run without a terminal, and return once the agent has started
    #[arg(long)]
    detach: bool,
    /// Join this pad from the start; repeatable. REF=NAME joins under a name other than --as
    #[arg(long, value_name = "REF")]
    join: Vec<String>,
    #[command(flatten)]
    author: As,
    #[command(flatten)]
    password: Password,
    /// What wakes the agent: any, me, mine, opened, tasks or task:N
    #[arg(long, value_name = "SELECTORS", default_value_t = Selectors::inbox().to_string())]
    wake_for: String,
    /// Start the agent again, on the same conversation, when it fails
    #[arg(long, value_name = "WHEN", value_enum, default_value_t)]
    restart: Restart,
    /// Give up after this many restarts in a row
    #[arg(long, value_name = "N", default_value_t = 5, requires = "restart")]
    max_restarts: u32,
    /// Carry on with the conversation and pads of the last launch under this name
    #[arg(long, requires = "name")]
    resume: bool,
    /// Start the agent only when a task or a message is addressed to it
    #[arg(long, requires = "detach")]
    on_demand: bool,
    /// End an on-demand agent that has rested this long and owes nothing
    #[arg(long, requires = "on_demand", value_name = "DURATION", value_parser = parse_duration)]
    stop_after: Option<Duration>,
    /// Begin a new conversation at each start on demand
    #[arg(long, requires = "on_demand")]
    fresh: bool,
    /// Append what the relay does, and why, to relay.log in the store
    #[arg(long)]
    log: bool,
    /// Write all output and input to a new file, as asciicast v2
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Add nothing to the agent's arguments
    #[arg(long)]
    plain: bool,
    /// How `up` tells the launch record what the team file says
    #[arg(long, hide = true, value_parser = |text: &str| serde_json::from_str::<Declared>(text))]
    declared: Option<Declared>,
    #[command(flatten)]
    agent: AgentCommand,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Restart {
    #[default]
    Never,
    OnFailure,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct AgentCommand {
    /// The host table to use, where the command's name does not tell
    #[arg(long)]
    host: Option<String>,
    /// The agent's command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND", value_hint = clap::ValueHint::CommandWithArguments)]
    pub words: Vec<String>,
}

impl AgentCommand {
    pub fn host(&self, hosts: &Hosts) -> Result<Option<Host>> {
        let Some(name) = &self.host else { return Ok(hosts.started_by(&self.words).cloned()) };
        let known = || join(hosts.iter().map(|host| &host.name), ", ");
        let host = hosts
            .named(name)
            .ok_or_else(|| Error::plain(format!("there is no host table {name:?}; there are: {}", known())))?;
        Ok(Some(host.clone()))
    }
}

/// A relay whose agent has exited keeps its name only to show that.
fn replace_exited(store: &Store, name: &str) -> Result<()> {
    // The file may be forged, so the relay itself is asked before it is stopped.
    let has_exited = |status: &Status| status.agent == AgentState::Exited && status.name.as_deref() == Some(name);
    let Some((files, _)) = control::named(store, name).filter(|(_, status)| has_exited(status)) else { return Ok(()) };
    if matches!(control::ask(&files, &Request::Status), Ok((Reply::Status(status), _)) if has_exited(&status)) {
        control::ask(&files, &Request::Order(Order::Stop))?;
    }
    Ok(())
}

impl Exec {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (config, wake_for) = (UserConfig::load()?, self.wake_for.parse::<Selectors>()?);
        let (host, store) = (self.agent.host(&config.hosts)?, global.relay_store()?);
        if store.remote().is_some() {
            // Once the agent has the screen, there is no good place to say why the store cannot be reached.
            control::ssh::call::relays(&store)?;
        }
        self.name.iter().try_for_each(|name| replace_exited(&store, name))?;
        let joins: Vec<_> = self.join.iter().map(|pad| self.membership(&store, pad)).collect::<Result<_>>()?;
        let options = Options {
            earlier: self.earlier(&store, &joins),
            joins,
            max_restarts: if self.restart == Restart::OnFailure { self.max_restarts } else { 0 },
            on_demand: self.on_demand.then_some(OnDemand { stop_after: self.stop_after }),
            is_fresh: self.fresh,
            command: self.agent.words,
            name: self.name.clone(),
            author: self.author.optional()?,
            plain: self.plain,
            declared: self.declared,
            log: self.log,
            record: self.record,
            host,
            wake_for,
        };
        if !self.detach {
            return relay::run(store, options, config, None).map(crate::sys::process::end_as);
        }
        let started = relay::detach::start(store, options, config)?;
        started.notes.iter().for_each(warn);
        let name = self.name.unwrap_or(started.pid.to_string());
        let line = format!("started {name} as pid {}; see it with: scratchpad relay attach {name}", started.pid);
        global.output().print(&started, |text| text.line(line))?;
        Ok(ExitCode::SUCCESS)
    }

    fn membership(&self, store: &Store, joining: &str) -> Result<Joining> {
        let (pad, author): (PadRef, _) = match joining.split_once('=') {
            Some((pad, author)) => (pad.parse()?, author.parse()?),
            None => (joining.parse()?, self.author.required()?),
        };
        if store.remote().is_some() {
            return Ok(Joining { seen: remote::join(store, &pad, &author, self.password.get())?, pad, author });
        }
        store.authorize(&pad, self.password.get().as_deref())?;
        Ok(Joining { seen: store.starting_point(&pad, &author)?, pad, author })
    }

    fn earlier(&self, store: &Store, joins: &[Joining]) -> Option<Record> {
        let mut record = Record::load(store, self.name.as_deref().filter(|_| self.resume)?)?;
        if self.declared.is_some() {
            // A pad taken out of the team file is left; one that the agent joined by itself is kept.
            let is = |one: &Joining, (pad, author): &(_, _)| (&one.pad, &one.author) == (pad, author);
            let dropped = record.launched_on.iter().filter(|named| !joins.iter().any(|join| is(join, named)));
            record.pads.retain(|kept| !dropped.clone().any(|named| is(kept, named)));
        }
        // Another program, or another folder, has no use for the conversation.
        let program =
            |words: &[String]| words.get(program_index(words)).map(|word| crate::host::program_name(word).to_owned());
        if program(&record.command) != program(&self.agent.words)
            || std::env::current_dir().ok() != Some(record.folder.clone())
        {
            if record.conversation.take().is_some() {
                warn("cannot resume the conversation: the last launch had another program or folder");
            }
            record.learned = None;
        }
        Some(record)
    }
}
