//! Waiting for an agent's answer to the operator, for as long as one can come.

use std::time::{Duration, Instant};

use scratchpad_proto::{AgentState, Life};

use super::{Ops, Remark};
use crate::control::fleet::{Member, Picture, Subscription};
use crate::control::receipts::may_start;
use crate::control::words;
use crate::error::{Error, Result};
use crate::pad::{Author, Head, Kind, PadRef, SectionNo, Seen};
use crate::store::{Chain, Look, ReadRequest, Sections, Shown, Tail};
use crate::sys::watch::Watcher;

/// A section that the operator has posted to one agent.
pub struct Question {
    pub pad: PadRef,
    pub section: SectionNo,
    pub agent: Author,
    pub password: Option<String>,
    /// Something listened for the agent then, even if it was only a `wait`.
    pub was_heard: bool,
}

pub struct Answer {
    pub pad: PadRef,
    /// Just one.
    pub sections: Sections,
}

enum Outlook {
    Fine,
    /// An answer may still come, but perhaps not without the operator.
    Delayed(String),
    Hopeless(String),
}

impl Ops {
    /// `None` at the deadline. Fails once the agent cannot answer, and remarks on whatever else holds it up.
    pub fn await_answer(&self, question: &Question, deadline: Option<Instant>) -> Result<Option<Answer>> {
        let Question { pad, section, agent, .. } = question;
        let mut watcher = Watcher::new();
        watcher.add(&self.store.project_dir(pad));
        let mut chain = Chain::begin(&self.store, pad, question.password.clone())?;
        let (mut subscription, present) = Subscription::start(&self.store, None)?;
        let mut picture = Picture::of(&self.store, present);
        let (mut judged, mut had_relay, mut last_remark) = ((pad.clone(), *section), false, None);
        loop {
            // The pad is looked at after the relays, since an agent may answer and then exit.
            let look_again = match chain.look(|tail| Ok(self.answer_in(tail, question, &mut judged)))? {
                Look::Found(n) => return self.load_answer(chain.tail().pad(), *n, question).map(Some),
                Look::Nothing { look_again } => look_again,
            };
            let is_agents = |it: &&Member| chain.pads().iter().any(|pad| it.is_on(&pad.to_string(), agent.as_str()));
            let relay = picture.members().filter(is_agents).min_by_key(|it| it.is_gone());
            had_relay |= relay.is_some();
            let outlook = match relay {
                Some(relay) => outlook(relay, question),
                None if had_relay => Outlook::Hopeless("its relay has ended".into()),
                None if question.was_heard => Outlook::Fine,
                None if deadline.is_some() => Outlook::Delayed("no relay and no `wait` runs under that name".into()),
                None => {
                    Outlook::Hopeless("no relay and no `wait` runs under that name; --timeout waits for one".into())
                }
            };
            match outlook {
                Outlook::Hopeless(why) if look_again.is_none() => {
                    let message = format!("{agent} cannot answer now: {why}");
                    return Err(Error::plain(message).with_advice(question.is_stored()));
                }
                Outlook::Delayed(why) if last_remark.as_ref() != Some(&why) => {
                    (self.on_remark)(Remark::Note(format!("still waiting for {agent}: {}", last_remark.insert(why))));
                }
                _ => {}
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok(None);
            }
            let pause: Option<Duration> = look_again.into_iter().chain(watcher.polling()).min();
            let alarm = pause.map(|pause| Instant::now() + pause).into_iter().chain(deadline).min();
            picture.apply(subscription.next(watcher.fd().as_slice(), alarm)?);
            watcher.drain();
        }
    }

    /// Each post is judged once, since reading the question later does not make an answer of it.
    fn answer_in(&self, tail: &Tail, question: &Question, judged: &mut (PadRef, SectionNo)) -> Option<SectionNo> {
        let (pad, last) = std::mem::replace(judged, (tail.pad().clone(), tail.last()));
        let since = if pad == *tail.pad() { last } else { 0 };
        let has_read = || {
            let marks = self.store.marks(&question.pad);
            marks.get(&question.agent).is_none_or(|mark| mark.settled.contains(question.section))
        };
        let answers = |head: &&Head| match head.re {
            Some(n) => *tail.pad() == question.pad && n == question.section,
            None if head.to.is_empty() => head.kind == Kind::Message && has_read(),
            None => head.to.contains(self.store.operator()),
        };
        let posts = tail.heads().iter().filter(|head| head.n > since && head.author == question.agent);
        posts.into_iter().find(answers).map(|head| head.n)
    }

    fn load_answer(&self, pad: &PadRef, section: SectionNo, question: &Question) -> Result<Answer> {
        let request =
            ReadRequest { section: Some(section), password: question.password.clone(), ..ReadRequest::default() };
        let sections = self.store.read(pad, &request)?.sections;
        self.store.mark_read(
            pad,
            self.store.operator(),
            &Shown { sections: Seen::from_iter([section]), ..Shown::default() },
        );
        Ok(Answer { pad: pad.clone(), sections })
    }
}

impl Question {
    pub fn is_stored(&self) -> String {
        let Question { pad, section, .. } = self;
        format!(
            "Your question is stored as §{section}. A later answer shows with: scratchpad pad read {pad} --since {section}"
        )
    }
}

fn outlook(relay: &Member, question: &Question) -> Outlook {
    let (status, name) = (&relay.status, relay.target());
    let mut on_pad = status.memberships.iter().filter(|it| it.pad == question.pad.to_string());
    let has_seen = on_pad.clone().any(|it| Seen::from(&it.seen[..]).contains(question.section));
    match (&relay.life, status.agent) {
        (Life::Running, AgentState::Exited) if on_pad.any(|it| may_start(it, status, question.section)) => {
            Outlook::Fine
        }
        (_, AgentState::Exited | AgentState::Limited | AgentState::Failed) => Outlook::Hopeless(words::state(status)),
        (Life::Killed, _) => Outlook::Hopeless("its relay was killed".into()),
        (Life::Ended, _) => Outlook::Hopeless("it has exited, and its relay with it".into()),
        (Life::Silent(why), _) => Outlook::Delayed(format!("its relay: {why}")),
        (_, AgentState::Waiting | AgentState::Stopped) => {
            Outlook::Delayed(format!("it is {}; see `scratchpad relay screen {name}`", words::state(status)))
        }
        _ if let Some(hold) = words::lasting_hold(status) => Outlook::Delayed(hold),
        _ if let Some(alert) = status.alerts.first() => Outlook::Delayed(words::alert(*alert, status)),
        (_, AgentState::AtPrompt | AgentState::Dormant) if has_seen => Outlook::Delayed(format!(
            "it has read the question, and rests with no answer on the pad; see `scratchpad relay screen {name}`"
        )),
        _ => Outlook::Fine,
    }
}
