//! Validated names: projects, pad refs and authors.

use std::fmt::{self, Display};
use std::str::FromStr;

use compact_str::CompactString;

use crate::error::{Code, Error, Result};

const PROGRAM: &str = "scratchpad";
const OPERATOR: &str = "operator";
const MAX_AUTHOR_BYTES: usize = 200;

fn is_slug(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Project(String);

impl Project {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The pad that a file of this project holds, if its name is that of a pad.
    pub fn pad_in_file(&self, file_name: &str) -> Option<PadRef> {
        self.pad(file_name.strip_suffix(".md")?)
    }

    pub fn pad(&self, id: &str) -> Option<PadRef> {
        is_slug(id).then(|| PadRef { project: self.clone(), id: id.into() })
    }
}

impl FromStr for Project {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if is_slug(name) {
            return Ok(Project(name.into()));
        }
        Err(Code::InvalidProjectName.error(format!("{name:?} is not a project name: use 1 to 64 of a-z and 0-9")))
    }
}

impl Display for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// `<project>-<id>`. Holds only `a-z`, `0-9` and that dash, so it is safe in a path and in a shell line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PadRef {
    project: Project,
    id: String,
}

impl PadRef {
    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn file_name(&self) -> String {
        format!("{}.md", self.id)
    }
}

impl FromStr for PadRef {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = text.trim().split_once('-').and_then(|(project, id)| project.parse::<Project>().ok()?.pad(id));
        parsed.ok_or_else(|| {
            Code::InvalidRef.error(format!(
                "{text:?} is not a pad ref; refs look like default-ab3k9x, and `scratchpad pad list` shows them"
            ))
        })
    }
}

impl Display for PadRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}-{}", self.project, self.id))
    }
}

/// Who wrote a section or is addressed by one. Names read from a file are taken as they stand.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Author(CompactString);

impl Author {
    /// The author of the sections that the program writes itself.
    pub fn program() -> Self {
        Author(PROGRAM.into())
    }

    /// The operator's name until one is set. As an addressee, it stands for that name afterwards too.
    pub fn operator() -> Self {
        Author(OPERATOR.into())
    }

    pub fn from_file(name: &str) -> Self {
        Author(name.into())
    }

    pub fn is_program(&self) -> bool {
        self.0 == PROGRAM
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Author {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let fault = if name.is_empty() || name.len() > MAX_AUTHOR_BYTES {
            "it must be 1 to 200 bytes long"
        } else if name.trim() != name {
            "it must not start or end with a space"
        } else if name.contains([';', ',']) || name.contains(char::is_control) {
            "it must not contain `;`, `,` or a control character"
        } else if name.contains(" - ") || name.ends_with(" -") {
            "` - ` ends the author in a heading, so the name would not read back"
        } else if name.eq_ignore_ascii_case(PROGRAM) {
            "it is reserved for the program"
        } else {
            return Ok(Author(name.into()));
        };
        Err(Code::InvalidInput.error(format!("{name:?} cannot be an author's name: {fault}")))
    }
}

impl Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

super::serde_as_text!(Project, PadRef, Author);
