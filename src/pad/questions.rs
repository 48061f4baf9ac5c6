//! What the agents have asked the operator, and the operator has not dealt with.

use super::{Author, Head, Kind, Outline};

impl Head {
    /// Who asks, if this is a question. The program signs one that is carried over from a full pad.
    pub fn asker(&self) -> &Author {
        let carried = self.carried.as_ref().filter(|_| self.kind == Kind::Notice);
        carried.and_then(|carried| carried.opener.as_ref()).unwrap_or(&self.author)
    }

    /// Whether one of the two is the other, or was carried over from it.
    pub fn is_same_question(&self, other: &Head) -> bool {
        (self.asker(), self.ts, &self.title) == (other.asker(), other.ts, &other.title)
    }
}

impl Outline {
    /// Whether an addressee means the operator. Agents vary the case of a person's name.
    pub fn means_operator(&self, operator: &Author) -> impl Fn(&Author) -> bool + use<> {
        let signed = self.heads.iter().filter(|head| head.by_operator).map(|head| &head.author);
        let names = super::outline::distinct(signed.chain([operator, &Author::operator()]));
        let names: Vec<_> = names.iter().map(|name| name.as_str().to_lowercase()).collect();
        move |name| names.contains(&name.as_str().to_lowercase())
    }

    /// The messages to the operator that are still open, oldest first.
    ///
    /// One that responds to the operator is an acknowledgement or a report, unless `has_question_mark`. A question is
    /// closed by the operator's post or the program's notice that names it with `re`. It is also closed by the
    /// operator's message to its asker, if that names no section and the asker has no other question open.
    pub fn open_questions(&self, operator: &Author, has_question_mark: impl Fn(&Head) -> bool) -> Vec<&Head> {
        let is_operator = self.means_operator(operator);
        // Each with whether its body must still show that it is a question. A body is read late, and at most once.
        let mut open: Vec<(&Head, bool)> = Vec::new();
        let mut spoken_to = std::collections::BTreeSet::new();
        let is_question =
            |(head, is_in_doubt): &mut (&Head, bool)| !std::mem::take(is_in_doubt) || has_question_mark(head);
        for head in &self.heads {
            let is_from_operator = is_operator(&head.author);
            if let Some(re) = head.re.filter(|_| is_from_operator || head.author.is_program()) {
                open.retain(|(question, _)| question.n != re);
            } else if is_from_operator && head.kind == Kind::Message {
                for asker in &head.to {
                    open.retain_mut(|it| it.0.asker() != asker || is_question(it));
                    let mut theirs = open.iter().filter(|(question, _)| question.asker() == asker);
                    if theirs.nth(1).is_none() {
                        open.retain(|(question, _)| question.asker() != asker);
                    }
                }
            }
            if is_from_operator {
                spoken_to.extend(head.to.iter().filter(|_| head.kind == Kind::Message));
                continue;
            }
            let was_spoken_to = spoken_to.remove(&head.author);
            let may_ask = head.kind == Kind::Message || *head.asker() != head.author;
            if may_ask && head.to.iter().any(&is_operator) {
                let answered = head.re.and_then(|n| self.section(n));
                open.push((head, answered.map_or(was_spoken_to, |answered| is_operator(&answered.author))));
            }
        }
        open.retain_mut(is_question);
        open.into_iter().map(|(head, _)| head).collect()
    }
}

/// One that ends a sentence, unlike that of a URL's query.
pub fn has_question_mark(text: &str) -> bool {
    text.contains(['？', '؟', '¿']) || text.split('?').skip(1).any(|rest| !rest.starts_with(char::is_alphanumeric))
}
