//! The signals that the relay catches.

use super::sources::SIGNALS;
use crate::sys::process;
use mio::{Interest, Registry};
use nix::sys::signal::Signal::{self, *};
pub use signal_hook_mio::v1_0::Signals;
use std::io;

/// Meant for the agent, and a reason not to restart it.
pub const ENDING: [Signal; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
/// Meant for the agent too. Left alone, each would end or stop the relay on the spot.
const PASSED_ON: [Signal; 7] = [SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU, SIGTSTP];

pub fn catch(registry: &Registry) -> io::Result<Signals> {
    let all = ENDING.into_iter().chain(PASSED_ON).chain([SIGWINCH, SIGCONT, SIGCHLD]);
    let mut signals =
        Signals::new(all.filter(|&signal| signal != SIGHUP || !process::ignores(signal)).map(|signal| signal as i32))?;
    nix::sys::signal::SigSet::empty().thread_set_mask()?;
    registry.register(&mut signals, SIGNALS, Interest::READABLE)?;
    Ok(signals)
}

pub fn pending(signals: &mut Signals) -> Vec<Signal> {
    signals.pending().filter_map(|number| Signal::try_from(number).ok()).collect()
}
