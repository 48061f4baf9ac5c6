//! Tells the agent's conversation from others that the same launch has started, as Claude Code's agents view does.

use scratchpad_proto::{Origin, SessionStart};
use std::collections::VecDeque;

/// The host keeps a spare session ready, and starts another each time that one is used.
const MOST_REMEMBERED: usize = 256;

#[derive(Default)]
pub struct Neighbours {
    /// The host's process in which the agent's conversation last started.
    own_process: Option<String>,
    /// Each neighbour's process, with a conversation that it has had.
    known: VecDeque<(String, String)>,
    has_several_processes: bool,
}

impl Neighbours {
    /// Neighbours outlive the agent, so they are still known.
    pub fn agent_restarted(&mut self) {
        (self.own_process, self.has_several_processes) = (None, false);
    }

    /// Whether the screen can now show a conversation that is not the agent's.
    pub fn share_the_screen(&self) -> bool {
        self.has_several_processes
    }

    pub fn have_sent(&mut self, origin: &Origin) -> bool {
        let Some(conversation) = &origin.conversation else { return false };
        let is_theirs = self.known.iter().any(|(_, known)| known == conversation);
        let Some((process, start)) = origin.hook.as_ref().and_then(|hook| Some((hook.process.as_ref()?, hook.start)))
        else {
            return is_theirs;
        };
        if self.own_process.get_or_insert_with(|| process.clone()) == process {
            self.known.retain(|(_, known)| known != conversation);
            return false;
        }
        let is_neighbour =
            is_theirs || start == Some(SessionStart::Beside) || self.known.iter().any(|(known, _)| known == process);
        self.has_several_processes = true;
        if is_neighbour && !self.known.contains(&(process.clone(), conversation.clone())) {
            self.known.push_front((process.clone(), conversation.clone()));
            self.known.truncate(MOST_REMEMBERED);
        } else if !is_neighbour && start.is_some() {
            // The conversation has moved, and the process that it left wakes nothing any more.
            self.own_process = Some(process.clone());
        }
        self.own_process.as_ref() != Some(process)
    }
}
