use super::file::{Member, TeamFile};
use super::readiness::{Readiness, State};
use super::{FileArgument, Outcome, Relay, differences, exit_code, for_each, pad, relay_of, setup, stop};
use crate::cli::Global;
use crate::cli::agents::relay::refuse_agents;
use crate::cli::output::Text;
use crate::control::brief::Brief;
use crate::control::record::{Declared, Record};
use crate::control::team::Team;
use crate::control::{self, worktree::Worktree};
use crate::error::{Error, Result};
use crate::host::Hosts;
use crate::pad::{PadRef, join};
use crate::relay::drops_new_prompt;
use crate::store::Store;
use crate::store::locate::DIR_VARIABLE;
use crate::user_config::UserConfig;
use scratchpad_proto::AgentState;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, ExitCode};

/// Start the agents of a team file that are not running
///
/// Makes the file's pad and worktrees, once, and offers any `setup` that is missing. Each agent runs detached, on the
/// conversation that it had last. One that is running with another command, folder, environment, pads or options than
/// the file's is left alone, and named. Ends by saying who is ready, who is dormant, who needs an attach and who failed.
/// Exits with 1 if any failed.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad up
  scratchpad up --restart team.toml")]
pub struct Up {
    #[command(flatten)]
    team: FileArgument,
    /// Also restart the agents that differ from the file; with --fresh, all of them
    #[arg(long)]
    restart: bool,
    /// Start new conversations instead of resuming
    #[arg(long)]
    fresh: bool,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    outcome: Outcome,
    #[serde(flatten)]
    readiness: Readiness,
    pad: Option<PadRef>,
    branch: Option<String>,
}

/// What all members of one `up` share.
struct Run<'a> {
    options: &'a Up,
    store: Store,
    hosts: Hosts,
    team: Team,
    relays: Vec<Relay>,
    roles: BTreeMap<&'a str, Option<String>>,
}

struct Done {
    remarks: Vec<String>,
    has_started: bool,
    branch: Option<String>,
}

impl Up {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        refuse_agents()?;
        let file = TeamFile::read(&self.team.file)?;
        let roles = file.members.iter().map(|it| Ok((it.name.as_str(), it.role()?))).collect::<Result<_>>()?;
        let (store, hosts) = (global.relay_store()?, UserConfig::load()?.hosts);
        setup::offer(&file.members, &hosts, global);

        let _one_up_at_a_time = Team::lock(&store, &file.path)?;
        let mut team = Team::load(&store, &file.path)?.unwrap_or_default();
        let is_pad_new = pad::update(&mut team, &file, &store)?;
        let run = Run { options: &self, relays: control::asked(&store), store, hosts, team, roles };
        let reports = for_each(&file.members, |member| run.report_on(member));
        global.output().print(&reports, |text| {
            let remark = if is_pad_new { " (new)" } else { "" };
            text.optional_field("pad", run.team.own_pad().map(|pad| format!("{pad}{remark}")))?;
            reports.iter().try_for_each(|it| text.field(&it.outcome.name, &it.outcome.result))?;
            text.blank()?;
            sum_up(&reports, text)
        })?;
        Ok(exit_code(reports.iter().map(|report| &report.outcome)))
    }
}

fn sum_up(reports: &[Report], text: &mut Text) -> std::io::Result<()> {
    for (state, label) in State::LABELS {
        let (explained, rest): (Vec<_>, Vec<_>) =
            reports.iter().filter(|it| it.readiness.state == state).partition(|it| it.readiness.reason.is_some());
        text.optional_field(label, (!rest.is_empty()).then(|| join(rest.iter().map(|it| &it.outcome.name), ", ")))?;
        for Report { outcome, readiness: Readiness { reason, command, .. }, .. } in explained {
            let parts = [Some(&outcome.name), reason.as_ref(), command.as_ref()];
            text.field(label, join(parts.into_iter().flatten(), ": "))?;
        }
    }
    Ok(())
}

impl Run<'_> {
    fn report_on(&self, member: &Member) -> Report {
        let done = self.bring_up(member);
        let readiness = match &done {
            Ok(done) => Readiness::of(&self.store, &member.name, done.has_started),
            Err(error) => Readiness::failed(error.to_string()),
        };
        let (remarks, branch) = done.map(|done| (done.remarks.join("; "), done.branch)).unwrap_or_default();
        let failure = readiness.reason.as_ref().filter(|_| readiness.state == State::Failed);
        let outcome = Outcome::new(member, failure.map_or(Ok(remarks), Err));
        Report { outcome, readiness, pad: self.team.pad.clone(), branch }
    }

    fn bring_up(&self, member: &Member) -> Result<Done> {
        let (name, store) = (&member.name, &self.store);
        let teammates = self.team.members.clone();
        let is_brief_new = Brief { role: self.roles[name.as_str()].clone(), teammates }.apply(store, name)?;
        let place = member.has_worktree.then(|| Worktree::provide(&member.folder, name)).transpose()?;
        let worktree = place.as_ref().map(|place| &place.worktree);
        let folder = place.as_ref().map_or(&member.folder, |place| &place.folder);
        let (declared, record) = (member.declared(worktree), Record::load(store, name).unwrap_or_default());

        let running = relay_of(name, &self.relays).filter(|(_, status)| status.agent != AgentState::Exited);
        // One that runs although its worktree had to be made is in a folder that no longer exists.
        let is_stranded = place.as_ref().is_some_and(|place| place.is_new && record.folder == place.folder);
        let reason_to_leave = running.filter(|_| !is_stranded).and_then(|(_, status)| {
            self.reason_to_leave(&differences::of(member, (folder, &declared), &self.team, &record, status))
        });
        let has_started = reason_to_leave.is_none();
        let mut remarks = Vec::from_iter(reason_to_leave);
        if has_started {
            running.iter().try_for_each(|(files, _)| stop(files))?;
            let done = if running.is_some() { "restarted" } else { "started" };
            remarks.push(if member.is_on_demand() { format!("its relay {done}") } else { done.into() });
            remarks.extend(self.start(member, folder, &declared, &record)?);
            remarks.extend(self.unsent_prompt(member, folder, &record));
        } else if is_brief_new {
            remarks.push("it is told its new role or teammates".into());
        }
        let made = place.as_ref().filter(|place| place.is_new).map(|place| &place.worktree);
        remarks.extend(made.map(|it| format!("its new worktree is {}, on branch {}", it.root.display(), it.branch)));
        Ok(Done { remarks, has_started, branch: worktree.map(|worktree| worktree.branch.clone()) })
    }

    /// What to say of a running agent. `None` if it is to be restarted.
    fn reason_to_leave(&self, differences: &[&str]) -> Option<String> {
        let Up { restart, fresh, .. } = *self.options;
        match differences.join(", ") {
            differences if differences.is_empty() && !fresh => Some("already running".into()),
            _ if restart => None,
            _ if fresh => Some("running, so nothing was applied; `up --fresh --restart` will start it afresh".into()),
            differences => Some(format!(
                "running, but differs from the file in: {differences}; nothing was applied, and `up --restart` will apply it"
            )),
        }
    }

    /// Returns what `exec` remarked.
    fn start(&self, member: &Member, folder: &Path, declared: &Declared, last: &Record) -> Result<Option<String>> {
        // The team's pad may have been continued while some of it was unread.
        let is_unfinished =
            |pad: &&PadRef| last.pads.iter().any(|it| it.pad == **pad) && self.store.pad_path(pad).exists();
        let own_pads = self
            .team
            .own_pad()
            .into_iter()
            .flat_map(|latest| self.team.made.iter().filter(move |pad| *pad == latest || is_unfinished(pad)));
        let pads = member.pads().chain(own_pads.map(|pad| (pad, member.name.as_str())));

        let mut exec = Command::new(crate::sys::spawn::own_program()?);
        exec.args(["exec", "--detach", "--name", &member.name]).args((!self.options.fresh).then_some("--resume"));
        exec.arg(format!("--declared={}", serde_json::json!(declared))).args(&declared.options);
        exec.args(self.team.own_pad().map(|_| format!("--as={}", member.name)));
        exec.args(pads.map(|(pad, author)| format!("--join={pad}={author}"))).arg("--").args(&member.command);
        exec.current_dir(folder).env("PWD", folder).envs(&member.environment).env(DIR_VARIABLE, self.store.location());
        let output =
            exec.output().map_err(|cause| Error::io(format_args!("cannot start in {}", folder.display()), cause))?;
        let remarks = String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("error: ").replace('\n', "; ");
        if output.status.success() { Ok((!remarks.is_empty()).then_some(remarks)) } else { Err(Error::plain(remarks)) }
    }

    /// A resumed conversation gets no initial prompt, so an edit of that would pass unnoticed.
    fn unsent_prompt(&self, member: &Member, folder: &Path, last: &Record) -> Option<String> {
        let host = member.host(&self.hosts).filter(|_| !self.options.fresh && !member.fresh)?;
        let conversation = last.conversation.as_deref().filter(|_| last.folder == folder)?;
        drops_new_prompt(host, conversation, &last.command, &member.command).then(|| {
            "its edited prompt was not sent, as its conversation goes on; `up --fresh --restart` sends it, \
             and a `role` applies at once"
                .into()
        })
    }
}
