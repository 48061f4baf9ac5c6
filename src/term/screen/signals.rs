//! What an agent says about itself beside its screen: the window title, and status records sent with OSC 7501.

use std::collections::BTreeMap;
use std::time::Instant;

/// How an agent asks whether the terminal takes status records. The same bytes are the answer.
pub const STATUS_QUERY: &[u8] = b"\x1b]7501;?\x1b\\";
const MAX_RECORDS: usize = 64;

#[derive(PartialEq)]
struct Record {
    state: String,
    kind: String,
}

#[derive(Default)]
pub struct Signals {
    title: String,
    /// By id.
    records: BTreeMap<String, Record>,
    /// The records come from the agent's hook, which knows better than its output.
    is_told: bool,
    has_written_status: bool,
    status_changed: Option<Instant>,
    queried: bool,
}

impl Signals {
    pub(super) fn read(&mut self, payload: &str, now: Instant) {
        match payload.split_once(';') {
            Some(("0" | "2", text)) => self.title = text.replace(char::is_control, ""),
            Some(("7501", "?")) => self.queried = true,
            Some(("7501", fields)) => {
                self.has_written_status = true;
                if !self.is_told && self.update(fields) {
                    self.status_changed = Some(now);
                }
            }
            _ => {}
        }
    }

    pub(super) fn tell(&mut self, state: &str, now: Instant) {
        self.is_told = true;
        self.records.retain(|id, _| id.is_empty());
        if self.update(&format!("state={state}")) {
            self.status_changed = Some(now);
        }
    }

    /// Says whether anything changed.
    fn update(&mut self, fields: &str) -> bool {
        let field = |key| fields.split(':').find_map(|field| field.strip_prefix(key)).unwrap_or_default();
        match (field("state="), field("id=")) {
            ("", _) => false,
            ("clear", "") => !std::mem::take(&mut self.records).is_empty(),
            ("clear", id) => self.records.remove(id).is_some(),
            (state, id) => {
                let record = Record { state: state.into(), kind: field("kind=").into() };
                let fits = id.is_empty() || self.records.len() < MAX_RECORDS || self.records.contains_key(id);
                let is_news = fits && self.records.get(id) != Some(&record);
                self.records.extend(is_news.then(|| (id.into(), record)));
                is_news
            }
        }
    }

    pub(super) fn take_query(&mut self) -> bool {
        std::mem::take(&mut self.queried)
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    /// Each record's id, which is empty for the program's own, its state, such as `blocked`, and its kind.
    pub fn states(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.records.iter().map(|(id, record)| (id.as_str(), record.state.as_str(), record.kind.as_str()))
    }

    pub fn is_told(&self) -> bool {
        self.is_told
    }

    /// Whether its own output has had a record, whatever its hook says.
    pub fn has_written_status(&self) -> bool {
        self.has_written_status
    }

    pub fn status_changed(&self) -> Option<Instant> {
        self.status_changed
    }
}
