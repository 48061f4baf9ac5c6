//! System calls, and everything that differs between Linux and macOS.

pub mod dir;
pub mod lock;
pub mod watch;
#[cfg(target_os = "linux")]
mod watch_inotify;
#[cfg(not(target_os = "linux"))]
mod watch_kqueue;
