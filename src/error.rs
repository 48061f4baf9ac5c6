//! The one error type, and the codes that scripts and agents branch on.

use std::fmt::{self, Display};
use std::io;

use serde::Serialize;
use serde_json::{Map, Value};

pub type Result<T, E = Error> = std::result::Result<T, E>;

crate::pad::keywords! {
    /// Why a command was refused.
    Code, "error code" {
        NotYourTurn = "not_your_turn",
        PadNotFound = "pad_not_found",
        InvalidRef = "invalid_ref",
        InvalidProjectName = "invalid_project_name",
        InvalidInput = "invalid_input",
        ContentTooLarge = "content_too_large",
        LimitExceeded = "limit_exceeded",
        PadContinued = "pad_continued",
        Unauthorized = "unauthorized",
        NoSuchTask = "no_such_task",
        TaskNeedsOwner = "task_needs_owner",
        NotTaskOwner = "not_task_owner",
        RulesUnread = "rules_unread",
        RulesConflict = "rules_conflict",
        RulesReadonly = "rules_readonly",
        NotRulesOwner = "not_rules_owner",
    }
}

impl Code {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { code: Some(self), ..Error::plain(message) }
    }
}

#[derive(Debug, Serialize)]
pub struct Error {
    code: Option<Code>,
    message: String,
    /// Values that the message mentions, for callers that read JSON.
    #[serde(flatten)]
    facts: Box<Map<String, Value>>,
    #[serde(skip)]
    io_kind: Option<io::ErrorKind>,
    #[serde(skip)]
    exit_code: u8,
}

impl Error {
    pub fn plain(message: impl Into<String>) -> Self {
        Error { code: None, message: message.into(), facts: Box::default(), io_kind: None, exit_code: 1 }
    }

    pub fn io(what: impl Display, cause: io::Error) -> Self {
        Error { io_kind: Some(cause.kind()), ..Error::plain(format!("{what}: {cause}")) }
    }

    pub fn with_fact(mut self, key: &str, value: impl Display) -> Self {
        self.facts.insert(key.into(), value.to_string().into());
        self
    }

    /// Adds a line that tells the reader what to do next.
    pub fn with_advice(mut self, advice: impl Display) -> Self {
        self.message = format!("{}\n{advice}", self.message);
        self
    }

    pub fn fact(&self, key: &str) -> Option<&str> {
        self.facts.get(key)?.as_str()
    }

    pub fn with_exit_code(self, exit_code: u8) -> Self {
        Error { exit_code, ..self }
    }

    pub fn exit_code(&self) -> u8 {
        self.exit_code
    }

    pub fn code(&self) -> Option<Code> {
        self.code
    }

    pub fn is(&self, code: Code) -> bool {
        self.code == Some(code)
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.io_kind
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code {
            Some(code) => write!(f, "{code}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}
