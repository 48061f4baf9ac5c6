//! Sections that the program posts itself. They take no turn, and need no password.

use super::file::{Open, PadFile};
use super::{Store, now};
use crate::error::Result;
use crate::pad::{Author, Head, Kind, Outline, PadRef, Section};

/// Headers are not trusted, and could lead in a circle.
const LONGEST_CHAIN: usize = 16;

impl Store {
    /// Tells one author, in the pad or in the one that continues it. A full pad takes it too, or nobody would hear.
    pub fn tell(&self, pad: &PadRef, to: Author, title: &str, body: String) -> Result<()> {
        let mut file = self.open_pad(pad, Open::Write)?;
        for _ in 0..LONGEST_CHAIN {
            let Some(successor) = file.header.continued_by.clone() else { break };
            file.unlock();
            file = self.open_pad(&successor, Open::Write)?;
        }
        let outline = file.outline()?;
        let head = Head { to: vec![to], ..Head::by_program(outline.next(), Kind::Notice, title, now()) };
        self.append_notice(file, &outline, Section::new(head, body))
    }

    pub(super) fn append_notice(&self, mut file: PadFile, outline: &Outline, notice: Section) -> Result<()> {
        file.set_torn_post_aside();
        file.append(&notice).map_err(|cause| self.write_error(format_args!("cannot notify {}", file.pad), cause))?;
        file.mark_posted(outline, &notice.head);
        file.unlock();
        Ok(())
    }
}
