//! A section's heading and meta line: everything about it but the body.

use std::borrow::Cow;
use std::fmt::{self, Display};

use serde::Serialize;

use super::header::{fields, write_field};
use super::{Author, SectionNo, TaskNo, is_false, join, keywords, time};

keywords! {
    #[derive(Default)]
    Kind, "kind" {
        #[default]
        Message = "message",
        Task = "task",
        Rules = "rules",
        Continued = "continued",
        Notice = "notice",
    }
}

keywords! {
    #[derive(Default)]
    Status, "status" {
        #[default]
        Open = "open",
        Wip = "wip",
        Blocked = "blocked",
        Done = "done",
        Dropped = "dropped",
    }
}

impl Status {
    pub fn is_finished(self) -> bool {
        matches!(self, Status::Done | Status::Dropped)
    }
}

/// Byte offsets of a section in its file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Span {
    pub start: u64,
    /// Just after the meta line, or after the heading if there is none.
    pub body: u64,
    pub end: u64,
}

/// What a task brings along into a successor pad.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Carried {
    pub opener: Option<Author>,
    /// One per name in `to`; `None` for an owner who has not reported yet.
    pub states: Vec<Option<Status>>,
    /// The owners to whom the operator has spoken since their last report.
    pub overruled: Vec<Author>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Head {
    pub n: SectionNo,
    pub author: Author,
    pub title: String,
    /// Unix seconds; 0 for a section without a valid meta line.
    pub ts: i64,
    pub kind: Kind,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<Author>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub re: Option<SectionNo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskNo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    #[serde(skip_serializing_if = "is_false")]
    pub replace: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub acked: Option<Box<str>>,
    /// It came from `say`, `ask` or the page. Like a name, this is a claim: whoever can write the file can make it.
    #[serde(skip_serializing_if = "is_false")]
    pub by_operator: bool,
    /// Tells a retry that this post is stored already.
    #[serde(skip)]
    pub key: Option<Box<str>>,
    /// Body lines that look like headings have been given a leading space.
    #[serde(skip)]
    pub escaped: bool,
    #[serde(skip)]
    pub carried: Option<Box<Carried>>,
    #[serde(skip)]
    pub span: Span,
}

/// The number, author and title of a line shaped `# <n> - <author> - <title>`.
pub(super) fn split_heading(line: &[u8]) -> Option<[&[u8]; 3]> {
    let rest = line.strip_prefix(b"# ")?;
    let (number, rest) = rest.split_at(rest.iter().take_while(|b| b.is_ascii_digit()).count());
    let rest = rest.strip_prefix(b" - ").filter(|_| !number.is_empty())?;
    let at = rest.windows(3).position(|three| three == b" - ")?;
    Some([number, &rest[..at], &rest[at + 3..]])
}

fn text(bytes: &[u8]) -> Cow<'_, str> {
    // The strict check is much faster than the lossy one on valid text.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

impl Head {
    /// A section that the program writes itself.
    pub fn by_program(n: SectionNo, kind: Kind, title: impl Into<String>, ts: i64) -> Self {
        Head { n, author: Author::program(), title: title.into(), ts, kind, ..Head::default() }
    }

    pub(super) fn from_heading(line: &[u8]) -> Option<Self> {
        let [number, author, title] = split_heading(line)?;
        let n = text(number).parse().ok()?;
        Some(Head { n, author: Author::from_file(&text(author)), title: text(title).into(), ..Head::default() })
    }

    /// Takes in the line after the heading. False if it is not a meta line, and so belongs to the body.
    pub(super) fn read_meta(&mut self, line: &[u8]) -> bool {
        let inside = line.strip_prefix(b"<!-- ").and_then(|rest| rest.strip_suffix(b" -->"));
        let Some(inside) = inside.filter(|inside| inside.starts_with(b"ts: ")).map(text) else { return false };
        let (mut meta, mut ts) = (Head::default(), None);
        let positive = |value: &str| value.parse().ok().filter(|&n| n > 0);
        for (key, value) in fields(&inside) {
            let items = || value.split(',').map(str::trim).filter(|item| !item.is_empty());
            match key {
                "ts" => ts = time::parse(value),
                "kind" => meta.kind = Kind::from_word(value).unwrap_or_default(),
                "rules" => meta.replace = value == "replace",
                "task" => meta.task = positive(value),
                "to" => {
                    // Sized exactly: a long pad holds thousands of these.
                    meta.to = Vec::with_capacity(items().count());
                    meta.to.extend(items().map(Author::from_file));
                }
                "re" => meta.re = positive(value),
                "status" => meta.status = Status::from_word(value),
                "acked" => meta.acked = Some(value.into()),
                "by" => meta.by_operator = value == "operator",
                "key" => meta.key = Some(value.into()),
                "esc" => meta.escaped = value == "1",
                "opener" => meta.carried.get_or_insert_default().opener = Some(Author::from_file(value)),
                "states" => meta.carried.get_or_insert_default().states = items().map(Status::from_word).collect(),
                "overruled" => {
                    meta.carried.get_or_insert_default().overruled = items().map(Author::from_file).collect()
                }
                _ => {}
            }
        }
        let Some(ts) = ts else { return false };
        let Head { n, author, title, .. } = std::mem::take(self);
        *self = Head { n, author, title, ts, ..meta };
        true
    }

    /// Meant for whoever follows the pad.
    pub fn is_broadcast(&self) -> bool {
        self.to.is_empty() && !self.is_task_event()
    }

    pub fn is_task_event(&self) -> bool {
        self.kind == Kind::Task
    }

    /// Whether two readings of a file found the same post. An edited title or body is still the same post.
    pub fn is_same_post(&self, other: &Head) -> bool {
        (self.n, &self.author, self.ts, self.kind) == (other.n, &other.author, other.ts, other.kind)
    }
}

/// The heading and the meta line, each with its newline.
impl Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "# {} - {} - {}\n<!-- ts: {}", self.n, self.author, self.title, time::stamp(self.ts))?;
        write_field(f, "kind", Some(self.kind).filter(|&kind| kind != Kind::Message))?;
        write_field(f, "rules", self.replace.then_some("replace"))?;
        write_field(f, "task", self.task)?;
        write_field(f, "to", (!self.to.is_empty()).then(|| join(&self.to, ", ")))?;
        write_field(f, "re", self.re)?;
        write_field(f, "status", self.status)?;
        write_field(f, "acked", self.acked.as_ref())?;
        write_field(f, "by", self.by_operator.then_some("operator"))?;
        if let Some(carried) = &self.carried {
            write_field(f, "opener", carried.opener.as_ref())?;
            let states = carried.states.iter().map(|state| state.map_or("-", Status::as_str));
            write_field(f, "states", Some(join(states, ", ")))?;
            write_field(f, "overruled", (!carried.overruled.is_empty()).then(|| join(&carried.overruled, ", ")))?;
        }
        write_field(f, "key", self.key.as_ref())?;
        write_field(f, "esc", self.escaped.then_some(1))?;
        f.write_str(" -->\n")
    }
}
