//! The clean-up that still happens when a signal such as SIGSEGV or SIGABRT ends the process.

use nix::libc;
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet};
use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// The signals that end a process and that the relay does not pass on to its agent.
fn fatal_signals() -> impl Iterator<Item = libc::c_int> {
    use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    #[cfg(target_os = "linux")]
    let own = [libc::SIGIO, libc::SIGPWR, libc::SIGSTKFLT].into_iter().chain(libc::SIGRTMIN()..=libc::SIGRTMAX());
    #[cfg(not(target_os = "linux"))]
    let own = [libc::SIGEMT];
    [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS].into_iter().chain(own)
}

struct Duties {
    terminal: Option<libc::termios>,
    paths: Vec<CString>,
}

static DUTIES: Mutex<Duties> = Mutex::new(Duties { terminal: None, paths: Vec::new() });

pub fn restore_terminal(settings: Option<libc::termios>) {
    duties().terminal = settings;
}

/// Files, or folders that are empty by their turn.
pub fn remove(paths: impl IntoIterator<Item = PathBuf>) {
    duties().paths.extend(paths.into_iter().filter_map(|path| CString::new(path.as_os_str().as_bytes()).ok()));
}

fn duties() -> MutexGuard<'static, Duties> {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let flags = SaFlags::SA_RESETHAND | SaFlags::SA_ONSTACK;
        let action = libc::sigaction::from(SigAction::new(SigHandler::Handler(clean_up), flags, SigSet::empty()));
        // SAFETY: the handler never blocks or allocates.
        fatal_signals().for_each(|signal| _ = unsafe { libc::sigaction(signal, &action, std::ptr::null_mut()) });
    });
    DUTIES.lock().unwrap_or_else(PoisonError::into_inner)
}

extern "C" fn clean_up(signal: libc::c_int) {
    // SAFETY: these calls are async-signal-safe, and their pointers live as long as the lock is held.
    unsafe {
        if let Ok(duties) = DUTIES.try_lock() {
            if let Some(settings) = &duties.terminal {
                libc::tcsetattr(0, libc::TCSANOW, settings);
            }
            for path in &duties.paths {
                libc::unlink(path.as_ptr());
                libc::rmdir(path.as_ptr());
            }
        }
        libc::raise(signal);
    }
}
