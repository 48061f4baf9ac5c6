//! What the kernel knows about other processes. Where there is no `/proc`, none has open files or children.

use nix::sys::socket::{getsockopt, sockopt};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::{fs, io};

#[cfg(target_os = "linux")]
#[path = "peer_linux.rs"]
mod platform;
#[cfg(not(target_os = "linux"))]
#[path = "peer_macos.rs"]
mod platform;

use platform::parent;
pub use platform::{arguments, environment, has_terminal};

pub struct Peer {
    pub uid: u32,
    pub pid: i32,
}

#[cfg(target_os = "linux")]
pub fn peer_of(socket: &impl AsFd) -> io::Result<Peer> {
    let credentials = getsockopt(socket, sockopt::PeerCredentials)?;
    Ok(Peer { uid: credentials.uid(), pid: credentials.pid() })
}

#[cfg(not(target_os = "linux"))]
pub fn peer_of(socket: &impl AsFd) -> io::Result<Peer> {
    Ok(Peer { uid: nix::unistd::getpeereid(socket)?.0.as_raw(), pid: getsockopt(socket, sockopt::LocalPeerPid)? })
}

/// The process, its parent, and so on.
pub fn lineage(pid: i32) -> impl Iterator<Item = i32> {
    std::iter::successors(Some(pid), |pid| parent(*pid).filter(|parent| *parent > 0))
}

pub fn open_files(pid: i32) -> impl Iterator<Item = PathBuf> {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    descriptors.filter_map(|entry| fs::read_link(entry.path()).ok())
}

/// Those that its main thread started.
pub fn children(pid: i32) -> Vec<i32> {
    let children = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap_or_default();
    children.split(' ').filter_map(|pid| pid.parse().ok()).collect()
}
