mod attach;
mod events;
mod list;
mod orders;
mod relaunch;
mod wait;
mod watch;

use crate::cli::Global;
use crate::cli::output::warn;
use crate::control::{self, OwnRelay};
use crate::error::{Error, Result};
use orders::Targets;
use scratchpad_proto::{Order, Reply, Request};
use std::process::ExitCode;

/// Show the running relays, or operate one
///
/// With no subcommand: each relay of the store, its last nudge, why it is holding if it is, and each pad that its agent
/// has joined.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad relay
  scratchpad relay --watch
  scratchpad relay --json")]
pub struct Relay {
    /// Keep a list of the agents up to date, worst first; Enter attaches to one, and q quits
    #[arg(long)]
    watch: bool,
    #[command(subcommand)]
    operation: Option<Operation>,
}

#[derive(clap::Subcommand)]
enum Operation {
    /// Show a detached agent in this terminal; Ctrl-\ detaches
    ///
    /// The agent takes this terminal's size. A terminal that was attached before is let go.
    #[command(after_long_help = "Examples:\n  scratchpad relay attach api")]
    Attach(Target),
    /// Print an agent's screen as text
    #[command(after_long_help = "Examples:\n  scratchpad relay screen api")]
    Screen(Target),
    /// Pause an agent's wakes; no post is lost
    #[command(after_long_help = "Examples:\n  scratchpad relay hold api\n  scratchpad relay hold --all")]
    Hold(Targets),
    /// Let wakes through again, after `hold` or the loop brake
    #[command(after_long_help = "Examples:\n  scratchpad relay release api\n  scratchpad relay release --all")]
    Release(Targets),
    /// End an agent and start it again, on the same conversation
    ///
    /// It keeps its arguments, folder, environment, pads and unread position. An initial prompt is not sent again.
    ///
    /// If its relay has gone too, it is started detached, with the environment of this shell and `exec`'s default options.
    #[command(after_long_help = "Examples:\n  scratchpad relay restart api")]
    Restart(Target),
    /// End an agent and its process group
    ///
    /// They get SIGTERM, and SIGKILL three seconds later.
    #[command(after_long_help = "Examples:\n  scratchpad relay stop api\n  scratchpad relay stop --all")]
    Stop(Targets),
    Events(events::Events),
    Wait(wait::Wait),
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct Target {
    /// The relay's name or pid
    #[arg(value_name = "NAME", add = clap_complete::ArgValueCandidates::new(crate::cli::candidates::relays))]
    relay: String,
}

impl Relay {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let store = global.relay_store()?;
        let (name, request, done) = match self.operation {
            Some(_) if self.watch => return Err(Error::plain("--watch goes with no subcommand")),
            None if self.watch => return watch::run(&store, global),
            None => return list::run(&store, global),
            Some(Operation::Attach(target)) => {
                return refuse_agents().and_then(|()| attach::run(&control::find(&store, &target.relay)?));
            }
            Some(Operation::Events(command)) => return command.run(&store),
            Some(Operation::Wait(command)) => return command.run(&store, global),
            Some(Operation::Screen(target)) => (Some(target.relay), Request::Screen, ""),
            Some(Operation::Hold(target)) => (target.relay, Request::Order(Order::Hold), "holding"),
            Some(Operation::Release(target)) => (target.relay, Request::Order(Order::Release), "released"),
            Some(Operation::Restart(target)) => (Some(target.relay), Request::Order(Order::Restart), "restarted"),
            Some(Operation::Stop(target)) => (target.relay, Request::Order(Order::Stop), "stopped"),
        };
        if request != Request::Screen {
            refuse_agents()?;
        }
        let Some(name) = name else { return orders::to_all(&store, global, &request, done) };
        let is_restart = request == Request::Order(Order::Restart);
        let (files, reply) = match control::find(&store, &name) {
            Ok(files) => control::ask(&files, &request).map(|(reply, _)| (Some(files), reply))?,
            Err(_) if is_restart && let Some(launch) = relaunch::candidate(&store, &name) => {
                relaunch::run(&store, &launch).map(|()| (None, Reply::Done))?
            }
            Err(error) => return Err(error),
        };
        match reply {
            Reply::Screen(screen) => global.output().print(&serde_json::json!({ "screen": screen }), |text| {
                screen.lines().try_for_each(|row| text.line(row))
            })?,
            _ => global.output().print(&serde_json::json!({ "relay": name, "result": done }), |text| {
                text.line(format_args!("{done} {name}"))
            })?,
        }
        if let Some(files) = files.filter(|_| is_restart) {
            files.published().into_iter().flat_map(|status| status.notes).for_each(warn);
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The relay checks too, where the system lets it.
pub fn refuse_agents() -> Result<()> {
    OwnRelay::from_env().map_or(Ok(()), |_| Err(Error::plain(control::OPERATOR_ONLY)))
}
