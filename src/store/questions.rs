//! Finding and dismissing the questions to the operator.

use super::file::{Open, PadFile};
use super::{Store, now};
use crate::error::{Code, Result};
use crate::pad::{Author, Head, Kind, Outline, PadRef, Section, SectionNo, has_question_mark};

impl PadFile {
    /// A pad that is continued has none: its successor carries them on.
    pub fn open_questions<'a>(&self, outline: &'a Outline, operator: &Author) -> Vec<&'a Head> {
        if outline.header.continued_by.is_some() {
            return Vec::new();
        }
        // A body that cannot be read may hold a question.
        let asks = |head: &Head| self.section(head).ok().is_none_or(|section| has_question_mark(&section.text()));
        outline.open_questions(operator, |head| has_question_mark(&head.title) || asks(head))
    }
}

impl Store {
    /// Closes a question with a notice that wakes nobody. A full pad takes it too.
    pub fn dismiss(&self, pad: &PadRef, question: SectionNo, password: Option<&str>) -> Result<()> {
        let (pad, carried) = self.carried_to(pad, Some(question), password)?;
        let mut file = self.open_pad(&pad, Open::Write)?;
        let outline = file.outline()?;
        let open = file.open_questions(&outline, self.operator());
        let Some(n) = carried.filter(|n| open.iter().any(|head| head.n == *n)) else {
            return Err(Code::InvalidInput.error(format!("§{question} is not an open question to the operator")));
        };
        let head = Head {
            to: vec![self.operator().clone()],
            re: Some(n),
            ..Head::by_program(outline.next(), Kind::Notice, format!("§{n} was dismissed"), now())
        };
        self.append_notice(file, &outline, Section::new(head, "The operator closed it without an answer."))
    }

    /// The pad that takes posts now, and the number that a section has there, if it is there or was carried over.
    pub fn carried_to(
        &self,
        pad: &PadRef,
        n: Option<SectionNo>,
        password: Option<&str>,
    ) -> Result<(PadRef, Option<SectionNo>)> {
        let (outline, latest) = (self.outline(pad, password)?, self.latest_of(pad)?);
        if latest == *pad {
            return Ok((latest, n));
        }
        let heads = self.outline(&latest, password)?.heads;
        let carried =
            n.and_then(|n| outline.section(n)).and_then(|asked| heads.iter().find(|head| head.is_same_question(asked)));
        Ok((latest, carried.map(|head| head.n)))
    }
}
