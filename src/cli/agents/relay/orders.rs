//! An order to one relay, or to all of this machine's.

use crate::cli::Global;
use crate::cli::output::warn;
use crate::control;
use crate::error::{Error, Result};
use crate::pad::join;
use crate::store::Store;
use scratchpad_proto::Request;
use serde_json::json;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Targets {
    /// The relay's name or pid
    #[arg(value_name = "NAME", required_unless_present = "all", conflicts_with = "all")]
    #[arg(add = clap_complete::ArgValueCandidates::new(crate::cli::candidates::relays))]
    pub relay: Option<String>,
    /// Every relay of the store that runs on this machine
    #[arg(long)]
    all: bool,
}

/// A relay that does not answer keeps the order from no other.
pub fn to_all(store: &Store, global: &Global, request: &Request, done: &str) -> Result<ExitCode> {
    let (mut obeyed, mut failures) = (Vec::new(), Vec::new());
    for status in control::survey(store).into_iter().map(|relay| relay.status) {
        if let Some(machine) = status.machine {
            warn(format_args!(
                "{} runs on {machine}, and can be operated only there",
                status.name.unwrap_or(status.pid.to_string())
            ));
        }
    }
    for relays in control::asked(store).chunks(crate::sys::limits::room_for_connections()) {
        // All at once, since an agent may take seconds to end.
        std::thread::scope(|scope| {
            let asked: Vec<_> =
                relays.iter().map(|(files, _)| scope.spawn(move || control::ask(files, request).map(drop))).collect();
            for ((files, status), asked) in relays.iter().zip(asked) {
                let name = status.name.clone().unwrap_or(files.pid().to_string());
                match asked.join().expect("asking a relay does not panic") {
                    Err(error) if files.is_alive() => failures.push(format!("{name}: {error}")),
                    _ => obeyed.push(name),
                }
            }
        });
    }
    obeyed.sort();
    let mut output = global.output();
    output.plain(|text| obeyed.iter().try_for_each(|name| text.line(format_args!("{done} {name}"))))?;
    if !failures.is_empty() {
        return Err(Error::plain(format!("not every relay obeyed:\n{}", join(failures, "\n"))));
    }
    output.print(&json!({ "relays": obeyed, "result": done }), |text| {
        if obeyed.is_empty() { text.line("no relay is running") } else { Ok(()) }
    })?;
    Ok(ExitCode::SUCCESS)
}
