//! Carrying a full pad on in a new one.
//!
//! The successor appears first, whole and with the post in it. Only then does the old pad point to it.

use super::file::{Open, PadFile};
use super::{PostResult, Store, now};
use crate::error::{Code, Result};
use crate::pad::rules::Layer;
use crate::pad::{Outline, PadRef, Section, SectionNo};
use crate::sys::dir::Dir;
use std::sync::Arc;

impl Store {
    pub(super) fn continue_with(
        &self,
        file: &PadFile,
        outline: &Outline,
        pad_rules: Option<&Layer>,
        mut post: Section,
    ) -> Result<PostResult> {
        let old = &file.pad;
        // The post may answer a question. If it asks one, it is in the successor anyway.
        let mut with_post = outline.clone();
        with_post.heads.extend(post.head.by_operator.then(|| post.head.clone()));
        let questions = file.open_questions(&with_post, self.operator()).into_iter().map(|head| file.section(head));
        let (header, mut sections) =
            outline.successor(old, pad_rules, questions.collect::<Result<_>>()?, self.operator(), post.head.ts);
        // Section numbers start again, so a reply's number would point at the wrong one.
        (post.head.n, post.head.re) = (sections.len() as SectionNo + 1, None);
        sections.push(post.clone());

        let (successor, _locked) = self.publish(&file.dir, old.project(), &header, &sections, None)?;
        self.link(file, outline, &successor)
            .inspect_err(|_| drop(file.dir.remove_if_present(&successor.file_name())))?;
        self.carry_readers(file, outline, &successor, &post.head);
        Ok(PostResult { continued_from: Some(old.clone()), ..PostResult::new(successor, &post.head, None) })
    }

    /// If a writer died between the two steps, takes the second and returns the successor.
    pub(super) fn finish_interrupted_continuation(
        &self,
        file: &mut PadFile,
        outline: &Outline,
    ) -> Result<Option<PadRef>> {
        let Some(successor) = self.pad_that_continues(&file.dir, &file.pad)? else { return Ok(None) };
        file.set_torn_post_aside();
        self.link(file, outline, &successor)?;
        Ok(Some(successor))
    }

    fn pad_that_continues(&self, dir: &Arc<Dir>, pad: &PadRef) -> Result<Option<PadRef>> {
        let continues_it = |other: &PadRef| {
            let header = self.open_pad_in(dir, other, Open::Peek).map(|other| other.header);
            header.is_ok_and(|header| header.continues.as_ref() == Some(pad))
        };
        Ok(self.pads_in(dir, pad.project())?.into_iter().find(continues_it))
    }

    /// `first` and its successors, up to the one that takes posts. Empty if that one was deleted.
    pub fn chain_from(&self, first: &PadRef) -> Result<Vec<PadRef>> {
        let mut chain = vec![first.clone()];
        loop {
            let pad = &chain[chain.len() - 1];
            let next = match self.open_pad(pad, Open::Peek) {
                Ok(file) if file.header.continued_by.is_none() => return Ok(chain),
                Ok(file) => file.header.continued_by,
                Err(error) if !error.is(Code::PadNotFound) => return Err(error),
                Err(_) => match self.open_project(pad.project()) {
                    Ok(dir) => self.pad_that_continues(&Arc::new(dir), pad)?,
                    Err(_) => None,
                },
            };
            // A forged chain may lead back to one of its own.
            let Some(next) = next.filter(|next| !chain.contains(next)) else { return Ok(Vec::new()) };
            chain.push(next);
        }
    }

    fn link(&self, file: &PadFile, outline: &Outline, successor: &PadRef) -> Result<()> {
        let mut header = outline.header.clone();
        (header.opener, header.continued_by) = (outline.opener().cloned(), Some(successor.clone()));
        file.rewrite(&header, &outline.farewell(successor, now())).map_err(|cause| {
            self.write_error(format_args!("nothing was posted: {} is full and could not be continued", file.pad), cause)
        })
    }
}
