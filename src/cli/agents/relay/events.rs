use crate::cli::output::{Console, Output, note, warn};
use crate::control::events::EventLine;
use crate::control::fleet::Subscription;
use crate::control::{is_called, relay_name};
use crate::error::Result;
use crate::store::Store;
use scratchpad_proto::{Event, Life, Status, Update};
use std::process::ExitCode;

/// Print a line of JSON for each event of the relays, until Ctrl-C
///
/// It starts with a `present` event for each running relay, and takes in those that start later. Each line has `ts`,
/// `name` and `event`, and `state` when that changed.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad relay events
  scratchpad relay events api")]
pub struct Events {
    /// Only the relays with these names or pids
    #[arg(value_name = "NAME", value_parser = name_or_pid)]
    #[arg(add = clap_complete::ArgValueCandidates::new(crate::cli::candidates::relays))]
    relays: Vec<String>,
}

fn name_or_pid(text: &str) -> Result<String, String> {
    text.parse::<u32>().map(|_| text.into()).or_else(|_| relay_name(text))
}

impl Events {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let (mut subscription, mut updates) = Subscription::start(store, None)?;
        for name in &self.relays {
            let runs = |update: &Update| matches!(update, Update::Relay { status, life, .. } if *life != Life::Killed && is_called(status, name));
            if !updates.iter().any(runs) {
                note(format_args!("no relay has the name or pid {name:?} yet; waiting for one"));
            }
        }
        let is_wanted =
            |status: &Status| self.relays.is_empty() || self.relays.iter().any(|name| is_called(status, name));
        let mut output = Output::new(Console::Own, true);
        loop {
            for update in updates {
                match update {
                    // It was killed before we began.
                    Update::Relay { event: Event::Present, life: Life::Killed, .. } => {}
                    Update::Relay { ts_ms, event, life, status, .. } if is_wanted(&status) => {
                        let line = EventLine::new(ts_ms, event, &status);
                        let text = match life {
                            Life::Killed => Some("its relay was killed".into()),
                            Life::Silent(why) => Some(format!("its relay: {why}")),
                            Life::Running | Life::Ended => line.text,
                        };
                        output.print(&EventLine { text, ..line }, |_| Ok(()))?;
                    }
                    Update::Unreachable(why) => warn(format_args!("{why}; trying again")),
                    _ => {}
                }
            }
            let Some(next) = subscription.next_to_print()? else { return Ok(ExitCode::SUCCESS) };
            updates = next;
        }
    }
}
