//! Decides when the operator is told that work is not going on. Each trouble is told once, when it has lasted.

use super::Timings;
use super::activity::Activity;
use super::scheduler::{Scheduler, Situation};
use super::standstill::Standstill;
use crate::pad::PadRef;
use scratchpad_proto::{Alert, Cause, WaitingAt};
use std::time::Instant;

/// Something that is wrong now.
#[derive(Clone, Copy)]
pub struct Concern {
    pub alert: Alert,
    /// When it will have lasted long enough.
    pub due: Instant,
}

#[derive(Default)]
pub struct Watchdog {
    raised: Vec<Alert>,
    /// What the failed turns died of, at the last update.
    trouble: Option<Cause>,
    standstill: Standstill,
    has_restarted: bool,
    /// The host table does not fit the prompt that the agent draws.
    is_misfit: bool,
    heard_at: Option<Instant>,
    deadline: Option<Instant>,
}

impl Watchdog {
    /// Returns the alerts to raise now. One whose concern is gone can be raised again when it comes back.
    pub fn update(&mut self, scheduler: &Scheduler, agent: &Situation, timings: &Timings) -> Vec<Alert> {
        // Another reset time, or another kind of failure, is news.
        if std::mem::replace(&mut self.trouble, scheduler.concern()) != self.trouble {
            self.raised.retain(|alert| !matches!(alert, Alert::Limited | Alert::Failed));
        }
        let concerns = self.concerns(scheduler, agent, timings);
        self.raised.retain(|alert| concerns.iter().any(|concern| concern.alert == *alert));
        let unraised = concerns.iter().filter(|concern| !self.raised.contains(&concern.alert));
        let moments = unraised.clone().map(|concern| concern.due).chain(standstill_due(scheduler, agent, timings));
        self.deadline = moments.filter(|due| *due > agent.now).min();
        let fresh: Vec<_> = unraised.filter(|concern| concern.due <= agent.now).map(|concern| concern.alert).collect();
        self.raised.extend(&fresh);
        fresh
    }

    /// The pads whose other agents should be looked at now, to see whether they rest too.
    pub fn teammates_to_ask(
        &mut self,
        scheduler: &Scheduler,
        agent: &Situation,
        timings: &Timings,
    ) -> Option<Vec<PadRef>> {
        self.standstill.update(standstill_due(scheduler, agent, timings).zip(scheduler.waits_on()), agent.now)
    }

    pub fn teammates_rest_too(&mut self) {
        self.standstill.found();
    }

    pub fn heard(&mut self, now: Instant) {
        self.heard_at = Some(now);
        self.raised.retain(|alert| *alert != Alert::LongTurn);
    }

    pub fn set_misfit(&mut self, is_misfit: bool) {
        self.is_misfit = is_misfit;
    }

    pub fn agent_restarted(&mut self) {
        self.has_restarted = true;
    }

    pub fn raised(&self) -> &[Alert] {
        &self.raised
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    fn concerns(&self, scheduler: &Scheduler, agent: &Situation, timings: &Timings) -> Vec<Concern> {
        let at_once = |alert| Concern { alert, due: agent.now };
        if let Some(exit) = agent.exit {
            // Someone who quits an agent sees it end. A terminal that was left open has nobody before it.
            let is_unseen = self.has_restarted || agent.now >= agent.attended_at + timings.notify;
            let is_news = !agent.is_attended || exit.code != Some(0) && is_unseen || scheduler.owns_tasks();
            return is_news.then(|| at_once(Alert::Exited)).into_iter().collect();
        }
        let mut concerns = scheduler.concerns(agent);
        // These two come back at each reminder and each repaint, and are worth telling once.
        let lasting = [(Alert::Held, scheduler.is_pending()), (Alert::NudgeIgnored, scheduler.is_ignored(agent.now))];
        let raised = lasting.into_iter().filter(|(alert, lasts)| *lasts && self.raised.contains(alert));
        concerns.extend(raised.map(|(alert, _)| at_once(alert)));
        match agent.activity {
            Activity::Frozen => concerns.push(at_once(Alert::StillScreen)),
            Activity::Waiting(at) if at != WaitingAt::Draft && !agent.is_attended => {
                concerns.retain(|concern| concern.alert != Alert::Held);
                concerns.push(Concern { alert: Alert::Waiting, due: agent.unchanged_since + timings.notify });
            }
            // Gemini CLI retries an overloaded API for ever, and its spinner keeps the screen moving.
            Activity::Working if !agent.is_attended => {
                let since = self.heard_at.map_or(agent.unchanged_since, |at| at.max(agent.unchanged_since));
                concerns.push(Concern { alert: Alert::LongTurn, due: since + timings.long_turn });
            }
            Activity::Working | Activity::AtPrompt | Activity::Waiting(_) => {}
        }
        if self.is_misfit {
            // These two would tell the same, later and less exactly.
            concerns.retain(|concern| !matches!(concern.alert, Alert::Held | Alert::Waiting));
            concerns.push(at_once(Alert::TableMisfit));
        }
        let is_standstill = self.standstill.is_found() && scheduler.waits_on().is_some();
        concerns.extend(is_standstill.then(|| at_once(Alert::Standstill)));
        concerns
    }
}

fn standstill_due(scheduler: &Scheduler, agent: &Situation, timings: &Timings) -> Option<Instant> {
    let is_resting =
        agent.activity == Activity::AtPrompt && agent.exit.is_none() && !agent.awaits_outcome && !agent.is_dormant;
    scheduler.waits_on().filter(|_| is_resting).map(|_| agent.unchanged_since + timings.stall)
}
