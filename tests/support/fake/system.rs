//! The fake agent's dealings with the kernel.

use nix::libc;
use nix::sys::termios::{self, SetArg};
use std::io::stdin;

nix::ioctl_read_bad!(get_size, libc::TIOCGWINSZ, libc::winsize);

pub fn enter_raw_mode() {
    let mut settings = termios::tcgetattr(stdin()).unwrap();
    termios::cfmakeraw(&mut settings);
    termios::tcsetattr(stdin(), SetArg::TCSANOW, &settings).unwrap();
}

pub fn size() -> [u16; 4] {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the ioctl writes one `winsize`.
    let _ = unsafe { get_size(0, &mut size) };
    [size.ws_row, size.ws_col, size.ws_xpixel, size.ws_ypixel]
}

/// What Codex's sandbox does to its commands.
pub fn refuse_sockets() {
    let step = |code: u32, k, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, libc::SYS_connect as u32, 1),
        step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    nix::sys::prctl::set_no_new_privs().unwrap();
    // SAFETY: the kernel copies the program during the call.
    assert_eq!(unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &raw const program) }, 0);
}
