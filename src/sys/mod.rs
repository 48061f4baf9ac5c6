//! System calls, and everything that differs between Linux and macOS.

pub mod dir;
pub mod fatal;
pub mod job;
pub mod limits;
pub mod lock;
pub mod peer;
pub mod pipe;
pub mod process;
pub mod pty;
pub mod random;
pub mod socket;
pub mod spawn;
pub mod stdio;
pub mod tty;
pub mod user_dirs;
pub mod watch;
#[cfg(target_os = "linux")]
mod watch_inotify;
#[cfg(not(target_os = "linux"))]
mod watch_kqueue;
