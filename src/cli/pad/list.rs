use std::process::ExitCode;

use crate::cli::Global;
use crate::cli::args::InProject;
use crate::cli::output::warn;
use crate::error::Result;
use crate::pad::{join, time};
use crate::store::PadSummary;

/// List pads, latest first
///
/// A protected pad's title and authors are withheld.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad list
  scratchpad pad list --project shop --json")]
pub struct List {
    #[command(flatten)]
    project: InProject,
}

impl List {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let listed = global.store()?.list(self.project.get()?.as_ref())?;
        listed.pads.iter().filter_map(|pad| pad.unreadable.as_ref()).for_each(warn);
        let header = ["REF", "SECTIONS", "AUTHORS", "LAST AUTHOR", "LAST TS", "PROT", "TITLE"];
        global.output().print(&listed, |text| text.table(header, listed.pads.iter().map(row)))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn row(summary: &PadSummary) -> [String; 7] {
    let (pad, dash) = (summary.pad.to_string(), || "-".to_owned());
    let (count, last_ts) = (summary.section_count.to_string(), time::stamp(summary.last_ts).to_string());
    match &summary.unreadable {
        Some(why) => [pad, dash(), dash(), dash(), dash(), dash(), format!("(unreadable: {why})")],
        None if summary.protected => [pad, count, dash(), dash(), last_ts, "yes".into(), "(protected)".into()],
        None => {
            let (authors, last_author) = (join(&summary.authors, ", "), summary.last_author.to_string());
            [pad, count, authors, last_author, last_ts, String::new(), summary.title.clone()]
        }
    }
}
