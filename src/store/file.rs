//! One pad file, open and locked, and the ways to read it.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::Arc;
use std::time::Instant;

use super::Store;
use crate::error::{Code, Error, Result};
use crate::pad::{Head, Header, Outline, PadRef, Scanner, Section};
use crate::sys::dir::{Access, Dir};
use crate::sys::lock::Lock;

/// Small enough to stay in the processor's cache between the read and the scan.
const CHUNK: usize = 64 * 1024;
/// Read on opening: the header, and all of a small pad.
const PREFIX: u64 = 8 * 1024;

#[derive(Clone, Copy)]
pub(super) enum Open {
    Read,
    /// Gives up on the lock at this time, with `WouldBlock`.
    ReadBy(Option<Instant>),
    /// No lock: only the header can be relied on.
    Peek,
    Write,
}

/// Differs whenever a file may have changed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Stamp {
    pub inode: u64,
    pub len: u64,
    changed: (i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Stamp { inode: metadata.ino(), len: metadata.len(), changed: (metadata.ctime(), metadata.ctime_nsec()) }
    }
}

#[derive(Debug)]
pub(super) struct PadFile {
    pub pad: PadRef,
    pub dir: Arc<Dir>,
    pub file: File,
    pub stamp: Stamp,
    pub header: Header,
    /// Where a torn post at the end of the file starts. Known after a scan.
    pub torn: Option<u64>,
    prefix: Vec<u8>,
}

pub(super) fn not_found(pad: &PadRef) -> Error {
    Code::PadNotFound.error(format!("there is no pad {pad}; `scratchpad pad list` shows the pads of this store"))
}

pub(super) fn unreadable(pad: &PadRef, why: impl std::fmt::Display) -> Error {
    Error::plain(format!("pad {pad} is unreadable: {why}"))
}

pub(super) fn read_error(pad: &PadRef, cause: io::Error) -> Error {
    match cause.kind() {
        ErrorKind::NotFound => not_found(pad),
        _ => Error::io(format_args!("cannot read pad {pad}"), cause),
    }
}

/// Opens and locks the file that has the pad's name once the lock is held: an editor may have replaced it meanwhile.
pub(super) fn open_locked(dir: &Dir, pad: &PadRef, how: Open) -> io::Result<(File, Metadata)> {
    let name = pad.file_name();
    loop {
        let file = dir.file(&name, if matches!(how, Open::Write) { Access::Write } else { Access::Read })?;
        match how {
            Open::Read => Lock::Shared.take(&file, None)?,
            Open::ReadBy(deadline) => Lock::Shared.take(&file, deadline)?,
            Open::Write => Lock::Exclusive.take(&file, None)?,
            Open::Peek => {}
        }
        let metadata = file.metadata()?;
        if dir.holds(&name, &metadata) {
            return Ok((file, metadata));
        }
    }
}

impl Store {
    pub(super) fn open_pad(&self, pad: &PadRef, how: Open) -> Result<PadFile> {
        let dir = self.open_project(pad.project()).map_err(|cause| read_error(pad, cause))?;
        self.open_pad_in(&Arc::new(dir), pad, how)
    }

    pub(super) fn open_pad_in(&self, dir: &Arc<Dir>, pad: &PadRef, how: Open) -> Result<PadFile> {
        let (file, metadata) = open_locked(dir, pad, how).map_err(|cause| match how {
            Open::Write if cause.kind() != ErrorKind::NotFound => {
                self.write_error(format_args!("cannot write to {pad}"), cause)
            }
            _ => read_error(pad, cause),
        })?;
        let (stamp, max) = (Stamp::from(&metadata), self.config().limits.max_pad_bytes());
        if stamp.len > max {
            let message = format!("pad {pad} is {} bytes, and the config's limits allow for {max}", stamp.len);
            return Err(Code::ContentTooLarge.error(message));
        }
        let mut prefix = vec![0; stamp.len.min(PREFIX) as usize];
        file.read_exact_at(&mut prefix, 0).map_err(|cause| read_error(pad, cause))?;
        let header = Header::parse(&prefix).map_err(|why| unreadable(pad, why))?;
        Ok(PadFile { pad: pad.clone(), dir: dir.clone(), file, stamp, header, torn: None, prefix })
    }

    /// Opens a pad to read it on behalf of someone who may need its password.
    pub(super) fn open_to_read(&self, pad: &PadRef, password: Option<&str>) -> Result<PadFile> {
        let file = self.open_pad(pad, Open::Read)?;
        file.authorize(password)?;
        Ok(file)
    }
}

impl PadFile {
    /// Reads `length` bytes at `offset`, or up to the end of the file, through `buffer`.
    pub fn bytes<'a>(&'a self, offset: u64, length: usize, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let length = length.min(self.stamp.len.saturating_sub(offset) as usize);
        if let Some(cached) = self.prefix.get(offset as usize..offset as usize + length) {
            return Ok(cached);
        }
        if buffer.len() < length {
            buffer.resize(length, 0);
        }
        self.file.read_exact_at(&mut buffer[..length], offset).map_err(|cause| read_error(&self.pad, cause))?;
        Ok(&buffer[..length])
    }

    pub fn scanner_at(&self, offset: u64) -> Scanner {
        Scanner::new(offset.max(self.header.end), self.header.newline)
    }

    /// Feeds `scanner` about `budget` bytes. True if it has reached the end of the file.
    pub fn scan(&self, scanner: &mut Scanner, budget: usize) -> Result<bool> {
        let (mut buffer, mut size) = (Vec::new(), CHUNK.min(budget.max(2)));
        let start = scanner.position();
        loop {
            let from = scanner.position();
            let chunk = self.bytes(from, size, &mut buffer)?;
            let ends_file = from + chunk.len() as u64 >= self.stamp.len;
            scanner.feed(chunk, ends_file);
            if ends_file {
                return Ok(true);
            } else if scanner.position() == from {
                size *= 2;
            } else if scanner.position() - start >= budget as u64 {
                return Ok(false);
            }
        }
    }

    fn heads_from(&mut self, offset: u64) -> Result<Vec<Head>> {
        let mut scanner = self.scanner_at(offset);
        self.scan(&mut scanner, usize::MAX)?;
        self.torn = scanner.torn();
        Ok(scanner.finish())
    }

    pub fn outline_of(&self, heads: Vec<Head>) -> Result<Outline> {
        if heads.is_empty() {
            return Err(unreadable(&self.pad, "it has no sections"));
        }
        Ok(Outline { header: self.header.clone(), heads })
    }

    pub fn outline(&mut self) -> Result<Outline> {
        let heads = self.heads_from(0)?;
        self.outline_of(heads)
    }

    /// The last heads of the pad: at least as many as make `enough` true, or else all of them.
    pub fn last_heads(&mut self, enough: impl Fn(&[Head]) -> bool) -> Result<Vec<Head>> {
        let mut window = 16 * 1024;
        while window < self.stamp.len / 2 {
            let heads = self.heads_from(self.stamp.len - window)?;
            if !heads.is_sorted_by(|a, b| a.n.checked_add(1) == Some(b.n)) {
                // Numbers are out of order, so the end says nothing about the rest.
                break;
            }
            if heads.len() > 1 && enough(&heads) {
                return Ok(heads);
            }
            window *= 4;
        }
        Ok(self.outline()?.heads)
    }

    pub fn section(&self, head: &Head) -> Result<Section> {
        let stored = self.bytes(head.span.start, (head.span.end - head.span.start) as usize, &mut Vec::new())?.to_vec();
        // The key is of use to a retry only, and readers pay for every word.
        Section::from_file(Head { key: None, ..head.clone() }, stored, self.header.newline).ok_or_else(|| {
            Error::plain(format!("pad {} was rewritten while it was being read; read it again", self.pad))
        })
    }

    /// A writer unlocks before it closes, because the close wakes watchers and they must find the pad free.
    pub fn unlock(&self) {
        let _ = self.file.unlock();
    }
}
