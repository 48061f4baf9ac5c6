//! Another process, as `/proc` shows it.

use std::fs;

/// Fields of `/proc/PID/stat`, counted from the one after the program's name.
const PARENT: usize = 1;
const TERMINAL: usize = 4;

/// The `NAME=value` entries that a process was started with.
pub fn environment(pid: i32) -> Option<Vec<String>> {
    strings(pid, "environ")
}

pub fn arguments(pid: i32) -> Option<Vec<String>> {
    strings(pid, "cmdline")
}

pub fn parent(pid: i32) -> Option<i32> {
    stat_field(pid, PARENT)
}

/// Whether a process has a controlling terminal, and a pseudo-terminal as its standard input.
pub fn has_terminal(pid: i32) -> bool {
    fs::read_link(format!("/proc/{pid}/fd/0")).is_ok_and(|input| input.starts_with("/dev/pts"))
        && stat_field(pid, TERMINAL).is_some_and(|device| device != 0)
}

fn strings(pid: i32, file: &str) -> Option<Vec<String>> {
    let strings = fs::read(format!("/proc/{pid}/{file}")).ok()?;
    Some(String::from_utf8_lossy(&strings).split_terminator('\0').map(str::to_owned).collect())
}

fn stat_field(pid: i32, field: usize) -> Option<i32> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(field)?.parse().ok()
}
