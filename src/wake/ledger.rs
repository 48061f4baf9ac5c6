//! The pads an agent has joined: what it has seen, what is unread, and when each is due a nudge.

use super::timings::Timings;
use crate::pad::{Author, PadRef, SectionNo, Seen};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// Posts this close together share a nudge.
const BURST_QUIET: Duration = Duration::from_millis(5);
/// A burst that never pauses is cut off here.
const LONGEST_BURST: Duration = Duration::from_millis(100);

/// One name on one pad.
#[derive(Default)]
pub struct Member {
    pub seen: Seen,
    /// The sections that wake this name and were not shown, with their authors.
    pub unread: Vec<(SectionNo, Author)>,
}

#[derive(Default)]
pub struct Joined {
    pub members: BTreeMap<Author, Member>,
    /// The last section looked at.
    pub last: SectionNo,
    pub missing: bool,
    /// How often the agent has read or posted here.
    acts: u64,
    /// When to remind, and how many nudges have gone unanswered.
    nudged: Option<(Instant, u32)>,
}

impl Joined {
    fn since(&self) -> Option<SectionNo> {
        self.members.values().filter(|member| !member.unread.is_empty()).map(|member| member.seen.through()).min()
    }

    fn is_ready(&self, now: Instant) -> bool {
        self.since().is_some() && self.nudged.is_none_or(|(remind_at, _)| now >= remind_at)
    }

    /// The agent took a nudge, and no reminder is due yet.
    pub fn awaits_agent(&self, now: Instant) -> bool {
        self.since().is_some() && !self.is_ready(now)
    }
}

/// The pads that a line points at, as they stood when it was built.
#[derive(Clone, Default)]
pub struct Ticket {
    pub due: Vec<(PadRef, SectionNo)>,
    acts: Vec<u64>,
}

#[derive(Default)]
pub struct Ledger {
    pads: BTreeMap<PadRef, Joined>,
    /// The first and the latest arrival of the current burst.
    burst: Option<(Instant, Instant)>,
}

impl Ledger {
    pub fn pads(&self) -> &BTreeMap<PadRef, Joined> {
        &self.pads
    }

    /// `start` counts only the first time: from then on this relay knows best what its agent has seen.
    pub fn join(&mut self, pad: &PadRef, author: Author, start: Seen) {
        let members = &mut self.pads.entry(pad.clone()).or_default().members;
        members.entry(author).or_insert(Member { seen: start, unread: Vec::new() });
    }

    /// Returns the names under which the pad was joined.
    pub fn leave(&mut self, pad: &PadRef) -> Vec<Author> {
        self.pads.remove(pad).map_or(Vec::new(), |joined| joined.members.into_keys().collect())
    }

    /// The agent read or posted these sections.
    pub fn shown(&mut self, pad: &PadRef, sections: &Seen) {
        let Some(joined) = self.pads.get_mut(pad).filter(|_| !sections.is_empty()) else { return };
        (joined.acts, joined.nudged) = (joined.acts + 1, None);
        for member in joined.members.values_mut() {
            member.seen.extend_from(sections);
            member.unread.retain(|(n, _)| !sections.contains(*n));
        }
    }

    /// The pad was rewritten, and of what was seen only these sections still stand.
    pub fn keep_only(&mut self, pad: &PadRef, standing: &Seen) {
        let Some(joined) = self.pads.get_mut(pad) else { return };
        joined.nudged = None;
        joined.members.values_mut().for_each(|member| member.seen.keep_only(standing));
    }

    /// `waking` lists the sections that wake an author. `last` is `None` if the pad is gone.
    pub fn scanned(
        &mut self,
        pad: &PadRef,
        last: Option<SectionNo>,
        waking: impl Fn(&Author) -> Vec<(SectionNo, Author)>,
        now: Instant,
    ) {
        let Some(joined) = self.pads.get_mut(pad) else { return };
        (joined.last, joined.missing) = (last.unwrap_or(0), last.is_none());
        for (author, member) in &mut joined.members {
            let mut unread = waking(author);
            unread.retain(|(n, _)| !member.seen.contains(*n));
            if unread.len() > member.unread.len() {
                let going_on = self.burst.filter(|(_, latest)| now < *latest + BURST_QUIET);
                self.burst = Some((going_on.map_or(now, |(first, _)| first), now));
            }
            member.unread = unread;
        }
        if joined.since().is_none() {
            joined.nudged = None;
        }
    }

    /// Every pad with something unread, nudged or not.
    pub fn due(&self) -> Vec<(PadRef, SectionNo)> {
        self.pads.iter().filter_map(|(pad, joined)| Some((pad.clone(), joined.since()?))).collect()
    }

    pub fn is_ready(&self, now: Instant) -> bool {
        self.pads.values().any(|joined| joined.is_ready(now))
    }

    /// The end of the burst that is still coming in.
    pub fn gathering_until(&self, now: Instant) -> Option<Instant> {
        self.burst.map(|(first, latest)| (latest + BURST_QUIET).min(first + LONGEST_BURST)).filter(|end| now < *end)
    }

    pub fn next_reminder(&self, now: Instant) -> Option<Instant> {
        self.pads.values().filter(|joined| joined.awaits_agent(now)).filter_map(|joined| Some(joined.nudged?.0)).min()
    }

    /// Whether some pad is due its first reminder.
    pub fn is_ignored(&self, now: Instant) -> bool {
        self.pads.values().any(|joined| joined.is_ready(now) && joined.nudged.is_some_and(|(_, count)| count == 1))
    }

    pub fn ticket(&self, now: Instant) -> Ticket {
        let ready = self.pads.iter().filter(|(_, joined)| joined.is_ready(now));
        let (due, acts) = ready.filter_map(|(pad, joined)| Some(((pad.clone(), joined.since()?), joined.acts))).unzip();
        Ticket { due, acts }
    }

    pub fn has_unread(&self, ticket: &Ticket) -> bool {
        ticket.due.iter().any(|(pad, _)| self.pads.get(pad).is_some_and(|joined| joined.since().is_some()))
    }

    pub fn has_acted(&self, ticket: &Ticket) -> bool {
        let mut pads = ticket.due.iter().zip(&ticket.acts);
        pads.any(|((pad, _), acts)| self.pads.get(pad).is_some_and(|joined| joined.acts != *acts))
    }

    /// The agent took the line, so its pads wait for the agent, unless it has acted on them already.
    pub fn submitted(&mut self, ticket: &Ticket, timings: &Timings, now: Instant) {
        for ((pad, _), acts) in ticket.due.iter().zip(&ticket.acts) {
            if let Some(joined) = self.pads.get_mut(pad).filter(|joined| joined.acts == *acts) {
                let earlier = joined.nudged.map_or(0, |(_, count)| count);
                joined.nudged = Some((now + timings.doubled(timings.reminder, earlier), earlier + 1));
            }
        }
    }

    /// No nudge so far reached the agent that is there now.
    pub fn forget_nudges(&mut self) {
        self.pads.values_mut().for_each(|joined| joined.nudged = None);
    }

    /// Who waits for whom, such as `lead waits for api on shop-ab3k9x`.
    pub fn who_waits(&self) -> String {
        let members = self.pads.iter().flat_map(|(pad, joined)| joined.members.iter().map(move |member| (pad, member)));
        let lines = members.filter(|(_, (_, member))| !member.unread.is_empty()).map(|(pad, (author, member))| {
            let senders = member.senders();
            let verb = if senders.len() == 1 { "waits" } else { "wait" };
            format!("{} {verb} for {author} on {pad}", senders.join(", "))
        });
        lines.collect::<Vec<_>>().join("; ")
    }
}

impl Member {
    pub fn senders(&self) -> Vec<String> {
        let senders: BTreeSet<_> = self.unread.iter().map(|(_, sender)| sender).collect();
        senders.into_iter().map(Author::to_string).collect()
    }
}
