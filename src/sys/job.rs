//! Runs the agent as a shell would: as the foreground job of a session that a small monitor leads.
//!
//! Were the agent the session's leader, its process group would count as orphaned and the kernel
//! would discard its Ctrl-Z. The monitor passes the agent's `wait` statuses back through a pipe.

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::libc;
use nix::sys::signal::{SigSet, Signal, killpg};
use nix::unistd::{ForkResult, Pid, fork, getpid, setpgid, setsid};
use std::io::{self, ErrorKind, PipeReader, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Stopped(i32),
    Continued,
    Ended(ExitStatus),
}

pub struct Job {
    monitor: Child,
    statuses: PipeReader,
    /// The agent, and its process group.
    pub pid: Pid,
    ended: bool,
}

impl Job {
    pub fn spawn(mut command: Command, slave: OwnedFd) -> io::Result<Self> {
        let (mut statuses, writer) = io::pipe()?;
        let pipe = writer.as_raw_fd();
        command.stdin(slave.try_clone()?).stdout(slave.try_clone()?).stderr(slave);
        // SAFETY: `split` allocates nothing and makes only async-signal-safe calls.
        unsafe { command.pre_exec(move || split(pipe)) };
        let monitor = command.spawn()?;
        drop((command, writer));
        let pid = Pid::from_raw(read_word(&mut statuses)?);
        fcntl(&statuses, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Ok(Self { monitor, statuses, pid, ended: false })
    }

    /// Readable when there is a change.
    pub fn fd(&self) -> BorrowedFd<'_> {
        self.statuses.as_fd()
    }

    pub fn next_change(&mut self) -> Option<Change> {
        let status = match read_word(&mut self.statuses) {
            _ if self.ended => return None,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return None,
            Ok(word) => ExitStatus::from_raw(word),
            Err(_) => {
                // The monitor was killed, and nobody could wait for the agent any more.
                self.signal(Signal::SIGKILL);
                ExitStatus::from_raw(libc::SIGKILL)
            }
        };
        Some(match status.stopped_signal() {
            _ if status.continued() => Change::Continued,
            Some(signal) => Change::Stopped(signal),
            None => {
                self.ended = true;
                let _ = self.monitor.wait();
                Change::Ended(status)
            }
        })
    }

    /// Signals the agent's process group.
    pub fn signal(&self, signal: Signal) {
        let _ = killpg(self.pid, signal);
    }

    pub fn group_lives(&self) -> bool {
        killpg(self.pid, None).is_ok()
    }
}

fn read_word(pipe: &mut PipeReader) -> io::Result<i32> {
    let mut word = [0; 4];
    pipe.read_exact(&mut word).map(|()| i32::from_ne_bytes(word))
}

fn write_word(pipe: RawFd, word: i32) {
    // SAFETY: the pointer is to the four bytes that are written.
    unsafe { libc::write(pipe, (&raw const word).cast(), 4) };
}

/// Runs between fork and exec. It returns in the agent, and never in the monitor.
fn split(pipe: RawFd) -> io::Result<()> {
    SigSet::all().thread_block()?;
    setsid()?;
    // SAFETY: descriptor 0 is the slave, and this ioctl takes no pointer.
    Errno::result(unsafe { libc::ioctl(0, libc::TIOCSCTTY as _, 0) })?;
    // SAFETY: this process has one thread.
    if let ForkResult::Parent { child } = unsafe { fork() }? {
        monitor(child, pipe);
    }
    setpgid(getpid(), getpid())?;
    // SAFETY: descriptor 0 is the controlling terminal.
    Errno::result(unsafe { libc::tcsetpgrp(0, getpid().as_raw()) })?;
    write_word(pipe, getpid().as_raw());
    Ok(SigSet::empty().thread_set_mask()?)
}

fn monitor(agent: Pid, pipe: RawFd) -> ! {
    // SAFETY: nothing in this process uses a descriptor again, except the pipe as 0.
    unsafe {
        libc::dup2(pipe, 0);
        close_from(1);
    }
    let awaited = Signal::SIGCHLD | Signal::SIGHUP;
    loop {
        let mut status = 0;
        // SAFETY: the pointer is to one int.
        let found =
            unsafe { libc::waitpid(agent.as_raw(), &mut status, libc::WNOHANG | libc::WUNTRACED | libc::WCONTINUED) };
        if found > 0 {
            write_word(0, status);
        }
        if found < 0 || found > 0 && (libc::WIFEXITED(status) || libc::WIFSIGNALED(status)) {
            // SAFETY: ends the process without running the relay's destructors.
            unsafe { libc::_exit(0) };
        }
        // The kernel tells only a session's leader that its terminal is gone.
        if found == 0 && awaited.wait() == Ok(Signal::SIGHUP) {
            let _ = (killpg(agent, Signal::SIGHUP), killpg(agent, Signal::SIGCONT));
        }
    }
}

/// # Safety
/// No descriptor from `first` up may be used afterwards.
unsafe fn close_from(first: RawFd) {
    #[cfg(target_os = "linux")]
    // SAFETY: the caller gives the descriptors up.
    if unsafe { libc::syscall(libc::SYS_close_range, first, libc::c_uint::MAX, 0) } == 0 {
        return;
    }
    // SAFETY: as above.
    (first..unsafe { libc::getdtablesize() }).for_each(|fd| _ = unsafe { libc::close(fd) });
}
