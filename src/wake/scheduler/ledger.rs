//! The pads an agent has joined: what it has seen, what is unread, and when each is due a nudge.

use crate::pad::{Author, PadRef, SectionNo, Seen};
use crate::wake::Timings;
use scratchpad_proto::ssh::Scan;
use scratchpad_proto::{Channel, LatestWake, Membership, PadState};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// Posts this close together share a nudge.
const BURST_QUIET: Duration = Duration::from_millis(5);
/// A burst that never pauses is cut off here.
const LONGEST_BURST: Duration = Duration::from_millis(100);

/// One name on one pad.
struct Reader {
    seen: Seen,
    /// The sections that wake this name and were not shown, with their authors.
    unread: Vec<(SectionNo, String)>,
    /// The last section that asks something of this name in particular.
    summons: Option<SectionNo>,
}

#[derive(Default)]
struct Joined {
    readers: BTreeMap<Author, Reader>,
    /// The last section looked at.
    last: SectionNo,
    is_missing: bool,
    /// No section up to this one starts the agent again.
    tried_through: SectionNo,
    /// Set from a nudge until the agent reads or posts here.
    nudged: Option<Nudged>,
    carrier: Option<Carrier>,
}

/// The channel of the latest wake.
struct Carrier {
    channel: Channel,
    sections: Seen,
    /// Until the agent reads, the pointer also covers what is posted after it.
    is_open: bool,
}

#[derive(Clone, Copy)]
struct Nudged {
    times: u32,
    remind_at: Instant,
}

impl Joined {
    /// `None` if nothing is unread.
    fn since(&self) -> Option<SectionNo> {
        self.readers.values().filter(|reader| !reader.unread.is_empty()).map(|reader| reader.seen.through()).min()
    }

    fn extend_carrier(&mut self) {
        let unread = self.readers.values().flat_map(|reader| &reader.unread).map(|(n, _)| *n).collect();
        self.carrier.iter_mut().filter(|it| it.is_open).for_each(|carrier| carrier.sections.extend_from(&unread));
    }

    fn is_ready(&self, now: Instant) -> bool {
        self.since().is_some() && self.nudged.is_none_or(|nudged| now >= nudged.remind_at)
    }
}

#[derive(Default)]
pub struct Ledger {
    pads: BTreeMap<PadRef, Joined>,
    /// The first and the latest arrival of the current burst.
    burst: Option<(Instant, Instant)>,
}

impl Ledger {
    /// `start` counts only the first time: from then on this relay knows best what its agent has seen.
    pub fn join(&mut self, pad: &PadRef, author: Author, start: Seen) {
        self.pads.entry(pad.clone()).or_default().readers.entry(author).or_insert_with_key(|author| {
            tracing::info!("joined {pad} as {author}, from §{}", start.through());
            Reader { seen: start, unread: Vec::new(), summons: None }
        });
    }

    pub fn leave(&mut self, pad: &PadRef) {
        self.pads.remove(pad);
    }

    /// Each name on the pad, with the section up to which it has seen all. `None` for a pad that is not joined.
    pub fn positions(&self, pad: &PadRef) -> Option<Vec<(String, SectionNo)>> {
        let readers = self.pads.get(pad)?.readers.iter();
        Some(readers.map(|(author, reader)| (author.to_string(), reader.seen.through())).collect())
    }

    /// The agent read or posted these sections.
    pub fn shown(&mut self, pad: &PadRef, sections: &Seen) {
        let Some(joined) = self.pads.get_mut(pad) else { return };
        joined.nudged = None;
        joined.carrier.iter_mut().for_each(|carrier| carrier.is_open = false);
        for reader in joined.readers.values_mut() {
            reader.seen.extend_from(sections);
            reader.unread.retain(|(n, _)| !sections.contains(*n));
        }
    }

    pub fn scanned(&mut self, pad: &PadRef, scan: &Scan, now: Instant) {
        let Some(joined) = self.pads.get_mut(pad) else { return };
        (joined.last, joined.is_missing) = (scan.last.unwrap_or(0), scan.last.is_none());
        for (author, reader) in &mut joined.readers {
            if let Some(standing) = &scan.standing {
                joined.tried_through = 0;
                reader.seen.keep_only(&Seen::from(&standing[..]));
            }
            // Nobody can be shown a section that was deleted, and `--since` must get past its number.
            reader.seen.extend_from(&Seen::from(&scan.gaps[..]));
            let waking = scan.views.iter().filter(|view| view.author == author.as_str()).flat_map(|view| &view.waking);
            let unread: Vec<_> = waking.filter(|(n, _)| !reader.seen.contains(*n)).cloned().collect();
            if unread.len() > reader.unread.len() {
                let going_on = self.burst.filter(|(_, latest)| now < *latest + BURST_QUIET);
                self.burst = Some((going_on.map_or(now, |(first, _)| first), now));
            }
            reader.unread = unread;
            reader.summons =
                scan.views.iter().find(|view| view.author == author.as_str()).and_then(|view| view.summons);
        }
        joined.extend_carrier();
        if joined.since().is_none() || scan.standing.is_some() {
            joined.nudged = None;
        }
    }

    /// Every pad with something unread, nudged or not.
    pub fn due(&self) -> Vec<(PadRef, SectionNo)> {
        self.pads.iter().filter_map(|(pad, joined)| Some((pad.clone(), joined.since()?))).collect()
    }

    /// The pads that are due a nudge or a reminder.
    pub fn ready(&self, now: Instant) -> Vec<(PadRef, SectionNo)> {
        let ready = self.pads.iter().filter(|(_, joined)| joined.is_ready(now));
        ready.filter_map(|(pad, joined)| Some((pad.clone(), joined.since()?))).collect()
    }

    /// Whether something unread is addressed to the agent, and came after its last run.
    pub fn is_summoned(&self) -> bool {
        self.pads.values().any(|joined| {
            let is_new =
                |reader: &Reader| reader.summons.is_some_and(|n| n > joined.tried_through && !reader.seen.contains(n));
            joined.readers.values().any(is_new)
        })
    }

    /// The agent has exited unasked. To start it for the same sections would only repeat that.
    pub fn give_up_on_summons(&mut self) {
        self.pads.values_mut().for_each(|joined| joined.tried_through = joined.last);
    }

    pub fn has_unread(&self, pad: &PadRef) -> bool {
        self.pads.get(pad).is_some_and(|joined| joined.since().is_some())
    }

    /// The end of the burst that is still coming in.
    pub fn gathering_until(&self, now: Instant) -> Option<Instant> {
        self.burst.map(|(first, latest)| (latest + BURST_QUIET).min(first + LONGEST_BURST)).filter(|end| now < *end)
    }

    pub fn latest_post(&self) -> Option<Instant> {
        self.burst.map(|(_, latest)| latest)
    }

    pub fn next_reminder(&self, now: Instant) -> Option<Instant> {
        self.nudges().map(|nudged| nudged.remind_at).filter(|at| *at > now).min()
    }

    /// Whether the agent took a nudge and has not acted on it.
    pub fn awaits_agent(&self) -> bool {
        self.nudges().next().is_some()
    }

    /// Whether that has lasted until a reminder.
    pub fn is_ignored(&self, now: Instant) -> bool {
        self.nudges().any(|nudged| nudged.times > 1 || now >= nudged.remind_at)
    }

    fn nudges(&self) -> impl Iterator<Item = Nudged> {
        self.pads.values().filter_map(|joined| joined.nudged)
    }

    /// A pointer to these pads has left.
    pub fn sent(&mut self, due: &[(PadRef, SectionNo)], channel: Channel) {
        for (_, joined) in self.pads.iter_mut().filter(|(pad, _)| due.iter().any(|(it, _)| it == *pad)) {
            joined.carrier = Some(Carrier { channel, sections: Seen::default(), is_open: true });
            joined.extend_carrier();
        }
    }

    /// The agent took a line that points at this pad.
    pub fn nudged(&mut self, pad: &PadRef, timings: &Timings, now: Instant) {
        if let Some(joined) = self.pads.get_mut(pad).filter(|joined| joined.since().is_some()) {
            let earlier = joined.nudged.map_or(0, |nudged| nudged.times);
            let remind_at = now + timings.doubled(timings.reminder, earlier);
            joined.nudged = Some(Nudged { times: earlier + 1, remind_at });
        }
    }

    /// No nudge so far has reached the model.
    pub fn forget_nudges(&mut self) {
        self.pads.values_mut().for_each(|joined| joined.nudged = None);
        self.close_carriers();
    }

    /// The pointers that have left will lead to no read, so they cover no later post.
    pub fn close_carriers(&mut self) {
        self.pads.values_mut().flat_map(|joined| &mut joined.carrier).for_each(|carrier| carrier.is_open = false);
    }

    /// `undelivered` gives the state of a pad that is due a nudge. The tasks are left empty.
    pub fn memberships(&self, undelivered: impl Fn(&PadRef) -> PadState, now: Instant) -> Vec<Membership> {
        let readers = self.pads.iter().flat_map(|(pad, joined)| joined.readers.iter().map(move |it| (pad, joined, it)));
        let membership = |(pad, joined, (author, reader)): (&PadRef, &Joined, (&Author, &Reader))| Membership {
            pad: pad.to_string(),
            author: author.to_string(),
            since: reader.seen.through(),
            state: match reader.unread.is_empty() {
                _ if joined.is_missing => PadState::Missing,
                true => PadState::Quiet,
                false if joined.is_ready(now) => undelivered(pad),
                false => PadState::Submitted,
            },
            last: joined.last,
            seen: reader.seen.to_pairs(),
            unread: reader.unread.iter().map(|(n, _)| *n).collect::<Seen>().to_pairs(),
            waiting: BTreeSet::from_iter(reader.unread.iter().map(|(_, sender)| sender)).into_iter().cloned().collect(),
            latest_wake: joined
                .carrier
                .as_ref()
                .map(|it| LatestWake { channel: it.channel, sections: it.sections.to_pairs() }),
            tasks: Vec::new(),
        };
        readers.map(membership).collect()
    }
}
