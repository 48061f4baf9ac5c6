//! `exec --record`: the agent's terminal as an asciicast v2 file.

use scratchpad_proto::Size;
use serde_json::json;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::Instant;

/// A line is one read of the pty, which is 4 KiB at most on Linux.
const QUEUED_LINES: usize = 8192;

#[derive(Clone, Copy)]
pub enum Direction {
    FromAgent,
    ToAgent,
}

pub struct Recording {
    /// Gone once the writer has failed or fallen too far behind, which must not end the agent.
    lines: Option<SyncSender<String>>,
    /// It has a thread of its own, so that a slow disk does not hold the agent up.
    writer: Option<JoinHandle<()>>,
    start: Instant,
    /// Per direction: the start of a character whose end has not come yet.
    split: [Vec<u8>; 2],
}

impl Recording {
    /// The file must be new. It is private, since it holds all that is typed.
    pub fn create(path: &Path, size: Size) -> io::Result<Self> {
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
        writeln!(file, "{}", json!({ "version": 2, "width": size.columns, "height": size.rows }))?;
        let (lines, queue) = sync_channel::<String>(QUEUED_LINES);
        let writer = std::thread::Builder::new().spawn(move || {
            let written = queue.into_iter().try_for_each(|line| file.write_all(line.as_bytes()));
            written.unwrap_or_else(|error| tracing::warn!("cannot write the recording: {error}"));
        })?;
        Ok(Self { lines: Some(lines), writer: Some(writer), start: Instant::now(), split: Default::default() })
    }

    pub fn bytes(&mut self, direction: Direction, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        let split = &mut self.split[direction as usize];
        let mut whole = [split, bytes].concat();
        *split = whole.split_off(whole.len() - crate::term::screen::unfinished_character(&whole));
        self.event(["o", "i"][direction as usize], &String::from_utf8_lossy(&whole));
    }

    pub fn resize(&mut self, size: Size) {
        self.event("r", &format!("{}x{}", size.columns, size.rows));
    }

    pub fn mark(&mut self, label: &str) {
        self.event("m", label);
    }

    fn event(&mut self, kind: &str, text: &str) {
        let line = format!("{}\n", json!([self.start.elapsed().as_micros() as f64 / 1e6, kind, text]));
        if let Some(Err(error)) = self.lines.as_ref().map(|lines| lines.try_send(line)) {
            tracing::warn!("the recording has stopped: {error}");
            self.lines = None;
        }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.lines = None;
        let _ = self.writer.take().map(JoinHandle::join);
    }
}
