//! What became of a post, per recipient. Only a read mark or a relay's own word counts as evidence.

use super::{published, relays_dir, words};
use crate::error::{Error, Result};
use crate::pad::{Addressed, Author, Marks, PadRef, SectionNo, Seen, keywords};
use crate::store::{PostResult, Store};
use crate::sys::watch::Watcher;
use scratchpad_proto::{AgentState, Channel, Membership, PadState, Status};
use serde::Serialize;
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::time::Instant;

/// Unless all are asked for, at most this many sections are reported.
const USUAL_SECTIONS: usize = 20;

keywords! {
    /// From the furthest along to the least.
    #[derive(PartialOrd, Ord)]
    ReceiptState, "receipt state" {
        Read = "read",
        ForOperator = "for the operator",
        Submitted = "submitted",
        Unconfirmed = "unconfirmed",
        Held = "held",
        NotListening = "not listening",
    }
}

impl ReceiptState {
    /// A person reads when they choose to, so nothing waits for the operator.
    pub fn is_settled(self) -> bool {
        matches!(self, ReceiptState::Read | ReceiptState::ForOperator)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Receipt {
    pub recipient: Author,
    pub state: ReceiptState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Set while the recipient cannot work: `limited`, `failed` or `exited`. The reason then has the details.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentState>,
    /// What carried the wake for this section, if it was the recipient's latest on the pad.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channel: Option<Channel>,
    /// Its relay will not wake it for this until someone acts.
    #[serde(skip)]
    is_stuck: bool,
}

impl Receipt {
    /// Whether the recipient has the section, or will get it with nobody's help.
    pub fn is_on_its_way(&self) -> bool {
        self.state == ReceiptState::Read
            || self.state != ReceiptState::NotListening && self.agent.is_none() && !self.is_stuck
    }
}

/// A post, with where its recipients stand.
#[derive(Debug, Serialize)]
pub struct Posted {
    #[serde(flatten)]
    pub post: PostResult,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub receipts: Vec<Receipt>,
}

#[derive(Clone, Debug, Default)]
pub struct ReceiptsRequest {
    pub password: Option<String>,
    pub section: Option<SectionNo>,
    /// Only this author's sections.
    pub author: Option<Author>,
    /// Also the sections that everyone has read.
    pub all: bool,
}

#[derive(Debug, Serialize)]
pub struct ReceiptsResult {
    #[serde(rename = "ref")]
    pub pad: PadRef,
    pub sections: Vec<SectionReceipts>,
}

#[derive(Debug, Serialize)]
pub struct SectionReceipts {
    pub section: SectionNo,
    pub author: Author,
    pub receipts: Vec<Receipt>,
}

/// Who listens on one pad, and what each has read, at one moment.
pub struct Audience<'a> {
    store: &'a Store,
    pad: &'a PadRef,
    marks: Marks,
    later_marks: OnceCell<Marks>,
    waiting: RefCell<BTreeMap<Author, bool>>,
    /// Each with the rest of its relay's status.
    relayed: Vec<(Membership, Status)>,
}

impl<'a> Audience<'a> {
    pub fn of(store: &'a Store, pad: &'a PadRef) -> Self {
        let name = pad.to_string();
        let on_pad = |mut status: Status| {
            let memberships = std::mem::take(&mut status.memberships).into_iter();
            memberships.filter(|membership| membership.pad == name).map(move |membership| (membership, status.clone()))
        };
        let relayed = published(store).into_iter().flat_map(|(_, status)| on_pad(status)).collect();
        Self { store, pad, marks: store.marks(pad), later_marks: OnceCell::new(), waiting: RefCell::default(), relayed }
    }

    pub fn receipts(&self, post: &Addressed) -> Vec<Receipt> {
        let mut names = post.recipients.clone();
        if post.broadcast {
            let awake = self.relayed.iter().filter(|(_, status)| status.agent != AgentState::Dormant);
            let relayed = awake.filter_map(|(membership, _)| membership.author.parse().ok());
            // Someone who looked in once long ago is not waited for.
            let readers =
                self.marks.iter().filter(|(name, mark)| mark.shown.contains(post.section) || self.is_waiting(name));
            for name in relayed.chain(readers.map(|(name, _)| name.clone())) {
                if name != post.author && !names.contains(&name) {
                    names.push(name);
                }
            }
        }
        // A broadcast was not for those who came after it.
        let came_later = |name: &Author| {
            self.marks
                .get(name)
                .is_some_and(|mark| mark.settled.contains(post.section) && !mark.shown.contains(post.section))
        };
        names.retain(|name| !(post.broadcast && came_later(name)));
        let states: Vec<_> = names.iter().map(|name| self.state_of(name, post)).collect();
        // A wait may have shown the section and ended since the marks were loaded.
        let later = self.later_marks.get_or_init(|| self.store.marks(self.pad));
        let receipt = |(recipient, standing): (Author, _)| {
            let has_read = later.get(&recipient).is_some_and(|mark| mark.shown.contains(post.section));
            let (state, reason) = if has_read { (ReceiptState::Read, None) } else { standing };
            let unable = self.unable(&recipient, post.section);
            let (reason, agent) = (unable.map(words::state).or(reason), unable.map(|it| it.agent));
            let is_stuck = self.relays_of(&recipient).any(|(_, status)| match status.agent {
                AgentState::Dormant if post.broadcast => true,
                _ => words::lasting_hold(status).is_some(),
            });
            Receipt {
                channel: self.channel(&recipient, post.section).filter(|_| state <= ReceiptState::Unconfirmed),
                recipient,
                state,
                reason,
                agent,
                is_stuck,
            }
        };
        names.into_iter().zip(states).map(receipt).collect()
    }

    fn relays_of(&self, recipient: &Author) -> impl Iterator<Item = &(Membership, Status)> + Clone {
        self.relayed.iter().filter(move |(membership, _)| membership.author == recipient.as_str())
    }

    /// The status of the recipient's relay, if it has any and none of them has an agent that can work.
    fn unable(&self, recipient: &Author, section: SectionNo) -> Option<&Status> {
        let mut relays = self.relays_of(recipient);
        let is_unable = |(membership, status): &(Membership, Status)| match status.agent {
            AgentState::Exited => !may_start(membership, status, section),
            agent => matches!(agent, AgentState::Limited | AgentState::Failed),
        };
        relays.clone().all(is_unable).then(|| Some(&relays.next()?.1))?
    }

    fn channel(&self, recipient: &Author, section: SectionNo) -> Option<Channel> {
        let memberships = self.relays_of(recipient).map(|(it, _)| it);
        let mut wakes = memberships.filter_map(|membership| membership.latest_wake.as_ref());
        wakes.find(|wake| Seen::from(&wake.sections[..]).contains(section)).map(|wake| wake.channel)
    }

    fn is_waiting(&self, name: &Author) -> bool {
        *self.waiting.borrow_mut().entry(name.clone()).or_insert_with(|| self.store.is_waiting(self.pad, name))
    }

    fn state_of(&self, recipient: &Author, post: &Addressed) -> (ReceiptState, Option<String>) {
        let section = post.section;
        let relays = self.relays_of(recipient);
        let is_operator = recipient == self.store.operator() || post.operators.contains(recipient);
        match self.marks.get(recipient) {
            Some(mark) if mark.shown.contains(section) => return (ReceiptState::Read, None),
            // An agent may go by the same name.
            _ if is_operator && relays.clone().next().is_none() => return (ReceiptState::ForOperator, None),
            Some(mark) if mark.settled.contains(section) => {
                return (ReceiptState::NotListening, Some("it began to follow the pad after this section".into()));
            }
            _ => {}
        }
        match relays.map(|(membership, status)| relayed_state(membership, status, post)).min() {
            Some(state) if state.0 != ReceiptState::NotListening => state,
            _ if self.is_waiting(recipient) => (ReceiptState::Held, Some("its `wait` has not returned yet".into())),
            state => state.unwrap_or((
                ReceiptState::NotListening,
                Some("no relay and no `wait` is running under that name".into()),
            )),
        }
    }
}

/// Whether its relay has yet to see a section that may start its agent.
pub fn may_start(membership: &Membership, status: &Status, section: SectionNo) -> bool {
    status.on_demand && membership.last < section
}

fn relayed_state(membership: &Membership, status: &Status, post: &Addressed) -> (ReceiptState, Option<String>) {
    let section = post.section;
    let because = |state, reason: &str| {
        (state, Some(words::hold(status).filter(|_| state != ReceiptState::NotListening).unwrap_or(reason.into())))
    };
    let dormant =
        || because(ReceiptState::Held, "it is dormant, and reads this once a task or a message to it starts it");
    match membership.state {
        _ if status.agent == AgentState::Exited && !may_start(membership, status, section) => {
            because(ReceiptState::NotListening, "its agent has exited")
        }
        PadState::Missing => because(ReceiptState::NotListening, "its relay cannot read the pad"),
        _ if status.agent == AgentState::Dormant && post.broadcast => dormant(),
        _ if membership.last < section => because(ReceiptState::Held, "its relay has not seen the post yet"),
        _ if !Seen::from(&membership.unread[..]).contains(section) => {
            match Seen::from(&membership.seen[..]).contains(section) {
                true => {
                    (ReceiptState::Held, Some("its relay counts it as seen, but there is no read mark for it".into()))
                }
                false => because(ReceiptState::NotListening, "its relay does not wake it for this section"),
            }
        }
        _ if status.agent == AgentState::Dormant => dormant(),
        PadState::Submitted => (ReceiptState::Submitted, Some("the agent took the nudge and has not read yet".into())),
        PadState::Unconfirmed if membership.latest_wake.as_ref().is_some_and(|it| it.channel == Channel::Native) => {
            because(ReceiptState::Unconfirmed, "the host has the nudge, and only the agent's read will confirm it")
        }
        PadState::Unconfirmed => {
            because(ReceiptState::Unconfirmed, "Enter was pressed, and the line was not seen to leave the box")
        }
        _ => because(ReceiptState::Held, "the nudge is about to be sent"),
    }
}

pub fn all_read(receipts: &[Receipt]) -> bool {
    !receipts.is_empty() && receipts.iter().all(|receipt| receipt.state.is_settled())
}

/// The latest section, and the earlier ones that someone has yet to read.
pub fn receipts(store: &Store, pad: &PadRef, request: &ReceiptsRequest) -> Result<ReceiptsResult> {
    let (outline, audience) = (store.outline(pad, request.password.as_deref())?, Audience::of(store, pad));
    if let Some(n) = request.section.filter(|n| outline.section(*n).is_none()) {
        return Err(Error::plain(format!("pad {pad} has no section {n}; its last is {}", outline.last())));
    }
    let chosen = outline.heads.iter().rev().filter(|head| match request.section {
        Some(n) => head.n == n,
        None => request.author.as_ref().is_none_or(|author| head.author == *author),
    });
    let reported = chosen.map(|head| outline.addressed(head)).map(|post| SectionReceipts {
        receipts: audience.receipts(&post),
        section: post.section,
        author: post.author,
    });
    let is_open = |section: &SectionReceipts| section.receipts.iter().any(|receipt| !receipt.state.is_settled());
    let wanted = reported.enumerate().filter(|(age, section)| request.all || *age == 0 || is_open(section));
    let mut sections: Vec<_> =
        wanted.map(|(_, section)| section).take(if request.all { usize::MAX } else { USUAL_SECTIONS }).collect();
    sections.reverse();
    Ok(ReceiptsResult { pad: pad.clone(), sections })
}

/// Sleeps until all recipients have read the section, or until `deadline`, and says where each stands.
pub fn confirm(store: &Store, pad: &PadRef, post: &Addressed, deadline: Instant) -> Vec<Receipt> {
    let mut watcher = Watcher::new();
    watcher.add(&relays_dir(store));
    watcher.add(&store.marks_dir(pad));
    loop {
        let receipts = Audience::of(store, pad).receipts(post);
        if all_read(&receipts) || Instant::now() >= deadline {
            return receipts;
        }
        watcher.wait(Some(deadline));
    }
}
