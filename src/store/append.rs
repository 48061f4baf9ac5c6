//! Changing a pad file so that a crash at any moment leaves either the old pad or the new one.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;

use super::STATE;
use super::file::PadFile;
use crate::pad::{Header, Newline, Section, UNCOMMITTED};
use crate::sys::dir::{Access, Dir};
use crate::sys::lock::Lock;

fn copy_range(mut from: &File, start: u64, end: u64, mut to: &File) -> io::Result<u64> {
    from.seek(SeekFrom::Start(start))?;
    io::copy(&mut from.take(end - start), &mut to)
}

/// Removes a file of ours when a write ends, however it ends.
pub(super) struct Scratch<'a> {
    pub dir: &'a Dir,
    pub name: String,
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        let _ = self.dir.remove_if_present(&self.name);
    }
}

impl PadFile {
    /// Moves a torn post out of the pad, and says where to. If that fails it stays, hidden as before.
    pub fn set_torn_post_aside(&mut self) -> Option<String> {
        let start = self.torn?;
        let name = format!("{}.{}.torn", self.pad.id(), jiff::Timestamp::now().as_microsecond());
        let state = self.dir.ensure_subdir(STATE).ok()?;
        let attempt = || {
            let kept = state.file(&name, Access::CreateNew)?;
            copy_range(&self.file, start, self.stamp.len, &kept)?;
            kept.sync_data()?;
            self.file.set_len(start - 1)
        };
        if attempt().is_err() {
            let _ = state.remove_if_present(&name);
            return None;
        }
        (self.stamp.len, self.torn) = (start - 1, None);
        Some(format!("an interrupted post was moved out of the pad, to projects/{}/{STATE}/{name}", self.pad.project()))
    }

    /// `section` as it must be written after the file's last byte.
    fn addition(&self, section: &Section) -> io::Result<Vec<u8>> {
        let (mut last, newline) = ([0], self.header.newline);
        self.file.read_exact_at(&mut last, self.stamp.len - 1)?;
        let missing = match last {
            [b'\n'] => "",
            [b'\r'] if newline == Newline::CrLf => "\n",
            _ => newline.as_str(),
        };
        Ok([missing.as_bytes(), &section.to_file(newline)].concat())
    }

    /// Appends a section and syncs it. Its `#` is written last: until then it is not a section.
    pub fn append(&self, section: &Section) -> io::Result<()> {
        let end = self.stamp.len;
        let mut bytes = self.addition(section)?;
        let mark = bytes.len() - bytes.trim_ascii_start().len();
        bytes[mark] = UNCOMMITTED;
        let written = self.file.write_all_at(&bytes, end);
        let committed = written.and_then(|()| self.file.write_all_at(b"#", end + mark as u64));
        committed.and_then(|()| self.file.sync_data()).inspect_err(|_| drop(self.file.set_len(end)))
    }

    /// Replaces the header and appends a section, as one step.
    ///
    /// Only a rename is atomic, yet a Go scratchpad that is waiting for the lock will write to the inode it opened.
    /// So a finished copy stands in under the pad's name while the original is rewritten, and then they swap back.
    pub fn rewrite(&self, header: &Header, section: &Section) -> io::Result<()> {
        let (state, name) = (self.dir.ensure_subdir(STATE)?, self.pad.file_name());
        let scratch = |suffix| Scratch { dir: &state, name: format!("{}.{suffix}", self.pad.id()) };
        let (copy_name, original_name) = (scratch("copy"), scratch("original"));

        let mut copy = state.fresh_file(&copy_name.name)?;
        Lock::Exclusive.take(&copy, None)?;
        copy.write_all(header.to_string().as_bytes())?;
        copy_range(&self.file, self.header.end, self.stamp.len, &copy)?;
        copy.write_all(&self.addition(section)?)?;
        copy.sync_data()?;
        state.remove_if_present(&original_name.name)?;
        self.dir.link(&name, &state, &original_name.name)?;
        state.rename(&copy_name.name, &self.dir, &name)?;

        // The change is made. If the swap back fails, the copy stays as the pad.
        let swap_back = || {
            self.dir.handle().sync_all()?;
            (&self.file).rewind()?;
            self.file.set_len(copy_range(&copy, 0, copy.metadata()?.len(), &self.file)?)?;
            self.file.sync_data()?;
            state.rename(&original_name.name, &self.dir, &name)
        };
        let left_out = if swap_back().is_ok() { &copy } else { &self.file };
        // Emptied, so that a Go scratchpad waiting on it fails aloud instead of posting into nothing.
        if self.dir.handle().sync_all().is_ok() {
            let _ = left_out.set_len(0);
        }
        Ok(())
    }
}
