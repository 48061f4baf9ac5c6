//! This process's own life: stopping, dying as another did, becoming a daemon.

use nix::libc;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, killpg, sigaction};
use nix::unistd::{ForkResult, dup2_stderr, dup2_stdin, dup2_stdout, fork, getpgrp, setsid};
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitCode, ExitStatus};

/// Stops our job as Ctrl-Z would, and returns once it is continued; at once if no shell could do that.
pub fn suspend() {
    let default = SigAction::new(SigHandler::SigDfl, SaFlags::empty(), SigSet::empty());
    // SAFETY: the handler that was there is put back unchanged.
    unsafe {
        if let Ok(ours) = sigaction(Signal::SIGTSTP, &default) {
            let _ = (killpg(getpgrp(), Signal::SIGTSTP), sigaction(Signal::SIGTSTP, &ours));
        }
    }
}

/// Whether we were started with this signal ignored, as by `nohup`.
pub fn ignores(signal: Signal) -> bool {
    // SAFETY: with no new action the call only fills in the old one, for which zeroes are valid.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal as libc::c_int, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

/// The same exit code, or death by the same signal.
pub fn end_as(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        // A core file of ours would overwrite the agent's.
        let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
        // SAFETY: sets the default action, which runs no code of ours.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

pub enum Side {
    /// Reads what the daemon has to say about its start.
    Caller(PipeReader),
    Daemon(PipeWriter),
}

/// Forks a daemon with a session of its own. Call it before any thread is started.
pub fn daemonize() -> io::Result<Side> {
    let (reader, writer) = io::pipe()?;
    // SAFETY: there is one thread, so the child may do anything.
    if let ForkResult::Parent { .. } = unsafe { fork() }? {
        return Ok(Side::Caller(reader));
    }
    setsid()?;
    let null = File::options().read(true).write(true).open("/dev/null")?;
    dup2_stdin(&null).and(dup2_stdout(&null)).and(dup2_stderr(&null))?;
    drop((reader, null));
    close_inherited();
    Ok(Side::Daemon(writer))
}

/// A daemon that kept its caller's pipes or locks would hold them all night. Ours are all close-on-exec.
fn close_inherited() {
    let listed = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let fds: Vec<i32> = listed.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for fd in fds.into_iter().filter(|fd| *fd > 2) {
        // SAFETY: no Rust value owns a descriptor without that flag.
        unsafe {
            if libc::fcntl(fd, libc::F_GETFD) == 0 {
                libc::close(fd);
            }
        }
    }
}
