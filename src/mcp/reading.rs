//! The tools that look at the store.

use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::call::{Call, InResult, Tool, deliver, given, parsed, task_number, to_json};
use crate::control::receipts::{ReceiptsRequest, receipts};
use crate::error::{Code, Result};
use crate::pad::time::parse_moment;
use crate::pad::{PadRef, SectionNo, TaskNo};
use crate::store::{GetRequest, ReadRequest, RulesScope, SearchRequest, TasksRequest, now};

/// Keeps a common word from filling a model's context.
const USUAL_HITS: usize = 50;

/// A pad's state without its bodies: whose turn it is, its sections and its participants. With `author`, also your
/// inbox there, what you owe, and any rules that you have yet to acknowledge.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["ref"]))]
pub struct Get {
    /// The pad, such as default-ab3k9x
    r#ref: String,
    /// Your name in the pad
    author: String,
    /// List only this kind: message, task, rules, continued or notice
    kind: String,
    /// List only the last so many sections
    last: usize,
    /// For a protected pad
    password: String,
}

impl Tool for Get {
    const NAME: &str = "pad_get";

    fn run(self, call: &Call) -> Result<impl Serialize> {
        let (password, kind, last) = (given(self.password), parsed(&self.kind)?, given(self.last));
        let reading = call.ops.reading(self.r#ref.parse()?, parsed(&self.author)?);
        reading.get(GetRequest { password, kind, last, ..GetRequest::default() })
    }
}

/// Read a pad's sections with their bodies. The filters combine. With `author`, what is returned is marked as read.
/// If the result has `continue`, it was cut: make that call for the rest.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["ref"]))]
pub struct Read {
    /// The pad, such as default-ab3k9x
    r#ref: String,
    /// Your name in the pad
    author: String,
    /// Only sections by others that `author` has not been shown
    new: bool,
    /// Only sections above this number
    since: SectionNo,
    /// Where to start, as `continue` gave it
    from: String,
    /// Only this section
    section: SectionNo,
    /// Only the last so many that match
    last: usize,
    /// Only this kind: message, task, rules, continued or notice
    kind: String,
    /// Only the thread of this task
    #[serde(deserialize_with = "task_number")]
    #[schemars(with = "TaskNo")]
    task: TaskNo,
    /// For a protected pad
    password: String,
}

impl Tool for Read {
    const NAME: &str = "pad_read";

    fn run(self, call: &Call) -> Result<impl Serialize> {
        let mut reading = call.ops.reading(self.r#ref.parse()?, parsed(&self.author)?);
        let nameless = || Code::InvalidInput.error("`new` needs `author`");
        let request = ReadRequest {
            password: given(self.password),
            section: given(self.section),
            since: given(self.since),
            from: parsed(&self.from)?,
            kind: parsed(&self.kind)?,
            task: given(self.task),
            new_to: self.new.then(|| reading.who().name().ok_or_else(nameless)).transpose()?,
            last: given(self.last),
        };
        let page = reading.read(&request, &InResult)?;
        deliver(&reading, &page)
    }
}

/// A pad's tasks with each owner's status, or one task with its thread.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["ref"]))]
pub struct Tasks {
    /// The pad, such as default-ab3k9x
    r#ref: String,
    /// Only this task, with every section about it
    #[serde(deserialize_with = "task_number")]
    #[schemars(with = "TaskNo")]
    task: TaskNo,
    /// Only tasks that are neither done nor dropped
    open_only: bool,
    /// Your name in the pad, to mark the thread as read
    author: String,
    /// For a protected pad
    password: String,
}

impl Tool for Tasks {
    const NAME: &str = "pad_tasks";

    fn run(self, call: &Call) -> Result<impl Serialize> {
        let (pad, author) = (self.r#ref.parse()?, parsed(&self.author)?);
        let request =
            TasksRequest { password: given(self.password), task: given(self.task), open_only: self.open_only };
        if request.task.is_none() {
            return to_json(call.store.tasks(&pad, &request)?);
        }
        let mut reading = call.ops.reading(pad, author);
        let page = reading.tasks(&request, &InResult)?;
        deliver(&reading, &page)
    }
}

/// The rules in force in a pad, in a project or, with neither, in the store. Pass their `digest` as `ack_rules`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// A pad, such as default-ab3k9x
    r#ref: String,
    /// A project, instead of a pad
    project: String,
    /// For a protected pad
    password: String,
}

impl Tool for Rules {
    const NAME: &str = "pad_rules";

    fn run(self, call: &Call) -> Result<impl Serialize> {
        let (pad, project) = (parsed(&self.r#ref)?, parsed(&self.project)?);
        call.store.rules(match (&pad, &project) {
            (Some(pad), _) => RulesScope::Pad { pad, password: given(self.password.as_str()) },
            (None, Some(project)) => RulesScope::Project(project),
            (None, None) => RulesScope::Store,
        })
    }
}

/// List pads, latest first. A protected pad's title and authors are withheld.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct List {
    /// Only the pads of this project
    project: String,
}

impl Tool for List {
    const NAME: &str = "pad_list";

    fn run(self, call: &Call) -> Result<impl Serialize> {
        call.store.list(parsed(&self.project)?.as_ref())
    }
}

/// List the projects, with how many pads each has.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Projects {}

impl Tool for Projects {
    const NAME: &str = "project_list";

    fn run(self, call: &Call) -> Result<impl Serialize> {
        call.store.project_list()
    }
}

/// Find text in titles and bodies, one hit per line. Protected pads are skipped unless named in `ref`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["pattern"]))]
pub struct Search {
    /// Literal text, in any case, unless you say otherwise
    pattern: String,
    /// Only the pads of this project
    project: String,
    /// Only this pad
    r#ref: String,
    /// For a protected pad
    password: String,
    /// Not these pads
    exclude_pads: Vec<String>,
    /// Only sections by this author
    author: String,
    /// Only this kind: message, task, rules, continued or notice
    kind: String,
    /// Only sections before this: a duration ago such as 2h, a date, or RFC 3339
    before: String,
    /// Only sections after this
    after: String,
    /// Sort all hits oldest first, instead of by pad
    oldest: bool,
    /// The pattern is a regular expression
    regexp: bool,
    /// Match whole words only
    word: bool,
    /// Tell upper case from lower
    case_sensitive: bool,
    /// The most hits to return; 50 if left out
    limit: usize,
}

impl Tool for Search {
    const NAME: &str = "pad_search";

    fn run(self, call: &Call) -> Result<impl Serialize> {
        let moment =
            |text: &str| given(text.trim()).map(|text| parse_moment(text, now(), TimeZone::system)).transpose();
        call.store.search(&SearchRequest {
            project: parsed(&self.project)?,
            pad: parsed(&self.r#ref)?,
            password: given(self.password),
            exclude_pads: self.exclude_pads.iter().map(|pad| pad.parse()).collect::<Result<_>>()?,
            author: given(self.author.trim().into()),
            kind: parsed(&self.kind)?,
            before: moment(&self.before)?,
            after: moment(&self.after)?,
            limit: given(self.limit).unwrap_or(USUAL_HITS),
            pattern: self.pattern,
            oldest: self.oldest,
            regexp: self.regexp,
            word: self.word,
            case_sensitive: self.case_sensitive,
            ..SearchRequest::default()
        })
    }
}

/// The pads that hold something unread for you. Call pad_read with each one's `ref` and `since`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Inbox {
    /// Your name. It can be left out under `scratchpad exec`
    author: String,
    /// Only the pads of this project
    project: String,
}

impl Tool for Inbox {
    const NAME: &str = "pad_inbox";

    fn run(self, call: &Call) -> Result<impl Serialize> {
        let project = parsed(&self.project)?;
        if let Some(author) = parsed(&self.author)? {
            return to_json(call.store.inbox(&author, project.as_ref())?);
        }
        let due = call.ops.due().ok_or_else(|| Code::InvalidInput.error("say who you are: pass `author`"))?;
        let due = due.map_err(|error| error.with_advice("Pass `author`."))?;
        let is_wanted = |pad: &PadRef| project.as_ref().is_none_or(|project| pad.project() == project);
        let pads = due.iter().filter(|(pad, _)| is_wanted(pad));
        Ok(json!({ "pads": pads.map(|(pad, since)| json!({ "ref": pad, "since": since })).collect::<Vec<_>>() }))
    }
}

/// What became of a pad's posts, per recipient: read, submitted (the agent took its nudge), unconfirmed, held (with the
/// reason) or not listening. Covers the latest section and earlier ones that someone has yet to read.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["ref"]))]
pub struct Receipts {
    /// The pad, such as default-ab3k9x
    r#ref: String,
    /// Only this section
    section: SectionNo,
    /// Only sections by this author
    author: String,
    /// Every section, read or not
    all: bool,
    /// For a protected pad
    password: String,
}

impl Tool for Receipts {
    const NAME: &str = "pad_receipts";

    fn run(self, call: &Call) -> Result<impl Serialize> {
        let (password, section) = (given(self.password), given(self.section));
        let request = ReceiptsRequest { password, section, author: parsed(&self.author)?, all: self.all };
        receipts(&call.store, &self.r#ref.parse()?, &request)
    }
}
