//! A folder for one launch's files, outside the store and so out of a sandboxed agent's reach.

use crate::error::{Error, Result};
use crate::sys::fatal;
use crate::sys::user_dirs;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

/// Made on first use, and removed when dropped.
pub struct LaunchFolder(PathBuf);

impl LaunchFolder {
    pub fn of(relay_id: &str) -> Self {
        Self(crate::store::locate::state_dir().join("run").join(relay_id))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn write(&self, name: &str, contents: &[u8]) -> Result<PathBuf> {
        self.create(name, |path| user_dirs::write_private(path, contents))
    }

    /// Returns a folder to put on the PATH.
    pub fn link_program(&self, name: &str, target: &Path) -> Result<&Path> {
        self.create(name, |path| if path.is_symlink() { Ok(()) } else { std::os::unix::fs::symlink(target, path) })?;
        Ok(&self.0)
    }

    fn create(&self, name: &str, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<PathBuf> {
        let path = self.0.join(name);
        fatal::remove([path.clone(), self.0.clone()]);
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&self.0).and_then(|()| make(&path));
        made.map_err(|error| {
            Error::io(format!("cannot write {}; set XDG_STATE_HOME to a writable folder", path.display()), error)
        })?;
        Ok(path)
    }
}

impl Drop for LaunchFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
