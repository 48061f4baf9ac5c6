//! The demo's stand-in for a coding agent: an input box, and a script instead of a model.

use crate::error::{Error, Result};
use crate::sys::tty::RawMode;
use std::fs::File;
use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

pub const HOST_TABLE: &str = "[hosts.demo]\nprompt = { marks = ['demo>'], column = 6 }\n";
pub const NAMES: [&str; 2] = ["frontend", "backend"];
/// They take turns, starting with the first name.
const SCRIPT: [(&str, &str); 4] = [
    ("Paging?", "Does GET /orders page by cursor or by offset?"),
    ("By cursor", "Pass ?after=<cursor>. The reply's `next` is the cursor of the following page."),
    ("Expiry?", "Do cursors expire? I would like to keep one in the URL."),
    ("After an hour", "You get 410 Gone then. Start again from the first page."),
];
/// The last line of the story.
pub const THE_END: &str = "has its answer";

#[derive(clap::Args)]
pub struct DemoAgent {
    /// 0 or 1
    role: usize,
    /// Where to tell the demo what happens
    story: PathBuf,
}

impl DemoAgent {
    pub fn run(self) -> Result<ExitCode> {
        self.converse().map(|()| ExitCode::SUCCESS).map_err(|cause| Error::io("the scripted agent failed", cause))
    }

    fn converse(&self) -> io::Result<()> {
        let (_raw, mut story) = (RawMode::enter()?, File::options().append(true).open(&self.story)?);
        let (me, other) = (NAMES[self.role % 2], NAMES[1 - self.role % 2]);
        let mut script = SCRIPT.iter().skip(self.role % 2).step_by(2);
        let mut tell = |what: String| story.write_all(format!("{me:<9} {what}\n").as_bytes());
        loop {
            let prompt = read_prompt()?;
            tell(format!("is nudged  {prompt}"))?;
            let command = prompt.split_once("run: scratchpad ").map(|(_, command)| command.trim_end_matches('\''));
            let read: Vec<_> = command.ok_or_else(|| io::Error::other("that was no nudge"))?.split(' ').collect();
            let sections = scratchpad(&read)?;
            tell(format!("reads      {}", sections.lines().last().unwrap_or_default()))?;
            let Some((title, body)) = script.next() else { return tell(THE_END.into()) };
            tell(format!("posts      {body}\n"))?;
            scratchpad(&["pad", "post", read[2], "--as", me, "--to", other, "--title", title, body])?;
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
    let output = Command::new(std::env::current_exe()?).args(arguments).output()?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr).into_owned())),
    }
}
