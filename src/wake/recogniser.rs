//! Which prompt to trust: a known host's, or a mark learned from two independent sightings.

use crate::host::prompt::Prompt;
use crate::host::{Host, Hosts};
use crate::term::keys::Key;
use crate::term::screen::Screen;

pub struct Recogniser {
    hosts: Hosts,
    /// The command line named the host, so the screen cannot change it.
    named: bool,
    trusted: Option<Host>,
    sightings: Sightings,
}

#[derive(Default)]
struct Sightings {
    first: Option<Prompt>,
    first_submitted: Option<Prompt>,
    at_registration: Option<Prompt>,
    /// A registration came in mid-frame.
    registration_waits: bool,
    /// The empty field at the operator's latest key, and whether they have put text in it.
    typing_in: Option<(Prompt, bool)>,
}

impl Recogniser {
    pub fn new(hosts: Hosts, named: Option<Host>, learned: Option<Prompt>) -> Self {
        Self {
            hosts,
            named: named.is_some(),
            trusted: named.or(learned.map(learned_host)),
            sightings: Sightings::default(),
        }
    }

    /// The rules to go by. A learned mark is a host without a name.
    pub fn rules(&self) -> Option<&Host> {
        self.trusted.as_ref()
    }

    pub fn known_host(&self) -> Option<&Host> {
        self.rules().filter(|host| !host.name.is_empty())
    }

    pub fn learned(&self) -> Option<&Prompt> {
        self.rules().filter(|host| host.name.is_empty()).map(|host| &host.prompt)
    }

    /// Call with a whole frame on the screen.
    pub fn observe(&mut self, screen: &Screen) {
        if self.named || !screen.takes_pastes() || self.known_host().is_some_and(|host| host.is_on(screen)) {
            return;
        }
        if let Some(host) = self.hosts.iter().find(|host| host.is_on(screen)) {
            tracing::info!("the screen shows {}", host.name);
            self.trusted = Some(host.clone());
        }
        let seen = &mut self.sightings;
        if self.trusted.is_none() && (seen.first.is_none() || seen.registration_waits) {
            let field = Prompt::of_empty_field(screen);
            if std::mem::take(&mut seen.registration_waits) {
                seen.at_registration.clone_from(&field);
            }
            seen.first = seen.first.take().or(field);
            self.learn();
        }
    }

    /// The next frame observed is the one at this registration.
    pub fn registered(&mut self) {
        self.sightings.registration_waits = true;
    }

    /// Call before the key is forwarded. `screen` is given if it holds a whole frame.
    pub fn key(&mut self, key: Key, screen: Option<&Screen>) {
        let seen = &mut self.sightings;
        if self.trusted.is_some() || seen.first_submitted.is_some() {
            return;
        }
        let field = screen.and_then(Prompt::of_empty_field);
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

    pub fn trust(&mut self, prompt: Prompt) {
        self.trusted = Some(learned_host(prompt));
    }

    fn learn(&mut self) {
        let Sightings { first, first_submitted, at_registration, .. } = &self.sightings;
        let pairs = [(first, first_submitted), (first, at_registration), (first_submitted, at_registration)];
        let agreed = pairs.into_iter().find_map(|(one, other)| one.clone().filter(|_| one == other));
        if let Some(prompt) = agreed {
            tracing::info!("learned the prompt mark {:?}, a weaker check than a host table", prompt.marks[0]);
            self.trust(prompt);
        }
    }
}

fn learned_host(prompt: Prompt) -> Host {
    let states = |state: &str| vec![state.to_owned()];
    let mut host = Host::default();
    (host.prompt, host.busy_states, host.dialog_states) = (prompt, states("working"), states("blocked"));
    host
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Instant;

    fn field(mark: &str) -> Screen {
        let mut screen = Screen::new(5, 40, Instant::now());
        screen.feed(format!("\x1b[?2004h{mark}").as_bytes(), Instant::now());
        screen
    }

    fn recogniser_after(first: &str) -> Recogniser {
        let mut recogniser = Recogniser::new(Hosts::new(Default::default()).unwrap(), None, None);
        recogniser.observe(&field(first));
        recogniser
    }

    fn mark(recogniser: &Recogniser) -> Option<&str> {
        recogniser.learned().map(|prompt| prompt.marks[0].as_str())
    }

    #[test]
    fn a_registration_under_a_question_teaches_nothing() {
        let mut recogniser = recogniser_after("λ ");
        recogniser.registered();
        recogniser.observe(&field("│ > "));
        assert_eq!(mark(&recogniser), None);
        recogniser.registered();
        recogniser.observe(&field("λ "));
        assert_eq!(mark(&recogniser), Some("λ "));
    }

    #[test]
    fn a_submitted_line_and_a_registration_outvote_a_first_field() {
        let mut recogniser = recogniser_after("name? ");
        recogniser.key(Key::Enter, Some(&field("name? ")));
        recogniser.key(Key::Text, Some(&field("λ ")));
        recogniser.key(Key::Enter, None);
        assert_eq!(mark(&recogniser), None);
        recogniser.registered();
        recogniser.observe(&field("λ "));
        assert_eq!(mark(&recogniser), Some("λ "));
    }

    #[test]
    fn nothing_is_learned_for_a_known_host() {
        let mut recogniser = recogniser_after("\x1b[1m›\x1b[0;2m Ask\x1b[3G");
        for _ in 0..2 {
            recogniser.registered();
            recogniser.observe(&field("λ "));
        }
        assert_eq!((mark(&recogniser), recogniser.known_host().map(|host| &*host.name)), (None, Some("codex")));
    }
}
