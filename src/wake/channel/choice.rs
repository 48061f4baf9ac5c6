//! Which channel gets an offer. One has it at a time.

use super::hook::Hook;
use super::{Answer, Native, Offer, Surroundings, Typing};
use crate::wake::activity::Tracker;
use crate::wake::pointer::Pointer;
use scratchpad_proto::Channel;
use std::time::Instant;

pub struct Channels {
    typing: Typing,
    native: Native,
    hook: Hook,
}

impl Channels {
    pub fn new(is_rehearsal: bool) -> Self {
        Self { typing: Typing::new(is_rehearsal), native: Native::default(), hook: Hook::default() }
    }

    pub fn typing(&self) -> &Typing {
        &self.typing
    }

    pub fn typing_mut(&mut self) -> &mut Typing {
        &mut self.typing
    }

    pub fn native(&self) -> &Native {
        &self.native
    }

    pub fn native_mut(&mut self) -> &mut Native {
        &mut self.native
    }

    pub fn agent_restarted(&mut self) {
        self.typing = Typing::new(false);
        self.native.agent_restarted();
    }

    /// Returns the channel that has the offer, and its answer.
    pub fn step(&mut self, offer: Option<&Offer>, agent: &Tracker, at: &Surroundings) -> (Channel, Answer) {
        let is_typings = self.typing.has_the_wake() && self.native.line().is_none();
        let by_native = self.native.step(offer.filter(|_| !is_typings), agent, at);
        // With no offer, typing still has to take its line back.
        let by_typing = self.typing.step(offer.filter(|_| by_native.is_none()), at);
        if by_typing == Answer::Failed {
            self.native.typing_failed();
        }
        by_native.map_or((Channel::Typing, by_typing), |answer| (Channel::Native, answer))
    }

    /// Says whether the hook that is waiting should carry it. A model that was just woken has the pointer already.
    pub fn offer_to_hook(&mut self, pointer: &Pointer, now: Instant) -> bool {
        self.native.line().is_none() && self.hook.offer(pointer, now) == Answer::Sent
    }

    /// The line that is on its way, and its channel.
    pub fn line_out(&self) -> Option<(String, Channel)> {
        let native = self.native.line().map(|line| (line, Channel::Native));
        native.or(self.typing.line().map(|line| (line, Channel::Typing))).map(|(line, channel)| (line.into(), channel))
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.typing.deadline().into_iter().chain(self.native.deadline()).min()
    }
}
