//! The operations that show a pad. Each shows no more than the agent's host passes on, and marks no more than it showed.

use std::sync::Arc;

use scratchpad_proto::{Ack, Report};

use super::page::{Filters, lines_of, room};
use super::{Continuation, Identity, Medium, Ops, Page, Reader, Remark};
use crate::error::Result;
use crate::pad::{Author, PadRef, Section, Seen};
use crate::store::{
    GetRequest, GetResult, ReadRequest, ReadResult, Sections, Shown, TasksRequest, TasksResult, Wait, WaitRequest,
    WaitResult,
};

/// Decides what is marked when the relay does not answer. Every known host passes on more.
const ASSUMED_LIMIT: usize = 16_000;
/// Agents pay for every word.
const MOST_NUMBERS: usize = 20;

/// One reader in one pad.
pub struct Reading {
    ops: Arc<Ops>,
    pad: PadRef,
    who: Identity,
    /// The reader asked for what is new to them, which takes a read mark even in a pad that they have not joined.
    wants_new: bool,
    /// What the command has printed so far.
    used: usize,
    has_introduced: bool,
}

impl Ops {
    /// Only a name that is `given` joins the pad: the default name must not turn a look into joining.
    pub fn reading(self: &Arc<Self>, pad: PadRef, given: Option<Author>) -> Reading {
        Reading {
            who: self.identify(Some(&pad), given),
            ops: self.clone(),
            pad,
            wants_new: false,
            used: 0,
            has_introduced: false,
        }
    }
}

impl Reading {
    pub fn who(&self) -> &Identity {
        &self.who
    }

    /// Goes on in the pad that continues this one.
    pub fn move_to(&mut self, successor: PadRef) {
        self.who = self.ops.identify_again(&successor, &self.who);
        self.pad = successor;
    }

    pub fn get(&self, request: GetRequest) -> Result<GetResult> {
        let got = self.ops.store.get(&self.pad, &GetRequest { author: self.who.name(), ..request })?;
        self.record(&Shown::default());
        Ok(got)
    }

    pub fn read(&mut self, request: &ReadRequest, medium: &impl Medium) -> Result<Page<ReadResult>> {
        let read = self.ops.store.read(&self.pad, request)?;
        self.wants_new = request.new_to.is_some();
        let filters = Filters { section: request.section, kind: request.kind, task: request.task, ..self.filters() };
        let reads_to_come = if medium.is_shared() && request.from.is_none() { self.other_pads_due() } else { 0 };
        self.page(read, |read| &mut read.sections, filters, reads_to_come, medium)
    }

    pub fn tasks(&mut self, request: &TasksRequest, medium: &impl Medium) -> Result<Page<TasksResult>> {
        let found = self.ops.store.tasks(&self.pad, request)?;
        self.used += json_size(&found.tasks);
        self.page(found, |found| &mut found.thread, Filters { task: request.task, ..self.filters() }, 0, medium)
    }

    /// Hand what the wait finds to [`Self::woken`].
    pub fn begin_wait(&mut self, request: WaitRequest) -> Result<Wait> {
        self.wants_new |= request.only_new;
        let wait = self.ops.store.begin_wait(&self.pad, request)?;
        self.record(&Shown::default());
        Ok(wait)
    }

    pub fn woken(&mut self, mut woken: WaitResult, medium: &impl Medium) -> Result<Page<WaitResult>> {
        self.who = self.ops.identify_again(&self.pad, &self.who);
        let extras = json_size(&(&woken.skipped, &woken.unacked, &woken.rules));
        if self.cuts(medium) && self.limit().is_some_and(|limit| extras > limit / 4) {
            (woken.skipped, woken.unacked, woken.rules) = Default::default();
            let pad = &self.pad;
            (self.ops.on_remark)(Remark::Note(format!(
                "there is no room here for other new sections, open questions or rules; run: scratchpad pad get {pad}"
            )));
        } else {
            self.used += extras;
        }
        self.page(woken, |woken| &mut woken.sections, self.filters(), 0, medium)
    }

    /// For a command that slept first. Hosts leave a slow command running and move on, so for an agent it marks nothing.
    pub fn after_sleep<T>(&self, page: Page<T>) -> Page<T> {
        let is_late = self.agents_ack().is_some();
        if is_late && !page.shown.sections.is_empty() {
            Page { is_late, shown: Shown::default(), ..page }
        } else {
            page
        }
    }

    /// Call once the page has reached its reader.
    pub fn finish<T>(&self, page: &Page<T>) {
        self.record(&page.shown);
        if self.has_introduced && !page.is_late && !page.overflows {
            // If this fails, it is only told once more.
            let _ = self.ops.report(Report::Briefed);
        }
    }

    fn record(&self, shown: &Shown) {
        let has_joined = self.ops.record_shown(&self.pad, &self.who, self.who.given(), shown);
        if let Some(name) = self.who.name().filter(|_| self.wants_new && !has_joined && self.who.given().is_none()) {
            self.ops.mark(&self.pad, &self.who, &name, shown);
        }
    }

    fn page<T>(
        &mut self,
        mut result: T,
        sections_of: impl Fn(&mut T) -> &mut Sections,
        filters: Filters,
        reads_to_come: usize,
        medium: &impl Medium,
    ) -> Result<Page<T>> {
        if !self.has_introduced {
            let length = self.ops.introduce(self.who.ack());
            (self.used, self.has_introduced) = (self.used + length, length > 0);
        }
        let line_size = self.line_size();
        let size = |section: &Section| medium.size(section).max(line_size * lines_of(section));
        let sections = sections_of(&mut result);
        let (reader, mut continuation, mut overflows) = (self.reader(sections), None, false);
        match self.limit() {
            Some(limit) if self.cuts(medium) => {
                let next = sections.cut_to(room(limit, reads_to_come).saturating_sub(self.used), size)?;
                continuation = next.map(|from| Continuation { pad: self.pad.clone(), from, filters });
                self.ops.memory().cut = next.map(|_| self.pad.clone());
            }
            Some(limit) => {
                // Hosts cut long output in different places, so none of it is sure to arrive.
                let room = room(limit, 0);
                let left = sections.room_after(room.saturating_sub(self.used), size);
                (self.used, overflows) = (room - left.unwrap_or(0), left.is_none());
            }
            None => {}
        }
        let shown = if overflows { Shown::default() } else { sections.shown() };
        Ok(Page { result, reader, continuation, overflows, is_late: false, shown })
    }

    fn limit(&self) -> Option<usize> {
        self.who.ack().map_or(Some(ASSUMED_LIMIT), |ack| ack.output.bytes.map(|bytes| bytes as usize))
    }

    /// The share of the limit that even an empty line takes, so that what fits the host's bytes fits its lines too.
    fn line_size(&self) -> usize {
        let limits = self.who.ack().and_then(|ack| ack.output.bytes.zip(ack.output.lines));
        limits.map_or(0, |(bytes, lines)| bytes.div_ceil(lines.max(1)) as usize)
    }

    fn cuts(&self, medium: &impl Medium) -> bool {
        medium.stops_at_limit() && self.who.ack().is_some()
    }

    fn filters(&self) -> Filters {
        Filters { author: self.who.given().cloned(), new: self.wants_new, ..Filters::default() }
    }

    /// How many other reads the nudge for this pad may hold.
    fn other_pads_due(&self) -> usize {
        let due = self.who.ack().map(crate::control::due_in).unwrap_or_default();
        if due.iter().any(|(pad, _)| *pad == self.pad) { due.len() - 1 } else { 0 }
    }

    /// What its relay answered, if the reader is the agent itself.
    fn agents_ack(&self) -> Option<&Ack> {
        self.who.ack().filter(|_| self.who.has_relay() && !self.who.is_stranger())
    }

    fn reader(&self, sections: &Sections) -> Option<Reader> {
        let ack = self.agents_ack()?;
        let name = self.who.name()?;
        let was_member = ack.authors.iter().any(|member| member == name.as_str());
        let for_you = match was_member {
            true => Seen::from(&ack.unread[..]),
            false => sections.heads().filter(|head| head.to.contains(&name)).map(|head| head.n).collect(),
        };
        let mut numbers = for_you.ranges().flatten();
        let (for_you, more) = (numbers.by_ref().take(MOST_NUMBERS).collect(), numbers.count());
        Some(Reader { name, has_joined: was_member || self.who.given().is_some(), for_you, more })
    }
}

/// Also stands for the size of the same facts as text, which is less.
fn json_size(value: &impl serde::Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}
