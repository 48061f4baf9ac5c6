//! The command that starts the agent: the operator's, plus what its host needs to work under a relay.

mod arguments;
mod codex;
mod conversations;
mod folder;
mod inline;
mod resume;
mod settings;

pub use conversations::{Conversations, Owner};
pub use folder::LaunchFolder;

use crate::control::worktree::Worktree;
use crate::control::{CONVERSATION_VARIABLE, HOST_VARIABLES, RELAY_VARIABLE, relays_dir};
use crate::error::{Error, Result};
use crate::host::{Adapter, Host, Hosts, Launch, NativeChannel, Resume};
use crate::setup::Installer;
use crate::store::Store;
use arguments::Argument;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

const PROGRAM: &str = "scratchpad";
const FOLDER: &str = "{folder}";
const FILES: &str = "{files}";

/// What the agent's commands need in order to reach the relay and the store.
struct RelayAccess {
    variables: Vec<(&'static str, String)>,
    writable: Vec<PathBuf>,
    /// The store is on another machine.
    is_remote: bool,
    /// The agent is to commit there.
    worktree: Option<Worktree>,
    folder: LaunchFolder,
}

#[derive(Default)]
struct Additions {
    /// For the operator to see; no secret is among them.
    shown: Vec<String>,
    notes: Vec<String>,
    environment: Vec<(String, String)>,
    /// The host's native channel works with these arguments.
    has_channel: bool,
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
    words: Vec<String>,
    host: Option<Host>,
    plain: bool,
    /// The `command_variable` of every host.
    host_variables: BTreeSet<String>,
    access: RelayAccess,
    conversation: Option<String>,
    additions: Additions,
}

fn arguments_of(host: &Host, command: &[String]) -> Vec<Argument> {
    arguments::split(command.get(host.program_index_in(command) + 1..).unwrap_or_default(), &host.arguments)
}

/// Whether `command` has an initial prompt that `earlier` had not, and that resuming `conversation` leaves out.
pub fn drops_new_prompt(host: &Host, conversation: &str, earlier: &[String], command: &[String]) -> bool {
    let resume = host.resume.as_ref().filter(|resume| Conversations::of(resume).can_resume(conversation));
    let Some(resume) = resume.filter(|_| !earlier.is_empty()) else { return false };
    let earlier = arguments_of(host, earlier);
    arguments_of(host, command)
        .iter()
        .any(|argument| resume::is_prompt(argument, resume) && !earlier.contains(argument))
}

impl Launcher {
    pub fn new(
        words: Vec<String>,
        host: Option<Host>,
        hosts: &Hosts,
        plain: bool,
        store: &Store,
        address: String,
        folder: LaunchFolder,
    ) -> Self {
        let mut variables =
            vec![(RELAY_VARIABLE, address), ("SCRATCHPAD_DIR", store.location().to_string_lossy().into())];
        let conversation_variable = host.as_ref().and_then(|host| host.resume.as_ref()?.variable.clone());
        variables.extend(conversation_variable.map(|name| (CONVERSATION_VARIABLE, name)));
        let host_variables = hosts.command_variables();
        variables.push((HOST_VARIABLES, crate::pad::join(&host_variables, ",")));
        let access = RelayAccess {
            variables,
            writable: vec![store.projects_dir(), relays_dir(store)],
            is_remote: store.remote().is_some(),
            worktree: None,
            folder,
        };
        Self { words, host, plain, host_variables, access, conversation: None, additions: Additions::default() }
    }

    /// What would keep the agent from committing is noted at once, since a dormant relay launches much later.
    pub fn set_worktree(&mut self, worktree: Option<Worktree>) {
        self.access.worktree = worktree;
        let is_codex = |host: &&Host| host.launch.as_ref().is_some_and(|it| it.adapter == Some(Adapter::Codex));
        if let Some((host, worktree)) = self.host.as_ref().filter(is_codex).zip(self.access.worktree.as_ref()) {
            self.additions.notes.extend(codex::commit_warning(&arguments_of(host, &self.words), worktree, self.plain));
        }
    }

    /// The command as the operator gave it.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// What the latest launch added to the command, without any secret.
    pub fn additions(&self) -> &[String] {
        &self.additions.shown
    }

    /// What the operator should know about the latest launch.
    pub fn notes(&self) -> &[String] {
        &self.additions.notes
    }

    /// The conversation that a restart resumes.
    pub fn conversation(&self) -> Option<&str> {
        self.conversation.as_deref()
    }

    pub fn set_conversation(&mut self, id: Option<String>) {
        self.conversation = id;
    }

    /// `None` for a host that cannot resume.
    pub fn conversations(&self) -> Option<Conversations> {
        self.resume().map(Conversations::of)
    }

    /// The native channel of the latest launch.
    pub fn channel(&self) -> Option<&NativeChannel> {
        self.host.as_ref()?.channel.as_ref().filter(|_| self.additions.has_channel)
    }

    /// Whether the channel is a command, and has the conversation's id if it needs one.
    pub fn can_run_channel(&self) -> bool {
        let can_fill = |word: &String| self.conversation.is_some() || !word.contains(resume::ID);
        self.channel().is_some_and(|channel| !channel.arguments.is_empty() && channel.arguments.iter().all(can_fill))
    }

    /// The command that hands `line` to such a channel.
    pub fn channel_command(&self, line: &str) -> Option<Vec<String>> {
        let (channel, id) =
            (self.channel().filter(|_| self.can_run_channel())?, self.conversation().unwrap_or_default());
        let program = &self.words[..=self.host.as_ref()?.program_index_in(&self.words)];
        let filled = channel.arguments.iter().map(|word| word.replace(resume::ID, id).replace("{line}", line));
        Some(program.iter().cloned().chain(filled).collect())
    }

    /// A warning, if the host on the screen needs launch arguments and runs without them.
    pub fn missing_additions(&self, seen: &Host) -> Option<String> {
        let lacks =
            seen.launch.is_some() && (self.plain || self.host.as_ref().is_none_or(|host| host.launch != seen.launch));
        let name = &seen.name;
        lacks.then(|| {
            format!(
                "the screen shows {name}, launched without its arguments: its commands may reach another launch's relay, \
                 or be unable to write the store; use `exec --host {name}`, without --plain"
            )
        })
    }

    fn resume(&self) -> Option<&Resume> {
        self.host.as_ref()?.resume.as_ref()
    }

    pub fn command(&mut self, start: Start) -> Result<Command> {
        self.additions = Additions::default();
        let mut words = self.words.clone();
        if let Some(host) = self.host.clone() {
            let mut arguments = arguments_of(&host, &self.words);
            words.truncate(host.program_index_in(&self.words) + 1);
            let works = |channel: &NativeChannel| channel.enabled && !arguments.iter().any(|it| it.is(&channel.unless));
            self.additions.has_channel = !self.plain && host.channel.as_ref().is_some_and(works);
            if let Some(resume) = &host.resume {
                self.choose_conversation(&mut arguments, resume, start);
            }
            if let Some(launch) = host.launch.as_ref().filter(|_| !self.plain) {
                self.add(launch, &mut arguments)?;
            }
            self.additions.notes.extend(Installer::of(&host).and_then(|installer| installer.unsafe_rule()));
            words.extend(arguments.into_iter().flat_map(Argument::into_words));
        }
        if start == Start::Again && self.resume().is_none() {
            let note = "cannot resume: no host table says how, so the command was run again as it was first given";
            self.additions.notes.push(note.into());
        }
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env_remove(CONVERSATION_VARIABLE).envs(self.access.variables.iter().cloned());
        // An agent that another agent launches with `exec` is its own, and must not look like that one's command.
        for name in self.host_variables.iter().chain(self.resume().and_then(|resume| resume.variable.as_ref())) {
            command.env_remove(name);
        }
        command.envs(self.additions.environment.iter().cloned());
        self.put_self_on_path(&mut command)?;
        Ok(command)
    }

    fn add(&mut self, launch: &Launch, arguments: &mut Vec<Argument>) -> Result<()> {
        let Self { access, additions, .. } = self;
        let files = folder::unpack(&launch.files().collect::<Vec<_>>())?;
        let with_files = |text: &String| text.replace(FILES, &files.to_string_lossy());
        if !launch.arguments.is_empty() && !arguments.iter().any(|argument| argument.is(&launch.unless)) {
            let per_folder = |word: &String| match word.contains(FOLDER) {
                true => access.writable.iter().map(|folder| word.replace(FOLDER, &folder.to_string_lossy())).collect(),
                false => vec![with_files(word)],
            };
            let words: Vec<_> = launch.arguments.iter().flat_map(per_folder).collect();
            additions.shown.push(words.join(" "));
            arguments.insert(0, Argument::Option(words));
        }
        // A value may be a key, so only the name is shown.
        additions.shown.extend(launch.environment.keys().chain(launch.inline.keys()).map(|name| format!("{name}=…")));
        additions.environment.extend(launch.environment.iter().map(|(name, value)| (name.clone(), with_files(value))));
        for (name, table) in &launch.inline {
            additions.environment.push((name.clone(), inline::value(name, table, &with_files)?));
        }
        match launch.adapter {
            Some(Adapter::Codex) => codex::add(arguments, access, additions),
            None => {}
        }
        launch.settings.iter().try_for_each(|table| settings::add(table, arguments, access, additions))
    }

    fn choose_conversation(&mut self, arguments: &mut Vec<Argument>, resume: &Resume, start: Start) {
        if start == Start::Again {
            let stored = self.conversation.as_deref().filter(|id| Conversations::of(resume).can_resume(id));
            // A host saves a conversation at its first message, so without one the initial prompt is still to be sent.
            let is_unbegun =
                stored.is_none() && resume.stored.is_some() && (self.conversation.is_some() || resume.open_file);
            if !is_unbegun || resume::picks_conversation(arguments, resume) {
                resume::continue_with(arguments, resume, stored);
            }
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
        let host = self.host.as_ref()?;
        (resume.variable.is_none() && Installer::of(host)?.lacks_conversation_hook()).then(|| {
            format!(
                "resumed the conversation that it was launched on; a later /clear or /resume is followed only after \
                 `scratchpad setup {}`",
                host.name
            )
        })
    }

    /// Finds now what would otherwise fail only when the agent is needed.
    pub fn check_program(&self) -> Result<()> {
        let cannot =
            |cause| Error::plain(format!("cannot run {}: {cause}. Check the name and your PATH.", self.words[0]));
        which::which(&self.words[0]).map(drop).map_err(|cause| cannot(cause).with_exit_code(127))
    }

    /// The nudge is a command, so it has to run.
    fn put_self_on_path(&self, command: &mut Command) -> Result<()> {
        let mut folders: Vec<_> =
            std::env::split_paths(&std::env::var_os("PATH").unwrap_or("/usr/bin:/bin".into())).collect();
        if !folders.iter().any(|folder| folder.join(PROGRAM).is_file()) {
            let own =
                std::env::current_exe().map_err(|error| Error::io("cannot find this program's own path", error))?;
            folders.push(self.access.folder.link_program(PROGRAM, &own)?.into());
            command.env("PATH", std::env::join_paths(folders).map_err(|error| Error::plain(error.to_string()))?);
        }
        Ok(())
    }
}
