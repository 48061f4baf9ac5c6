//! Which sections wake an author, and which of them are unread.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use super::{Author, Head, Kind, Outline, SectionNo, Seen, TaskNo};
use crate::error::{Code, Error, Result};

const MAX_SELECTORS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Selector {
    Any,
    Me,
    Mine,
    Opened,
    Tasks,
    Task(TaskNo),
}

const NAMED: [(&str, Selector); 5] = [
    ("any", Selector::Any),
    ("me", Selector::Me),
    ("mine", Selector::Mine),
    ("opened", Selector::Opened),
    ("tasks", Selector::Tasks),
];

/// A list such as `me,mine`. Any one selector is enough to wake.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selectors(Vec<Selector>);

impl Selectors {
    /// `me,mine,opened`: what an inbox holds, and what a relay wakes for.
    pub fn inbox() -> Self {
        Selectors(vec![Selector::Me, Selector::Mine, Selector::Opened])
    }

    pub fn need_author(&self) -> bool {
        self.0.iter().any(|selector| matches!(selector, Selector::Me | Selector::Mine | Selector::Opened))
    }
}

impl Default for Selectors {
    fn default() -> Self {
        Selectors(vec![Selector::Any])
    }
}

impl FromStr for Selectors {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let parse = |word: &str| {
            let named = NAMED.iter().find(|(name, _)| *name == word).map(|&(_, selector)| selector);
            let task = || super::task_number(word.strip_prefix("task:")?).filter(|&n| n > 0).map(Selector::Task);
            named.or_else(task).ok_or_else(|| {
                Code::InvalidInput
                    .error(format!("{word:?} is not a wake selector; use any, me, mine, opened, tasks or task:N"))
            })
        };
        let words = list.split(',').map(str::trim).filter(|word| !word.is_empty());
        let selectors = words.map(parse).collect::<Result<Vec<_>>>()?;
        match selectors.len() {
            0 => Ok(Selectors::default()),
            1..=MAX_SELECTORS => Ok(Selectors(selectors)),
            n => Err(Code::LimitExceeded.error(format!("{n} wake selectors given; the most is {MAX_SELECTORS}"))),
        }
    }
}

impl Display for Selectors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |selector: &Selector| match selector {
            Selector::Task(n) => format!("task:{n}"),
            _ => NAMED.iter().filter(|(_, named)| named == selector).map(|(name, _)| *name).collect(),
        };
        f.write_str(&super::join(self.0.iter().map(word), ","))
    }
}

super::serde_as_text!(Selectors);

impl Outline {
    /// The sections above `since` that wake `author`.
    pub fn waking<'a>(
        &'a self,
        author: Option<&Author>,
        selectors: &Selectors,
        since: SectionNo,
    ) -> impl Iterator<Item = &'a Head> + use<'a> {
        let tasks =
            std::cell::LazyCell::new(|| BTreeMap::from_iter(self.tasks().into_iter().map(|task| (task.task, task))));
        let task_of = |head: &Head| head.task.filter(|_| head.is_task_event()).and_then(|n| tasks.get(&n));
        let selects = |selector: &Selector, head: &Head| match *selector {
            Selector::Any => true,
            Selector::Me => author.is_some_and(|me| self.speaks_to(head, me)),
            Selector::Mine => task_of(head).zip(author).is_some_and(|(task, me)| task.is_owned_by(me)),
            Selector::Opened => task_of(head).is_some_and(|task| author.is_some() && task.opener.as_ref() == author),
            Selector::Tasks => head.is_task_event(),
            Selector::Task(n) => head.is_task_event() && head.task == Some(n),
        };
        let wakes = |head: &&Head| {
            let whatever_the_selectors = match head.kind {
                Kind::Continued | Kind::Rules => true,
                Kind::Notice if !head.to.is_empty() => {
                    return head.n > since && author.is_none_or(|me| head.to.contains(me));
                }
                kind => kind == Kind::Notice,
            };
            head.n > since
                && author != Some(&head.author)
                && (whatever_the_selectors || selectors.0.iter().any(|selector| selects(selector, head)))
        };
        self.heads.iter().filter(wakes).collect::<Vec<_>>().into_iter()
    }

    fn speaks_to(&self, head: &Head, me: &Author) -> bool {
        head.to.contains(me)
            || head.is_broadcast()
            || head.re.and_then(|n| self.section(n)).is_some_and(|answered| answered.author == *me)
    }

    /// The sections of `author`'s inbox that are not in `seen`.
    pub fn unread<'a>(&'a self, author: &Author, seen: &Seen) -> Vec<&'a Head> {
        self.waking(Some(author), &Selectors::inbox(), seen.through()).filter(|head| !seen.contains(head.n)).collect()
    }

    /// What an author with no read mark counts as having seen: everything up to their last post.
    pub fn presumed_seen(&self, author: &Author) -> Seen {
        Seen::up_to(self.latest_by(author).map_or(0, |head| head.n))
    }

    /// The same, for one who is about to post. A newcomer starts at that post, but for what was addressed to them.
    pub fn presumed_seen_by_poster(&self, author: &Author) -> Seen {
        match self.latest_by(author) {
            Some(_) => self.presumed_seen(author),
            None => self.heads.iter().filter(|head| !head.to.contains(author)).map(|head| head.n).collect(),
        }
    }
}
