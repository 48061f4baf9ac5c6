use std::process::ExitCode;

use serde_json::json;

use super::Global;
use crate::error::Result;
use crate::store::{Store, locate};

/// Create a store
///
/// Needed only for a store outside ~/.scratchpad, which creates itself on first use.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad init --dir ~/work/pads --display-name 'Work pads'")]
pub struct Init {
    /// The store's name, for people
    #[arg(long, value_name = "NAME")]
    display_name: Option<String>,
    /// The name of its MCP server and socket
    #[arg(long, value_name = "NAME")]
    instance: Option<String>,
    /// Do not ask before using the default place
    #[arg(long, short)]
    yes: bool,
}

impl Init {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let chosen = locate::chosen_root(global.dir.as_deref())?;
        let yes = self.yes || chosen.is_some();
        let root = chosen.map_or_else(locate::default_root, |(root, _)| Ok(root))?;
        if global.confirm(&format!("Create a store in {}?", root.display()), yes)? {
            let store = Store::init(&root, self.display_name.as_deref(), self.instance.as_deref())?;
            let dir = store.root().display().to_string();
            global
                .output()
                .print(&json!({ "dir": dir }), |text| text.line(format_args!("created a store in {dir}")))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
