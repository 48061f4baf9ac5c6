use std::io;
use std::process::ExitCode;

use super::Global;
use super::output::Text;
use crate::error::Result;
use crate::pad::join;
use crate::setup::Installer;
use crate::store::{Report, Store, StoreReport};
use crate::user_config::UserConfig;
use crate::{control, relay};

/// Check the installation and the store
///
/// Says which store is in use and why, and lists faults: unknown config keys, unreadable pads, stray files,
/// unsafe approvals, and sockets that nobody listens on. The exit code is 0 whatever it finds.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad doctor
  scratchpad doctor --fix
  scratchpad doctor --content --json")]
pub struct Doctor {
    /// Also list every pad
    #[arg(long)]
    content: bool,
    /// Print only the findings
    #[arg(long)]
    verdict: bool,
    /// Remove what killed relays have left behind
    #[arg(long)]
    fix: bool,
}

impl Doctor {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let mut report =
            Report::new(global.dir.as_deref(), self.content, |store, report| self.check_relays(store, report));
        report.verdict.extend(faults_of_hosts());
        global.output().print(&report, |text| {
            if !self.verdict || self.content {
                print_facts(text, &report)?;
            }
            report.verdict.iter().try_for_each(|finding| text.line(format_args!("- {finding}")))
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn check_relays(&self, store: &Store, report: &mut Report) {
        let found = control::leftovers(store, self.fix);
        for leftover in
            found.map_err(|cause| report.verdict.push(format!("cannot check the relays: {cause}"))).unwrap_or_default()
        {
            let path = leftover.path.display().to_string();
            if self.fix {
                leftover.relay.inspect(|files| relay::remove_private_files(&files.id));
                report.verdict.push(format!("removed {path}, on which nobody listened"));
                report.removed_sockets.push(path);
            } else {
                report.verdict.push(format!("nobody listens on {path}; `scratchpad doctor --fix` removes it"));
                report.orphan_sockets.push(path);
            }
        }
    }
}

/// These do not depend on a store.
fn faults_of_hosts() -> Vec<String> {
    match UserConfig::load() {
        Ok(config) => {
            let unsafe_rules = config.hosts.iter().filter_map(|host| Installer::of(host)?.unsafe_rule());
            unsafe_rules.chain(config.hosts.overlaps()).collect()
        }
        Err(fault) => vec![fault.message().replace('\n', " ")],
    }
}

fn print_facts(text: &mut Text, report: &Report) -> io::Result<()> {
    text.field("binary", format_args!("{} ({})", report.binary, report.version))?;
    text.optional_field("store", report.dir.as_ref())?;
    text.optional_field("chosen by", report.dir_source)?;
    text.optional_field("name", report.display_name.as_ref())?;
    text.optional_field("MCP socket", report.socket.as_ref().filter(|_| report.socket_live))?;
    report.store.iter().try_for_each(|store| print_store(text, store))?;
    if !report.content.is_empty() {
        text.blank()?;
        text.pads(&report.content)?;
    }
    text.blank()
}

fn print_store(text: &mut Text, store: &StoreReport) -> io::Result<()> {
    text.field("projects", store.project_count)?;
    text.field("pads", store.pad_count)?;
    text.optional_field("latest pad", store.last_pad.as_ref())?;
    text.optional_field("store rules", store.store_rules.then_some(&store.rules_digest))?;
    text.optional_field("project rules", (!store.project_rules.is_empty()).then(|| join(&store.project_rules, ", ")))
}
