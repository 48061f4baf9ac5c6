//! The operator's input on its way to the agent. It waits only while a line of ours is taken out of its way.

use super::channel::Typing;
use super::view::View;
use std::collections::VecDeque;
use std::time::Instant;

/// With more reads than this kept back, a key is being held down, and none of them waits any longer.
const MAX_IN_TURN: usize = 4;

/// One read from the operator's terminal.
pub struct Input {
    pub bytes: Vec<u8>,
    pub has_key: bool,
    /// The input before it ended on a whole unit, so bytes of ours may go between the two.
    pub starts_unit: bool,
}

#[derive(Default)]
pub struct Keyboard {
    parked: VecDeque<Input>,
}

impl Keyboard {
    /// Call once the view has seen the input.
    pub fn push(&mut self, input: Input, typing: &mut Typing, view: &View, now: Instant) {
        // Half a sequence may turn out to be a key, and nothing of ours may follow it.
        if input.has_key || !view.operator().keys().between_units() {
            typing.interrupt(view, input.starts_unit, now);
        }
        self.parked.push_back(input);
    }

    /// The next read that may go to the agent.
    pub fn pop(&mut self, typing: &mut Typing, view: &View, now: Instant) -> Option<Vec<u8>> {
        let Input { bytes, has_key, .. } = self.parked.pop_front_if(|_| !typing.parks_keys())?;
        if has_key {
            typing.key_went_in(view, now);
        }
        // That key may have closed a dialog that hid our line, so the next has to look again.
        if let Some(next) = self.parked.front().filter(|next| next.has_key && self.parked.len() <= MAX_IN_TURN) {
            typing.interrupt(view, next.starts_unit, now);
        }
        Some(bytes)
    }

    pub fn parked_bytes(&self) -> usize {
        self.parked.iter().map(|input| input.bytes.len()).sum()
    }
}
