mod markdown;
mod pages;

use super::Global;
use crate::error::{Error, Result};
use crate::store::locate::expand;
use std::path::PathBuf;
use std::process::ExitCode;

/// Install the manual pages
///
/// They are written to man1, man5 and man7 in the folder, replacing earlier copies. `man` finds the default folder when
/// ~/.local/bin is on your PATH; otherwise add it to MANPATH.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad man
  scratchpad man --into ~/.cargo/share/man")]
pub struct Manual {
    /// Where to put them
    #[arg(long, value_name = "DIR", default_value = "~/.local/share/man")]
    into: PathBuf,
}

impl Manual {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let root = expand(&self.into)?;
        let install = |page: pages::Page| {
            let folder = root.join(format!("man{}", page.file_name.rsplit('.').next().unwrap_or_default()));
            let path = folder.join(page.file_name);
            std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, page.roff))?;
            Ok(path.display().to_string())
        };
        let written =
            pages::all().and_then(|pages| pages.into_iter().map(install).collect::<std::io::Result<Vec<_>>>());
        let written =
            written.map_err(|cause| Error::io(format_args!("cannot write the manual to {}", root.display()), cause))?;
        let line = format!("wrote {} pages; start with: man -M {} scratchpad", written.len(), root.display());
        global.output().print(&written, |text| text.line(line))?;
        Ok(ExitCode::SUCCESS)
    }
}
