//! The tasks that the operator may have told an owner to leave. A prod must not overrule a person.

use super::{Author, Kind, Outline, SectionNo, Task};

impl Outline {
    /// The operator's latest message that reached `name`.
    pub fn operator_spoke_to(&self, name: &Author) -> Option<SectionNo> {
        let messages = self.heads.iter().filter(|head| head.by_operator && head.kind == Kind::Message);
        messages.rev().find(|head| head.is_broadcast() || head.to.contains(name)).map(|head| head.n)
    }

    /// Whether the operator has spoken to `owner` since it got the task or last reported on it.
    pub fn is_overruled(&self, task: &Task, owner: &Author) -> bool {
        let report = task.owners.iter().find(|it| it.author == *owner).and_then(|it| it.last_section);
        let moved_in = task.assigned.0.max(report.unwrap_or(0));
        let carried = self.section(moved_in).and_then(|head| head.carried.as_ref());
        self.operator_spoke_to(owner) > Some(moved_in) || carried.is_some_and(|it| it.overruled.contains(owner))
    }
}
