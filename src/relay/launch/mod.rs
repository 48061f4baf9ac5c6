//! The command that starts the agent: the operator's, plus what its host needs to work under a relay.

mod arguments;
mod claude;
mod codex;
mod private;
mod resume;

pub use private::Private;

use crate::control::{CONVERSATION_VARIABLE, RELAY_VARIABLE, relays_dir};
use crate::error::{Error, Result};
use crate::host::{Host, LaunchStyle, Resume, program_index};
use crate::setup::{Agent, HOOK_MEMORY_VARIABLE};
use crate::store::Store;
use std::path::PathBuf;
use std::process::Command;

const PROGRAM: &str = "scratchpad";

/// What the agent's commands need in order to reach the relay and the store.
pub struct Needs {
    variables: Vec<(&'static str, String)>,
    writable: Vec<PathBuf>,
    /// The store is on another machine.
    network: bool,
    private: Private,
}

#[derive(Default)]
pub struct Additions {
    /// For the operator to see; no secret is among them.
    pub shown: Vec<String>,
    pub notes: Vec<String>,
}

/// How a launch treats conversations.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// As typed.
    Untouched,
    /// As typed, and with an id of our choosing, because a restart is to be expected.
    Traceable,
    Again,
}

pub struct Launcher {
    pub words: Vec<String>,
    host: Option<Host>,
    plain: bool,
    needs: Needs,
    pub conversation: Option<String>,
    pub additions: Additions,
}

impl Launcher {
    pub fn new(
        words: Vec<String>,
        host: Option<Host>,
        plain: bool,
        store: &Store,
        address: String,
        private: Private,
    ) -> Self {
        let mut variables =
            vec![(RELAY_VARIABLE, address), ("SCRATCHPAD_DIR", store.location().to_string_lossy().into())];
        let conversation_variable = host.as_ref().and_then(|host| host.resume.as_ref()?.variable.clone());
        variables.extend(conversation_variable.map(|name| (CONVERSATION_VARIABLE, name)));
        variables.push((HOOK_MEMORY_VARIABLE, private.reserve("hook").to_string_lossy().into()));
        let needs = Needs {
            variables,
            writable: vec![store.projects_dir(), relays_dir(store)],
            network: store.remote().is_some(),
            private,
        };
        Self { words, host, plain, needs, conversation: None, additions: Additions::default() }
    }

    /// Whether a host that needs launch arguments is running without them.
    pub fn lacks_additions(&self, seen: &Host) -> bool {
        seen.launch.is_some() && (self.plain || self.host.as_ref().is_none_or(|host| host.launch != seen.launch))
    }

    fn resume(&self) -> Option<&Resume> {
        self.host.as_ref()?.resume.as_ref()
    }

    pub fn command(&mut self, start: Start) -> Result<Command> {
        self.additions = Additions::default();
        let mut words = self.words.clone();
        if let Some(host) = self.host.clone() {
            let mut arguments = arguments::split(&words.split_off(program_index(&self.words) + 1), &host.arguments);
            if let Some(resume) = &host.resume {
                self.choose_conversation(&mut arguments, resume, start);
            }
            match host.launch.filter(|_| !self.plain) {
                Some(LaunchStyle::Claude) => claude::add(&mut arguments, &self.needs, &mut self.additions)?,
                Some(LaunchStyle::Codex) => codex::add(&mut arguments, &self.needs, &mut self.additions),
                None => {}
            }
            words.extend(arguments.into_iter().flat_map(arguments::Argument::into_words));
        }
        if start == Start::Again && self.resume().is_none() {
            let note = "cannot resume: no host table says how, so the command was run again as it was first given";
            self.additions.notes.push(note.into());
        }
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env_remove(CONVERSATION_VARIABLE).envs(self.needs.variables.iter().cloned());
        self.put_self_on_path(&mut command)?;
        Ok(command)
    }

    fn choose_conversation(&mut self, arguments: &mut Vec<arguments::Argument>, resume: &Resume, start: Start) {
        if start == Start::Again {
            let stored = self.conversation.as_deref().filter(|id| resume::is_stored(resume, id));
            resume::continue_with(arguments, resume, stored);
            if let Some(id) = stored {
                self.additions.notes.extend(self.doubt_about_conversation(resume));
                return self.additions.shown.push(resume.arguments.join(" ").replace("{id}", id));
            }
            let why = if self.conversation.is_some() { "the host has not saved it" } else { "its id is not known" };
            self.additions.notes.push(format!("could not resume the conversation, as {why}; this is a new one"));
        }
        self.conversation = resume::named_in(arguments, resume);
        if start != Start::Untouched
            && !self.plain
            && let Some((shown, id)) = resume::name_new(arguments, resume)
        {
            self.additions.shown.push(shown);
            self.conversation = Some(id);
        }
    }

    /// Some hosts tell of a change of conversation through their hook alone.
    fn doubt_about_conversation(&self, resume: &Resume) -> Option<String> {
        let agent = Agent::named(&self.host.as_ref()?.name)?;
        (resume.variable.is_none() && !agent.reports_conversations()).then(|| {
            format!(
                "resumed the conversation that it was launched on; a later /clear or /resume is followed only after \
                 `scratchpad setup {}`",
                agent.name()
            )
        })
    }

    /// The agent's host named the conversation that ran a command.
    pub fn heard_conversation(&mut self, id: &str) {
        let is_news = resume::is_id(id) && self.conversation.as_deref() != Some(id);
        if let Some(resume) = self.resume().filter(|_| is_news) {
            self.conversation = Some(resume::root_of(resume, id));
        }
    }

    /// For a host that keeps its conversation's file open.
    pub fn look_for_conversation(&mut self, agent: i32) {
        let resume = self.resume().filter(|resume| resume.open_file);
        // A package manager's launcher and a shim may stand between us and the host.
        let found = resume.and_then(|resume| resume::open_in(crate::sys::peer::open_files(agent, 3), resume));
        self.conversation = found.or(self.conversation.take());
    }

    /// The nudge is a command, so it has to run.
    fn put_self_on_path(&self, command: &mut Command) -> Result<()> {
        let mut folders: Vec<_> =
            std::env::split_paths(&std::env::var_os("PATH").unwrap_or("/usr/bin:/bin".into())).collect();
        if !folders.iter().any(|folder| folder.join(PROGRAM).is_file()) {
            let own =
                std::env::current_exe().map_err(|error| Error::io("cannot find this program's own path", error))?;
            folders.push(self.needs.private.link_program(PROGRAM, &own)?.into());
            command.env("PATH", std::env::join_paths(folders).map_err(|error| Error::plain(error.to_string()))?);
        }
        Ok(())
    }
}

/// Expands a leading `${NAME:-default}`, then a leading `~`.
fn expand(path: &str) -> PathBuf {
    let parts = path.strip_prefix("${").and_then(|rest| rest.split_once('}'));
    let path = match parts.and_then(|(inside, rest)| Some((inside.split_once(":-")?, rest))) {
        Some(((name, default), rest)) => {
            std::env::var(name).ok().filter(|set| !set.is_empty()).unwrap_or(default.into()) + rest
        }
        None => path.into(),
    };
    crate::store::locate::expand_home(path.as_ref()).unwrap_or(path.into())
}
