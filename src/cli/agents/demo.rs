use super::demo_agent::{HOST_TABLE, NAMES, THE_END};
use crate::error::{Error, Result};
use crate::sys::job::{Change, Job};
use crate::sys::pty::{DEFAULT_SIZE, LineSettings, Master};
use crate::sys::stdio::{Readiness, wait_for};
use crate::sys::user_dirs::write_private;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(60);
const TASK: &str = "Find out from the backend how to page through orders.";
const OPENING: &str = "Two scripted agents (built in: no model, no account) talk through a pad in a temporary store.
Each runs under a real relay, which waits until its agent is at rest and then types one line.
";
const CLOSING: &str = "
Neither agent polled or waited: each was woken. Now run your own, one per terminal:

    scratchpad setup codex      # once; or claude, gemini, copilot, opencode or pi
    scratchpad exec -- codex";

/// Watch two scripted agents wake each other
///
/// Needs no account, and touches nothing outside a temporary folder.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad demo")]
pub struct Demo {}

impl Demo {
    pub fn run(self) -> Result<ExitCode> {
        let program = crate::sys::spawn::own_program()?;
        let folder = tempfile::Builder::new().prefix("scratchpad-demo").tempdir();
        folder.and_then(|folder| show(&program, folder.path())).map_err(|cause| Error::io("the demo failed", cause))
    }
}

fn show(program: &Path, home: &Path) -> io::Result<ExitCode> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in signal_hook::consts::TERM_SIGNALS {
        signal_hook::flag::register(*signal, interrupted.clone())?;
    }
    let scratchpad = |arguments: &[&str]| {
        let mut command = Command::new(program);
        command.args(arguments).env_clear().env("HOME", home);
        command
    };
    write_private(&home.join(".config/scratchpad/config.toml"), HOST_TABLE.as_bytes())?;
    let story_path = home.join("story");
    let mut story = File::create_new(&story_path)?;
    let created =
        scratchpad(&["pad", "create", "--as", "you", "--title", "Orders", "--json", "A pad for the orders page."])
            .output()?;
    let created: serde_json::Value = serde_json::from_slice(&created.stdout)?;
    let pad = created["ref"].as_str().ok_or_else(|| io::Error::other(created["error"]["message"].to_string()))?;
    scratchpad(&["pad", "read", pad, "--as", NAMES[1]]).output()?;
    writeln!(io::stdout(), "{OPENING}\n{:<9} post       {TASK}\n", "you")?;
    scratchpad(&["pad", "post", pad, "--as", "you", "--task-open", "--to", NAMES[0], "--title", "Paging", TASK])
        .output()?;

    let start = |role: usize| {
        let mut exec = scratchpad(&["exec", "--host", "demo", "--join", pad, "--as", NAMES[role], "--"]);
        exec.arg(program).args(["demo-agent", &role.to_string()]).arg(&story_path);
        let (master, slave) = Master::open(DEFAULT_SIZE, &LineSettings::Default)?;
        io::Result::Ok((master, Job::spawn(exec, slave)?))
    };
    let relays = [start(0)?, start(1)?];
    let (deadline, mut told) = (Instant::now() + PATIENCE, String::new());
    while !told.contains(THE_END) && !interrupted.load(Ordering::Relaxed) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(20));
        let before = told.len();
        story.read_to_string(&mut told)?;
        io::stdout().write_all(&told.as_bytes()[before..])?;
    }
    for (terminal, mut job) in relays {
        drop(terminal);
        while !matches!(job.next_change(), Some(Change::Ended(_))) {
            wait_for([(job.fd(), Some(Readiness::Read))], None);
        }
    }
    if !told.contains(THE_END) {
        return Err(io::Error::other("it ended before the agents had finished"));
    }
    writeln!(io::stdout(), "{CLOSING}").map(|()| ExitCode::SUCCESS)
}
