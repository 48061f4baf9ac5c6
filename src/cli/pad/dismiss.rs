use std::process::ExitCode;

use crate::cli::Global;
use crate::cli::args::{Password, Ref};
use crate::error::Result;
use crate::pad::SectionNo;

/// Close a question to the operator without answering it
///
/// It leaves `status` and the page's overview. The pad gets a notice, which wakes nobody.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad dismiss default-ab3k9x 6")]
pub struct Dismiss {
    #[command(flatten)]
    pad: Ref,
    /// The question's section
    section: SectionNo,
    #[command(flatten)]
    password: Password,
}

impl Dismiss {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let (pad, section) = (self.pad.get()?, self.section);
        global.store()?.dismiss(&pad, section, self.password.get().as_deref())?;
        let result = serde_json::json!({ "ref": pad, "dismissed": section });
        global.output().print(&result, |text| text.line(format_args!("dismissed §{section} of {pad}")))?;
        Ok(ExitCode::SUCCESS)
    }
}
