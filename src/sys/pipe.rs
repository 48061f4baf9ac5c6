//! Whether the reader of a pipe took what was written to it.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::FileTypeExt;
use std::time::{Duration, Instant};

use super::stdio::wait_for;

/// How long the reader of a pipe gets to take the output or leave. One that does neither is trusted to read it later.
const PATIENCE: Duration = Duration::from_millis(500);
/// A pipe raises no event when it runs empty.
const LOOK_EVERY: Duration = Duration::from_millis(1);

fn unread_bytes(pipe: BorrowedFd) -> nix::libc::c_int {
    let mut count = 0;
    // SAFETY: FIONREAD writes one int through the pointer, and leaves it alone if it fails.
    unsafe { nix::libc::ioctl(pipe.as_raw_fd(), nix::libc::FIONREAD, &raw mut count) };
    count
}

/// True only if `fd` is a pipe whose reader soon closes it and leaves bytes in it, as `head` does.
pub fn reader_left_early(fd: BorrowedFd) -> bool {
    let kind = fd.try_clone_to_owned().and_then(|fd| File::from(fd).metadata()).map(|file| file.file_type());
    let deadline = Instant::now() + PATIENCE;
    while kind.as_ref().is_ok_and(FileTypeExt::is_fifo) && unread_bytes(fd) > 0 && Instant::now() < deadline {
        if wait_for([(fd, None)], Some(LOOK_EVERY))[0] {
            return unread_bytes(fd) > 0;
        }
    }
    false
}

/// Standard output, whose last byte goes out only once the others are taken.
///
/// `head` takes kilobytes at once and drops what it does not need. It does not come back for that byte.
#[derive(Default)]
pub struct PacedStdout {
    last: Option<u8>,
}

impl Write for PacedStdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some((last, others)) = bytes.split_last() {
            if self.last.is_none() {
                // A host that merges two pipes would otherwise put our remarks in the middle of a section.
                reader_left_early(io::stderr().as_fd());
            }
            io::stdout().write_all(self.last.replace(*last).as_slice())?;
            io::stdout().write_all(others)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let (Some(last), mut stdout) = (self.last.take(), io::stdout()) else { return Ok(()) };
        stdout.flush()?;
        if reader_left_early(stdout.as_fd()) {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        stdout.write_all(&[last]).and_then(|()| stdout.flush())
    }
}
