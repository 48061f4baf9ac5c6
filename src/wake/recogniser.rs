//! Which prompt to trust. A table is never replaced; a learned prompt gains layouts through the launch.

use super::learner::Learner;
use crate::host::prompt::{Field, Layout, Outline, Placeholder, Prompt};
use crate::host::{Host, Hosts, Signal};
use crate::term::screen::Screen;

enum Trust {
    /// By the command line, or by the screen.
    Table(Host),
    /// No table fits. This host has the defaults, and the prompt that was seen.
    Learned(Host),
    Unknown,
}

/// How far the table has been seen to describe this version of the agent.
#[derive(Clone, PartialEq)]
enum Fit {
    Unseen,
    /// Before any line. A start screen may be all that it fits.
    AtStart,
    InSession,
    /// The agent draws this prompt instead.
    Misfit(Prompt),
}

pub struct Recogniser {
    hosts: Hosts,
    trust: Trust,
    fit: Fit,
    learner: Learner,
    has_taken_enter: bool,
}

impl Recogniser {
    pub fn new(hosts: Hosts, named: Option<Host>, learned: Option<Prompt>) -> Self {
        let trust = named.map(Trust::Table).or(learned.map(learned_from)).unwrap_or(Trust::Unknown);
        let mut recogniser =
            Self { hosts, trust, fit: Fit::Unseen, learner: Learner::default(), has_taken_enter: false };
        recogniser.agent_restarted();
        recogniser
    }

    /// The rules to go by.
    pub fn trusted(&self) -> Option<&Host> {
        match &self.trust {
            Trust::Table(host) | Trust::Learned(host) => Some(host),
            Trust::Unknown => None,
        }
    }

    pub fn table(&self) -> Option<&Host> {
        if let Trust::Table(host) = &self.trust { Some(host) } else { None }
    }

    pub fn learned(&self) -> Option<&Prompt> {
        if let Trust::Learned(host) = &self.trust { Some(&host.prompt) } else { None }
    }

    /// The prompt that the agent draws, if its table does not fit that.
    pub fn misfit(&self) -> Option<&Prompt> {
        if let Fit::Misfit(prompt) = &self.fit { Some(prompt) } else { None }
    }

    /// Call with a whole frame on the screen.
    pub fn observe(&mut self, screen: &Screen) {
        if self.fit == Fit::InSession || !screen.takes_pastes() {
            return;
        }
        let is_obvious = |host: &&Host| self.trusted().is_none() && host.distinctive && host.is_on(screen);
        let obvious = self.hosts.iter().find(is_obvious).cloned();
        if let Some(host) = obvious {
            self.select(host);
        }
        if self.fit == Fit::Unseen && self.table().is_some_and(|table| table.prompt.is_empty_on(screen)) {
            self.fit = Fit::AtStart;
        }
        self.learner.observe(screen, Signal::on(screen, self.table()) == Some(Signal::Busy));
        if self.trusted().is_some_and(|host| host.prompt.is_empty_on(screen)) {
            self.learner.prompt_shows();
        }
    }

    /// The screen has come to rest since the last key.
    pub fn rested(&mut self, screen: &Screen) {
        if self.fit == Fit::InSession {
            return;
        }
        self.learner.rested();
        self.adopt(screen);
        let Some(table) = self.table() else { return };
        let signal = Signal::on(screen, Some(table));
        if table.prompt.is_empty_on(screen) {
            self.fit = if self.has_taken_enter { Fit::InSession } else { Fit::AtStart };
        } else if let Some(field) = self.learner.shown().filter(|it| self.fit == Fit::Unseen && is_prompt(it, signal))
            && !table.prompt.layouts().iter().any(|layout| layout.lacks_only_caption(&field.layout))
        {
            self.fit = Fit::Misfit(vec![field.layout.clone()].into());
        }
    }

    /// The agent ran a pad command.
    pub fn reported(&mut self, screen: &Screen) {
        self.learner.reported();
        self.adopt(screen);
    }

    /// Call before these keys are forwarded.
    pub fn typed(&mut self, bytes: &[u8], screen: &Screen) {
        if self.fit != Fit::InSession {
            self.has_taken_enter |= bytes.contains(&b'\r') && self.fit != Fit::Unseen;
            self.learner.typed(bytes, screen);
            self.adopt(screen);
        }
    }

    pub fn line_staged(&mut self) {
        self.has_taken_enter = true;
        self.learner.line_staged();
    }

    /// What the earlier agent showed says nothing of the next one's first field.
    pub fn agent_restarted(&mut self) {
        self.learner = if self.trusted().is_some() { Learner::continuing() } else { Learner::default() };
        (self.fit, self.has_taken_enter) = (Fit::Unseen, false);
    }

    /// Takes the field on the screen for the prompt, unproven. Only a rehearsal may, as it never presses Enter.
    pub fn assume(&mut self, screen: &Screen) {
        if self.trusted().is_some() || !screen.takes_pastes() {
            return;
        }
        let field = self.learner.shown().filter(|field| !field.takes_answers());
        if let Some(host) = self.table_on(screen) {
            self.select(host);
        } else if let Some(field) = field {
            self.trust = learned_from(vec![field.layout.clone()].into());
        }
    }

    pub fn field_shows(&self) -> bool {
        self.learner.shown().is_some()
    }

    fn adopt(&mut self, screen: &Screen) {
        let found = self.learner.take_found();
        let Some(newest) = found.last().cloned() else { return };
        match &mut self.trust {
            Trust::Table(table) if table.prompt.is_empty_on(screen) => {}
            Trust::Table(_) => self.fit = Fit::Misfit(vec![newest].into()),
            Trust::Learned(host) => found.into_iter().for_each(|layout| learn(&mut host.prompt, layout)),
            Trust::Unknown => match self.table_on(screen) {
                Some(host) => self.select(host),
                None => {
                    let mut prompt = Prompt::default();
                    found.into_iter().for_each(|layout| learn(&mut prompt, layout));
                    self.trust = learned_from(prompt);
                }
            },
        }
    }

    fn table_on(&self, screen: &Screen) -> Option<Host> {
        self.hosts.iter().find(|host| host.is_on(screen)).cloned()
    }

    fn select(&mut self, host: Host) {
        tracing::info!("the screen shows {}", host.name);
        (self.trust, self.fit, self.learner) = (Trust::Table(host), Fit::AtStart, Learner::continuing());
    }
}

/// Whether a field that has taken no line yet is, by all appearances, the prompt.
fn is_prompt(field: &Field, signal: Option<Signal>) -> bool {
    // A dialog's own field is mostly bordered, and a plain hint may be a menu's item.
    let is_doubtful = field.layout.outline == Outline::Sides || field.layout.placeholder == Placeholder::Plain;
    !field.takes_answers() && signal.map_or(!is_doubtful, |signal| signal == Signal::Idle)
}

fn learn(prompt: &mut Prompt, layout: Layout) {
    if prompt.add(layout) {
        tracing::info!("learned the prompt mark {:?}, a weaker check than a host table", prompt.mark());
    }
}

fn learned_from(prompt: Prompt) -> Trust {
    let mut host = Host::default();
    host.prompt = prompt;
    Trust::Learned(host)
}
