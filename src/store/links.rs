//! Symlinks at the top of a store: its config, its rules and `projects/`.
//!
//! An agent can name any folder as the store of an approved command, which then runs outside its sandbox. So these
//! links are followed only in the user's default store, where they may lead into dotfiles.

use std::io;
use std::path::{Path, PathBuf};

use super::locate::{default_root, pointed_to};
use crate::sys::dir::{Dir, read_up_to};

/// The real path of the default store, or of the one that its config points to, if `root` is that store.
fn as_default(root: &Path) -> Option<PathBuf> {
    let real = root.canonicalize().ok()?;
    let is_root = |own: PathBuf| own.canonicalize().is_ok_and(|own| own == real);
    (default_root().is_ok_and(is_root) || pointed_to().is_some_and(is_root)).then_some(real)
}

/// The link to follow, or `None` if `name` is not a symlink.
fn trusted_link(root: &Path, name: &str) -> io::Result<Option<PathBuf>> {
    if !root.join(name).is_symlink() {
        return Ok(None);
    }
    // By the real path, since `root` could be made to lead elsewhere after the check.
    as_default(root).map(|real| Some(real.join(name))).ok_or_else(|| {
        io::Error::other(format!(
            "{name} is a symlink, and those are followed only in your default store; put the real one in its place"
        ))
    })
}

/// Reads up to `limit` bytes of a regular file at the top of a store.
pub(super) fn read(root: &Path, name: &str, limit: u64) -> io::Result<Vec<u8>> {
    match trusted_link(root, name)? {
        Some(link) => read_up_to(std::fs::File::open(link)?, limit),
        None => Dir::open(root)?.read(name, limit),
    }
}

pub(super) fn open_folder(root: &Path, name: &str) -> io::Result<Dir> {
    Dir::open_untrusted(&root.join(name)).or_else(|refusal| Dir::open(&trusted_link(root, name)?.ok_or(refusal)?))
}
