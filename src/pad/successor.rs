//! What a full pad hands on to the pad that continues it.

use super::rules::Layer;
use super::{Author, Carried, Head, Header, Kind, Outline, PadRef, Section, SectionNo};

/// A header must stay short enough to be read in one piece.
const MOST_TITLE_CHARS: usize = 500;

impl Outline {
    /// The successor's header, and the sections that come before its first post. `questions` are to `operator`.
    pub fn successor(
        &self,
        this: &PadRef,
        pad_rules: Option<&Layer>,
        questions: Vec<Section>,
        operator: &Author,
        now: i64,
    ) -> (Header, Vec<Section>) {
        let mut header = Header::new(now, self.opener().cloned().unwrap_or_default());
        header.password = self.header.password.clone();
        header.continues = Some(this.clone());
        header.tasks_from = self.highest_task();
        header.title = Some(self.title().chars().take(MOST_TITLE_CHARS).collect());

        let mut sections = Vec::new();
        if let Some(rules) = pad_rules {
            let head = Head::by_program(1, Kind::Rules, format!("Rules carried over from {this}"), now);
            sections.push(Section::new(Head { replace: rules.replace, ..head }, rules.text.as_str()));
        }
        for task in self.tasks().into_iter().filter(|task| !task.status.is_finished()) {
            let title = if task.title.is_empty() { &task.last_note } else { &task.title };
            let states = task.owners.iter().map(|owner| owner.last_section.map(|_| owner.status)).collect();
            let overruled =
                task.owners.iter().map(|it| it.author.clone()).filter(|it| self.is_overruled(&task, it)).collect();
            let head = Head {
                task: Some(task.task),
                to: task.owners.iter().map(|owner| owner.author.clone()).collect(),
                status: Some(task.status),
                carried: Some(Box::new(Carried { opener: task.opener.clone(), states, overruled })),
                ..Head::by_program(sections.len() as SectionNo + 1, Kind::Task, title, now)
            };
            let body = format!("Carried over. Its history: `scratchpad pad tasks {this} --task {}`", task.task);
            sections.push(Section::new(head, body));
        }
        for Section { head: asked, content } in questions {
            let head = Head {
                // The other addressees have had it, and are not to be woken again.
                to: vec![operator.clone()],
                task: asked.task,
                carried: Some(Box::new(Carried { opener: Some(asked.asker().clone()), ..Carried::default() })),
                ..Head::by_program(sections.len() as SectionNo + 1, Kind::Notice, asked.title, asked.ts)
            };
            sections.push(Section::new(head, content));
        }
        (header, sections)
    }

    /// The last section of a pad that `successor` continues.
    pub fn farewell(&self, successor: &PadRef, now: i64) -> Section {
        let head = Head::by_program(self.next(), Kind::Continued, format!("Continued in {successor}"), now);
        Section::new(head, format!("This pad is full. Read and post in {successor} from now on."))
    }
}
