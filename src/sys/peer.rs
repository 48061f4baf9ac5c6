//! What the kernel knows about other processes. Where there is no `/proc`, that is only a peer's user and pid.

use nix::sys::socket::{getsockopt, sockopt};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::{fs, io};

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

/// The `NAME=value` entries that a process was started with.
pub fn environment(pid: i32) -> Option<Vec<String>> {
    let entries = fs::read(format!("/proc/{pid}/environ")).ok()?;
    Some(String::from_utf8_lossy(&entries).split_terminator('\0').map(str::to_owned).collect())
}

/// The process, its parent, and so on.
pub fn lineage(pid: i32) -> impl Iterator<Item = i32> {
    std::iter::successors(Some(pid), |pid| {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok().filter(|parent| *parent > 0)
    })
}

/// The files open in a process and in its descendants down to `depth` generations.
pub fn open_files(pid: i32, depth: u8) -> Vec<PathBuf> {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    let mut files: Vec<_> = descriptors.filter_map(|entry| fs::read_link(entry.path()).ok()).collect();
    if depth > 0 {
        let children = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap_or_default();
        files.extend(children.split(' ').filter_map(|pid| pid.parse().ok()).flat_map(|pid| open_files(pid, depth - 1)));
    }
    files
}
