//! Signals to the relay, and job control between the operator's shell and the agent.

use super::Relay;
use super::sources::SIGNALS;
use crate::sys::{job::Change, process};
use mio::{Interest, Registry};
use nix::sys::signal::Signal::{self, *};
use signal_hook_mio::v1_0::Signals;
use std::io;

/// Meant for the agent, and a reason not to restart it.
const ENDING: [Signal; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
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

impl Relay {
    pub(super) fn take_signals(&mut self) {
        for signal in self.signals.pending().filter_map(|number| Signal::try_from(number).ok()) {
            match signal {
                SIGWINCH => self.follow_terminal_size(),
                SIGCHLD => self.alerts.reap(),
                SIGCONT => {
                    self.retake_terminal();
                    self.agent.resume();
                }
                signal => {
                    self.agent.signal(signal);
                    if ENDING.contains(&signal) {
                        self.life.asked_to_end();
                        self.agent.resume();
                    }
                }
            }
        }
    }

    pub(super) fn take_job_changes(&mut self) {
        while let Some(change) = self.agent.job.next_change() {
            self.told.stale = true;
            self.agent.stopped = matches!(change, Change::Stopped(_));
            match change {
                Change::Stopped(signal) => self.stop_with_agent(signal),
                Change::Continued => {}
                Change::Ended(status) => self.agent_ended(status),
            }
        }
    }

    /// Gives the shell its terminal and its prompt back, until `fg`.
    fn stop_with_agent(&mut self, signal: i32) {
        if self.terminal.is_some() && !self.life.is_ending() {
            self.drain_output();
            self.show(self.waker.view.screen.undo().as_bytes());
            self.flush_terminal_briefly();
            self.terminal.iter_mut().for_each(|terminal| terminal.give_back());
            self.publish();
            process::suspend();
            self.retake_terminal();
        }
        // Without a shell to say `fg`, a Ctrl-Z is ignored, as it would be without us. SIGSTOP waits for a SIGCONT.
        if signal != SIGSTOP as i32 {
            self.agent.resume();
        }
    }

    pub(super) fn retake_terminal(&mut self) {
        self.terminal.iter_mut().for_each(|terminal| terminal.take());
        self.follow_terminal_size();
        if self.terminal.as_mut().is_some_and(|terminal| terminal.is_back()) {
            self.show(self.waker.view.screen.redo().as_bytes());
        }
    }
}
