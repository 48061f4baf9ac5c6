//! Finds the section heads in a pad that arrives in chunks, without keeping any body.

use super::{Head, Newline, Span};

/// Stands in for the `#` of a heading until all of the post is in the file (ASCII CAN).
///
/// Nobody types it, so unlike a length or a checksum it cannot make a hand edit look like a torn write.
pub const UNCOMMITTED: u8 = 0x18;

/// Whether `line` is the heading of an uncommitted post, or as much of one as was written.
pub(super) fn is_uncommitted(line: &[u8]) -> bool {
    match line.trim_ascii_end() {
        [UNCOMMITTED] => true,
        [UNCOMMITTED, b' ', digit, ..] => digit.is_ascii_digit(),
        _ => false,
    }
}

#[derive(Debug)]
pub struct Scanner {
    newline: Newline,
    position: u64,
    heads: Vec<Head>,
    /// Where an uncommitted post starts, if no section has followed it.
    torn: Option<u64>,
}

impl Scanner {
    /// Finds the sections that start at or after `offset`, which is past the header and may be inside a line.
    pub fn new(offset: u64, newline: Newline) -> Self {
        Scanner { newline, position: offset.saturating_sub(1), heads: Vec::new(), torn: None }
    }

    /// The offset at which the next chunk must start. Its first byte only shows whether a line ends there.
    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn torn(&self) -> Option<u64> {
        self.torn
    }

    /// Takes in a chunk. If the position has not moved afterwards, a longer chunk is needed.
    pub fn feed(&mut self, chunk: &[u8], ends_file: bool) {
        let line_at = |at: usize| match memchr::memchr(b'\n', &chunk[at..]) {
            Some(length) => Some(&chunk[at..=at + length]),
            None => ends_file.then(|| &chunk[at..]),
        };
        let mut consumed = if ends_file { chunk.len() } else { chunk.len().saturating_sub(1) };
        for at in memchr::memchr2_iter(b'#', UNCOMMITTED, chunk).filter(|&at| at > 0 && chunk[at - 1] == b'\n') {
            let start = self.position + at as u64;
            let understood = line_at(at).and_then(|line| {
                if is_uncommitted(line) {
                    self.end_section(start);
                    self.torn.get_or_insert(start);
                } else if let Some(mut head) = Head::from_heading(self.newline.strip(line)) {
                    let next = line_at(at + line.len())?;
                    let meta_length = if head.read_meta(self.newline.strip(next)) { next.len() } else { 0 };
                    head.span = Span { start, body: start + (line.len() + meta_length) as u64, end: 0 };
                    self.end_section(start);
                    self.torn = None;
                    self.heads.push(head);
                }
                Some(())
            });
            if understood.is_none() {
                consumed = at - 1;
                break;
            }
        }
        self.position += consumed as u64;
    }

    fn end_section(&mut self, offset: u64) {
        if let (Some(last), None) = (self.heads.last_mut(), self.torn) {
            last.span.end = offset;
        }
    }

    /// The heads found, once the chunk that ends the file has been fed.
    pub fn finish(mut self) -> Vec<Head> {
        self.end_section(self.position);
        self.heads
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pad::{Kind, Section};

    fn scan(file: &[u8], newline: Newline, chunk: usize) -> Vec<Head> {
        let (mut scanner, mut size) = (Scanner::new(1, newline), chunk);
        loop {
            let from = scanner.position() as usize;
            let to = file.len().min(from + size);
            scanner.feed(&file[from..to], to == file.len());
            if to == file.len() {
                return scanner.finish();
            }
            size = if scanner.position() as usize == from { size * 2 } else { chunk };
        }
    }

    fn tricky_body(rng: &mut fastrand::Rng) -> Vec<u8> {
        const PIECES: [&[u8]; 14] = [
            b"\n",
            b"\n",
            b"\r\n",
            b"\r",
            b" ",
            b"# 7 - a - x",
            b"# 99999999999 - a - ",
            b"\x18",
            b"\x18 3 - a - x",
            b"<!-- ts: 2020-01-01T00:00:00Z -->",
            b"\xff\0",
            b"#",
            b" - ",
            b"word",
        ];
        let mut body: Vec<u8> = (0..rng.usize(..14)).flat_map(|_| PIECES[rng.usize(..PIECES.len())]).copied().collect();
        while body.pop_if(|byte| *byte == b'\n').is_some() {}
        [if body.is_empty() { b"x".to_vec() } else { body }, b"\n".to_vec()].concat()
    }

    #[test]
    fn any_body_survives_a_round_trip_at_any_chunk_size() {
        let mut rng = fastrand::Rng::with_seed(2);
        for round in 0..4000 {
            let newline = if round % 2 == 0 { Newline::Lf } else { Newline::CrLf };
            let posted: Vec<_> = (1..4)
                .map(|n| Section::new(Head::by_program(n, Kind::Notice, "t", 9), tricky_body(&mut rng)))
                .collect();
            let file: Vec<u8> = posted.iter().flat_map(|section| section.to_file(newline)).collect();
            let heads = scan(&file, newline, rng.usize(2..200));
            assert_eq!(heads.len(), posted.len(), "{}", file.escape_ascii());
            for (head, original) in heads.into_iter().zip(posted) {
                assert!(head.is_same_post(&original.head));
                let stored = file[head.span.start as usize..head.span.end as usize].to_vec();
                assert_eq!(Section::from_file(head, stored, newline).unwrap().content, original.content);
            }
        }
    }

    #[test]
    fn no_prefix_of_an_uncommitted_post_is_shown() {
        let section = |n| Section::new(Head::by_program(n, Kind::Message, "t", 9), "one\n# 5 - a - x\n");
        let (whole, mut torn) = (section(1).to_file(Newline::Lf), section(2).to_file(Newline::Lf));
        torn[1] = UNCOMMITTED;
        for cut in 1..=torn.len() {
            let heads = scan(&[&whole, &torn[..cut]].concat(), Newline::Lf, 16);
            assert_eq!((heads.len(), heads[0].span.end), (1, whole.len() as u64 + 1), "cut at {cut}");
        }
    }
}
