//! The demo's stand-in for a coding agent: an input box, and a script instead of a model.

use crate::error::{Error, Result};
use crate::sys::tty::RawMode;
use std::fs::File;
use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

pub const HOST_TABLE: &str = "[hosts.demo]\nprompt = { marks = ['demo>'], column = 6 }\n";
/// The last line of the story.
pub const THE_END: &str = "CSV export is in.";

/// What an agent does when it is woken: the options of its post, the text, and how the story puts it.
type Move = (&'static str, &'static str, &'static str);
const LEAD: [Move; 3] = [
    ("--task-open --to helper --title Export", "Write the orders as CSV.", "opens T1"),
    ("", "", "has nothing to do"),
    ("--to operator --title Done", THE_END, "tells you"),
];
const HELPER: [Move; 2] = [
    ("--task 1 --status wip --title Started", "The header row is done.", "sets wip, and ends its turn too early"),
    ("--task 1 --status done --title Finished", "All rows are written.", "carries on, and closes T1"),
];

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
        let is_lead = self.name == "lead";
        if !is_lead {
            tell("is started for its task".into())?;
        }
        for (options, text, told) in if is_lead { &LEAD[..] } else { &HELPER[..] } {
            let prompt = read_prompt()?;
            let command = prompt.split_once("run: scratchpad ").map(|(_, command)| command.trim_end_matches('\''));
            let look: Vec<_> = command.ok_or_else(|| io::Error::other("that was no wake"))?.split(' ').collect();
            let shown = scratchpad(&look)?;
            tell(match look[1] {
                "read" => format!("is nudged, and reads: {}", shown.lines().last().unwrap_or_default()),
                _ => "has rested on T1 for 2 s, and is prodded".into(),
            })?;
            if !text.is_empty() {
                scratchpad(&[&["pad", "post", look[2], text], &options.split(' ').collect::<Vec<_>>()[..]].concat())?;
            }
            tell(format!("{told}{}{text}", if text.is_empty() { "" } else { ": " }))?;
        }
        read_prompt().map(drop)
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
