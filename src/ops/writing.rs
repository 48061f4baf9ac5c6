//! Creating a pad and posting to one. Either joins it.

use super::{Identity, Ops};
use crate::control::receipts::{Audience, Posted};
use crate::error::Result;
use crate::pad::{Draft, PadRef, Seen};
use crate::store::{CreateRequest, CreateResult, PostRequest, PostResult, Shown};

impl Ops {
    pub fn create(&self, who: &Identity, request: &CreateRequest) -> Result<CreateResult> {
        let created = self.store.create(request)?;
        self.report_use(&created.pad, who, Some(&request.author), &Seen::from_iter([created.section]));
        Ok(created)
    }

    pub fn post(&self, who: &Identity, request: &PostRequest) -> Result<Posted> {
        let PostRequest { pad, author, password, .. } = request;
        if self.borrows(who, author) {
            // A name without a read mark counts as having read all up to its last post, so the agent gets one first.
            self.store.authorize(pad, password.as_deref())?;
            self.store.mark_read(pad, author, &Shown::default());
        }
        let post = self.store.post(request)?;
        self.report_use(&post.pad, who, Some(author), &Seen::from_iter([post.section]));
        Ok(self.with_receipts(post))
    }

    /// A message or a task event. The caller has made sure that no agent is behind it.
    pub fn post_as_operator(&self, pad: &PadRef, draft: Draft, password: Option<&str>) -> Result<Posted> {
        self.store.post_as_operator(pad, draft, password).map(|post| self.with_receipts(post))
    }

    fn with_receipts(&self, post: PostResult) -> Posted {
        let receipts = Audience::of(&self.store, &post.pad).receipts(&post.addressed);
        Posted { post, receipts }
    }
}
