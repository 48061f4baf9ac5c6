//! What a host says about its own turn, with OSC 7501 or in its window title.

use super::Host;
use crate::term::screen::Screen;

/// Where an agent sends several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signal {
    Idle,
    /// The last turn died.
    Error,
    /// The last turn was refused for want of a login. No dialog is up.
    LoginError,
    Busy,
    Dialog,
}

impl Signal {
    /// `None` for an agent that says nothing. The standard states count for any agent, whatever its table lists.
    pub fn on(screen: &Screen, host: Option<&Host>) -> Option<Self> {
        let lists =
            |states: fn(&Host) -> &[String], state| host.is_some_and(|host| states(host).iter().any(|it| it == state));
        // A background shell has a record of its own, which says `working` after the turn has ended or died.
        let is_background = |id: &str| !id.is_empty() && host.is_some_and(|host| host.background_records);
        let by_status = screen.signals().states().map(|(id, state, kind)| match (state, kind) {
            ("blocked", "auth") => Self::LoginError,
            _ if state == "blocked" || lists(|host| &host.dialog_states, state) => Self::Dialog,
            _ if is_background(id) => Self::Idle,
            _ if state == "working" || lists(|host| &host.busy_states, state) => Self::Busy,
            ("error", _) => Self::Error,
            _ => Self::Idle,
        });
        by_status.chain(host.and_then(|host| host.signal_in_title(screen))).max()
    }
}

impl Host {
    fn signal_in_title(&self, screen: &Screen) -> Option<Signal> {
        if titled(screen, &self.dialog_titles) {
            Some(Signal::Dialog)
        } else if titled(screen, &self.busy_titles) {
            Some(Signal::Busy)
        } else {
            // A title that is the same during a turn says nothing.
            (titled(screen, &self.idle_titles) && !self.busy_titles.is_empty()).then_some(Signal::Idle)
        }
    }

    /// Whether the screen shows this host's empty prompt, and its title if it has a telling one.
    pub fn is_on(&self, screen: &Screen) -> bool {
        let titles = [&self.idle_titles, &self.busy_titles, &self.dialog_titles];
        (self.idle_titles.is_empty() || titles.iter().any(|titles| titled(screen, titles)))
            && self.prompt.is_empty_on(screen)
    }
}

fn titled(screen: &Screen, starts: &[String]) -> bool {
    starts.iter().any(|start| screen.signals().title().starts_with(start.as_str()))
}
