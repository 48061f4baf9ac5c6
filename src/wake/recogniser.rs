//! Which prompt to trust. Once one is trusted, nothing on the screen replaces it.

use crate::host::prompt::Prompt;
use crate::host::{Host, Hosts};
use crate::term::keys::Key;
use crate::term::screen::Screen;

enum Trust {
    /// By the command line.
    Named(Host),
    /// A table, by the screen.
    Detected(Host),
    /// No table fits. This host has the defaults, and the prompt that was seen.
    Learned(Host),
    Unknown,
}

/// An empty text field that had the cursor.
#[derive(Clone, PartialEq)]
enum Field {
    /// It fits the table of this name.
    Known(String),
    Other(Prompt),
}

/// Any one field may be a question, so a prompt is trusted when two of these three agree.
#[derive(Default)]
struct Sightings {
    first: Option<Field>,
    first_submitted: Option<Field>,
    at_report: Option<Field>,
    /// A report came in mid-frame, so the next whole frame counts as the one at that report.
    report_waits: bool,
    /// The empty field at the operator's latest key, and whether they have put text in it.
    typing_in: Option<(Field, bool)>,
}

pub struct Recogniser {
    hosts: Hosts,
    trust: Trust,
    sightings: Sightings,
}

impl Recogniser {
    pub fn new(hosts: Hosts, named: Option<Host>, learned: Option<Prompt>) -> Self {
        let trust = named.map(Trust::Named).or(learned.map(learned_from)).unwrap_or(Trust::Unknown);
        Self { hosts, trust, sightings: Sightings::default() }
    }

    /// The rules to go by.
    pub fn trusted(&self) -> Option<&Host> {
        match &self.trust {
            Trust::Named(host) | Trust::Detected(host) | Trust::Learned(host) => Some(host),
            Trust::Unknown => None,
        }
    }

    pub fn table(&self) -> Option<&Host> {
        self.trusted().filter(|_| !matches!(self.trust, Trust::Learned(_)))
    }

    pub fn learned(&self) -> Option<&Prompt> {
        if let Trust::Learned(host) = &self.trust { Some(&host.prompt) } else { None }
    }

    /// Call with a whole frame on the screen.
    pub fn observe(&mut self, screen: &Screen) {
        if self.trusted().is_some() || !screen.takes_pastes() {
            return;
        }
        let obvious = self.hosts.iter().find(|host| host.distinctive && host.is_on(screen));
        if let Some(name) = obvious.map(|host| host.name.clone()) {
            return self.trust(Field::Known(name));
        }
        if self.sightings.first.is_none() || self.sightings.report_waits {
            let (field, seen) = (self.field_on(screen), &mut self.sightings);
            if std::mem::take(&mut seen.report_waits) {
                seen.at_report.clone_from(&field);
            }
            seen.first = seen.first.take().or(field);
            self.learn();
        }
    }

    /// The agent ran a pad command.
    pub fn reported(&mut self) {
        self.sightings.report_waits = true;
    }

    /// Call before the key is forwarded. `screen` is given if it holds a whole frame.
    pub fn key(&mut self, key: Key, screen: Option<&Screen>) {
        if self.trusted().is_some() || self.sightings.first_submitted.is_some() {
            return;
        }
        let (field, seen) = (screen.and_then(|screen| self.field_on(screen)), &mut self.sightings);
        match (key, &mut seen.typing_in) {
            (Key::Enter, typing_in) => {
                seen.first_submitted = typing_in.take().and_then(|(field, has_text)| has_text.then_some(field));
                self.learn();
            }
            (_, typing_in) if field.is_some() => *typing_in = field.map(|field| (field, key == Key::Text)),
            (Key::Text, Some((_, has_text))) => *has_text = true,
            _ => {}
        }
    }

    /// What the earlier agent showed says nothing of the next one's first field.
    pub fn agent_restarted(&mut self) {
        self.sightings = Sightings::default();
    }

    /// Takes the field on the screen for the prompt, unchecked. Only a rehearsal may, as it never presses Enter.
    pub fn assume(&mut self, screen: &Screen) {
        if let Some(field) = self.field_on(screen).filter(|_| self.trusted().is_none()) {
            self.trust(field);
        }
    }

    pub fn field_shows(&self, screen: &Screen) -> bool {
        self.field_on(screen).is_some()
    }

    fn field_on(&self, screen: &Screen) -> Option<Field> {
        let table = self.hosts.iter().find(|host| screen.takes_pastes() && host.is_on(screen));
        table.map(|host| Field::Known(host.name.clone())).or_else(|| Prompt::of_empty_field(screen).map(Field::Other))
    }

    fn learn(&mut self) {
        let Sightings { first, first_submitted, at_report, .. } = &self.sightings;
        let pairs = [(first, first_submitted), (first, at_report), (first_submitted, at_report)];
        let agreed = pairs.into_iter().find_map(|(one, other)| one.clone().filter(|_| one == other));
        if let Some(field) = agreed {
            self.trust(field);
        }
    }

    fn trust(&mut self, field: Field) {
        self.trust = match field {
            Field::Known(name) => {
                tracing::info!("the screen shows {name}");
                self.hosts.named(&name).cloned().map_or(Trust::Unknown, Trust::Detected)
            }
            Field::Other(prompt) => {
                tracing::info!("learned the prompt mark {:?}, a weaker check than a host table", prompt.mark());
                learned_from(prompt)
            }
        };
    }
}

fn learned_from(prompt: Prompt) -> Trust {
    let mut host = Host::default();
    host.prompt = prompt;
    Trust::Learned(host)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Instant;

    const CODEX: &str = "\x1b[1m›\x1b[0;2m Ask\x1b[3G";

    fn field(mark: &str) -> Screen {
        let mut screen = Screen::new(5, 40, Instant::now());
        screen.feed(format!("\x1b[?2004h{mark}").as_bytes(), Instant::now());
        screen
    }

    fn recogniser_after(first: &str) -> Recogniser {
        let tables = toml::from_str("mine.prompt = { marks = ['> '], column = 2 }").unwrap();
        let mut recogniser = Recogniser::new(Hosts::new(tables).unwrap(), None, None);
        recogniser.observe(&field(first));
        recogniser
    }

    fn report_at(recogniser: &mut Recogniser, mark: &str) {
        recogniser.reported();
        recogniser.observe(&field(mark));
    }

    /// The table's name, or else the learned mark.
    fn trusted(recogniser: &Recogniser) -> Option<&str> {
        let mark = recogniser.learned().map(|prompt| prompt.layouts()[0].marks[0].as_str());
        recogniser.table().map(|host| host.name.as_str()).or(mark)
    }

    #[test]
    fn a_report_under_a_question_teaches_nothing() {
        let mut recogniser = recogniser_after("λ ");
        report_at(&mut recogniser, "│ > ");
        assert_eq!(trusted(&recogniser), None);
        report_at(&mut recogniser, "λ ");
        assert_eq!(trusted(&recogniser), Some("λ "));
    }

    #[test]
    fn a_submitted_line_and_a_report_outvote_a_first_field() {
        let mut recogniser = recogniser_after("name? ");
        recogniser.key(Key::Enter, Some(&field("name? ")));
        recogniser.key(Key::Text, Some(&field("λ ")));
        recogniser.key(Key::Enter, None);
        assert_eq!(trusted(&recogniser), None);
        report_at(&mut recogniser, "λ ");
        assert_eq!(trusted(&recogniser), Some("λ "));
    }

    #[test]
    fn what_is_trusted_is_never_replaced() {
        for (prompt, name) in [(CODEX, "codex"), ("λ ", "λ "), ("> ", "mine")] {
            let mut recogniser = recogniser_after(prompt);
            for mark in [prompt, "> ", "> ", CODEX, CODEX, "λ ", "λ "] {
                report_at(&mut recogniser, mark);
                assert_eq!(trusted(&recogniser), Some(name));
            }
        }
    }

    #[test]
    fn a_plain_table_needs_as_many_sightings_as_a_learned_mark() {
        assert_eq!(trusted(&recogniser_after("> ")), None);
        assert_eq!(trusted(&recogniser_after(CODEX)), Some("codex"));
    }
}
