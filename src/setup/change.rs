//! One file's contents before and after. `None` is a file that is not there.

use crate::error::{Error, Result};
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

pub struct Change {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Change {
    /// No change yet.
    pub fn of(path: PathBuf) -> Result<Self> {
        let before = match fs::read_to_string(&path) {
            Ok(text) => Some(text),
            Err(cause) if cause.kind() == ErrorKind::NotFound && !path.is_symlink() => None,
            Err(cause) => return Err(Error::io(format_args!("nothing was changed: {}", path.display()), cause)),
        };
        Ok(Self { path, after: before.clone(), before })
    }

    pub fn verb(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "create",
            (_, None) => "remove",
            _ => "edit",
        }
    }

    /// Without context lines: a settings file can hold keys, and this is printed.
    pub fn diff(&self) -> String {
        let [before, after] = [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        similar::TextDiff::from_lines(before, after).unified_diff().context_radius(0).to_string()
    }

    pub fn apply(&self) -> Result<()> {
        let done = self.after.as_ref().map_or_else(|| self.remove(), |text| self.write(text));
        done.map_err(|cause| {
            Error::io(format_args!("cannot {} {}", self.verb(), self.path.display()), cause)
                .with_advice("Mend that and run the command again, or make the change that --dry-run shows yourself.")
        })
    }

    fn remove(&self) -> io::Result<()> {
        fs::remove_file(&self.path)?;
        // The skill's own folder goes too, unless it holds something else.
        if let Some(folder) = self.path.parent().filter(|folder| folder.ends_with("skills/scratchpad")) {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    /// In one step, through a symlink, and with the mode that the file had.
    fn write(&self, text: &str) -> io::Result<()> {
        let target = if self.before.is_some() { self.path.canonicalize()? } else { std::path::absolute(&self.path)? };
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        if self.before.is_some() {
            let permissions = target.metadata()?.permissions();
            if permissions.readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            file.as_file().set_permissions(permissions)?;
        }
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(&target)?;
        Ok(())
    }
}
