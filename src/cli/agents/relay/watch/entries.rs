//! The lines of the list. All their text is escaped here.

use super::{state, title, traffic};
use crate::control::fleet::{Kind, Member, Picture, Row, assess, next_age_change};
use crate::control::words;
use crate::pad::{PadRef, printable};
use scratchpad_proto::Life;

/// What keeps the choice on an entry while the list is sorted anew.
#[derive(Clone, PartialEq)]
pub struct Identity {
    pub member: Option<String>,
    task: Option<(PadRef, u32)>,
    /// Tells apart the entries that are otherwise the same, such as those of a task's two owners.
    repeat: usize,
}

pub struct Entry {
    pub identity: Identity,
    /// `None` for an agent that is fine, or has ended.
    pub kind: Option<Kind>,
    pub subject: String,
    pub text: String,
    pub command: String,
    /// What is unread, who wrote that, and the last wake.
    pub traffic: [String; 3],
    /// When the age in its text changes, in Unix seconds.
    pub stale_at: Option<u64>,
}

/// Worst first, then the other agents, then what is done. The second value sums up the healthy agents.
pub fn of(picture: &Picture) -> (Vec<Entry>, String) {
    let found = assess(picture);
    let (troubles, done) = found.rows.split_at(found.rows.partition_point(|row| row.kind < Kind::Done));
    let agents = found.healthy.iter().copied().chain(picture.members().filter(|member| member.life == Life::Ended));
    let of_row = |row| of_row(row, picture);
    let mut entries: Vec<_> =
        troubles.iter().map(of_row).chain(agents.map(of_agent)).chain(done.iter().map(of_row)).collect();
    for index in 1..entries.len() {
        let (before, this) = (entries[index - 1].identity.clone(), &mut entries[index].identity);
        if (&before.member, &before.task) == (&this.member, &this.task) {
            this.repeat = before.repeat + 1;
        }
    }
    (entries, found.summary())
}

fn of_row(row: &Row, picture: &Picture) -> Entry {
    let member = row.member.as_ref().and_then(|id| picture.member(id));
    Entry {
        identity: Identity { member: row.member.clone(), task: row.pad.clone().zip(row.task), repeat: 0 },
        kind: Some(row.kind),
        subject: row.subject.clone(),
        text: printable(&row.text).into(),
        command: row.command.clone(),
        traffic: member.map(traffic_of).unwrap_or_default(),
        stale_at: row.since.filter(|_| row.shows_age).map(next_age_change),
    }
}

fn of_agent(member: &Member) -> Entry {
    Entry {
        identity: Identity { member: Some(member.id.clone()), task: None, repeat: 0 },
        kind: None,
        subject: printable(&title(&member.status)).into(),
        text: printable(&state(&member.info().status)).into(),
        command: String::new(),
        traffic: traffic_of(member),
        stale_at: None,
    }
}

/// With a time of day, since an age would need a timer.
fn traffic_of(member: &Member) -> [String; 3] {
    traffic(&member.status, words::clock).map(|text| printable(&text).into())
}
