//! A pad's first line.

use std::fmt::{self, Display};

use super::{Author, Newline, PadRef, TaskNo, time};

const VERSION: u32 = 2;
/// What would end a field or the comment.
const ESCAPES: [(&str, &str); 3] = [("%", "%25"), (";", "%3B"), (">", "%3E")];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub version: u32,
    pub created: i64,
    pub opener: Option<Author>,
    /// A bcrypt hash.
    pub password: Option<String>,
    pub continues: Option<PadRef>,
    pub continued_by: Option<PadRef>,
    pub tasks_from: TaskNo,
    /// That of the pad which this one continues.
    pub title: Option<String>,
    /// Fields that another program wrote, kept when the line is rewritten.
    unknown: Vec<String>,
    pub newline: Newline,
    /// Where the line ends in the file, its newline included.
    pub end: u64,
}

/// The `key: value` fields of a header or meta comment.
pub(super) fn fields(text: &str) -> impl Iterator<Item = (&str, &str)> {
    // Splitting on a pattern of one byte is several times faster than on a string.
    let mut rest = Some(text);
    let next_field = move || {
        let (field, after) = split_at_mark(rest?, b';').map_or((rest?, None), |(field, after)| (field, Some(after)));
        rest = after;
        Some(field)
    };
    std::iter::from_fn(next_field).filter_map(|field| split_at_mark(field, b':')).map(|(k, v)| (k.trim(), v.trim()))
}

/// Splits at the first `mark` that a space follows.
fn split_at_mark(text: &str, mark: u8) -> Option<(&str, &str)> {
    let at = text.as_bytes().windows(2).position(|pair| pair == [mark, b' '])?;
    Some((&text[..at], &text[at + 2..]))
}

impl Header {
    pub fn new(created: i64, opener: Author) -> Self {
        Header { version: VERSION, created, opener: Some(opener), ..Header::default() }
    }

    /// Reads the header from the start of a file. The error says why the pad is unreadable.
    pub fn parse(start: &[u8]) -> Result<Self, String> {
        let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
        if text.is_empty() {
            return Err("the file is empty".into());
        }
        let length = memchr::memchr(b'\n', text).map_or(text.len(), |at| at + 1);
        let line = String::from_utf8_lossy(&text[..length]);
        let inside = line.trim().strip_prefix("<!-- scratchpad v").and_then(|rest| rest.strip_suffix("-->"));
        let (version, rest) = inside
            .and_then(|inside| inside.split_once("; "))
            .and_then(|(version, rest)| Some((version.parse().ok()?, rest)))
            .ok_or("line 1 is not a `<!-- scratchpad v2; created: … -->` header in UTF-8")?;
        if version > VERSION {
            return Err(format!("it is in format v{version}, and this program reads up to v{VERSION}"));
        }

        let mut header = Header {
            version,
            newline: if line.ends_with("\r\n") { Newline::CrLf } else { Newline::Lf },
            end: (start.len() - text.len() + length) as u64,
            ..Header::default()
        };
        let mut created = None;
        for (key, value) in fields(rest).filter(|(_, value)| !value.is_empty()) {
            let bad = || format!("its header has a bad `{key}`: {value:?}");
            match key {
                "created" => created = time::parse(value),
                "opener" => header.opener = Some(Author::from_file(value)),
                "password" => header.password = Some(value.into()),
                "continues" => header.continues = value.parse().ok(),
                "continued_by" => header.continued_by = Some(value.parse().map_err(|_| bad())?),
                "tasks_from" => header.tasks_from = value.parse().map_err(|_| bad())?,
                "title" => {
                    header.title =
                        Some(ESCAPES.iter().rfold(value.into(), |text: String, (mark, code)| text.replace(code, mark)))
                }
                _ => header.unknown.push(format!("{key}: {value}")),
            }
        }
        header.created = created.ok_or("its header has no valid `created` time")?;
        Ok(header)
    }

    pub fn needs_upgrade(&self) -> bool {
        self.version < VERSION || self.opener.is_none()
    }
}

/// Writes `; key: value` if there is a value.
pub(super) fn write_field(f: &mut fmt::Formatter<'_>, key: &str, value: Option<impl Display>) -> fmt::Result {
    value.map_or(Ok(()), |value| write!(f, "; {key}: {value}"))
}

/// The line in the current format, with its newline.
impl Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<!-- scratchpad v{VERSION}; created: {}", time::stamp(self.created))?;
        write_field(f, "opener", self.opener.as_ref())?;
        write_field(f, "password", self.password.as_ref())?;
        write_field(f, "continues", self.continues.as_ref())?;
        write_field(f, "continued_by", self.continued_by.as_ref())?;
        write_field(f, "tasks_from", Some(self.tasks_from).filter(|&n| n > 0))?;
        let escaped =
            |title: &String| ESCAPES.iter().fold(title.clone(), |text, (mark, code)| text.replace(mark, code));
        write_field(f, "title", self.title.as_ref().map(escaped))?;
        self.unknown.iter().try_for_each(|field| write!(f, "; {field}"))?;
        write!(f, " -->{}", self.newline.as_str())
    }
}
