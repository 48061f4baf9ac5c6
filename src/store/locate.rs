//! Finding the store, and creating one.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::address::{Address, SCHEME};
use super::config::{self, Config};
use super::{Opened, PROJECTS, RELAYS, Store, write_error};
use crate::error::{Error, Result};
use crate::pad::keywords;

pub const DIR_VARIABLE: &str = "SCRATCHPAD_DIR";

keywords! {
    /// What chose the store.
    Source, "source" {
        Flag = "flag",
        Environment = "env",
        Pointer = "config",
        Default = "default",
    }
}

/// An environment variable, unless it is unset or blank.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn home() -> Result<PathBuf> {
    std::env::home_dir().ok_or_else(|| Error::plain("there is no home folder; set HOME, or pass --dir"))
}

pub fn default_root() -> Result<PathBuf> {
    expand(Path::new("~/.scratchpad"))
}

pub fn expand_home(path: &Path) -> Result<PathBuf> {
    path.strip_prefix("~").map_or(Ok(path.into()), |rest| Ok(home()?.join(rest)))
}

/// The absolute form of a path that may start with `~/`.
pub fn expand(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(expand_home(path)?).map_err(|cause| Error::io(path.display(), cause))?;
    Ok(absolute.components().collect())
}

/// The user's folder for what must outlive a process, and that no sandboxed agent can write.
pub fn state_dir() -> PathBuf {
    xdg("XDG_STATE_HOME", "~/.local/state")
}

/// The user's own configuration. What names a command lives there, never in a store.
pub fn config_dir() -> PathBuf {
    xdg("XDG_CONFIG_HOME", "~/.config")
}

fn xdg(name: &str, default: &str) -> PathBuf {
    let chosen = variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
    chosen.or_else(|| expand(Path::new(default)).ok()).unwrap_or_default().join("scratchpad")
}

fn chosen(dir_flag: Option<&Path>) -> Option<(PathBuf, Source)> {
    let flag = dir_flag.filter(|dir| !dir.to_string_lossy().trim().is_empty()).map(|dir| (dir.into(), Source::Flag));
    flag.or_else(|| variable(DIR_VARIABLE).map(|dir| (PathBuf::from(dir), Source::Environment)))
}

fn address_in(dir: &Path, source: Source) -> Result<Option<Address>> {
    match dir.to_str().map(str::trim).filter(|dir| dir.starts_with(SCHEME)) {
        // An agent could add the flag to a command that its operator has approved.
        Some(_) if source == Source::Flag => {
            Err(Error::plain(format!("--dir takes only a folder; an {SCHEME} address goes in {DIR_VARIABLE}")))
        }
        address => address.map(str::parse).transpose(),
    }
}

fn only_there(address: &Address) -> Error {
    Error::plain(format!(
        "the store is {address}, and this command works only on the store's own machine; run it there"
    ))
}

/// The folder that `--dir` or the environment names.
pub fn chosen_root(dir_flag: Option<&Path>) -> Result<Option<(PathBuf, Source)>> {
    let Some((dir, source)) = chosen(dir_flag) else { return Ok(None) };
    address_in(&dir, source)?.map_or_else(|| Ok(Some((expand(&dir)?, source))), |address| Err(only_there(&address)))
}

pub(super) struct Location {
    pub root: PathBuf,
    pub source: Source,
    /// `None` if there is no store there yet.
    pub config: Result<Option<Config>>,
    pub remote: Option<Address>,
}

impl Location {
    fn at(root: PathBuf, source: Source, remote: Option<Address>) -> Self {
        Location { config: Config::load(&root), root, source, remote }
    }

    /// `dir` may be relative to `base`.
    fn of(dir: &Path, base: &Path, source: Source) -> Result<Self> {
        Ok(match address_in(dir, source)? {
            Some(address) => {
                let name = hex::encode(&Sha256::digest(address.to_string())[..4]);
                Location::at(state_dir().join("ssh").join(name), source, Some(address))
            }
            None => Location::at(expand(&base.join(expand_home(dir)?))?, source, None),
        })
    }
}

pub(super) fn locate(dir_flag: Option<&Path>) -> Result<Location> {
    if let Some((dir, source)) = chosen(dir_flag) {
        return Location::of(&dir, Path::new(""), source);
    }
    let default = Location::at(default_root()?, Source::Default, None);
    match &default.config {
        Ok(Some(Config { dir: Some(dir), .. })) => Location::of(dir, &default.root, Source::Pointer),
        _ => Ok(default),
    }
}

/// The folder that the default store's config names as `dir`.
pub(super) fn pointed_to() -> Option<PathBuf> {
    let default = default_root().ok()?;
    Some(default.join(expand_home(&Config::load(&default).ok()??.dir?).ok()?))
}

pub(super) fn not_a_store(root: &Path) -> Error {
    let root = root.display();
    Error::plain(format!(
        "{root} is not a store: it has no {}; make one with `scratchpad init --dir {root}`",
        config::FILE
    ))
}

/// False if a store is already there. The config appears whole or not at all.
fn create(root: &Path, config: &str) -> Result<bool> {
    let attempt = || -> io::Result<bool> {
        for folder in [PROJECTS, RELAYS] {
            DirBuilder::new().recursive(true).mode(0o700).create(root.join(folder))?;
        }
        let mut staged = tempfile::NamedTempFile::new_in(root)?;
        staged.write_all(config.as_bytes())?;
        staged.as_file().sync_all()?;
        match staged.persist_noclobber(root.join(config::FILE)) {
            Ok(_) => {
                // The guide is a courtesy, and never replaces a file of the user's.
                let guide = fs::File::create_new(root.join(config::GUIDE_FILE));
                let _ = guide.and_then(|mut file| file.write_all(config::GUIDE.as_bytes()));
                fs::File::open(root)?.sync_all().map(|()| true)
            }
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(failure) => Err(failure.error),
        }
    };
    attempt().map_err(|cause| write_error(root, format_args!("cannot create a store in {}", root.display()), cause))
}

impl Store {
    /// Opens the store that `--dir`, the environment or the default picks. Only the default is created on first use.
    pub fn open(dir_flag: Option<&Path>) -> Result<Store> {
        Store::open_anywhere(dir_flag)?.local()
    }

    /// The same, but for a store on another machine it opens the folder that this machine keeps for it.
    pub fn open_anywhere(dir_flag: Option<&Path>) -> Result<Store> {
        let Location { root, source, config, remote } = locate(dir_flag)?;
        let (created, config) = match config? {
            Some(config) => (false, config),
            None if source == Source::Default || remote.is_some() => {
                (create(&root, &config::initial(None, None)?)? && remote.is_none(), load_created(&root)?)
            }
            None => return Err(not_a_store(&root)),
        };
        Ok(Store::new(root, config, created, remote))
    }

    /// Refuses a store whose pads are on another machine.
    pub fn local(self) -> Result<Store> {
        self.remote().map(only_there).map_or(Ok(self), Err)
    }

    /// For a caller that must create nothing and has nobody to report to.
    pub fn existing(dir_flag: Option<&Path>) -> Option<Store> {
        let Location { root, config, remote, .. } = locate(dir_flag).ok()?;
        Some(Store::new(root, config.ok()??, false, remote))
    }

    /// Creates a store where there is none.
    pub fn init(root: &Path, display_name: Option<&str>, instance: Option<&str>) -> Result<Store> {
        let root = expand(root)?;
        if root.join(config::FILE).exists() || !create(&root, &config::initial(display_name, instance)?)? {
            return Err(Error::plain(format!("{} is already a store; it was left as it is", root.display())));
        }
        Ok(Store::new(root.clone(), load_created(&root)?, true, None))
    }

    pub(super) fn new(root: PathBuf, config: Config, created: bool, remote: Option<Address>) -> Store {
        Store(Arc::new(Opened { root, config, created, remote, retry_key: None }))
    }
}

fn load_created(root: &Path) -> Result<Config> {
    Config::load(root)?.ok_or_else(|| not_a_store(root))
}
