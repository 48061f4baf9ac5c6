//! What a host says about its own turn, with OSC 7501 or in its window title.

use super::Host;
use crate::term::screen::Screen;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Veto {
    Busy,
    Dialog,
}

impl Host {
    pub fn veto(&self, screen: &Screen) -> Option<Veto> {
        let says =
            |states: &[String], titles| states.iter().any(|state| screen.reports(state)) || titled(screen, titles);
        if says(&self.dialog_states, &self.dialog_titles) {
            Some(Veto::Dialog)
        } else {
            says(&self.busy_states, &self.busy_titles).then_some(Veto::Busy)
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
    starts.iter().any(|start| screen.title().starts_with(start.as_str()))
}
