//! `exec --log`: one file for all of a store's relays, written off the pty loop and bounded in size.

use crate::store::Store;
use crate::sys::dir::{Access, Dir};
use std::io::{self, Seek, SeekFrom, Write};
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};

const NAME: &str = "relay.log";
const PREVIOUS: &str = "relay.log.1";
const MAX_BYTES: u64 = 1 << 20;
/// Lines beyond this, behind a stalled disk, are dropped.
const QUEUED_LINES: usize = 256;

/// Lines are flushed when the guard is dropped.
pub fn start(store: &Store) -> io::Result<WorkerGuard> {
    let folder = Dir::open(store.root())?;
    folder.file(NAME, Access::Create)?;
    let (writer, guard) = NonBlockingBuilder::default().buffered_lines_limit(QUEUED_LINES).finish(Log(folder));
    tracing_subscriber::fmt().with_writer(writer).with_target(false).log_internal_errors(false).init();
    Ok(guard)
}

struct Log(Dir);

impl Write for Log {
    /// Opens the file for each line, since another relay may have set it aside.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut file = self.0.file(NAME, Access::Create)?;
        file.lock()?;
        let length = file.seek(SeekFrom::End(0))?;
        let text = crate::pad::printable(String::from_utf8_lossy(line).trim_end()).into_owned();
        file.write_all(format!("pid {} {text}\n", std::process::id()).as_bytes())?;
        if length >= MAX_BYTES && self.0.holds(NAME, &file.metadata()?) {
            self.0.rename(NAME, &self.0, PREVIOUS)?;
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
