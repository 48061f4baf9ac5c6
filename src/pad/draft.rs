//! A post before it has a number, and the checks that a pad makes on it.

use serde::{Deserialize, Serialize};

use super::{Author, Head, Kind, Marks, Outline, SectionNo, Status, TaskNo, join, time, title};
use crate::error::{Code, Error, Result};

const MAX_ADDRESSEES: usize = 20;
const QUIET_AFTER_SECONDS: i64 = 30 * 60;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub title: String,
    #[serde(skip)]
    pub content: Vec<u8>,
    pub to: Vec<String>,
    pub re: Option<SectionNo>,
    pub task_open: bool,
    pub task: Option<TaskNo>,
    pub status: Option<String>,
    /// The content becomes the pad's rules.
    pub set_rules: bool,
    /// Those rules cut off the store's and the project's.
    pub replace: bool,
    /// Never stored with a held post, since an agent can write those.
    #[serde(skip)]
    pub by_operator: bool,
}

fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Code::InvalidInput.error(message))
}

impl Draft {
    /// Fills in what may be left out: the operator's title, and the title and body of a task's new status.
    pub fn completed(mut self) -> Self {
        let event = self.task.zip(self.status.as_deref().filter(|word| !word.is_empty()));
        let has_title = !self.title.trim().is_empty();
        if let Some((task, status)) = event.filter(|_| self.content.trim_ascii().is_empty()) {
            self.content = if has_title { self.title.clone() } else { format!("T{task} is {}", status.trim()) }.into();
        }
        if !has_title && (self.by_operator || event.is_some()) {
            self.title = title::from_content(&self.content);
        }
        self
    }

    /// The checks that need no pad.
    pub fn check_text(&self, max_title: u64, max_content: u64) -> Result<()> {
        let within = |what: &str, size: usize, max: u64| match size as u64 > max {
            true => Err(Code::ContentTooLarge.error(format!("the {what} is over {max} bytes; shorten or split it"))),
            false => Ok(()),
        };
        let has_status = self.status.as_ref().is_some_and(|word| !word.is_empty());
        if has_status && !self.task_open && self.task.is_none_or(|n| n == 0) {
            return invalid("--status needs --task N");
        }
        let is_blank = String::from_utf8_lossy(&self.content).trim().is_empty();
        if is_blank && self.by_operator {
            return invalid("the text is blank, so nothing was posted");
        } else if self.title.trim().is_empty() || self.title.contains(['\r', '\n']) {
            return invalid("the title must be one line, and not blank");
        }
        within("title", self.title.len(), max_title)?;
        if is_blank {
            return invalid("the body is blank; pass it as an argument, or pass `-` and send it on stdin");
        }
        within("body", self.content.len(), max_content)
    }

    /// The head that this draft gets as the next section of `pad`.
    pub fn head(&self, author: &Author, pad: &Outline, now: i64) -> Result<Head> {
        let mut head =
            Head { n: pad.next(), author: author.clone(), title: self.title.clone(), ts: now, ..Head::default() };
        head.by_operator = self.by_operator;
        let names = self.to.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
        head.to = super::outline::distinct(&names.map(str::parse).collect::<Result<Vec<Author>>>()?);
        if head.to.len() > MAX_ADDRESSEES {
            let message =
                format!("a post can name at most {MAX_ADDRESSEES} addressees; leave out --to to reach everyone");
            return Err(Code::LimitExceeded.error(message));
        }
        head.status = self.status.as_deref().filter(|word| !word.is_empty()).map(str::parse).transpose()?;
        head.task = self.task.filter(|&n| n > 0);

        if self.set_rules {
            if self.task_open || head.task.is_some() || head.status.is_some() || !head.to.is_empty() {
                return invalid("a rules section has no addressees, task or status");
            }
            (head.kind, head.replace) = (Kind::Rules, self.replace);
        } else if self.replace {
            return invalid("`replace` applies only when setting rules");
        } else if self.task_open {
            if head.task.is_some() || head.status.is_some_and(|status| status != Status::Open) {
                return invalid("--task-open starts a new task, so it takes no --task or --status");
            }
            if head.to.is_empty() {
                return Err(Code::TaskNeedsOwner.error("a new task needs an owner: add --to NAME"));
            }
            (head.kind, head.status) = (Kind::Task, Some(Status::Open));
            head.task = Some(pad.highest_task().saturating_add(1));
        } else if head.status.is_some() {
            head.kind = Kind::Task;
        }

        head.re = self.re.filter(|&n| n > 0);
        if let Some(n) = head.re {
            let Some(asker) = pad.section(n).map(Head::asker) else {
                return invalid(format!("--re {n} names no section; the last is §{}", pad.last()));
            };
            if head.kind == Kind::Message && asker != author && !asker.is_program() && !head.to.contains(asker) {
                head.to.push(asker.clone());
            }
        }
        Ok(head)
    }

    /// The turn rule, and who may say what about a task.
    pub fn check_standing(&self, head: &Head, pad: &Outline) -> Result<()> {
        let author = &head.author;
        if head.kind == Kind::Message && pad.turn_holder() == Some(author) && !head.by_operator {
            return Err(not_your_turn(head, pad));
        }
        let Some(n) = head.task.filter(|_| !self.task_open) else { return Ok(()) };
        let Some(task) = pad.task(n) else {
            return Err(Code::NoSuchTask.error(format!("this pad has no T{n}; `pad tasks` lists its tasks")));
        };
        if !head.is_task_event() {
            return Ok(());
        }
        if task.opener.as_ref() != Some(author) && !head.by_operator {
            if !task.is_owned_by(author) {
                let owners = join(task.owners.iter().map(|owner| &owner.author), ", ");
                return Err(Code::NotTaskOwner.error(format!(
                    "only T{n}'s opener or owners ({owners}) can set its status; drop --status to comment on it"
                )));
            }
            let same_owners = head.to.len() == task.owners.len() && head.to.iter().all(|name| task.is_owned_by(name));
            if !head.to.is_empty() && !same_owners {
                return Err(Code::NotTaskOwner.error(format!("only T{n}'s opener can change its owners; drop --to")));
            }
        }
        if head.status == Some(Status::Open) && head.to.is_empty() && task.owners.is_empty() {
            return Err(Code::TaskNeedsOwner.error(format!("T{n} has no owner: add --to NAME")));
        }
        Ok(())
    }
}

/// Names the post that needs no turn and comes closest to `head`.
fn not_your_turn(head: &Head, pad: &Outline) -> Error {
    let instead = match head.task {
        Some(n) => format!("To report on T{n}, add --status"),
        None if head.to.iter().any(|name| pad.is_operator(name, &Author::operator())) => {
            "Wait for that, or if you own a task, report on it with --task N --status".into()
        }
        None if head.to.is_empty() => "To hand out work, open a task with --task-open --to NAME".into(),
        None => format!("To give {} work now, open a task: add --task-open", join(&head.to, ", ")),
    };
    Code::NotYourTurn.error(format!(
        "\"{}\" wrote the last message, so the next must be someone else's. {instead}: a task event needs no turn",
        head.author
    ))
}

impl Outline {
    /// A warning for each addressee of `head` who may not be there.
    pub fn absent_addressees(&self, head: &Head, operator: &Author, marks: impl Fn() -> Marks) -> Vec<String> {
        let warn = |name: &Author| match self.latest_by(name) {
            None if marks().contains_key(name) => None,
            None => Some(format!("\"{name}\" has never posted in this pad; check the name, or tell them the ref")),
            Some(last) if head.ts - last.ts > QUIET_AFTER_SECONDS => {
                Some(format!("\"{name}\" last posted {} ago and may not be listening", time::age(last.ts, head.ts)))
            }
            Some(_) => None,
        };
        head.to
            .iter()
            .filter(|name| **name != head.author && !self.is_operator(name, operator))
            .filter_map(warn)
            .collect()
    }
}
