//! Carrying a full pad on in a new one.
//!
//! The successor appears first, whole and with the post in it. Only then does the old pad point to it.

use super::file::{Open, PadFile};
use super::{PostResult, Store, now};
use crate::error::Result;
use crate::pad::rules::Layer;
use crate::pad::{Outline, PadRef, Section, SectionNo};

impl Store {
    pub(super) fn continue_with(
        &self,
        file: &PadFile,
        outline: &Outline,
        pad_rules: Option<&Layer>,
        mut post: Section,
    ) -> Result<PostResult> {
        let old = &file.pad;
        let (header, mut sections) = outline.successor(old, pad_rules, post.head.ts);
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
        let continues_it = |other: &PadRef| {
            let header = self.open_pad_in(&file.dir, other, Open::Peek).map(|other| other.header);
            header.is_ok_and(|header| header.continues.as_ref() == Some(&file.pad))
        };
        let Some(successor) = self.pads_in(&file.dir, file.pad.project())?.into_iter().find(continues_it) else {
            return Ok(None);
        };
        file.set_torn_post_aside();
        self.link(file, outline, &successor)?;
        Ok(Some(successor))
    }

    fn link(&self, file: &PadFile, outline: &Outline, successor: &PadRef) -> Result<()> {
        let mut header = outline.header.clone();
        (header.opener, header.continued_by) = (outline.opener().cloned(), Some(successor.clone()));
        file.rewrite(&header, &outline.farewell(successor, now())).map_err(|cause| {
            self.write_error(format_args!("nothing was posted: {} is full and could not be continued", file.pad), cause)
        })
    }
}
