//! Finding the store, and creating one.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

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

fn expand_home(path: &Path) -> Result<PathBuf> {
    path.strip_prefix("~").map_or(Ok(path.into()), |rest| Ok(home()?.join(rest)))
}

/// The absolute form of a path that may start with `~/`.
pub fn expand(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(expand_home(path)?).map_err(|cause| Error::io(path.display(), cause))?;
    Ok(absolute.components().collect())
}

/// The store that `--dir` or the environment names.
pub fn chosen_root(dir_flag: Option<&Path>) -> Result<Option<(PathBuf, Source)>> {
    let flag = dir_flag.filter(|dir| !dir.to_string_lossy().trim().is_empty()).map(|dir| (dir.into(), Source::Flag));
    let chosen = flag.or_else(|| variable(DIR_VARIABLE).map(|dir| (PathBuf::from(dir), Source::Environment)));
    chosen.map(|(dir, source)| Ok((expand(&dir)?, source))).transpose()
}

pub(super) struct Location {
    pub root: PathBuf,
    pub source: Source,
    /// `None` if there is no store there yet.
    pub config: Result<Option<Config>>,
}

pub(super) fn locate(dir_flag: Option<&Path>) -> Result<Location> {
    let at = |root: PathBuf, source| Location { config: Config::load(&root), root, source };
    if let Some((root, source)) = chosen_root(dir_flag)? {
        return Ok(at(root, source));
    }
    let default = at(default_root()?, Source::Default);
    Ok(match &default.config {
        Ok(Some(Config { dir: Some(dir), .. })) => at(expand(&default.root.join(expand_home(dir)?))?, Source::Pointer),
        _ => default,
    })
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
        let Location { root, source, config } = locate(dir_flag)?;
        match config? {
            Some(config) => Ok(Store::new(root, config, false)),
            None if source == Source::Default => {
                Store::load_created(create(&root, &config::initial(None, None)?)?, root)
            }
            None => Err(not_a_store(&root)),
        }
    }

    /// Creates a store where there is none.
    pub fn init(root: &Path, display_name: Option<&str>, instance: Option<&str>) -> Result<Store> {
        let root = expand(root)?;
        if root.join(config::FILE).exists() || !create(&root, &config::initial(display_name, instance)?)? {
            return Err(Error::plain(format!("{} is already a store; it was left as it is", root.display())));
        }
        Store::load_created(true, root)
    }

    fn load_created(created: bool, root: PathBuf) -> Result<Store> {
        let config = Config::load(&root)?.ok_or_else(|| not_a_store(&root))?;
        Ok(Store::new(root, config, created))
    }

    pub(super) fn new(root: PathBuf, config: Config, created: bool) -> Store {
        Store(Arc::new(Opened { root, config, created }))
    }
}
