//! What the operator writes. It needs no title, no turn and no acknowledgement of the rules.
//!
//! These calls are what makes a post the operator's. The name alone does not, so no way in that agents use leads here.

use super::{CreateRequest, CreateResult, PostRequest, PostResult, Store};
use crate::error::{Code, Result};
use crate::pad::{Author, Draft, PadRef, Project};

impl Store {
    pub fn operator(&self) -> &Author {
        &self.config().operator
    }

    /// This store keeps the name that it was opened with.
    pub fn name_operator(&self, name: &Author) -> Result<()> {
        self.edit_settings(&[("operator".into(), name.to_string())].into())
    }

    pub fn create_as_operator(&self, draft: Draft, project: Option<Project>, protect: bool) -> Result<CreateResult> {
        let Draft { title, content, .. } = Draft { by_operator: true, ..draft }.completed();
        let author = self.operator().clone();
        self.create_by(&CreateRequest { author, title, content, project, protect, ack_rules: None }, true)
    }

    /// Posts in `pad`, or in the pad that continues it.
    pub fn post_as_operator(&self, pad: &PadRef, draft: Draft, password: Option<&str>) -> Result<PostResult> {
        let mut request = PostRequest {
            pad: pad.clone(),
            author: self.operator().clone(),
            draft: Draft { by_operator: true, ..draft }.completed(),
            password: password.map(Into::into),
            ack_rules: None,
            rules_digest: None,
        };
        loop {
            match self.post(&request) {
                Err(error) if error.is(Code::PadContinued) => {
                    // Section numbers start again. A reply keeps its addressee, and a question that was carried over.
                    let reply = request.draft.head(&request.author, &self.outline(&request.pad, password)?, 0)?;
                    request.draft.to = reply.to.iter().map(Author::to_string).collect();
                    (request.pad, request.draft.re) = self.carried_to(&request.pad, request.draft.re, password)?;
                }
                Ok(posted) if posted.pad != *pad => {
                    return Ok(PostResult { continued_from: Some(pad.clone()), ..posted });
                }
                posted => return posted,
            }
        }
    }
}
