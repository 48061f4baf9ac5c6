//! Storing a post once, however often it is sent. Its key is in its meta line, so the pad itself remembers.

use super::file::Open;
use super::{Opened, PostResult, Store};
use crate::error::Result;
use crate::pad::{Draft, PadRef};
use sha2::{Digest, Sha256};
use std::sync::Arc;

impl Store {
    /// The same store, where what is posted or created with this secret key counts as one try of one post.
    pub fn retrying(self, key: Option<String>) -> Store {
        Store(Arc::new(Opened { retry_key: key, ..Arc::unwrap_or_clone(self.0) }))
    }

    /// Bytes that are the same for each try of `draft`, and differ by `purpose`. Without a key there are none.
    pub(super) fn repeatable(&self, draft: &Draft, purpose: &str) -> Option<[u8; 32]> {
        let parts = [self.0.retry_key.as_ref()?.as_bytes(), purpose.as_bytes(), draft.title.as_bytes(), &draft.content];
        Some(
            parts
                .iter()
                .fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update(b"\n"))
                .finalize()
                .into(),
        )
    }

    pub(super) fn key_of(&self, draft: &Draft) -> Option<Box<str>> {
        self.repeatable(draft, "key").map(|bytes| hex::encode(&bytes[..8]).into())
    }

    /// What an earlier try of `draft` stored in `pad`.
    pub(super) fn earlier_try(&self, pad: &PadRef, draft: &Draft) -> Result<Option<PostResult>> {
        let Some(key) = self.key_of(draft) else { return Ok(None) };
        Ok(PostResult::of_key(pad, &self.open_pad(pad, Open::ReadBy(None))?.outline()?, &key))
    }
}
