//! Proof that a report comes from the holder of a launch's secret, which never travels.

use crate::{Origin, Report, frame::to_payload};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vouched {
    report: Report,
    origin: Box<Origin>,
    /// Unix seconds. With the nonce, it lets a relay refuse a copy of an earlier report.
    pub ts: u64,
    pub nonce: u64,
    tag: [u8; 32],
}

impl Vouched {
    pub fn new(secret: &str, report: Report, origin: Origin, ts: u64, nonce: u64) -> Self {
        let mut vouched = Self { report, origin: origin.into(), ts, nonce, tag: [0; 32] };
        vouched.tag = vouched.mac(secret).finalize().into_bytes().into();
        vouched
    }

    /// The report, if `secret` vouches for it.
    pub fn open(&self, secret: &str) -> Option<(&Report, &Origin)> {
        self.mac(secret).verify_slice(&self.tag).ok().map(|()| (&self.report, &*self.origin))
    }

    fn mac(&self, secret: &str) -> Hmac<Sha256> {
        mac_of(secret, &(&self.report, &self.origin, self.ts, self.nonce))
    }
}

pub(crate) fn mac_of(secret: &str, message: &impl Serialize) -> Hmac<Sha256> {
    let mac = Hmac::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length");
    Mac::chain_update(mac, to_payload(message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_secret_opens_an_unaltered_report() {
        let (report, origin) = (Report::Asked { pad: None }, Origin::default());
        let vouched = Vouched::new("secret", report.clone(), origin.clone(), 5, 6);
        assert_eq!(vouched.open("secret"), Some((&report, &origin)));
        assert_eq!(vouched.open("guess"), None);
        assert_eq!(Vouched { nonce: 7, ..vouched.clone() }.open("secret"), None);
        let left = Report::Left { pad: "a-b".into() };
        assert_eq!(Vouched { report: left, ..vouched }.open("secret"), None);
    }
}
