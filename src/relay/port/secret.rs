//! The per-launch secret, and the check of reports against it.

use crate::control::unix_time;
use scratchpad_proto::{Brief, Origin, Report, SealedBrief, Vouched};
use std::collections::BTreeSet;

const FRESH_SECONDS: u64 = 60;

pub struct Secret {
    text: String,
    /// The time and nonce of each recent report. A neighbour can read and copy one that came as a file.
    heard: BTreeSet<(u64, u64)>,
}

impl Secret {
    pub fn new() -> crate::error::Result<Self> {
        Ok(Self { text: crate::sys::random::new_secret()?, heard: BTreeSet::new() })
    }

    /// What the agent is given, to find the relay and to sign its reports.
    pub fn address(&self, socket: &std::path::Path) -> String {
        format!("{}#{}", socket.display(), self.text)
    }

    pub fn seal(&self, brief: Brief) -> SealedBrief {
        SealedBrief::new(&self.text, brief)
    }

    pub fn open<'a>(&mut self, vouched: &'a Vouched) -> Result<(&'a Report, &'a Origin), &'static str> {
        let report = vouched.open(&self.text).ok_or("this process does not have the launch's secret")?;
        let oldest = unix_time().saturating_sub(FRESH_SECONDS);
        self.heard = self.heard.split_off(&(oldest, 0));
        let fresh = vouched.ts >= oldest && self.heard.insert((vouched.ts, vouched.nonce));
        fresh.then_some(report).ok_or("this report is stale, or a copy of an earlier one")
    }
}
