use super::demo_agent::{HOST_TABLE, REQUEST, THE_END};
use crate::error::{Error, Result};
use crate::sys::user_dirs::write_private;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(60);
/// By default an agent may rest on a task for two minutes.
const QUICK_STALL: &str = "timings.stall = '2s'\n";
const OPENING: &str = "A team of two scripted agents (built in: no model, no account) works in a temporary store.
Each has a real relay. The helper is dormant until it is needed, and will stop halfway.
";
const CLOSING: &str = "
Nobody polled or waited, and the work went on. Now run your own team, in a repository:

    scratchpad team init
    scratchpad up
    scratchpad say 'Add CSV export'";

/// Watch a scripted team hand a task to a helper, stall, and recover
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
        let shown = folder.and_then(|folder| Stage { program: &program, home: folder.path() }.show());
        shown.map(|()| ExitCode::SUCCESS).map_err(|cause| Error::io("the demo failed", cause))
    }
}

struct Stage<'a> {
    program: &'a Path,
    home: &'a Path,
}

impl Stage<'_> {
    fn show(&self) -> io::Result<()> {
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in signal_hook::consts::TERM_SIGNALS {
            signal_hook::flag::register(*signal, interrupted.clone())?;
        }
        write_private(
            &self.home.join(".config/scratchpad/config.toml"),
            [QUICK_STALL, HOST_TABLE].concat().as_bytes(),
        )?;
        write_private(&self.home.join("team.toml"), self.team_file().as_bytes())?;
        let story = File::create_new(self.home.join("story"))?;
        let played = self.play(story, &interrupted);
        self.scratchpad(&["down"]).and(played)
    }

    fn team_file(&self) -> String {
        let program = toml_edit::Value::from(&*self.program.to_string_lossy());
        let member = |name| {
            format!(
                "[[agent]]\nname = '{name}'\nhost = 'demo'\ncommand = [{program}, 'demo-agent', '{name}', 'story']\n"
            )
        };
        format!("[pad]\ntitle = 'Demo'\n{}{}start = 'on-demand'\n", member("lead"), member("helper"))
    }

    fn play(&self, mut story: File, interrupted: &AtomicBool) -> io::Result<()> {
        let mut out = io::stdout();
        writeln!(out, "{OPENING}\n$ scratchpad up")?;
        writeln!(out, "{}\n$ scratchpad say '{REQUEST}'\n", self.scratchpad(&["up"])?)?;
        self.scratchpad(&["say", REQUEST])?;
        let (deadline, mut told) = (Instant::now() + PATIENCE, String::new());
        while !told.contains(THE_END) {
            if interrupted.load(Ordering::Relaxed) || Instant::now() >= deadline {
                return Err(io::Error::other("it ended before the agents had finished"));
            }
            std::thread::sleep(Duration::from_millis(20));
            let before = told.len();
            story.read_to_string(&mut told)?;
            out.write_all(&told.as_bytes()[before..])?;
        }
        writeln!(out, "\n$ scratchpad status\n{}{CLOSING}", self.scratchpad(&["status"])?)
    }

    fn scratchpad(&self, arguments: &[&str]) -> io::Result<String> {
        let mut command = Command::new(self.program);
        super::demo_agent::output_of(command.args(arguments).env_clear().env("HOME", self.home).current_dir(self.home))
    }
}
