//! Known agents, as data.

mod channel;
mod hook;
mod launch;
mod load;
mod outcome;
pub mod prompt;
mod resume;
mod setup;
mod status;
mod template;

pub use channel::NativeChannel;
pub use hook::Hook;
pub use launch::{Adapter, InlineSettings, Launch, LaunchSettings};
pub use load::UserTable;
pub use outcome::OutcomeRules;
pub use resume::{IdForm, Resume};
pub use scratchpad_proto::Outcome;
pub use setup::{RuleFile, Setup};
pub use status::Signal;
pub use template::{HomePath, fill};

use crate::pad::time::duration;
use crate::term::SubmitKey;
use prompt::Prompt;
use scratchpad_proto::OutputLimit;
use serde::Deserialize;
use std::{collections::BTreeSet, path::Path, time::Duration};

/// Programs that run the agent named by a later argument.
const RUNNERS: &[&str] =
    &["node", "npx", "bun", "bunx", "deno", "pnpx", "python", "ruby", "uv", "uvx", "env", "nice", "nohup", "timeout"];

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Host {
    #[serde(skip)]
    pub name: String,
    pub commands: Vec<String>,
    /// A variable that it sets for the commands that it runs, and not for its own processes.
    pub command_variable: Option<String>,
    pub prompt: Prompt,
    pub busy_states: Vec<String>,
    pub dialog_states: Vec<String>,
    pub idle_titles: Vec<String>,
    pub busy_titles: Vec<String>,
    pub dialog_titles: Vec<String>,
    #[serde(deserialize_with = "duration")]
    pub enter_delay: Duration,
    pub paste_limit: usize,
    pub mid_turn: bool,
    pub submit_key: SubmitKey,
    /// A status record with an id is a background job's, and says nothing of the turn.
    pub background_records: bool,
    pub channel: Option<NativeChannel>,
    /// No other agent's field looks like its prompt, so one sighting on the screen selects the table.
    pub distinctive: bool,
    /// How many bytes of a command's output reach the model. 0 is no limit.
    output_limit: u32,
    /// How many lines of it do. 0 is no limit.
    output_lines: u32,
    /// How long a command must outlive its output.
    #[serde(deserialize_with = "duration")]
    linger: Duration,
    pub launch: Option<Launch>,
    pub arguments: Arguments,
    pub resume: Option<Resume>,
    pub hook: Option<Hook>,
    pub setup: Option<Setup>,
    pub outcome: Option<OutcomeRules>,
}

impl Default for Host {
    fn default() -> Self {
        Self {
            name: String::new(),
            commands: Vec::new(),
            command_variable: None,
            prompt: Prompt::default(),
            busy_states: Vec::new(),
            dialog_states: Vec::new(),
            idle_titles: Vec::new(),
            busy_titles: Vec::new(),
            dialog_titles: Vec::new(),
            enter_delay: Duration::from_millis(60),
            paste_limit: 150,
            mid_turn: false,
            submit_key: SubmitKey::default(),
            background_records: false,
            channel: None,
            distinctive: false,
            output_limit: 16_000,
            output_lines: 0,
            linger: Duration::ZERO,
            launch: None,
            arguments: Arguments::default(),
            resume: None,
            hook: None,
            setup: None,
            outcome: None,
        }
    }
}

/// Enough of a host's command line to tell an option's value from an initial prompt.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Arguments {
    pub valued: Vec<String>,
    pub lists: Vec<String>,
}

impl Host {
    pub fn output_limit(&self) -> OutputLimit {
        OutputLimit {
            bytes: Some(self.output_limit).filter(|bytes| *bytes > 0),
            lines: Some(self.output_lines).filter(|lines| *lines > 0),
            linger_ms: self.linger.as_millis() as u32,
        }
    }

    /// Where its own arguments begin, less one. A wrapper that is no known runner may stand before it.
    pub fn program_index_in(&self, command: &[String]) -> usize {
        let is_own = |word: &String| self.commands.iter().any(|name| name == program_name(word));
        let guess = program_index(command);
        if is_own(&command[guess]) { guess } else { command.iter().position(is_own).unwrap_or(guess) }
    }

    /// Refuses what would fail later, or silently do nothing. A refusal starts with the key at fault.
    fn check(&self) -> Result<(), String> {
        self.prompt.check().map_err(|cause| {
            format!("prompt {cause}. A new host must give a `prompt`, and one for a built-in host replaces it whole")
        })?;
        let is_program = |name: &String| !name.is_empty() && program_name(name) == name && !name.contains(' ');
        require(
            self.commands.iter().all(is_program),
            "commands takes bare program names, with no argument, folder, version or `.js`",
        )?;
        for (key, signs) in [
            ("busy_states", &self.busy_states),
            ("dialog_states", &self.dialog_states),
            ("busy_titles", &self.busy_titles),
            ("dialog_titles", &self.dialog_titles),
        ] {
            require(!signs.contains(&String::new()), &format!("{key} has an empty text; take it out"))?;
        }
        require(
            self.command_variable.as_deref().is_none_or(|name| is_variable_name(name) && !name.contains(',')),
            "command_variable must be a variable's bare name",
        )?;
        require(self.paste_limit > 0, "paste_limit must be above 0")?;
        require(!(1..1000).contains(&self.output_limit), "output_limit must be at least 1000, or 0 for no limit")?;
        require(!(1..200).contains(&self.output_lines), "output_lines must be at least 200, or 0 for no limit")?;
        require(self.output_lines == 0 || self.output_limit > 0, "output_lines needs an `output_limit` above 0")?;
        require(
            self.hook.is_some() || !self.resume.as_ref().is_some_and(|resume| resume.announced),
            "resume.announced needs a `hook` table, for the hook that announces",
        )?;
        self.resume.iter().try_for_each(Resume::check)?;
        self.channel.iter().try_for_each(NativeChannel::check)?;
        self.outcome.iter().try_for_each(OutcomeRules::check)?;
        self.hook.iter().try_for_each(|hook| hook.check(&self.name))?;
        self.launch.iter().try_for_each(Launch::check)?;
        self.setup.iter().try_for_each(|setup| setup.check(self.hook.as_ref()))
    }
}

fn require(holds: bool, refusal: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| refusal.into())
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(['=', '$', '\0'])
}

#[derive(Clone, Debug)]
pub struct Hosts(Vec<Host>);

impl Hosts {
    pub fn iter(&self) -> impl Iterator<Item = &Host> {
        self.0.iter()
    }

    pub fn named(&self, name: &str) -> Option<&Host> {
        self.iter().find(|host| host.name == name)
    }

    /// The named host's table under `key`, such as its `setup`. A refusal lists the hosts that have one.
    pub fn part<'a, T>(
        &'a self,
        name: &str,
        key: &str,
        part_of: impl Fn(&'a Host) -> Option<&'a T>,
    ) -> Result<(&'a Host, &'a T), String> {
        self.named(name).and_then(|host| Some((host, part_of(host)?))).ok_or_else(|| {
            let names = self.iter().filter(|host| part_of(host).is_some()).map(|host| &host.name);
            format!("no host named {name:?} has a `{key}` table; these do: {}", crate::pad::join(names, ", "))
        })
    }

    /// The host that a command line starts.
    pub fn started_by(&self, command: &[String]) -> Option<&Host> {
        // A table may name an interpreter, for its own prompt or for the one script that it is used with.
        command.get(..=program_index(command))?.iter().rev().find_map(|word| self.with_program(program_name(word)))
    }

    pub fn with_program(&self, program: &str) -> Option<&Host> {
        self.iter().find(|host| host.commands.iter().any(|name| name == program))
    }

    /// A warning for each program that several tables name.
    pub fn overlaps(&self) -> impl Iterator<Item = String> {
        let claims = self.iter().flat_map(|host| host.commands.iter().map(move |program| (&host.name, program)));
        claims.filter_map(|(name, program)| {
            let first = &self.with_program(program).filter(|first| first.name != *name)?.name;
            Some(format!(
                "the host tables {first} and {name} both name {program}; {first} is used unless you pass --host"
            ))
        })
    }

    pub fn command_variables(&self) -> BTreeSet<String> {
        self.iter().filter_map(|host| host.command_variable.clone()).collect()
    }
}

/// Where the agent's own arguments begin, less one: past `npx -y`, `python3`, `timeout 8h` or `env A=b`.
pub fn program_index(command: &[String]) -> usize {
    let is_runner =
        |word: &str| RUNNERS.contains(&program_name(word).trim_end_matches(|it| "0123456789.".contains(it)));
    let is_amount = |word: &str| word.trim_end_matches(['s', 'm', 'h', 'd']).parse::<f32>().is_ok();
    let is_for_runner = |word: &str| word.starts_with('-') || word.contains('=') || word == "run" || is_amount(word);
    let leads_up = |(index, word): (usize, &String)| is_runner(word) || index > 0 && is_for_runner(word);
    command.iter().enumerate().position(|word| !leads_up(word)).unwrap_or(0)
}

/// `gemini` for `/lib/gemini.js`, `codex` for `@openai/codex@1.2`.
pub fn program_name(word: &str) -> &str {
    let file = Path::new(word).file_name().and_then(|name| name.to_str()).unwrap_or(word);
    let file = file.split('@').next().unwrap_or(file);
    [".js", ".mjs"].iter().find_map(|ending| file.strip_suffix(ending)).unwrap_or(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_found_behind_its_runner_but_not_in_an_argument() {
        let hosts = Hosts::new(Default::default()).unwrap();
        let found = |line| hosts.started_by(&shlex::split(line).unwrap()).map(|host| host.name.as_str());
        assert_eq!(found("/opt/bin/codex resume"), Some("codex"));
        assert_eq!(found("node /lib/bundle/gemini.js -y"), Some("gemini"));
        assert_eq!(found("env A=b npx -y @anthropic-ai/claude-code@2.1"), Some("claude"));
        assert_eq!(found("timeout -k 5 8h nice -n 5 claude"), Some("claude"));
        assert_eq!(found("uv run python3.12 -u /bin/codex"), Some("codex"));
        assert_eq!(found("vim codex"), None);
    }

    #[test]
    fn additions_go_after_the_agent_and_not_after_its_wrapper() {
        let tables = "wren = { commands = ['wren.py'], prompt = { marks = ['>'], column = 2 } }
                      repl = { commands = ['python3', 'codex'], prompt = { marks = ['>'], column = 2 } }";
        let hosts = Hosts::new(toml::from_str(tables).unwrap()).unwrap();
        let index = |host, line| hosts.named(host).unwrap().program_index_in(&shlex::split(line).unwrap());
        assert_eq!(index("wren", "python3 wren.py wren.py"), 1);
        assert_eq!(index("claude", "firejail --quiet claude hello"), 2);
        assert_eq!(index("claude", "timeout 100 my-wrapper hello"), 2);
        let found = |line| hosts.started_by(&shlex::split(line).unwrap()).map(|host| host.name.as_str());
        assert_eq!((found("python3 wren.py"), found("python3 other.py")), (Some("wren"), Some("repl")));
        assert!(matches!(&hosts.overlaps().collect::<Vec<_>>()[..], [one] if one.contains("codex and repl both")));
    }

    #[test]
    fn a_users_table_changes_only_its_own_keys_and_is_checked() {
        let with = |text| Hosts::new(toml::from_str(text).unwrap());
        let hosts = with("codex.paste_limit = 90").unwrap();
        let codex = hosts.named("codex").unwrap();
        assert_eq!((codex.paste_limit, codex.launch.as_ref().unwrap().adapter), (90, Some(Adapter::Codex)));
        assert!(with("codex.past_limit = 90").unwrap_err().contains("past_limit"));
        assert!(with("mine.commands = ['mine']").unwrap_err().contains("hosts.mine.prompt"));
    }
}
