use crate::cli::Global;
use crate::cli::output::Text;
use crate::control::{self, words};
use crate::error::Result;
use crate::pad::{PadRef, TaskNo, printable_lines};
use crate::store::{Store, TasksRequest};
use scratchpad_proto::{AgentState, Brief, Status};
use serde::Serialize;
use std::collections::BTreeSet;
use std::process::ExitCode;

/// Tell an agent its name, role, pads, teammates and open tasks
///
/// It is for an agent under `scratchpad exec`. The role is the one that the last `up` copied from the team file.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad whoami")]
pub struct Whoami {}

#[derive(Serialize)]
struct Answer {
    name: Option<String>,
    role: Option<String>,
    pads: Vec<PadRef>,
    teammates: Vec<Teammate>,
    tasks: Vec<OpenTask>,
}

#[derive(Serialize)]
struct Teammate {
    name: String,
    /// `None` if it has no relay.
    agent: Option<AgentState>,
    state: String,
}

#[derive(Serialize)]
struct OpenTask {
    #[serde(rename = "ref")]
    pad: PadRef,
    task: TaskNo,
    /// Left out for a protected pad, and for a store on another machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
}

impl Whoami {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let ops = global.ops()?;
        let (brief, store) = (ops.whoami()?, ops.store());
        let pads = brief.pads.iter().filter_map(|(pad, tasks)| Some((pad.parse::<PadRef>().ok()?, tasks)));
        let answer = Answer {
            tasks: pads.clone().flat_map(|(pad, numbers)| open_tasks(store, &pad, numbers)).collect(),
            pads: pads.map(|(pad, _)| pad).collect(),
            teammates: teammates(store, &brief),
            name: brief.name,
            role: brief.role,
        };
        global.output().print(&answer, |text| describe(text, &answer))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Those of its team file, and whoever else has a relay on one of its pads.
fn teammates(store: &Store, brief: &Brief) -> Vec<Teammate> {
    let relays: Vec<Status> = control::published(store).into_iter().map(|(_, status)| status).collect();
    let name_of = |relay: &Status| {
        let shared = relay.memberships.iter().find(|it| brief.pads.iter().any(|(pad, _)| *pad == it.pad));
        shared.map(|membership| membership.author.clone())
    };
    let is_listed = |relay: &&Status| relay.name.as_ref().is_some_and(|name| brief.teammates.contains(name));
    let others = relays.iter().filter(|relay| !is_listed(relay)).filter_map(name_of);
    let mut seen = BTreeSet::from_iter(brief.name.clone());
    let names = brief.teammates.iter().cloned().chain(others).filter(|name| seen.insert(name.clone()));
    let teammate = |name: String| {
        let relay = relays.iter().find(|it| it.name.as_ref() == Some(&name) || name_of(it).as_ref() == Some(&name));
        let state = match relay {
            Some(relay) if relay.agent == AgentState::Dormant => "dormant; a task or a message to it starts it".into(),
            relay => relay.map_or("not running".into(), words::state),
        };
        Teammate { name, agent: relay.map(|relay| relay.agent), state }
    };
    names.map(teammate).collect()
}

fn open_tasks(store: &Store, pad: &PadRef, numbers: &[TaskNo]) -> Vec<OpenTask> {
    let request = TasksRequest { password: None, task: None, open_only: true };
    let found = (store.remote().is_none() && !numbers.is_empty()).then(|| store.tasks(pad, &request).ok()).flatten();
    let title = |number| Some(found.as_ref()?.tasks.iter().find(|task| task.task == number)?.title.clone());
    numbers.iter().map(|&task| OpenTask { pad: pad.clone(), task, title: title(task) }).collect()
}

fn describe(text: &mut Text, Answer { name, role, pads, teammates, tasks }: &Answer) -> std::io::Result<()> {
    text.field("name", name.as_deref().unwrap_or("none yet; pass --as NAME"))?;
    pads.iter().try_for_each(|pad| text.field("pad", pad))?;
    teammates.iter().try_for_each(|it| text.field("teammate", format_args!("{}, {}", it.name, it.state)))?;
    for OpenTask { pad, task, title } in tasks {
        let title = title.as_ref().map_or(String::new(), |title| format!(": {title}"));
        text.field("task", format_args!("T{task} in {pad}{title}"))?;
    }
    let Some(role) = role else { return Ok(()) };
    text.line("role:")?;
    printable_lines(role.as_bytes()).lines().try_for_each(|line| text.line(format_args!("  {line}")))
}
