//! What travels over `ssh`, between this program and `scratchpad remote` on the store's machine.

use crate::{Ack, Notice, Ranges, Report, Status, Update};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ToStore {
    /// The first frame.
    Open {
        path: String,
        job: Job,
    },
    /// Says that the link is alive.
    Ping,
    Answer(Answer),
    /// Each name, with the section up to which it has seen all.
    Follow {
        pad: String,
        members: Vec<(String, u32)>,
    },
    Forget {
        pad: String,
    },
    Status(Box<Status>),
    /// Answered with `Posted`.
    Notice(Notice),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Job {
    /// The exit code is that of `ssh`.
    Command {
        arguments: Vec<Vec<u8>>,
        variables: Vec<(String, String)>,
        caller: Caller,
    },
    /// Follows pads for a relay, and stands in for it in the store.
    Link {
        wake_for: String,
    },
    Relays,
    /// The store's relays, and with `done_since`, in Unix seconds, its tasks. With `follow`, each change to them too.
    Fleet {
        done_since: Option<u64>,
        follow: bool,
    },
}

/// What a command needs to know of the process that it runs for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    /// Whether its stdout and its stderr are terminals.
    pub terminals: [bool; 2],
    /// The same for each try of one post.
    pub retry_key: Option<String>,
    /// How long earlier tries have waited.
    pub waited_ms: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum FromStore {
    Refused(String),
    Opened,
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Question(Question),
    Scan(Scan),
    /// One per relay.
    Relay(Box<Status>),
    /// The oldest notice that was not answered yet is dealt with. A text says why it could not be stored.
    Posted(Option<String>),
    Fleet(Update),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Question {
    /// The caller's stdin, up to this many bytes.
    Input(u64),
    Confirm(String),
    /// For the caller's relay, if it has one. The answer also shows that the output before it has arrived.
    Report(Report),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    Failed(String),
    /// A piece of stdin. An empty one is the end.
    Input(Vec<u8>),
    Confirmed(bool),
    Ack(Ack),
}

/// What a pad's file means for the names that follow it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scan {
    pub pad: String,
    /// `None` if the pad is gone or cannot be read.
    pub last: Option<u32>,
    /// After a rewrite: the sections that are still the posts they were.
    pub standing: Option<Ranges>,
    /// Numbers up to `last` that no section has.
    pub gaps: Ranges,
    pub views: Vec<MemberView>,
    pub has_unfinished_tasks: bool,
    /// The pad that continues this one, and what each name has seen there.
    pub successor: Option<(String, Vec<(String, Ranges)>)>,
    pub problem: Option<String>,
}

/// What a pad holds for one name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemberView {
    pub author: String,
    /// The sections that wake it, with their authors.
    pub waking: Vec<(u32, String)>,
    /// The last of those that asks something of this name in particular.
    pub summons: Option<u32>,
    pub assignments: Vec<Assignment>,
    /// It opened a task that others have not finished.
    pub has_delegated: bool,
    /// When it last addressed someone who has not answered, in Unix seconds.
    pub asked_at: Option<i64>,
    /// The operator's latest message that reached it.
    pub operator_spoke_in: Option<u32>,
    /// Its tasks on which it has not reported since such a message.
    pub overruled: Vec<u32>,
}

/// An unfinished task, as one of its owners has it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    pub task: u32,
    pub opener: Option<String>,
    pub progress: Progress,
    /// The section that opened it, reopened it or handed it over.
    pub assigned_in: u32,
    /// The time of that section, in Unix seconds.
    pub assigned_at: i64,
    /// This owner's last report.
    pub reported_in: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Progress {
    Open,
    Wip,
    Blocked,
}
