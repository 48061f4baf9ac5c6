//! Telling an agent who it is.

use scratchpad_proto::{Ack, Brief, Report};

use super::identity::STRANGER;
use super::{Ops, Remark};
use crate::control::brief::introduction;
use crate::error::{Error, Result};

impl Ops {
    pub fn whoami(&self) -> Result<Brief> {
        let ack = self.report(Report::Whoami).map_err(|cause| Error::io("cannot ask your relay", cause))?;
        ack.brief.map(|sealed| sealed.brief).ok_or_else(|| match ack.is_stranger {
            true => Error::plain(format!("{STRANGER}, so its name and role are not yours")),
            false => {
                Error::plain("this is for an agent under `scratchpad exec`; to see all agents, run: scratchpad relay")
            }
        })
    }

    /// Gives the brief, if the relay's answer says that it is due. Returns how many bytes that took.
    pub(super) fn introduce(&self, ack: Option<&Ack>) -> usize {
        let Some(text) = ack.and_then(|ack| Some(introduction(&ack.brief.as_ref()?.brief))) else { return 0 };
        text.lines().for_each(|line| (self.on_remark)(Remark::Note(line.into())));
        text.len()
    }
}
