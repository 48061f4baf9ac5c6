//! The user's `config.toml`.

use crate::error::{Error, Result};
use crate::host::Hosts;
use crate::store::locate::config_dir;
use crate::wake::{brake::Budget, timings::Timings};
use serde::Deserialize;
use std::io::ErrorKind;

pub struct UserConfig {
    pub notify_command: Option<String>,
    pub timings: Timings,
    pub budget: Budget,
    pub hosts: Hosts,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    notify_command: Option<String>,
    timings: Timings,
    brake: Budget,
    hosts: toml::Table,
}

impl UserConfig {
    pub fn path() -> std::path::PathBuf {
        config_dir().join("config.toml")
    }

    pub fn load() -> Result<Self> {
        let path = Self::path();
        let fault = |cause: String| Error::plain(format!("{}: {}", path.display(), cause.trim_end()));
        let file: File = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => File::default(),
            Err(error) => return Err(Error::io(path.display(), error)),
            Ok(text) => toml::from_str(&text).map_err(|error| fault(error.to_string()))?,
        };
        let hosts = Hosts::new(file.hosts).map_err(fault)?;
        Ok(Self { notify_command: file.notify_command, timings: file.timings, budget: file.brake, hosts })
    }
}
