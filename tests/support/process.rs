//! What `/proc` says of the processes that a test started.

use super::until;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs;

#[track_caller]
pub fn signal(pid: u32, signal: Signal) {
    kill(Pid::from_raw(pid as i32), signal).unwrap();
}

fn status(pid: u32, key: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    line.split_whitespace().next().map(str::to_owned)
}

pub fn is_running(pid: u32) -> bool {
    status(pid, "State").is_some_and(|state| state != "Z")
}

#[track_caller]
pub fn await_end(pid: u32) {
    until("the process to end", || is_running(pid), |running| !running);
}

#[track_caller]
pub fn await_stop(pid: u32) {
    until("the process to stop", || status(pid, "State"), |state| state.as_deref() == Some("T"));
}

/// Waits until the process sleeps through a stretch without being woken. One that polls or spins never does.
#[track_caller]
pub fn await_deep_sleep(pid: u32) {
    let activity = || ["State", "voluntary_ctxt_switches", "nonvoluntary_ctxt_switches"].map(|key| status(pid, key));
    let stretch = || {
        let before = activity();
        std::thread::sleep(std::time::Duration::from_millis(400));
        (before, activity())
    };
    until("the process to sleep", stretch, |(before, after)| before == after && after[0].as_deref() == Some("S"));
}

pub fn peak_memory_kib(pid: u32) -> u64 {
    status(pid, "VmHWM").unwrap().parse().unwrap()
}

/// The live processes that were started with this `NAME=value`.
pub fn with_environment(entry: &str) -> Vec<u32> {
    let pids = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let has_entry = |pid: &u32| {
        let entries = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        entries.split(|byte| *byte == 0).any(|other| other == entry.as_bytes())
    };
    pids.filter(has_entry).collect()
}
