//! The host's own channel. It presses no key, but it fails in silence, so only the agent's read confirms a nudge.

use super::{Answer, Offer, Surroundings};
use crate::host::Signal;
use crate::host::prompt::Sight;
use crate::wake::activity::{Activity, Tracker};
use crate::wake::gate::Held;
use crate::wake::pointer::Pointer;
use crate::wake::view::Process;
use crate::wake::{Action, Opening};
use scratchpad_proto::{Hold, NativeWake, WaitingAt};
use std::time::{Duration, Instant};

/// Beyond this, the line points at the inbox rather than at each pad.
const LONGEST_LINE: usize = 1000;

/// A pointer that has left, until it is confirmed or given up on.
struct Sent {
    wake: NativeWake,
    is_prod: bool,
    at: Instant,
    patience: Duration,
    /// The host was told to keep it back for now.
    is_recalled: bool,
}

/// Pointers that no read followed.
#[derive(Clone, Copy)]
struct Lost {
    in_a_row: u32,
    /// When the last of them left.
    at: Instant,
    /// When to use the channel again.
    until: Instant,
}

#[derive(Default)]
pub struct Native {
    opening: Option<Opening>,
    sent: Option<Sent>,
    count: u64,
    lost: Option<Lost>,
    /// The agent did not take a typed line, as when Enter is bound to a newline.
    typing_has_failed: bool,
    /// The screen may show another conversation than the agent's.
    screen_is_shared: bool,
    has_failed: bool,
    action: Option<Action>,
    deadline: Option<Instant>,
}

impl Native {
    pub fn open(&mut self, opening: Option<Opening>) {
        self.opening = opening;
    }

    pub fn typing_failed(&mut self) {
        self.typing_has_failed = true;
    }

    pub fn screen_was_shared(&mut self) {
        self.screen_is_shared = true;
    }

    /// The host refused the pointer that is out.
    pub fn refused(&mut self) {
        self.has_failed = self.sent.is_some();
    }

    pub fn agent_restarted(&mut self) {
        *self = Self { opening: self.opening, count: self.count, ..Self::default() };
    }

    /// The pointer that was out has been read, or is no longer due.
    pub fn finish(&mut self, was_confirmed: bool) {
        if self.sent.take().is_some() {
            self.action = Some(Action::SendNative(None));
            self.lost.take_if(|_| was_confirmed);
        }
    }

    pub fn line(&self) -> Option<&str> {
        self.sent.as_ref().map(|sent| sent.wake.line.as_str())
    }

    pub fn is_open(&self) -> bool {
        self.opening.is_some()
    }

    pub fn is_usable(&self, now: Instant) -> bool {
        self.sent.is_some() || self.opening.is_some() && self.lost.is_none_or(|lost| now >= lost.until)
    }

    pub fn take_action(&mut self) -> Option<Action> {
        self.action.take()
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// `None` leaves the offer to typing.
    pub fn step(&mut self, offer: Option<&Offer>, agent: &Tracker, at: &Surroundings) -> Option<Answer> {
        self.deadline = None;
        let outcome = if self.sent.is_some() { self.follow(offer, agent, at) } else { self.send(offer?, agent, at)? };
        Some(outcome.unwrap_or_else(|held| {
            self.deadline = self.deadline.into_iter().chain(held.until).min();
            Answer::Held(held.reason)
        }))
    }

    fn send(&mut self, offer: &Offer, agent: &Tracker, at: &Surroundings) -> Option<Result<Answer, Held>> {
        let opening = self.opening?;
        // A newer post gets a try of its own where typing has no way in. The last turn may only have been interrupted.
        let is_only_way = matches!(agent.activity(), Activity::Waiting(_));
        let resting = self.lost.filter(|lost| !(is_only_way && offer.latest_post > Some(lost.at)));
        let usable_at = resting.map_or(at.now, |lost| lost.until);
        // Whatever else holds typing for this long, such as a screen that never rests, may not pass.
        let needed_at = match agent.activity() {
            _ if opening.goes_first || self.typing_has_failed || self.screen_is_shared || agent.in_turn() => at.now,
            Activity::Waiting(_) | Activity::Frozen => at.now,
            Activity::AtPrompt | Activity::Working => offer.pending_since + opening.patience,
        };
        if at.now < usable_at.max(needed_at) {
            self.deadline = Some(usable_at.max(needed_at));
            return None;
        }
        Some(gate(opening.waits_out_turns, at).map(|()| {
            self.count += 1;
            let wake = NativeWake { number: self.count, line: offer.pointer.line(LONGEST_LINE) };
            tracing::info!("sending by the native channel: {}", wake.line);
            let (is_prod, patience) = (!matches!(offer.pointer, Pointer::Unread(_)), opening.patience);
            (self.action, self.deadline) = (Some(Action::SendNative(Some(wake.clone()))), Some(at.now + patience));
            self.sent = Some(Sent { wake, is_prod, at: at.now, patience, is_recalled: false });
            Answer::Sent
        }))
    }

    fn follow(&mut self, offer: Option<&Offer>, agent: &Tracker, at: &Surroundings) -> Result<Answer, Held> {
        let (Some(sent), now) = (&mut self.sent, at.now) else { return Ok(Answer::Quiet) };
        // A prod points at nothing unread, so the turn that it starts has to stand for the read.
        let has_started_turn = at.view.screen().signals().status_changed().is_some_and(|changed| changed > sent.at);
        if sent.is_prod && has_started_turn {
            return Ok(Answer::Submitted);
        }
        let is_kept = self.opening.is_some_and(|opening| opening.waits_out_turns);
        let gate = if is_kept { gate(true, at) } else { Ok(()) };
        let must_wait = is_kept && (offer.is_none() || gate.is_err());
        if std::mem::replace(&mut sent.is_recalled, must_wait) != must_wait {
            (self.action, sent.at) = (Some(Action::SendNative((!must_wait).then(|| sent.wake.clone()))), now);
        }
        gate?;
        let (patience, hold) = match agent.activity() {
            _ if must_wait => (None, None),
            Activity::AtPrompt | Activity::Waiting(WaitingAt::Draft) => (Some(sent.patience), None),
            Activity::Waiting(_) if has_started_turn && at.view.signal() == Some(Signal::Idle) => {
                (Some(sent.patience), None)
            }
            // A host delivers when its menu closes, but a screen reader's layout is unknown for good.
            Activity::Waiting(WaitingAt::UnknownScreen) => (Some(at.timings.reminder), Some(Hold::NoPrompt)),
            Activity::Waiting(WaitingAt::Dialog) => (None, Some(Hold::Dialog)),
            Activity::Working | Activity::Frozen => (None, None),
        };
        let since = sent.at.max(agent.since()).max(at.view.screen().signals().status_changed().unwrap_or(sent.at));
        self.deadline = patience.map(|patience| since + patience);
        if std::mem::take(&mut self.has_failed) || self.deadline.is_some_and(|deadline| now >= deadline) {
            let earlier = self.lost.map_or(0, |lost| lost.in_a_row);
            let gap = at.timings.doubled(at.timings.restage, earlier);
            tracing::warn!("no read followed the native channel's pointer; it rests for {gap:?}");
            self.lost = Some(Lost { in_a_row: earlier + 1, at: sent.at, until: now + gap });
            self.finish(false);
            (self.typing_has_failed, self.deadline) = (false, Some(now));
            return Ok(Answer::Lost);
        }
        hold.map_or(Ok(Answer::Quiet), |hold| Err(hold.into()))
    }
}

/// Whether a turn may be started now. It could open a dialog under the operator's fingers.
fn gate(waits_out_turns: bool, at: &Surroundings) -> Result<(), Held> {
    let Surroundings { view, timings, now, .. } = *at;
    let quiet = if view.sight(None) == Sight::Empty { timings.key_quiet } else { timings.draft_quiet };
    let quiet_at = view.operator().quiet_at(quiet, view.screen());
    match (view.process(), view.signal()) {
        (Process::Stopped, _) => Err(Hold::Stopped.into()),
        (Process::Ending | Process::Exited(_) | Process::Dormant, _) => Err(Hold::Exited.into()),
        (_, Some(Signal::Dialog)) => Err(Hold::Dialog.into()),
        (_, Some(Signal::Busy)) if !waits_out_turns => Err(Hold::Busy.into()),
        _ => quiet_at.filter(|quiet_at| now < *quiet_at).map_or(Ok(()), |until| Err(Held::until(Hold::Typing, until))),
    }
}
