//! Searching titles and bodies.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::file::{Open, PadFile};
use super::pattern::{Pattern, Rendered};
use super::{Store, Unlocked};
use crate::error::{Error, Result};
use crate::pad::{Author, Head, Kind, PadRef, Project, SectionNo};

const EXCERPT_CHARS: usize = 140;

#[derive(Clone, Debug, Default)]
pub struct SearchRequest {
    pub pattern: String,
    pub regexp: bool,
    pub word: bool,
    pub case_sensitive: bool,
    pub project: Option<Project>,
    /// Only this pad. A protected pad is searched only when it is named here, or is in `unlocked`.
    pub pad: Option<PadRef>,
    pub password: Option<String>,
    pub unlocked: Unlocked,
    pub exclude_pads: Vec<PadRef>,
    pub author: Option<String>,
    pub kind: Option<Kind>,
    /// Unix seconds, both exclusive.
    pub before: Option<i64>,
    pub after: Option<i64>,
    /// Sort all hits by time, instead of grouping them by pad, latest pad first.
    pub oldest: bool,
    /// How many hits to pass over.
    pub offset: usize,
    /// 0 for all.
    pub limit: usize,
}

#[derive(Debug, Serialize)]
pub struct Hit {
    #[serde(rename = "ref")]
    pub pad: PadRef,
    pub section: SectionNo,
    /// The line of the file; `None` for a hit in the title.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub author: Author,
    pub ts: i64,
    pub text: String,
}

#[derive(Debug, Default, Serialize)]
pub struct SearchResult {
    pub hits: Vec<Hit>,
    /// Before `offset` and `limit`.
    pub total_hits: usize,
    pub pads_searched: usize,
    /// Protected or unreadable pads, each with the reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
}

impl SearchRequest {
    fn admits(&self, head: &Head) -> bool {
        self.author.as_ref().is_none_or(|name| name == head.author.as_str())
            && self.kind.is_none_or(|kind| kind == head.kind)
            && self.before.is_none_or(|before| head.ts < before)
            && self.after.is_none_or(|after| head.ts > after)
    }

    /// The time of the pad's last section, and its hits in file order.
    fn search(&self, pattern: &Pattern, mut file: PadFile) -> Result<(i64, Vec<Hit>)> {
        let outline = file.outline()?;
        let (mut hits, mut buffer, mut lines) = (Vec::new(), Vec::new(), LineCounter::default());
        let is_named =
            [&file.pad.to_string(), file.pad.id()].iter().any(|name| self.pattern.trim().eq_ignore_ascii_case(name));
        for (index, head) in outline.heads.iter().filter(|head| self.admits(head)).enumerate() {
            let hit = |line, text| Hit {
                pad: file.pad.clone(),
                section: head.n,
                line,
                author: head.author.clone(),
                ts: head.ts,
                text,
            };
            if is_named && index == 0 {
                hits.push(hit(None, format!("{}: {}", file.pad, outline.title())));
            } else if pattern.find(head.title.as_bytes()).is_some()
                && (!head.by_operator || file.section(head)?.has_own_title())
            {
                hits.push(hit(None, head.title.clone()));
            }
            let body = file.bytes(head.span.body, (head.span.end - head.span.body) as usize, &mut buffer)?;
            for (index, text) in matching_lines(pattern, body) {
                hits.push(hit(Some(lines.at(&file, head.span.body)? + index), text));
            }
        }
        Ok((outline.active_ts(), hits))
    }
}

/// An excerpt for each line on which a match starts, by the line's number in `body`, counted from 0.
fn matching_lines(pattern: &Pattern, body: &[u8]) -> BTreeMap<usize, String> {
    if pattern.rules_out(body) {
        return BTreeMap::new();
    }
    let lines = body.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line)).enumerate();
    let stored = lines.filter(|(_, line)| !line.is_empty());
    let mut found: BTreeMap<_, _> =
        stored.filter_map(|(index, line)| Some((index, excerpt(line, pattern.find(line)?)))).collect();
    if pattern.is_plain() {
        let rendered = Rendered::of(&String::from_utf8_lossy(body));
        for range in pattern.find_all(rendered.text()) {
            found.entry(rendered.line_at(range.start)).or_insert_with(|| {
                let (line, at) = rendered.around(range);
                excerpt(&line, at)
            });
        }
    }
    found
}

/// Counts lines only as far as there are hits.
#[derive(Default)]
struct LineCounter {
    offset: u64,
    newlines: usize,
    buffer: Vec<u8>,
}

impl LineCounter {
    /// The number of the line at `offset`, which is not before the one last asked for.
    fn at(&mut self, file: &PadFile, offset: u64) -> Result<usize> {
        while self.offset < offset {
            let chunk = file.bytes(self.offset, (offset - self.offset).min(64 * 1024) as usize, &mut self.buffer)?;
            self.newlines += memchr::memchr_iter(b'\n', chunk).count();
            self.offset += chunk.len() as u64;
        }
        Ok(self.newlines + 1)
    }
}

/// The part of `line` around the match at `at`.
fn excerpt(line: &[u8], at: usize) -> String {
    let expand = |bytes| String::from_utf8_lossy(bytes).replace('\t', "    ");
    let text = expand(line);
    let text = text.trim();
    let length = text.chars().count();
    if length <= EXCERPT_CHARS {
        return text.into();
    }
    let position = expand(&line[..at]).trim_start().chars().count();
    let start = position.saturating_sub(EXCERPT_CHARS / 3).min(length - EXCERPT_CHARS);
    let ellipsis = |is_cut: bool| is_cut.then_some('…');
    let window = text.chars().skip(start).take(EXCERPT_CHARS);
    ellipsis(start > 0).into_iter().chain(window).chain(ellipsis(start + EXCERPT_CHARS < length)).collect()
}

impl Store {
    pub fn search(&self, request: &SearchRequest) -> Result<SearchResult> {
        let pattern = Pattern::new(request)?;
        let search_unprotected = |pad: &PadRef, file: Result<PadFile>| {
            (!request.exclude_pads.contains(pad)).then(|| match file? {
                file if request.unlocked.opens(&file) => request.search(&pattern, file),
                _ => Err(Error::plain(format!("pad {pad} is protected; search it with --pad and its password"))),
            })
        };
        let outcomes = match &request.pad {
            Some(pad) => {
                vec![Some(Ok(request.search(&pattern, self.open_to_read(pad, request.password.as_deref())?)?))]
            }
            None => self.map_pads(request.project.as_ref(), Open::Read, search_unprotected)?,
        };

        let (mut result, mut pads) = (SearchResult::default(), Vec::new());
        for outcome in outcomes.into_iter().flatten() {
            match outcome {
                Ok(found) => pads.push(found),
                Err(error) => result.skipped.push(error.to_string()),
            }
        }
        pads.sort_by_key(|(last_ts, _)| Reverse(*last_ts));
        result.pads_searched = pads.len();
        result.hits = pads.into_iter().flat_map(|(_, hits)| hits).collect();
        result.total_hits = result.hits.len();
        if request.oldest {
            result.hits.sort_by_key(|hit| hit.ts);
        }
        result.hits.drain(..request.offset.min(result.total_hits));
        if request.limit > 0 {
            result.hits.truncate(request.limit);
        }
        Ok(result)
    }
}
