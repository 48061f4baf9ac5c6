//! The demo's stand-in for a coding agent: an input box, and a script instead of a model.

use crate::error::{Error, Result};
use crate::sys::tty::RawMode;
use std::fs::File;
use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

pub const HOST_TABLE: &str = "[hosts.demo]\nprompt = { marks = ['demo>'], column = 6 }\npaste_limit = 500\n";
/// The last line of the story.
pub const THE_END: &str = "CSV export is in.";

pub const REQUEST: &str = "Add CSV export";
const JOB: &str = "Write the orders as CSV.";
const HALF: &str = "The header row is done.";
const WHOLE: &str = "All rows are written.";

/// What an agent has just been shown, the options and the text of its post, and how the story puts that.
const SCRIPT: [(&str, &str, &str, &str); 4] = [
    (REQUEST, "--task-open --to helper --title Export", JOB, "opens T1 for helper"),
    (JOB, "--task 1 --status wip", HALF, "sets wip, and ends its turn too early"),
    (PRODDED, "--task 1 --status done", WHOLE, "carries on, and closes T1"),
    (WHOLE, "--to operator --title Done", THE_END, "tells you"),
];
const PRODDED: &str = "has rested on T1 for 2 s, and is prodded";

#[derive(clap::Args)]
pub struct DemoAgent {
    /// lead or helper
    name: String,
    /// Where to tell the demo what happens
    story: PathBuf,
}

impl DemoAgent {
    pub fn run(self) -> Result<ExitCode> {
        self.converse().map(|()| ExitCode::SUCCESS).map_err(|cause| Error::io("the scripted agent failed", cause))
    }

    fn converse(&self) -> io::Result<()> {
        let (_raw, mut story) = (RawMode::enter()?, File::options().append(true).open(&self.story)?);
        let mut tell = |what: String| story.write_all(format!("{:<7} {what}\n", self.name).as_bytes());
        if self.name == "helper" {
            tell("is started for its task".into())?;
        }
        loop {
            let prompt = read_prompt()?;
            let command = prompt.split_once("run: scratchpad ").map(|(_, command)| command.trim_end_matches('\''));
            let look: Vec<_> = command.ok_or_else(|| io::Error::other("that was no wake"))?.split(' ').collect();
            let shown = scratchpad(&look)?;
            let news = if look[1] == "read" { shown.lines().last().unwrap_or_default() } else { PRODDED };
            tell(if news == PRODDED { news.into() } else { format!("is nudged, and reads: {news}") })?;
            if let Some((_, options, text, told)) = SCRIPT.iter().find(|(cue, ..)| *cue == news) {
                scratchpad(&[vec!["pad", "post", look[2], text], options.split(' ').collect()].concat())?;
                tell(format!("{told}: {text}"))?;
            }
        }
    }
}

/// Shows an input box, paints a paste into it, and waits for Enter.
fn read_prompt() -> io::Result<String> {
    let (mut keyboard, mut display, mut pasted) = (io::stdin().lock(), io::stdout(), Vec::new());
    write!(display, "\x1b[?2004h\r\ndemo> ").and_then(|()| display.flush())?;
    keyboard.skip_until(b'~')?;
    keyboard.read_until(0x1b, &mut pasted)?;
    keyboard.skip_until(b'~')?;
    let prompt =
        String::from_utf8_lossy(pasted.strip_suffix(b"\x1b").ok_or(io::ErrorKind::UnexpectedEof)?).into_owned();
    write!(display, "{prompt}").and_then(|()| display.flush())?;
    keyboard.skip_until(b'\r')?;
    Ok(prompt)
}

fn scratchpad(arguments: &[&str]) -> io::Result<String> {
    output_of(Command::new(std::env::current_exe()?).args(arguments))
}

pub fn output_of(command: &mut Command) -> io::Result<String> {
    let output = command.output()?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr).into_owned())),
    }
}
