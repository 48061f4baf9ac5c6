//! For a host whose hook announces the agent's conversation: a command in any other is not the agent's.

use scratchpad_proto::{HookEvent, Origin, Report};

#[derive(Default)]
pub struct Announcements {
    /// Until the hook has spoken, as under `exec --plain`, nothing tells one conversation from another.
    have_begun: bool,
    conversation: Option<String>,
    /// The latest announcement named none, as at a start screen.
    is_between_conversations: bool,
}

impl Announcements {
    /// Whether the host has said that this is not the conversation on its screen.
    pub fn has_left(&self, conversation: Option<&str>) -> bool {
        self.have_begun && (self.is_between_conversations || self.conversation.as_deref() != conversation)
    }

    /// Whether the report comes from another conversation. `programs` are the host's.
    pub fn rule_out(&mut self, report: &Report, origin: &Origin, programs: &[String]) -> bool {
        if origin.hook.as_ref().is_some_and(|hook| hook.subagent.is_some()) {
            return true;
        } else if matches!(report, Report::Hook(event) if *event != HookEvent::ToolFinished) {
            (self.have_begun, self.is_between_conversations) = (true, origin.conversation.is_none());
            self.conversation = origin.conversation.clone().or(self.conversation.take());
            return false;
        }
        match &origin.conversation {
            Some(_) => self.have_begun && origin.conversation != self.conversation,
            // A server that several launches share starts its MCP servers with the first launch's environment.
            None => origin.lineage.iter().any(|process| programs.contains(&process.program) && !process.has_terminal),
        }
    }
}
