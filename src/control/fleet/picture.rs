//! What a series of updates adds up to.

use super::remote;
use crate::control::{RelayFiles, RelayInfo, relay_name};
use crate::store::Store;
use scratchpad_proto::{AgentState, Board, Life, Status, Update};
use std::collections::BTreeMap;

/// How many relays that have ended are remembered.
const MOST_ENDED: usize = 20;

/// One relay.
pub struct Member {
    pub id: String,
    pub life: Life,
    pub status: Status,
    /// `None` on another machine.
    pub files: Option<RelayFiles>,
}

impl Member {
    pub fn is_gone(&self) -> bool {
        matches!(self.life, Life::Killed | Life::Ended)
    }

    /// Its name, unless that is one which `exec` would have refused.
    pub fn name(&self) -> Option<String> {
        relay_name(self.status.name.as_ref()?).ok()
    }

    /// What a command calls it: its name, or else its pid. Either is safe in a shell line.
    pub fn target(&self) -> String {
        self.name().unwrap_or_else(|| self.status.pid.to_string())
    }

    pub fn is_on(&self, pad: &str, author: &str) -> bool {
        self.status.memberships.iter().any(|it| it.pad == pad && it.author == author)
    }

    pub fn can_be_attached(&self) -> bool {
        self.life == Life::Running && self.status.detached && self.status.agent != AgentState::Exited
    }

    /// As `relay --json` has it.
    pub fn info(&self) -> RelayInfo {
        let mut status = self.status.clone();
        if self.is_gone() {
            (status.agent, status.hold) = (AgentState::Exited, None);
        }
        let problem = if let Life::Silent(why) = &self.life { Some(why.clone()) } else { None };
        RelayInfo { status, socket: self.files.as_ref().map(RelayFiles::socket), problem }
    }
}

pub struct Picture {
    store: Store,
    /// In the order in which they were first heard of.
    members: Vec<Member>,
    boards: BTreeMap<String, Board>,
    unreachable: Option<String>,
}

impl Picture {
    pub fn of(store: &Store, updates: impl IntoIterator<Item = Update>) -> Self {
        let mut picture =
            Self { store: store.clone(), members: Vec::new(), boards: BTreeMap::new(), unreachable: None };
        picture.apply(updates);
        picture
    }

    pub fn apply(&mut self, updates: impl IntoIterator<Item = Update>) {
        for update in updates {
            match update {
                Update::Relay { id, life, status, .. } => self.set(id, life, *status),
                Update::Cleared { id } => self.members.retain(|member| member.id != id),
                Update::Pad(board) => drop(self.boards.insert(board.pad.clone(), board)),
                Update::Current => self.unreachable = None,
                Update::Unreachable(why) => {
                    self.members.retain(|member| !remote::is_from_there(&member.id));
                    (self.boards, self.unreachable) = (BTreeMap::new(), Some(why));
                }
            }
        }
    }

    fn set(&mut self, id: String, life: Life, status: Status) {
        let files = RelayFiles::new(&self.store, &id).filter(|_| status.machine.is_none());
        let member = Member { id, life, status, files };
        match self.members.iter().position(|known| known.id == member.id) {
            Some(index) => self.members[index] = member,
            None => self.members.push(member),
        }
        let ended = || self.members.iter().enumerate().filter(|(_, member)| member.life == Life::Ended);
        if let Some((oldest, _)) = ended().next().filter(|_| ended().count() > MOST_ENDED) {
            self.members.remove(oldest);
        }
    }

    /// A relay that is gone is left out once another has taken its name.
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        let is_replaced = |index: usize, Member { status, .. }: &Member| {
            self.members.iter().enumerate().any(|(other_index, other)| {
                let has_its_name = (&other.status.name, &other.status.machine) == (&status.name, &status.machine);
                status.name.is_some() && has_its_name && (!other.is_gone() || other_index > index)
            })
        };
        let current =
            self.members.iter().enumerate().filter(move |(index, it)| !it.is_gone() || !is_replaced(*index, it));
        current.map(|(_, member)| member)
    }

    pub fn member(&self, id: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.id == id)
    }

    pub fn boards(&self) -> impl Iterator<Item = &Board> {
        self.boards.values()
    }

    /// Why the store's machine cannot be reached.
    pub fn unreachable(&self) -> Option<&str> {
        self.unreachable.as_deref()
    }

    pub fn store(&self) -> &Store {
        &self.store
    }
}
