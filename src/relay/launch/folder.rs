//! Where a launch's files go: outside the store and so out of a sandboxed agent's reach.

use crate::error::{Error, Result};
use crate::store::locate::state_dir;
use crate::sys::fatal;
use crate::sys::user_dirs;
use sha2::{Digest, Sha256};
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

/// Made on first use, and removed when dropped.
pub struct LaunchFolder(PathBuf);

impl LaunchFolder {
    pub fn of(relay_id: &str) -> Self {
        Self(state_dir().join("run").join(relay_id))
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
        made.map_err(|error| cannot_write(&path, error))?;
        Ok(path)
    }
}

impl Drop for LaunchFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// Writes built-in files, each a name and its contents, and returns their folder.
///
/// It outlives the launch, because a server that the agent started may look for them later. It is named after what it
/// holds, so launches share it and no version changes another's.
pub fn unpack(files: &[(&str, &[u8])]) -> Result<PathBuf> {
    let digest =
        files.iter().fold(Sha256::new(), |sum, (name, contents)| sum.chain_update(name).chain_update(contents));
    let folder = state_dir().join("plugins").join(hex::encode(&digest.finalize()[..8]));
    for (name, contents) in files {
        let path = folder.join(name);
        // A running agent reloads a plugin whose file is touched.
        if !fs::read(&path).is_ok_and(|present| present == *contents) {
            user_dirs::write_private(&path, contents).map_err(|error| cannot_write(&path, error))?;
        }
    }
    Ok(folder)
}

fn cannot_write(path: &Path, cause: io::Error) -> Error {
    Error::io(format!("cannot write {}; set XDG_STATE_HOME to a writable folder", path.display()), cause)
}
