use std::process::ExitCode;

use crate::cli::Global;
use crate::error::Result;
use crate::pad::Author;

/// Show or set the operator's name, under which `say`, `ask` and the page post
///
/// It is `operator` until it is set, and is kept in the store's config. A post `--to operator` reaches you under any name.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad operator
  scratchpad operator dana")]
pub struct Operator {
    /// The name from now on
    pub(super) name: Option<String>,
}

impl Operator {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let ops = global.ops()?;
        let name: Author = match &self.name {
            Some(name) => name.trim().parse().and_then(|name| ops.name_operator(&name).map(|()| name))?,
            None => ops.store().operator().clone(),
        };
        global.output().print(&serde_json::json!({ "operator": name }), |text| text.line(&name))?;
        Ok(ExitCode::SUCCESS)
    }
}
