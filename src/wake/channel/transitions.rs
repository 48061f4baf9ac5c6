//! The transition table of typing. It only decides; `typing.rs` gathers the facts and makes the move.

use crate::host::prompt::Sight;
use crate::wake::gate::Held;
use scratchpad_proto::Hold;

/// One Enter and two retries.
pub const MAX_ENTERS: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    /// Nothing of ours is in the agent.
    Idle,
    /// A focus-in was sent to an agent that hides its box while the operator is away.
    Focusing,
    /// The line was pasted.
    Staged,
    /// Enter was pressed.
    Entered,
    /// The line may still be in the box: a dialog hid it, its Enter was lost, or it was never painted.
    Unsettled,
    /// A key of the operator's is kept back until our line is out of its way.
    Yielding,
    /// DELs were sent. They get a moment's head start, or the agent may read the next key as part of a paste.
    Erasing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    /// Stay until something happens, or the state's time is up.
    Wait,
    Hold(Held),
    /// Go to `Unsettled`, or to `Idle` if there is no line.
    Settle,
    LendFocus,
    Paste,
    PressEnter,
    EraseNewline,
    TakeBack,
    /// Take the line back, and count a failure.
    GiveUp,
    /// Count a failure, and leave the line wherever it is.
    Fail,
    Confirm,
    Forget,
}

#[derive(Clone, Copy)]
pub struct Facts {
    pub sight: Sight,
    /// The gate, for a paste or an Enter.
    pub gate: Result<(), Held>,
    /// The gate, for DELs.
    pub erase_gate: Result<(), Held>,
    /// Whether the screen has rested, or need not.
    pub rest: Result<(), Held>,
    /// The reason to give if the box is not ours to type in.
    pub obstacle: Hold,
    /// The screen holds a whole frame.
    pub is_settled: bool,
    /// The agent has yet to paint a key, or the end of a dialog.
    pub is_outdated: bool,
    /// The state's time is up.
    pub is_late: bool,
    /// The scheduler offers a pointer, and the same one as our line's if there is a line.
    pub is_wanted: bool,
    /// A focus-in may bring the box back.
    pub focus_may_help: bool,
    /// The line has been on the screen for the host's `enter_delay`.
    pub enter_is_due: bool,
    pub enters: u8,
    pub was_painted: bool,
    /// The agent has drawn nothing since the paste. It may be frozen, with the line in its box.
    pub is_frozen: bool,
    /// DELs were sent for the line.
    pub was_erased: bool,
}

/// The first row that fits decides.
pub fn next(state: State, facts: &Facts) -> Move {
    use {Move::*, Sight::*, State::*};
    let Facts { sight, gate, erase_gate, is_late, is_wanted, enters, .. } = *facts;
    let (is_open, may_erase) = (gate.is_ok(), erase_gate.is_ok() && sight.holds_line());
    let may_retry = is_wanted && enters < MAX_ENTERS;
    let obstacle = Hold(facts.obstacle.into());
    let passes = |gate: Result<(), Held>, holds: &[_]| gate.is_err_and(|held| holds.contains(&held.reason));
    let is_catching_up = passes(erase_gate, &[self::Hold::Restless, self::Hold::NotReading]);

    match (state, sight) {
        (Idle, _) if !is_wanted => Wait,
        (Unsettled, Draft | PossibleDraft) if facts.is_settled => Forget,
        (Unsettled, Empty) if facts.is_settled && facts.was_erased => Forget,
        (Idle | Unsettled, _) if let Err(held) = gate.and(facts.rest) => Hold(held),
        (Idle | Unsettled, Elsewhere) if facts.focus_may_help => LendFocus,
        (Idle, Empty) => Paste,
        (Idle, _) => obstacle,

        (Focusing, _) if !is_late && (sight == Elsewhere || !is_open) => Wait,
        (Focusing, _) => Settle,

        (Staged, Ours) if may_erase && (!is_wanted || passes(gate, &[self::Hold::Busy])) => TakeBack,
        (Staged, Ours) if is_open && facts.enter_is_due => PressEnter,
        // It landed beside other text, and the next try would go the same way.
        (Staged, OursBesideText) if may_erase && facts.is_settled => GiveUp,
        (Staged, _) if !is_late && !passes(gate, &[self::Hold::Dialog]) => Wait,
        (Staged, Ours) if may_erase => TakeBack,
        (Staged, OursAndNewline) if may_erase => GiveUp,
        (Staged, Empty | Draft | PossibleDraft) if is_open => Fail,
        (Staged, _) => Settle,

        (Entered | Yielding, Empty) if enters > 0 && !passes(erase_gate, &[self::Hold::Restless]) => Confirm,
        (Entered | Erasing, _) if !is_late => Wait,
        (Entered | Erasing, _) => Settle,

        (Unsettled, Ours) if may_retry => PressEnter,
        (Unsettled, OursAndNewline) if may_retry => EraseNewline,
        // DELs did nothing, as in vi's command mode. More would not help.
        (Unsettled, Ours | OursAndNewline | OursBesideText) if facts.was_erased && !is_wanted => obstacle,
        (Unsettled, Ours | OursAndNewline | OursBesideText) if is_wanted => GiveUp,
        (Unsettled, Ours | OursAndNewline | OursBesideText) => TakeBack,
        (Unsettled, Empty) if enters > 0 => Confirm,
        (Unsettled, Empty) if facts.is_frozen && is_wanted => Paste,
        (Unsettled, Empty) if facts.is_frozen => Hold(self::Hold::NotTaken.into()),
        (Unsettled, Empty | Draft | PossibleDraft) => Forget,
        (Unsettled, Elsewhere) => obstacle,

        // After an Enter, the agent gets the whole wait to show that it took the line.
        (Yielding, _) if may_erase && (enters == 0 || is_late) => TakeBack,
        (Yielding, _) if passes(erase_gate, &[self::Hold::Dialog]) => Settle,
        (Yielding, _) if !is_late && facts.is_outdated => Wait,
        (Yielding, Elsewhere) if facts.is_settled => Settle,
        (Yielding, Empty) if !is_late && !facts.was_painted => Wait,
        (Yielding, _) if !is_late && (enters > 0 || is_catching_up || !facts.is_settled) => Wait,
        (Yielding, _) => Settle,
    }
}
