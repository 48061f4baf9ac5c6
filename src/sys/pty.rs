//! The master side of the agent's pseudo-terminal.

use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl, open};
use nix::libc;
use nix::sys::stat::Mode;
use nix::sys::termios::{self, LocalFlags, SetArg, SpecialCharacterIndices, Termios};
use scratchpad_proto::Size;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::PathBuf;

pub const DEFAULT_SIZE: Size = Size { rows: 24, columns: 80, pixel_width: 0, pixel_height: 0 };

nix::ioctl_read_bad!(get_size, libc::TIOCGWINSZ, libc::winsize);
nix::ioctl_write_ptr_bad!(set_size, libc::TIOCSWINSZ, libc::winsize);
nix::ioctl_read_bad!(get_unread, libc::FIONREAD, libc::c_int);

pub struct Master {
    /// Non-blocking.
    pub file: File,
    slave: PathBuf,
}

/// The line settings that a new pty starts with.
pub enum LineSettings {
    Like(Termios),
    Default,
    /// Input comes from a file, a pipe or a terminal that echoes for itself.
    NoEcho,
}

impl Master {
    /// Also returns the slave, for the agent's standard streams.
    pub fn open(size: Size, settings: &LineSettings) -> io::Result<(Self, OwnedFd)> {
        let like = if let LineSettings::Like(termios) = settings { Some(termios) } else { None };
        let pty = nix::pty::openpty(&winsize(size), like)?;
        for end in [&pty.master, &pty.slave] {
            fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        }
        fcntl(&pty.master, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        if matches!(settings, LineSettings::NoEcho) {
            let mut quiet = termios::tcgetattr(&pty.slave)?;
            quiet.local_flags.remove(LocalFlags::ECHO);
            termios::tcsetattr(&pty.slave, SetArg::TCSANOW, &quiet)?;
        }
        Ok((Self { file: pty.master.into(), slave: nix::unistd::ttyname(&pty.slave)? }, pty.slave))
    }

    pub fn resize(&self, size: Size) -> io::Result<()> {
        // SAFETY: the descriptor is open, and the ioctl only reads the struct.
        unsafe { set_size(self.file.as_raw_fd(), &winsize(size)) }?;
        Ok(())
    }

    pub fn in_line_mode(&self) -> bool {
        termios::tcgetattr(&self.file).map_or(true, |settings| settings.local_flags.contains(LocalFlags::ICANON))
    }

    /// The byte that ends input, usually Ctrl-D.
    pub fn end_of_file(&self) -> io::Result<u8> {
        Ok(termios::tcgetattr(&self.file)?.control_chars[SpecialCharacterIndices::VEOF as usize])
    }

    /// Only the slave can tell, and holding it open would hide the agent's closing of it.
    pub fn unread_input(&self) -> io::Result<usize> {
        let flags = OFlag::O_RDONLY | OFlag::O_NOCTTY | OFlag::O_NONBLOCK | OFlag::O_CLOEXEC;
        let (slave, mut count) = (open(&self.slave, flags, Mode::empty())?, 0);
        // SAFETY: the descriptor is open, and the ioctl writes one int.
        unsafe { get_unread(slave.as_raw_fd(), &mut count) }?;
        Ok(count as usize)
    }
}

pub fn size_of(terminal: impl AsFd) -> Option<Size> {
    let mut size = winsize(DEFAULT_SIZE);
    // SAFETY: the descriptor is open, and the ioctl writes one `winsize`.
    unsafe { get_size(terminal.as_fd().as_raw_fd(), &mut size) }.ok()?;
    Some(Size { rows: size.ws_row, columns: size.ws_col, pixel_width: size.ws_xpixel, pixel_height: size.ws_ypixel })
}

fn winsize(size: Size) -> libc::winsize {
    libc::winsize { ws_row: size.rows, ws_col: size.columns, ws_xpixel: size.pixel_width, ws_ypixel: size.pixel_height }
}
