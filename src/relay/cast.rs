//! `exec --record`: the agent's terminal as an asciicast v2 file.

use scratchpad_proto::Size;
use serde_json::json;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Instant;

#[derive(Clone, Copy)]
pub enum Direction {
    FromAgent,
    ToAgent,
}

pub struct Cast {
    /// Gone after a failed write, which must not end the agent.
    file: Option<File>,
    start: Instant,
    /// Per direction: the start of a character whose end has not come yet.
    split: [Vec<u8>; 2],
}

impl Cast {
    /// The file must be new. It is private, since it holds all that is typed.
    pub fn create(path: &Path, size: Size) -> io::Result<Self> {
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
        writeln!(file, "{}", json!({ "version": 2, "width": size.columns, "height": size.rows }))?;
        Ok(Self { file: Some(file), start: Instant::now(), split: Default::default() })
    }

    pub fn bytes(&mut self, direction: Direction, bytes: &[u8]) {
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
        if let Some(Err(error)) = self.file.as_mut().map(|file| file.write_all(line.as_bytes())) {
            tracing::warn!("the recording has stopped: {error}");
            self.file = None;
        }
    }
}
