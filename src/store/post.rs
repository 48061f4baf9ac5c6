//! Adding a section to a pad.

use serde::Serialize;

use super::config::{OnFull, PadRulesWriter};
use super::file::{Open, PadFile};
use super::{Store, now};
use crate::error::{Code, Error, Result};
use crate::pad::rules::{Layer, Level, Rules};
use crate::pad::{Addressed, Author, Draft, Head, Header, Kind, Outline, PadRef, Section, SectionNo, TaskNo, Turn};

#[derive(Clone, Debug)]
pub struct PostRequest {
    pub pad: PadRef,
    pub author: Author,
    pub draft: Draft,
    pub password: Option<String>,
    pub ack_rules: Option<String>,
    /// The version of the pad's rules that a draft with `set_rules` is based on.
    pub rules_digest: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct PostResult {
    /// Where the post is: the successor, if the pad asked for was full.
    #[serde(rename = "ref")]
    pub pad: PadRef,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continued_from: Option<PadRef>,
    pub section: SectionNo,
    pub next: SectionNo,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskNo>,
    pub turn: Turn,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub addressed: Addressed,
}

impl PostResult {
    pub(super) fn of_key(pad: &PadRef, outline: &Outline, key: &str) -> Option<Self> {
        let head = outline.heads.iter().rfind(|head| head.key.as_deref() == Some(key))?;
        Some(PostResult {
            warnings: vec![format!("an earlier try had stored this post as §{}; it was not stored again", head.n)],
            addressed: outline.addressed(head),
            ..PostResult::new(pad.clone(), head, outline.turn_holder())
        })
    }

    /// `holder` had the turn before `section` was posted.
    pub(super) fn new(pad: PadRef, head: &Head, holder: Option<&Author>) -> Self {
        let turn = Turn::after(if head.kind == Kind::Message { Some(&head.author) } else { holder });
        let (section, next, task) = (head.n, head.n.saturating_add(1), head.task);
        PostResult {
            pad,
            continued_from: None,
            section,
            next,
            task,
            turn,
            warnings: Vec::new(),
            addressed: Addressed::default(),
        }
    }
}

pub(super) fn continued(pad: &PadRef, successor: &PadRef) -> Error {
    let message = format!("pad {pad} is full and continues in {successor}; read and post there");
    Code::PadContinued.error(message).with_fact("continued_by", successor)
}

impl Store {
    /// The checks on a post that need no pad.
    pub fn check_draft(&self, draft: &Draft) -> Result<()> {
        draft.check_text(self.config().limits.max_title_bytes, self.config().limits.max_content_bytes)
    }

    /// When this returns, the post is on disk. When it fails, the pad has not gained it.
    pub fn post(&self, request: &PostRequest) -> Result<PostResult> {
        self.check_draft(&request.draft)?;
        let mut file = self.open_pad(&request.pad, Open::Write)?;
        let posted = self.post_locked(&mut file, request);
        file.unlock();
        let successor = posted.as_ref().err().and_then(|error| error.fact("continued_by")?.parse().ok());
        match successor.and_then(|successor| self.earlier_try(&successor, &request.draft).ok()?) {
            Some(earlier) => Ok(PostResult { continued_from: Some(request.pad.clone()), ..earlier }),
            None => posted,
        }
    }

    fn post_locked(&self, file: &mut PadFile, request: &PostRequest) -> Result<PostResult> {
        let PostRequest { pad, author, draft, .. } = request;
        file.authorize(request.password.as_deref())?;
        let (outline, key) = (file.outline()?, self.key_of(draft));
        if let Some(earlier) = key.as_ref().and_then(|key| PostResult::of_key(pad, &outline, key)) {
            return Ok(earlier);
        } else if let Some(successor) = &file.header.continued_by {
            return Err(continued(pad, successor));
        }
        let limits = &self.config().limits;
        let is_full = outline.heads.len() >= limits.max_sections_per_pad;
        if is_full && let Some(successor) = self.finish_interrupted_continuation(file, &outline)? {
            return Err(continued(pad, &successor));
        }

        let mut section = Section::new(Head { key, ..draft.head(author, &outline, now())? }, draft.content.clone());
        self.resolve_operator(file, &outline, &mut section.head);
        let rules = self.pad_rules(file, &outline)?;
        let rules_after = self.check_rules(request, &outline, &rules, &mut section)?;
        draft.check_standing(&section.head, &outline)?;
        if is_full && limits.on_full == OnFull::Reject {
            let message =
                format!("pad {pad} is at its limit of sections; create a new pad and tell the others its ref");
            return Err(Code::LimitExceeded.error(message));
        }

        let addressed = outline.addressed(&section.head);
        let mut warnings = outline.absent_addressees(&section.head, self.operator(), || file.marks());
        warnings.extend(file.set_torn_post_aside());
        if is_full {
            if !rules_after.digest.is_empty() && !author.is_program() && !draft.by_operator {
                section.head.acked = Some(rules_after.digest.into());
            }
            let result = self.continue_with(file, &outline, rules.layer(Level::Pad), section)?;
            warnings.push(format!("{pad} was full, so this post opened {}; use that ref from now on", result.pad));
            return Ok(PostResult {
                warnings,
                addressed: Addressed { section: result.section, ..addressed },
                ..result
            });
        }

        let written = if outline.header.needs_upgrade() {
            let mut header: Header = outline.header.clone();
            header.opener = outline.opener().cloned();
            file.rewrite(&header, &section)
        } else {
            file.append(&section)
        };
        written.map_err(|cause| self.write_error(format_args!("nothing was posted to {pad}"), cause))?;
        file.mark_posted(&outline, &section.head);

        let (count, max) = (outline.heads.len() + 1, limits.max_sections_per_pad);
        if limits.warn_from_percent.is_some_and(|percent| 100 * count / max >= percent) {
            let then = if limits.on_full == OnFull::Reject { "refuses posts" } else { "continues under a new ref" };
            warnings
                .push(format!("{pad} holds {count} of {max} sections ({}%); once full, it {then}", 100 * count / max));
        }
        Ok(PostResult { warnings, addressed, ..PostResult::new(pad.clone(), &section.head, outline.turn_holder()) })
    }

    /// Addresses to the operator's name what is for `operator`, unless someone else goes by that word in the pad.
    fn resolve_operator(&self, file: &PadFile, outline: &Outline, head: &mut Head) {
        let (word, name) = (Author::operator(), self.operator());
        let is_taken = || match outline.latest_by(&word) {
            Some(post) => !post.by_operator,
            None => file.marks().contains_key(&word),
        };
        if *name != word && head.to.contains(&word) && !is_taken() {
            head.to.retain(|to| *to != word && to != name);
            head.to.push(name.clone());
        }
    }

    /// Applies the rules gate and records the acknowledgement. Returns the rules as they stand after `section`.
    fn check_rules(
        &self,
        request: &PostRequest,
        outline: &Outline,
        rules: &Rules,
        section: &mut Section,
    ) -> Result<Rules> {
        let (author, policy) = (&request.author, &self.config().rules);
        if !request.draft.by_operator && rules.are_new_to(author, &outline.heads, policy.reack) {
            rules.check_acknowledged(request.ack_rules.as_deref())?;
            section.head.acked = Some(rules.digest.as_str().into());
        }
        if section.head.kind != Kind::Rules {
            return Ok(rules.clone());
        }
        let owner = outline.opener().filter(|_| policy.pad == PadRulesWriter::Opener && !author.is_program());
        if let Some(owner) = owner.filter(|owner| *owner != author) {
            let message =
                format!("only \"{owner}\", who opened this pad, can set its rules; propose the change to them");
            return Err(Code::NotRulesOwner.error(message));
        }
        rules.check_version(Level::Pad, request.rules_digest.as_deref())?;
        let after = rules.clone().with(Layer::from_section(section));
        section.head.acked = (!author.is_program()).then(|| after.digest.as_str().into());
        Ok(after)
    }
}
