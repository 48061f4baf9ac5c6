//! Who runs a command: the name that they gave, or else the one that their relay knows.

use scratchpad_proto::{Ack, Report};

use super::{Ops, Remark};
use crate::error::{Error, Result};
use crate::pad::{Author, PadRef};

pub(super) const STRANGER: &str = "this command seems to come from a subagent, a nested agent or another terminal, \
                                   and not from the agent under `scratchpad exec`";

/// Who runs a command in one pad, or outside any.
#[derive(Clone, Debug)]
pub struct Identity {
    given: Option<Author>,
    /// `None` if there is a relay and it did not answer.
    ack: Option<Ack>,
}

impl Ops {
    /// Asks the relay, and warns if `given` is not the agent's name.
    pub fn identify(&self, pad: Option<&PadRef>, given: Option<Author>) -> Identity {
        let identity = Identity { given, ack: self.ask_about(pad) };
        if let Some((given, usual)) = identity.given.as_ref().zip(identity.default_name())
            && *given != usual
        {
            (self.on_remark)(Remark::Warning(format!(
                "your name is \"{usual}\", and the others take \"{given}\" for someone else; \
                 give no name, and yours is used"
            )));
        }
        identity
    }

    /// The same person, with what the relay knows by now.
    pub(super) fn identify_again(&self, pad: &PadRef, earlier: &Identity) -> Identity {
        let ack = if earlier.has_relay() { self.ask_about(Some(pad)) } else { earlier.ack.clone() };
        Identity { given: earlier.given.clone(), ack }
    }

    /// Whether a stranger is using one of the agent's names.
    pub(super) fn borrows(&self, who: &Identity, name: &Author) -> bool {
        let is_agents = |ack: &Ack| ack.authors.iter().chain(&ack.name).any(|own| own == name.as_str());
        // A subagent may have started since `who` was found out.
        who.ack.iter().chain(&self.last_ack()).any(|ack| ack.is_stranger && is_agents(ack))
    }

    fn ask_about(&self, pad: Option<&PadRef>) -> Option<Ack> {
        self.report(Report::Asked { pad: pad.map(PadRef::to_string) }).ok()
    }
}

impl Identity {
    pub fn name(&self) -> Option<Author> {
        self.given.clone().or_else(|| self.default_name())
    }

    /// For a command that cannot do without a name.
    pub fn author(&self) -> Result<Author> {
        self.name().ok_or_else(|| {
            let why = if self.is_stranger() { format!("{STRANGER}, so ") } else { String::new() };
            Error::plain(format!("{why}say who you are: pass --as NAME or set SCRATCHPAD_AUTHOR"))
        })
    }

    pub(super) fn given(&self) -> Option<&Author> {
        self.given.as_ref()
    }

    pub(super) fn ack(&self) -> Option<&Ack> {
        self.ack.as_ref()
    }

    pub(super) fn has_relay(&self) -> bool {
        self.ack.as_ref().is_some_and(|ack| *ack != Ack::default())
    }

    /// The command only inherited the agent's environment.
    pub fn is_stranger(&self) -> bool {
        self.ack.as_ref().is_some_and(|ack| ack.is_stranger)
    }

    fn default_name(&self) -> Option<Author> {
        let ack = self.ack.as_ref().filter(|ack| !ack.is_stranger)?;
        let name = if let [only] = &ack.authors[..] { only } else { ack.name.as_ref()? };
        name.parse().ok()
    }
}
