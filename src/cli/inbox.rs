use std::process::ExitCode;
use std::time::Duration;

use super::args::{As, InProject, exit_on_interrupt};
use super::{EXIT_TIMEOUT, Global, Sending};
use crate::control::{self, OwnRelay};
use crate::error::Result;
use crate::ops::{Ops, Pointers};
use crate::pad::time::parse_duration;
use crate::pad::{PadRef, SectionNo};
use crate::wake::pointer::read_command;
use serde_json::json;

/// Print the `pad read` commands that are due, across all pads
///
/// A pad is due when you have posted, read or been addressed there, and it holds a section for you that you have not
/// been shown. Under `scratchpad exec`, no --as is needed: it prints what the agent's relay would point at.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad inbox --as backend
  scratchpad inbox --as backend --wait --timeout 10m")]
pub struct Inbox {
    #[command(flatten)]
    author: As,
    #[command(flatten)]
    project: InProject,
    /// Sleep until something is due
    #[arg(long)]
    wait: bool,
    /// Give up waiting after this long, with exit code 3; 0 never does
    #[arg(long, requires = "wait", value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Report as this host's hook, as `scratchpad setup` installs it
    #[arg(long, value_name = "HOST", conflicts_with = "wait")]
    hook: Option<String>,
    /// Be the agent's end of its native channel, as the hook or extension that `exec` adds does
    #[arg(long, conflicts_with = "wait")]
    listen: bool,
}

impl Inbox {
    pub(super) fn is_run_by_a_host(&self) -> bool {
        self.hook.is_some() || self.listen
    }

    /// An agent's own relay is on this machine, and knows what is due.
    pub(super) fn sending(&self) -> Option<Sending> {
        if self.wait {
            return Some(Sending::Wait(self.timeout));
        }
        let named = self.author.optional().is_ok_and(|author| author.is_some());
        let by_name = self.author.is_given() || named && OwnRelay::from_env().is_none();
        (by_name && !self.is_run_by_a_host()).then_some(Sending::Plain)
    }

    pub fn run(self, global: &Global) -> Result<ExitCode> {
        if self.listen {
            return super::listen::run(self.hook.as_deref());
        } else if let Some(host) = &self.hook {
            return super::hook::run(host, global);
        }
        let (project, ops) = (self.project.get()?, global.ops()?);
        if let Some(mut due) = self.due_at_relays(&ops, global.is_serving())? {
            due.retain(|(pad, _)| project.as_ref().is_none_or(|project| pad.project() == project));
            return print_pointers(global, &due);
        }
        let (author, store) = (ops.identify(None, self.author.optional()?).author()?, ops.store());
        let inbox = if self.wait {
            exit_on_interrupt()?;
            store.wait_for_inbox(&author, project.as_ref(), global.deadline(self.timeout))?
        } else {
            store.inbox(&author, project.as_ref())?
        };
        global.console().warn_of(&inbox.warnings);
        let mut output = global.output();
        output.print(&inbox, |text| inbox.pads.iter().try_for_each(|pad| text.line(&pad.command)))?;
        if inbox.pads.is_empty() {
            output.aside(|text| text.line(format_args!("nothing is unread for {author}")));
        }
        Ok(if self.wait && inbox.pads.is_empty() { EXIT_TIMEOUT.into() } else { ExitCode::SUCCESS })
    }

    /// What is due to this agent or, for a person who gives no name, to all running agents.
    fn due_at_relays(&self, ops: &Ops, is_served: bool) -> Result<Option<Pointers>> {
        if self.wait || self.author.is_given() {
            return Ok(None);
        }
        let (named, store) = (self.author.optional()?.is_some(), ops.store());
        // Over ssh, only a caller that has a name and no relay sends this command.
        match ops.due().filter(|_| !is_served) {
            Some(Ok(due)) => Ok(Some(due)),
            _ if named && store.remote().is_none() => Ok(None),
            Some(Err(error)) => Err(error.with_advice("Pass --as NAME.")),
            None => Ok(control::due::of_all(store)),
        }
    }
}

fn print_pointers(global: &Global, due: &[(PadRef, SectionNo)]) -> Result<ExitCode> {
    let pads: Vec<_> = due
        .iter()
        .map(|(pad, since)| json!({ "ref": pad, "since": since, "command": read_command(pad, *since) }))
        .collect();
    let mut output = global.output();
    output.print(&json!({ "pads": pads }), |text| {
        due.iter().try_for_each(|(pad, since)| text.line(read_command(pad, *since)))
    })?;
    if due.is_empty() {
        output.aside(|text| text.line("nothing is due"));
    }
    Ok(ExitCode::SUCCESS)
}
