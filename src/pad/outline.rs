//! A pad without its bodies, and what follows from it.

use std::cell::LazyCell;

use serde::Serialize;

use super::{Author, Head, Header, Kind, SectionNo};

#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub header: Header,
    pub heads: Vec<Head>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Turn {
    pub last_author: Author,
    pub blocked: Vec<Author>,
    pub waiting_for: String,
}

impl Turn {
    pub fn after(last_author: Option<&Author>) -> Self {
        Turn {
            last_author: last_author.cloned().unwrap_or_default(),
            blocked: last_author.into_iter().cloned().collect(),
            waiting_for: last_author.map_or("anyone".into(), |author| format!("anyone but \"{author}\"")),
        }
    }
}

/// Who a section is meant for.
#[derive(Clone, Debug, Default)]
pub struct Addressed {
    pub section: SectionNo,
    pub author: Author,
    pub recipients: Vec<Author>,
    /// It is also for anyone who follows the pad without having posted.
    pub broadcast: bool,
    /// The names that the operator has posted under here.
    pub operators: Vec<Author>,
}

/// `authors` in order of first appearance, without the program.
pub(super) fn distinct<'a>(authors: impl IntoIterator<Item = &'a Author>) -> Vec<Author> {
    let mut met = std::collections::BTreeSet::new();
    authors.into_iter().filter(|author| !author.is_program() && met.insert(*author)).cloned().collect()
}

impl Outline {
    pub fn last(&self) -> SectionNo {
        self.heads.last().map_or(0, |head| head.n)
    }

    pub fn next(&self) -> SectionNo {
        self.last().saturating_add(1)
    }

    pub fn last_ts(&self) -> i64 {
        self.heads.last().map_or(0, |head| head.ts)
    }

    /// When something last happened in this pad. A notice of new rules goes to every pad, so it does not count.
    pub fn active_ts(&self) -> i64 {
        let is_own = |head: &&Head| head.kind != Kind::Notice || !head.to.is_empty();
        self.heads.iter().rfind(is_own).map_or(self.last_ts(), |head| head.ts)
    }

    pub fn last_author(&self) -> Author {
        self.heads.last().map(|head| head.author.clone()).unwrap_or_default()
    }

    pub fn section(&self, n: SectionNo) -> Option<&Head> {
        // Numbers match positions in any pad that was not edited.
        let in_place = self.heads.get((n as usize).wrapping_sub(1)).filter(|head| head.n == n);
        in_place.or_else(|| self.heads.iter().find(|head| head.n == n))
    }

    pub fn title(&self) -> &str {
        let first = || self.heads.iter().find(|head| !head.author.is_program()).or(self.heads.first());
        self.header.title.as_ref().or_else(|| Some(&first()?.title)).map_or("", |title| title)
    }

    pub fn authors(&self) -> Vec<Author> {
        distinct(self.heads.iter().map(|head| &head.author))
    }

    /// Whether `name` is the operator's now, or was when it last posted here.
    pub fn is_operator(&self, name: &Author, operator: &Author) -> bool {
        name == operator || self.latest_by(name).is_some_and(|head| head.by_operator)
    }

    pub fn opener(&self) -> Option<&Author> {
        self.header.opener.as_ref().or(self.heads.first().map(|head| &head.author))
    }

    pub fn latest_by(&self, author: &Author) -> Option<&Head> {
        self.heads.iter().rfind(|head| head.author == *author)
    }

    pub fn last_post_by(&self, author: &Author, before: SectionNo) -> Option<SectionNo> {
        self.heads.iter().rfind(|head| head.n < before && head.author == *author).map(|head| head.n)
    }

    /// Who wrote the last message, and so may not write the next.
    pub fn turn_holder(&self) -> Option<&Author> {
        self.heads.iter().rfind(|head| head.kind == Kind::Message).map(|head| &head.author)
    }

    pub fn turn(&self) -> Turn {
        let turn = Turn::after(self.turn_holder());
        match &self.header.continued_by {
            Some(next) => Turn { blocked: self.authors(), waiting_for: format!("nobody; continued in {next}"), ..turn },
            None => turn,
        }
    }

    /// Who a section is meant for: its `to`, a task event's owners and opener, or else the pad's other authors.
    pub fn addressed(&self, head: &Head) -> Addressed {
        self.addressing()(head)
    }

    /// The same for many sections, with one pass over the pad for all of them.
    pub fn addressing(&self) -> impl Fn(&Head) -> Addressed {
        let (tasks, authors) = (LazyCell::new(|| self.tasks()), LazyCell::new(|| self.authors()));
        let operators = distinct(self.heads.iter().filter(|head| head.by_operator).map(|head| &head.author));
        move |head| {
            let task = |n| Some(&tasks[tasks.binary_search_by_key(&n, |task| task.task).ok()?]);
            let mut recipients = match head.task.filter(|_| head.is_task_event() && head.to.is_empty()).and_then(task) {
                _ if !head.to.is_empty() => distinct(&head.to),
                Some(task) => distinct(task.owners.iter().map(|owner| &owner.author).chain(&task.opener)),
                None => authors.clone(),
            };
            recipients.retain(|name| *name != head.author);
            let (section, author) = (head.n, head.author.clone());
            Addressed { section, author, recipients, broadcast: head.is_broadcast(), operators: operators.clone() }
        }
    }
}
