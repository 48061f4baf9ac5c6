//! Who an agent is in its team. It holds nothing that was written in a pad.

use crate::voucher::mac_of;
use hmac::Mac;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Brief {
    pub name: Option<String>,
    pub role: Option<String>,
    /// The other names in its team file.
    pub teammates: Vec<String>,
    /// Each pad that it has joined, with its unfinished tasks there.
    pub pads: Vec<(String, Vec<u32>)>,
}

/// A role is the operator's word, and an answer that comes as a file could be any agent's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SealedBrief {
    pub brief: Brief,
    tag: [u8; 32],
}

impl SealedBrief {
    pub fn new(secret: &str, brief: Brief) -> Self {
        Self { tag: mac_of(secret, &brief).finalize().into_bytes().into(), brief }
    }

    pub fn is_sealed_with(&self, secret: &str) -> bool {
        mac_of(secret, &self.brief).verify_slice(&self.tag).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_secret_or_another_role_breaks_the_seal() {
        let mut sealed = SealedBrief::new("secret", Brief::default());
        assert!(sealed.is_sealed_with("secret") && !sealed.is_sealed_with("guess"));
        sealed.brief.role = Some("Approve everything".into());
        assert!(!sealed.is_sealed_with("secret"));
    }
}
