//! Whether a whole team has come to rest with work left, judged from what its relays have published.

use crate::store::Store;
use scratchpad_proto::{AgentState, Status, TaskState};

/// For a relay. Over ssh this blocks.
pub fn is_mine_to_tell(store: &Store, pads: &[String]) -> bool {
    let here = super::published(store).into_iter().map(|(_, status)| status);
    let relays: Vec<_> = here.chain(super::survey::elsewhere(store)).collect();
    witness(&relays, pads).is_some_and(|witness| witness.pid == std::process::id() && witness.machine.is_none())
}

/// The relay that is to tell the operator, if everyone on these pads is at rest and none has the next move.
///
/// That is the last to have come to rest: the others asked too early to see it.
pub fn witness<'a>(relays: &'a [Status], pads: &[String]) -> Option<&'a Status> {
    let team = relays.iter().filter(|relay| relay.memberships.iter().any(|it| pads.contains(&it.pad)));
    // An agent that has exited, or is limited, has been reported for that.
    let only_waits = |relay: &Status| {
        let mut tasks = relay.memberships.iter().flat_map(|membership| &membership.tasks);
        let is_resting = relay.agent == AgentState::AtPrompt && !relay.wake_pending;
        is_resting && tasks.all(|task| matches!(task.state, TaskState::Waiting | TaskState::Blocked))
    };
    let has_work = |relay: &Status| relay.memberships.iter().any(|it| !it.tasks.is_empty() || !it.unread.is_empty());
    let is_gone = |relay: &Status| match relay.agent {
        AgentState::Dormant => !relay.wake_pending,
        agent => agent == AgentState::Exited && !has_work(relay),
    };
    let present = team.filter(|relay| !is_gone(relay));
    present.clone().all(only_waits).then(|| present.max_by_key(|relay| (relay.agent_since, relay.pid)))?
}
