use super::FileArgument;
use crate::cli::Global;
use crate::control::team::FILE_NAME;
use crate::control::worktree::is_committed;
use crate::error::{Error, Result};
use crate::host::{Host, Hosts};
use crate::pad::{join, printable};
use crate::user_config::UserConfig;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

/// The first that is installed leads. Other hosts follow by name.
const PREFERRED: [&str; 3] = ["claude", "codex", "gemini"];
const LEAD: &str = "You lead. Split the operator's request into tasks, and open each for a teammate: builder1 and \
                    builder2 write the code, and reviewer checks it. Then report with a post `--to operator`.";
const BUILDER: &str = "You write the code and the tests of the tasks that you are given.";
const REVIEWER: &str = "You review the work that a task names, and run its tests. Report what is wrong; do not fix it.";

/// Write a team file for the agents that are installed
///
/// It has a pad, a lead, and three helpers that start when they are given work. In a git repository each helper has its
/// own worktree. No agent is started, and no file is overwritten.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad team init night.toml")]
pub struct Init {
    #[command(flatten)]
    team: FileArgument,
}

impl Init {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let path = &self.team.file;
        let cannot_write = |cause| Error::io(format_args!("cannot write {}", path.display()), cause);
        let folder = std::path::absolute(path).and_then(|file| file.with_file_name("").canonicalize());
        let folder = folder.map_err(cannot_write)?;
        let hosts = UserConfig::load()?.hosts;
        let installed = installed(&hosts)?;
        let [lead, builder, reviewer] = [0, 1, 2].map(|rank| installed[rank.min(installed.len() - 1)]);
        let members = [("lead", lead), ("builder1", builder), ("builder2", builder), ("reviewer", reviewer)];
        let up = match path.to_string_lossy() {
            name if name == FILE_NAME => "scratchpad up".into(),
            name => format!("scratchpad up {}", shlex::try_quote(&name).unwrap_or_default()),
        };

        let contents = contents(&folder, members);
        match std::fs::File::create_new(path).and_then(|mut file| file.write_all(contents.as_bytes())) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                let advice = format!("`{up}` starts it, and `scratchpad team init FILE` writes another");
                return Err(Error::plain(format!("{} exists and was left as it is; {advice}", path.display())));
            }
            written => written.map_err(cannot_write)?,
        }
        let agents = members.map(|(name, command)| serde_json::json!({ "name": name, "command": command }));
        global.output().print(&serde_json::json!({ "file": path.to_string_lossy(), "agents": agents }), |text| {
            let members = members.map(|(name, command)| format!("{name} ({command})"));
            text.line(format_args!("wrote {}: {}", path.display(), members.join(", ")))?;
            text.line(format_args!("start the team with: {up}"))
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

/// One program for each host that has one on `PATH`. Never empty.
fn installed(hosts: &Hosts) -> Result<Vec<&str>> {
    let mut hosts: Vec<&Host> = hosts.iter().collect();
    hosts.sort_by_key(|host| PREFERRED.iter().position(|name| *name == host.name).unwrap_or(PREFERRED.len()));
    let is_found = |program: &&String| which::which(program).is_ok();
    let found: Vec<_> =
        hosts.iter().filter_map(|host| host.commands.iter().find(is_found)).map(String::as_str).collect();
    if found.is_empty() {
        let programs = join(hosts.iter().filter_map(|host| host.commands.first()), ", ");
        return Err(Error::plain(format!(
            "no agent is installed: none of {programs} is on PATH; install one, or write the file as scratchpad-team(5) says"
        )));
    }
    Ok(found)
}

fn contents(folder: &Path, [lead, first, second, reviewer]: [(&str, &str); 4]) -> String {
    let quoted = |text: &str| toml_edit::Value::from(text).to_string();
    let (worktree, merge, commit) = match is_committed(folder) {
        Some(true) => (
            "worktree = true      # its own checkout and branch, under .worktrees/\n",
            " Each works on its own git branch, scratchpad/NAME, for you to merge.",
            " Commit on your branch, and name the commit when you report.",
        ),
        Some(false) => ("# worktree = true    # its own checkout and branch; commit this folder first\n", "", ""),
        None => ("", "", ""),
    };
    let table = |(name, command): (&str, &str), role: &str| {
        let (command, role) = (quoted(command), quoted(role));
        format!("[[agent]]\nname = \"{name}\"\ncommand = {command}\nrole = {role}\nrestart = \"on-failure\"\n")
    };
    let helper = format!(
        "start = \"on-demand\"  # a task or a message to it starts it\n\
         stop_after = \"30m\"   # once it is idle and owes nothing\n{worktree}"
    );
    let name = folder.file_name().unwrap_or("Team".as_ref()).to_string_lossy();
    format!(
        "# `scratchpad up` starts this team, and `scratchpad say 'Add CSV export'` gives it work.\n\
         # scratchpad-team(5) explains every key.\n\n\
         [pad]\ntitle = {}\n# brief = \"What everyone should read first.\"\n\n{}\n{}{helper}\n{}{helper}\n{}{helper}",
        quoted(&format!("The {} team", printable(&name))),
        table(lead, &format!("{LEAD}{merge}")),
        table(first, &format!("{BUILDER}{commit}")),
        table(second, &format!("{BUILDER}{commit}")),
        table(reviewer, REVIEWER),
    )
}
