//! What the kernel knows about other processes. Where there is no `/proc`, that is only a peer's user and pid.

use nix::sys::socket::{getsockopt, sockopt};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::{fs, io};

/// Fields of `/proc/PID/stat`, counted from the one after the program's name.
const PARENT: usize = 1;
const TERMINAL: usize = 4;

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
    strings(pid, "environ")
}

/// A process's command line.
pub fn arguments(pid: i32) -> Option<Vec<String>> {
    strings(pid, "cmdline")
}

fn strings(pid: i32, file: &str) -> Option<Vec<String>> {
    let strings = fs::read(format!("/proc/{pid}/{file}")).ok()?;
    Some(String::from_utf8_lossy(&strings).split_terminator('\0').map(str::to_owned).collect())
}

/// The process, its parent, and so on.
pub fn lineage(pid: i32) -> impl Iterator<Item = i32> {
    std::iter::successors(Some(pid), |pid| stat_field(*pid, PARENT).filter(|parent| *parent > 0))
}

/// Whether a process has a controlling terminal, and a pseudo-terminal as its standard input.
pub fn has_terminal(pid: i32) -> bool {
    fs::read_link(format!("/proc/{pid}/fd/0")).is_ok_and(|input| input.starts_with("/dev/pts"))
        && stat_field(pid, TERMINAL).is_some_and(|device| device != 0)
}

fn stat_field(pid: i32, field: usize) -> Option<i32> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(field)?.parse().ok()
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
