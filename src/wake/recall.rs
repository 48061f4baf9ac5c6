//! Whether the agent must be told again who it is, because its context may have lost that.

/// With no word from the host, an automatic compaction is assumed after this many wakes.
const WAKES_PER_CONTEXT: u32 = 10;

#[derive(Default)]
pub struct Recall {
    /// How many wakes there have been since it was told. `None` if it has to be.
    wakes: Option<u32>,
    /// The host's hook tells of every `/clear` and compaction.
    is_watched: bool,
}

impl Recall {
    pub fn needs_brief(&self) -> bool {
        self.wakes.is_none_or(|wakes| wakes >= WAKES_PER_CONTEXT && !self.is_watched)
    }

    pub fn briefed(&mut self) {
        self.wakes = Some(0);
    }

    pub fn forgot(&mut self) {
        self.wakes = None;
    }

    pub fn conversation_started(&mut self, hook_tells_of_compaction: bool) {
        *self = Self { wakes: None, is_watched: hook_tells_of_compaction };
    }

    pub fn woken(&mut self) {
        self.wakes = self.wakes.map(|wakes| wakes.saturating_add(1));
    }

    /// The line may have been `/clear`.
    pub fn operator_submitted(&mut self) {
        self.wakes.take_if(|_| !self.is_watched);
    }
}
