//! Who a process that talks to the relay is: the agent, or a stranger that only inherited its environment.

use super::announcements::Announcements;
use super::neighbours::Neighbours;
use super::subagents::Subagents;
use crate::control::RELAY_VARIABLE;
use crate::host::{Host, Hosts};
use crate::sys::peer;
use scratchpad_proto::{Origin, Process, Report};
use std::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stranger {
    NestedAgent,
    Subagent,
    OtherTerminal,
    OtherConversation,
    Neighbour,
}

/// Picks out the strangers among those who report. It does no I/O.
pub struct Strangers {
    hosts: Hosts,
    subagents: Subagents,
    announcements: Announcements,
    neighbours: Neighbours,
}

impl Strangers {
    pub fn new(hosts: Hosts) -> Self {
        Self {
            hosts,
            subagents: Subagents::default(),
            announcements: Announcements::default(),
            neighbours: Neighbours::default(),
        }
    }

    pub fn agent_restarted(&mut self) {
        self.subagents = Subagents::default();
        self.announcements = Announcements::default();
        self.neighbours.agent_restarted();
    }

    pub fn host_has_left(&self, conversation: Option<&str>) -> bool {
        self.announcements.has_left(conversation)
    }

    pub fn share_the_screen(&self) -> bool {
        self.neighbours.share_the_screen()
    }

    /// `None` if nothing speaks against the report being the agent's. `agent` is the agent's table.
    pub fn judge(&mut self, report: &Report, origin: &Origin, agent: Option<&Host>, now: Instant) -> Option<Stranger> {
        if self.is_nested(&origin.lineage, agent) {
            return Some(Stranger::NestedAgent);
        } else if self.is_in_other_terminal(origin) {
            return Some(Stranger::OtherTerminal);
        } else if self.neighbours.have_sent(origin) {
            return Some(Stranger::Neighbour);
        }
        if let Some(host) = agent.filter(|host| host.resume.as_ref().is_some_and(|resume| resume.announced)) {
            return self.announcements.rule_out(report, origin, &host.commands).then_some(Stranger::OtherConversation);
        }
        origin.hook.iter().for_each(|hook| self.subagents.follow(hook, now));
        self.subagents.may_have_sent(origin.hook.as_ref(), now).then_some(Stranger::Subagent)
    }

    /// The agent is launched with no host's variable, so a process that has one comes from some agent's command.
    fn is_nested(&self, lineage: &[Process], agent: Option<&Host>) -> bool {
        let host_of = |process: &Process| self.hosts.with_program(&process.program).map(|host| &host.name);
        let commands = lineage.iter().rposition(is_command).map_or(&[][..], |first| &lineage[..=first]);
        let is_run_by_a_command = commands.iter().any(|process| host_of(process).is_some());
        // This shows even where a sandbox hides the ancestors.
        let has_two_hosts = commands.iter().any(|process| process.host_variables.len() > 1);
        // This needs no variable from the agent. A host behind a wrapper is still on a terminal.
        let is_headless = |name| !lineage.iter().any(|process| process.has_terminal && host_of(process) == Some(name));
        let mut others = lineage.iter().filter_map(host_of).filter(|name| agent.is_none_or(|host| host.name != **name));
        is_run_by_a_command || has_two_hosts || others.any(is_headless)
    }

    /// A command of the agent has left it, as a tmux server or an editor does, and has a terminal there.
    fn is_in_other_terminal(&self, origin: &Origin) -> bool {
        origin.lineage.last().is_some_and(is_command)
            && origin.started_by.as_ref().is_some_and(|program| self.hosts.with_program(program).is_none())
            && origin.lineage.iter().any(|process| process.has_terminal)
    }
}

fn is_command(process: &Process) -> bool {
    !process.host_variables.is_empty()
}

/// Looks at the ancestors too, since a command can unset its own variable. That makes it an errand.
pub fn is_inside_an_agent(pid: i32) -> bool {
    let is_address =
        |entry: &String| entry.split_once('=').is_some_and(|(name, value)| name == RELAY_VARIABLE && !value.is_empty());
    peer::lineage(pid).filter_map(peer::environment).any(|entries| entries.iter().any(is_address))
}
