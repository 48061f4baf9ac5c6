//! Known agents, as data.

pub mod prompt;
mod status;

pub use status::Veto;

use crate::pad::time::duration;
use prompt::Prompt;
use scratchpad_proto::OutputLimit;
use serde::Deserialize;
use std::{collections::BTreeMap, path::Path, time::Duration};

/// Programs that run the agent named by a later argument.
const RUNNERS: [&str; 8] = ["node", "npx", "bun", "bunx", "deno", "pnpx", "env", "nice"];

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Host {
    #[serde(skip)]
    pub name: String,
    pub commands: Vec<String>,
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
    /// How many bytes of a command's output reach the model. 0 is no limit.
    output_limit: u32,
    /// How long a command must outlive its output.
    #[serde(deserialize_with = "duration")]
    linger: Duration,
    pub launch: Option<LaunchStyle>,
    pub arguments: Arguments,
    pub resume: Option<Resume>,
}

impl Default for Host {
    fn default() -> Self {
        Self {
            name: String::new(),
            commands: Vec::new(),
            prompt: Prompt::default(),
            busy_states: Vec::new(),
            dialog_states: Vec::new(),
            idle_titles: Vec::new(),
            busy_titles: Vec::new(),
            dialog_titles: Vec::new(),
            enter_delay: Duration::from_millis(60),
            paste_limit: 150,
            mid_turn: false,
            output_limit: 16_000,
            linger: Duration::ZERO,
            launch: None,
            arguments: Arguments::default(),
            resume: None,
        }
    }
}

/// How a host is given its own environment and a writable store.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LaunchStyle {
    Claude,
    Codex,
}

/// Enough of a host's command line to tell an option's value from an initial prompt.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Arguments {
    pub valued: Vec<String>,
    pub lists: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Resume {
    pub arguments: Vec<String>,
    pub new: Vec<String>,
    pub variable: Option<String>,
    pub replaces: Vec<String>,
    pub prompts: Vec<String>,
    pub stored: Option<String>,
    pub open_file: bool,
    /// Where the first line of a stored file names the conversation that it is part of, as a JSON pointer.
    pub root_id: Option<String>,
}

impl Host {
    pub fn output_limit(&self) -> OutputLimit {
        OutputLimit {
            bytes: Some(self.output_limit).filter(|bytes| *bytes > 0),
            linger_ms: self.linger.as_millis() as u32,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Hosts(Vec<Host>);

impl Hosts {
    /// The built-in tables, with the user's keys laid over them.
    pub fn new(additions: toml::Table) -> Result<Self, String> {
        let mut tables: BTreeMap<String, toml::Table> =
            toml::from_str(include_str!("hosts.toml")).expect("the built-in tables are tested");
        for (name, keys) in additions {
            let toml::Value::Table(keys) = keys else { return Err(format!("hosts.{name} must be a table")) };
            tables.entry(name).or_default().extend(keys);
        }
        let hosts = tables.into_iter().map(|(name, table)| {
            let host: Host = table.try_into().map_err(|error| format!("hosts.{name}: {error}"))?;
            host.prompt.check().map_err(|error| {
                format!("hosts.{name}.prompt, which every host but claude, codex and gemini must give, {error}")
            })?;
            Ok(Host { name, ..host })
        });
        hosts.collect::<Result<_, _>>().map(Self)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Host> {
        self.0.iter()
    }

    pub fn named(&self, name: &str) -> Option<&Host> {
        self.iter().find(|host| host.name == name)
    }

    /// The host that a command line starts.
    pub fn started_by(&self, command: &[String]) -> Option<&Host> {
        let program = program_name(command.get(program_index(command))?);
        self.iter().find(|host| host.commands.iter().any(|name| name == program))
    }
}

/// Where the agent's own arguments begin, less one: past `npx -y`, `node` or `env A=b`.
pub fn program_index(command: &[String]) -> usize {
    let leads_up = |word: &String| RUNNERS.contains(&program_name(word)) || word.starts_with('-') || word.contains('=');
    command.iter().position(|word| !leads_up(word)).unwrap_or(0)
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
        assert_eq!(found("vim codex"), None);
    }

    #[test]
    fn a_users_table_changes_only_its_own_keys_and_is_checked() {
        let with = |text| Hosts::new(toml::from_str(text).unwrap());
        let hosts = with("codex.paste_limit = 90").unwrap();
        let codex = hosts.named("codex").unwrap();
        assert_eq!((codex.paste_limit, codex.launch), (90, Some(LaunchStyle::Codex)));
        assert!(with("codex.past_limit = 90").unwrap_err().contains("past_limit"));
        assert!(with("mine.commands = ['mine']").unwrap_err().contains("hosts.mine.prompt"));
    }
}
