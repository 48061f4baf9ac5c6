//! Lays the user's tables over the built-in ones.

use super::{Hook, Host, Hosts};
use include_dir::{Dir, include_dir};
use std::collections::BTreeMap;
use toml::{Table, Value};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/host/builtin");

/// The keys that one of the user's files gives to one host.
pub struct UserTable {
    pub name: String,
    pub keys: Table,
    /// The file, for error messages.
    pub source: String,
}

impl UserTable {
    /// The `[hosts.NAME]` tables of a config file.
    pub fn all_in(hosts: Table, source: &str) -> Result<Vec<Self>, String> {
        let table = |(name, keys)| match keys {
            Value::Table(keys) => Ok(Self { name, keys, source: source.into() }),
            _ => Err(format!("{source}: hosts.{name} must be a table")),
        };
        hosts.into_iter().map(table).collect()
    }
}

impl Hosts {
    /// The built-in hosts, with the `[hosts.NAME]` tables of a config file laid over them.
    pub fn new(additions: Table) -> Result<Self, String> {
        Self::with(UserTable::all_in(additions, "config.toml")?)
    }

    /// Each key of a later table replaces that key whole.
    pub fn with(user_tables: Vec<UserTable>) -> Result<Self, String> {
        let built_in_tables = built_in_tables();
        let built_in = built_in_tables.iter().map(|(name, keys)| parse(name, keys.clone(), &[]));
        let built_in: Vec<_> = built_in.collect::<Result<_, _>>()?;

        let mut changed = BTreeMap::<String, (Table, Vec<String>)>::new();
        for UserTable { name, keys, source } in user_tables {
            let base = built_in_tables.get(&name).cloned().unwrap_or_default();
            let (merged, sources) = changed.entry(name).or_insert((base, Vec::new()));
            merged.extend(keys);
            sources.push(source);
        }
        let mut hosts: Vec<_> = built_in.iter().filter(|host| !changed.contains_key(&host.name)).cloned().collect();
        for (name, (keys, sources)) in changed {
            hosts.push(parse(&name, keys, &built_in).map_err(|cause| format!("{}: {cause}", sources.join(" and ")))?);
        }
        hosts.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(Self(hosts))
    }
}

pub(super) fn built_in_file(name: &str) -> Option<&'static [u8]> {
    BUILT_IN.get_file(name).map(include_dir::File::contents)
}

fn built_in_tables() -> BTreeMap<String, Table> {
    let table = |file: &include_dir::File| {
        Some((file.path().file_stem()?.to_str()?.to_owned(), file.contents_utf8()?.parse().ok()?))
    };
    let files = BUILT_IN.files().filter(|file| file.path().extension().is_some_and(|ending| ending == "toml"));
    files.map(|file| table(file).expect("the built-in tables are tested")).collect()
}

fn parse(name: &str, mut keys: Table, built_in: &[Host]) -> Result<Host, String> {
    if keys.contains_key("hosts") {
        return Err(format!(
            "the keys of {name} stand under a `[hosts.…]` heading; in a host's own file, take that out"
        ));
    }
    let lender = keys.get("launch").and_then(Value::as_str).map(str::to_owned);
    if lender.is_some() {
        keys.remove("launch");
    }
    let host: Host = keys.try_into().map_err(|error| format!("hosts.{name}: {}", error.to_string().trim_end()))?;
    let mut host = Host { name: name.into(), ..host };
    complete(&mut host, lender, built_in)
        .and_then(|()| host.check())
        .map_err(|cause| format!("hosts.{name}.{cause}"))?;
    Ok(host)
}

/// Fills in what a table leaves to its other keys, or to a built-in host.
fn complete(host: &mut Host, launch_lender: Option<String>, built_in: &[Host]) -> Result<(), String> {
    if let Some(lender) = launch_lender {
        let lenders = built_in.iter().filter(|host| host.launch.is_some());
        let found = lenders.clone().find(|host| host.name == lender).ok_or_else(|| {
            format!("launch is a table, or one of: {}", crate::pad::join(lenders.map(|host| &host.name), ", "))
        })?;
        host.launch.clone_from(&found.launch);
    }
    if let Some(settings) = host.launch.as_mut().and_then(|launch| launch.settings.as_mut()) {
        host.arguments.valued.extend(settings.option.clone());
        if let Some(hook) = &host.hook {
            let entries = [("{hook}", Some(hook.entry(&host.name))), ("{listener}", hook.listener.clone())];
            let entries: Vec<_> = entries.into_iter().filter_map(|(name, entry)| Some((name, entry?))).collect();
            settings.contents = super::fill(&settings.contents, &entries);
        }
    }
    // A built-in host keeps its `outcome` when only its `resume` is replaced.
    let is_stored = host.resume.as_ref().is_some_and(|resume| resume.stored.is_some());
    let is_built_in = built_in.iter().any(|known| known.name == host.name);
    super::require(
        host.outcome.is_none() || is_stored || is_built_in || host.hook.as_ref().is_some_and(Hook::reports_outcomes),
        "outcome needs `resume.stored`, the file to read, or a hook with an `idle` event",
    )?;
    // A table for a wrapper around a built-in agent need not repeat that agent's options for forking.
    if let Some(resume) = host.resume.as_mut().filter(|resume| resume.forks.is_empty()) {
        resume.forks = built_in.iter().flat_map(|host| &host.resume).flat_map(|known| known.forks.clone()).collect();
    }
    Ok(())
}
