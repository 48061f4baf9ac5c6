//! The user's `config.toml`, and the host files beside it.

use crate::error::{Error, Result};
use crate::host::{Hosts, UserTable};
use crate::store::locate::config_dir;
use crate::wake::{Budget, Policy, Prodding, Timings};
use serde::{Deserialize, de::DeserializeOwned};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub struct UserConfig {
    pub notify_command: Option<String>,
    pub policy: Policy,
    pub hosts: Hosts,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    notify_command: Option<String>,
    prod: Prodding,
    timings: Timings,
    brake: Budget,
    hosts: toml::Table,
}

impl UserConfig {
    pub fn path() -> PathBuf {
        config_dir().join("config.toml")
    }

    pub fn load() -> Result<Self> {
        let path = Self::path();
        let file: File = if is_absent(&path) { File::default() } else { read(&path)? };
        let mut tables = host_files(|_| true)?;
        tables.extend(UserTable::all_in(file.hosts, &path.to_string_lossy()).map_err(Error::plain)?);
        let hosts = Hosts::with(tables).map_err(Error::plain)?;
        let policy = Policy { timings: file.timings, budget: file.brake, prodding: file.prod, on_demand: None };
        Ok(Self { notify_command: file.notify_command, policy, hosts })
    }

    /// The built-in hosts and what the user says of this one, whatever is wrong elsewhere in the config.
    pub fn hosts_with(name: &str) -> Result<Hosts> {
        let (path, mut tables) = (Self::path(), host_files(|other| other == name)?);
        let in_config = || read::<toml::Table>(&path).ok()?.get("hosts")?.get(name)?.as_table().cloned();
        tables.extend(in_config().map(|keys| UserTable {
            name: name.into(),
            keys,
            source: path.display().to_string(),
        }));
        Hosts::with(tables).map_err(Error::plain)
    }
}

fn host_files(is_wanted: impl Fn(&str) -> bool) -> Result<Vec<UserTable>> {
    let (folder, mut tables) = (config_dir().join("hosts"), Vec::new());
    if is_absent(&folder) {
        return Ok(tables);
    }
    let unreadable = |error| Error::io(folder.display(), error);
    for entry in folder.read_dir().map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        // Editors keep their lock files under names that start with a dot.
        if let Some(name) = entry
            .file_name()
            .to_string_lossy()
            .strip_suffix(".toml")
            .filter(|name| !name.starts_with('.') && is_wanted(name))
        {
            let path = entry.path();
            tables.push(UserTable { name: name.into(), keys: read(&path)?, source: path.display().to_string() });
        }
    }
    Ok(tables)
}

fn is_absent(path: &Path) -> bool {
    path.metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = std::fs::read_to_string(path).map_err(|error| Error::io(path.display(), error))?;
    toml::from_str(&text).map_err(|error| Error::plain(format!("{}: {}", path.display(), error.to_string().trim_end())))
}
