//! Whether the reader of a pipe took what was written to it.

use std::fs::File;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::fs::FileTypeExt;
use std::time::{Duration, Instant};

use super::stdio::wait_for;

/// A pipe raises no event when it runs empty.
const LOOK_EVERY: Duration = Duration::from_millis(1);

fn unread_bytes(pipe: BorrowedFd) -> nix::libc::c_int {
    let mut count = 0;
    // SAFETY: FIONREAD writes one int through the pointer, and leaves it alone if it fails.
    unsafe { nix::libc::ioctl(pipe.as_raw_fd(), nix::libc::FIONREAD, &raw mut count) };
    count
}

/// True only if `fd` is a pipe whose reader closes it within `patience` and leaves bytes in it, as `head` does.
pub fn reader_left_early(fd: BorrowedFd, patience: Duration) -> bool {
    let kind = fd.try_clone_to_owned().and_then(|fd| File::from(fd).metadata()).map(|file| file.file_type());
    let deadline = Instant::now() + patience;
    while kind.as_ref().is_ok_and(FileTypeExt::is_fifo) && unread_bytes(fd) > 0 && Instant::now() < deadline {
        if wait_for([(fd, None)], Some(LOOK_EVERY))[0] {
            return unread_bytes(fd) > 0;
        }
    }
    false
}
