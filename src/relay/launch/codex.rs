//! Merges a writable store, a worktree's commits and the relay's variables into Codex's own layers of configuration.

use super::arguments::{Argument, last_value};
use super::{Additions, RelayAccess};
use crate::control::worktree::{CommitAccess, Worktree};
use crate::store::locate::{expand_home, variable};
use serde_json::json;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

const WRITABLE_ROOTS: &str = "sandbox_workspace_write.writable_roots";
const NETWORK_ACCESS: &str = "sandbox_workspace_write.network_access";
const PROFILE: &str = "scratchpad_worktree";
const SANDBOX_OPTIONS: [&str; 2] = ["-s", "--sandbox"];
const CONFIG_OPTIONS: [&str; 2] = ["-c", "--config"];
const ENVIRONMENT: &str = "shell_environment_policy";

pub fn add(arguments: &mut Vec<Argument>, access: &RelayAccess, additions: &mut Additions) {
    let config = Config::read(arguments, access.worktree.as_ref());
    // `-c` replaces the list that Codex would have used, so that list comes first.
    let mut roots = config.paths(WRITABLE_ROOTS);
    roots.extend(access.writable.iter().cloned());
    let listed = json!(roots.iter().map(|root| root.to_string_lossy()).collect::<Vec<_>>());
    let mut overrides = vec![format!("{WRITABLE_ROOTS}={listed}")];
    match access.worktree.as_ref().map(|worktree| config.commit_access(arguments, worktree)) {
        Some(Ok(Some(commits))) => {
            overrides.extend(profile(&roots, &commits, config.allows_network(arguments)));
            // They name the mode that the profile extends, and Codex would take them instead of it.
            let names_mode = |text: &str| text.split('=').next().is_some_and(|key| key.trim() == "sandbox_mode");
            arguments.retain(|it| !it.is(&SANDBOX_OPTIONS) && !it.value_of(&CONFIG_OPTIONS).is_some_and(names_mode));
        }
        Some(Err(warning)) => additions.notes.push(warning),
        Some(Ok(None)) | None => {}
    }
    additions.shown.extend(overrides.iter().map(|setting| format!("-c {setting}")));

    for (name, value) in access.variables.iter().filter(|(name, _)| config.drops_variable(name)) {
        overrides.push(format!("{ENVIRONMENT}.set.{name}={}", json!(value)));
        additions.shown.push(format!("-c {ENVIRONMENT}.set.{name}=…"));
    }
    for setting in config.admit_variables(access.variables.iter().map(|(name, _)| *name)) {
        additions.shown.push(format!("-c {setting}"));
        overrides.push(setting);
    }
    if config.get("default_permissions").is_some() {
        let folders = crate::pad::join(access.writable.iter().map(|path| path.display()), " and ");
        additions
            .notes
            .push(format!("Codex has a permissions profile, which scratchpad cannot widen; let it write {folders}"));
    }
    if access.is_remote && !config.allows_network(arguments) {
        additions.notes.push(format!(
            "Codex's sandbox has no network, so its commands cannot reach the store over ssh; \
             start it with `-c {NETWORK_ACCESS}=true`"
        ));
    }
    // Last, so that they win over the user's own `-c` and belong to any subcommand.
    let end = arguments.iter().position(|argument| matches!(argument, Argument::Rest(_))).unwrap_or(arguments.len());
    arguments.splice(end..end, overrides.iter().map(|setting| Argument::option(&["-c", setting])));
}

/// With `is_plain`, nothing is added to its arguments.
pub fn commit_warning(arguments: &[Argument], worktree: &Worktree, is_plain: bool) -> Option<String> {
    match Config::read(arguments, Some(worktree)).commit_access(arguments, worktree) {
        Ok(Some(_)) if is_plain => Some(cannot_commit("`plain` is set")),
        access => access.err(),
    }
}

fn cannot_commit(why: &str) -> String {
    format!("Codex cannot `git commit` in its sandbox, which is left as it is because {why}")
}

/// Only a permissions profile can keep files read-only inside a writable folder. Codex then ignores `WRITABLE_ROOTS`.
fn profile(roots: &[PathBuf], commits: &CommitAccess, has_network: bool) -> [String; 2] {
    let writable = roots.iter().chain(&commits.writable).map(|path| (path, "write"));
    let rules = writable.chain(commits.read_only.iter().map(|path| (path, "read")));
    let rules: toml_edit::InlineTable =
        rules.map(|(path, access)| (path.to_string_lossy().into_owned(), access)).collect();
    let table = format!("{{extends=\":workspace\",network={{enabled={has_network}}},filesystem={rules}}}");
    [format!("default_permissions=\"{PROFILE}\""), format!("permissions.{PROFILE}={table}")]
}

fn expand(path: &str) -> PathBuf {
    expand_home(path.as_ref()).unwrap_or(path.into())
}

/// The layers of Codex's configuration, strongest first, each with the folder its paths are relative to.
struct Config {
    layers: Vec<(Table, PathBuf)>,
    /// The user has marked the project as not to be trusted.
    is_distrusted: bool,
}

impl Config {
    fn read(arguments: &[Argument], worktree: Option<&Worktree>) -> Self {
        let file = |folder: &Path, name: &str| {
            Some((std::fs::read_to_string(folder.join(name)).ok()?.parse().ok()?, folder.to_owned()))
        };
        let home = expand(&variable("CODEX_HOME").unwrap_or("~/.codex".into()));
        let cwd =
            std::env::current_dir().unwrap_or_default().join(last_value(arguments, &["-C", "--cd"]).unwrap_or("."));
        let cwd = cwd.canonicalize().unwrap_or(cwd);
        let profile =
            last_value(arguments, &["-p", "--profile"]).and_then(|name| file(&home, &format!("{name}.config.toml")));
        let (user, system) = (file(&home, "config.toml"), file(Path::new("/etc/codex"), "config.toml"));

        // A project's own file counts only if the user trusts the project, or a cloned repository could widen the sandbox.
        let root = cwd.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        let folders = || cwd.ancestors().take(root + 1);
        let trust = |folder: &Path| -> Option<&str> {
            let (user, _): &(Table, _) = user.as_ref()?;
            user.get("projects")?.get(folder.to_str()?)?.get("trust_level")?.as_str()
        };
        // A worktree has the trust of its repository.
        let level = folders().chain(worktree.and_then(Worktree::main_checkout)).find_map(trust);
        let (trusted, is_distrusted) = (level == Some("trusted"), level == Some("untrusted"));
        let project: Vec<_> =
            folders().filter(|_| trusted).filter_map(|up| file(&up.join(".codex"), "config.toml")).collect();

        let overrides =
            arguments.iter().rev().filter_map(|argument| argument.value_of(&CONFIG_OPTIONS)).filter_map(|text| {
                // Codex reads a value that is not TOML as a string.
                let quoted = || text.split_once('=').and_then(|(key, value)| format!("{key}={value:?}").parse().ok());
                Some((text.parse().ok().or_else(quoted)?, cwd.clone()))
            });
        Self {
            layers: overrides.chain(project).chain(profile).chain(user.clone()).chain(system).collect(),
            is_distrusted,
        }
    }

    fn get(&self, key: &str) -> Option<(&Value, &Path)> {
        self.layers.iter().find_map(|(table, folder)| {
            let mut parts = key.split('.');
            let first = table.get(parts.next()?)?;
            Some((parts.try_fold(first, |value, part| value.get(part))?, folder.as_path()))
        })
    }

    fn paths(&self, key: &str) -> Vec<PathBuf> {
        let Some((Value::Array(paths), folder)) = self.get(key) else { return Vec::new() };
        paths.iter().filter_map(Value::as_str).map(|path| folder.join(expand(path))).collect()
    }

    fn is_on(&self, key: &str) -> bool {
        self.get(key).is_some_and(|(value, _)| value.as_bool() == Some(true))
    }

    fn mode<'a>(&'a self, arguments: &'a [Argument]) -> Option<&'a str> {
        last_value(arguments, &SANDBOX_OPTIONS).or_else(|| self.get("sandbox_mode")?.0.as_str())
    }

    fn has_no_sandbox(&self, arguments: &[Argument]) -> bool {
        self.mode(arguments) == Some("danger-full-access")
            || arguments.iter().any(|argument| argument.is(&["--yolo", "--dangerously-bypass-approvals-and-sandbox"]))
    }

    fn allows_network(&self, arguments: &[Argument]) -> bool {
        self.has_no_sandbox(arguments) || self.is_on(NETWORK_ACCESS)
    }

    /// `None` if there is no sandbox to open. A warning if opening it would undo a limit that the user has set.
    fn commit_access(&self, arguments: &[Argument], worktree: &Worktree) -> Result<Option<CommitAccess>, String> {
        let excludes =
            ["exclude_slash_tmp", "exclude_tmpdir_env_var"].map(|key| format!("sandbox_workspace_write.{key}"));
        if self.has_no_sandbox(arguments) {
            Ok(None)
        } else if self.get("default_permissions").is_some() {
            Err(cannot_commit("it has a permissions profile of yours"))
        } else if self.is_distrusted {
            Err(cannot_commit("its configuration marks the project as untrusted"))
        } else if self.mode(arguments).is_some_and(|mode| mode != "workspace-write") {
            Err(cannot_commit("its sandbox is read-only"))
        } else if let Some(key) = excludes.iter().find(|key| self.is_on(key)) {
            Err(cannot_commit(&format!("{key} is set")))
        } else if worktree.root.to_string_lossy().contains(['*', '?', '[', ']']) {
            Err(cannot_commit("Codex would take the repository's path for a pattern"))
        } else {
            worktree.prepare_commits().map(Some).map_err(|cause| cannot_commit(&cause.to_string()))
        }
    }

    /// The patterns of the environment policy, from its older list and from its `filters` table.
    fn patterns(&self, list: &str, action: &str) -> (Vec<&str>, Vec<&str>) {
        let policy = |key: &str| self.get(&format!("{ENVIRONMENT}.{key}")).map(|(value, _)| value);
        let listed = policy(list).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        // Tables merge across layers, where a list is replaced.
        let tables = self.layers.iter().filter_map(|(layer, _)| layer.get(ENVIRONMENT)?.get("filters")?.as_table());
        let filters = tables.flatten().filter(|(_, value)| value.as_str() == Some(action));
        (listed.collect(), filters.map(|(pattern, _)| pattern.as_str()).collect())
    }

    /// A command line is public, so a value goes there only if it would not arrive otherwise.
    fn drops_variable(&self, name: &str) -> bool {
        let any_case = glob::MatchOptions { case_sensitive: false, ..Default::default() };
        let matches = |pattern| glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches_with(name, any_case));
        let (listed, filters) = self.patterns("exclude", "exclude");
        self.get(&format!("{ENVIRONMENT}.inherit")).is_some_and(|(value, _)| value.as_str() != Some("all"))
            || listed.into_iter().chain(filters).any(matches)
    }

    /// An allowlist is applied last, so it removes even what `set` has put in.
    fn admit_variables<'a>(&'a self, names: impl Iterator<Item = &'a str>) -> Vec<String> {
        match self.patterns("include_only", "include") {
            (_, filters) if !filters.is_empty() => {
                names.map(|name| format!("{ENVIRONMENT}.filters.{name}=\"include\"")).collect()
            }
            (listed, _) if listed.is_empty() => Vec::new(),
            (listed, _) => vec![format!("{ENVIRONMENT}.include_only={}", json!([listed, names.collect()].concat()))],
        }
    }
}
