//! Another process, as `sysctl` and `proc_pidinfo` show it.

use nix::libc;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

/// The kernel's `ARG_MAX`. Only the pages that it fills are touched.
const MAX_STRINGS: usize = 1 << 20;
const NO_DEVICE: u32 = u32::MAX;

/// The `NAME=value` entries that a process was started with. The kernel hides those of the system's own programs.
pub fn environment(pid: i32) -> Option<Vec<String>> {
    Some(strings(pid)?.1).filter(|entries| !entries.is_empty())
}

pub fn arguments(pid: i32) -> Option<Vec<String>> {
    Some(strings(pid)?.0)
}

pub fn parent(pid: i32) -> Option<i32> {
    Some(info(pid)?.pbi_ppid as i32)
}

/// Whether a process has a controlling terminal.
pub fn has_terminal(pid: i32) -> bool {
    info(pid).is_some_and(|info| info.e_tdev != NO_DEVICE)
}

fn info(pid: i32) -> Option<libc::proc_bsdinfo> {
    let (mut info, size) = (MaybeUninit::<libc::proc_bsdinfo>::uninit(), size_of::<libc::proc_bsdinfo>() as i32);
    // SAFETY: the pointer is to `size` bytes.
    let written = unsafe { libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, info.as_mut_ptr().cast(), size) };
    // SAFETY: the kernel has written all of it.
    (written == size).then(|| unsafe { info.assume_init() })
}

/// The kernel gives the count of arguments, the program's path, padding, the arguments and then the environment.
fn strings(pid: i32) -> Option<(Vec<String>, Vec<String>)> {
    let (mut name, mut bytes, mut size) =
        ([libc::CTL_KERN, libc::KERN_PROCARGS2, pid], vec![0u8; MAX_STRINGS], MAX_STRINGS);
    // SAFETY: the name has three parts, and the buffer has `size` bytes.
    let failed =
        unsafe { libc::sysctl(name.as_mut_ptr(), 3, bytes.as_mut_ptr().cast(), &mut size, null_mut(), 0) } != 0;
    let (count, text) = bytes.get(..size).filter(|_| !failed)?.split_first_chunk()?;
    let text = String::from_utf8_lossy(text);
    let mut strings = text.split('\0').skip(1).skip_while(|padding| padding.is_empty()).map(str::to_owned);
    let arguments = strings.by_ref().take(i32::from_ne_bytes(*count) as usize).collect();
    Some((arguments, strings.take_while(|entry| !entry.is_empty()).collect()))
}
