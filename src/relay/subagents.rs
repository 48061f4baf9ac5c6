//! Tells a subagent's commands from the agent's by whose tool calls are running, which only the host's hook knows.

use scratchpad_proto::{HookOrigin, ToolChange};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// A subagent that is killed reports no end. No host lets one command run for longer than this by default.
const LONGEST_CALL: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Subagents {
    /// One of the agent's own running calls names scratchpad.
    agent_names_scratchpad: bool,
    /// How many subagents the agent is waiting for, of those whose events look like its own.
    delegations: usize,
    running: BTreeMap<String, Calls>,
}

/// One subagent's running calls.
struct Calls {
    latest_start: Instant,
    names_scratchpad: bool,
    /// They were running throughout one of the agent's own uses of scratchpad, which was left in doubt.
    /// A call that lasts, such as a wait, must not keep the agent from its mail again and again.
    has_cast_doubt: bool,
}

impl Subagents {
    pub fn follow(&mut self, hook: &HookOrigin, now: Instant) {
        self.running.retain(|_, calls| calls.may_be_running(now));
        let Some(change) = hook.tools else { return };
        match (change, &hook.subagent) {
            (ToolChange::DelegationStarted, _) => self.delegations += 1,
            (ToolChange::DelegationEnded, _) => self.delegations = self.delegations.saturating_sub(1),
            (ToolChange::Started { names_scratchpad }, None) => self.agent_names_scratchpad |= names_scratchpad,
            (ToolChange::Started { mut names_scratchpad }, Some(subagent)) => {
                names_scratchpad |= self.running.get(subagent).is_some_and(|calls| calls.names_scratchpad);
                let calls = Calls { latest_start: now, names_scratchpad, has_cast_doubt: false };
                self.running.insert(subagent.clone(), calls);
            }
            (ToolChange::AllEnded, Some(subagent)) => drop(self.running.remove(subagent)),
            (ToolChange::AllEnded, None) => {
                let was_in_doubt = std::mem::take(&mut self.agent_names_scratchpad);
                self.running.values_mut().for_each(|calls| calls.has_cast_doubt |= was_in_doubt);
                self.delegations = 0;
            }
        }
    }

    /// Whether a report that arrives now may be a subagent's. `hook` is what it says of itself, if it is a hook's.
    pub fn may_have_sent(&self, hook: Option<&HookOrigin>, now: Instant) -> bool {
        let is_suspect = |calls: &Calls| {
            calls.may_be_running(now)
                && (!self.agent_names_scratchpad || calls.names_scratchpad && !calls.has_cast_doubt)
        };
        self.delegations > 0
            || hook.map_or_else(|| self.running.values().any(is_suspect), |hook| hook.subagent.is_some())
    }
}

impl Calls {
    fn may_be_running(&self, now: Instant) -> bool {
        now < self.latest_start + LONGEST_CALL
    }
}
