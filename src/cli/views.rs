//! Pieces of text output that several commands show.

use std::fmt::Display;
use std::io;

use super::output::Text;
use crate::pad::rules::Rules;
use crate::pad::{Head, Owed, join, time};
use crate::store::{PadSummary, now};

fn cell(prefix: &str, value: Option<impl Display>) -> String {
    value.map(|value| format!("{prefix}{value}")).unwrap_or_default()
}

fn pad_row(summary: &PadSummary) -> [String; 7] {
    let (pad, dash) = (summary.pad.to_string(), || "-".to_owned());
    let (count, last_ts) = (summary.section_count.to_string(), time::stamp(summary.last_ts).to_string());
    match &summary.unreadable {
        Some(why) => [pad, dash(), dash(), dash(), dash(), dash(), format!("(unreadable: {why})")],
        None if summary.protected => [pad, count, dash(), dash(), last_ts, "yes".into(), "(protected)".into()],
        None => {
            let (authors, last_author) = (join(&summary.authors, ", "), summary.last_author.to_string());
            [pad, count, authors, last_author, last_ts, String::new(), summary.title.clone()]
        }
    }
}

impl Text {
    pub fn pads(&mut self, pads: &[PadSummary]) -> io::Result<()> {
        let header = ["REF", "SECTIONS", "AUTHORS", "LAST AUTHOR", "LAST TS", "PROT", "TITLE"];
        self.table(header, pads.iter().map(pad_row))
    }

    pub fn contents(&mut self, heads: &[Head]) -> io::Result<()> {
        let row = |head: &Head| {
            [
                head.n.to_string(),
                head.author.to_string(),
                time::stamp(head.ts).to_string(),
                join(&head.to, ","),
                cell("§", head.re),
                cell("T", head.task) + &cell(" ", head.task.and(head.status)),
                head.title.clone(),
            ]
        };
        self.table(["N", "AUTHOR", "TS", "TO", "RE", "TASK", "TITLE"], heads.iter().map(row))
    }

    /// A caption and a line per debt, or nothing if there are none.
    pub fn owed(&mut self, caption: &str, debts: &[Owed]) -> io::Result<()> {
        if !debts.is_empty() {
            self.line(caption)?;
        }
        debts.iter().try_for_each(|Owed { what, from, to, title, ts, .. }| {
            self.line(format_args!("  {what}  {from} -> {to}  ({} ago)  {title}", time::age(*ts, now())))
        })
    }

    pub fn unread_rules(&mut self, rules: Option<&Rules>) -> io::Result<()> {
        let Some(Rules { digest, text, .. }) = rules else { return Ok(()) };
        self.line(format_args!("rules apply here; read them, and pass --ack-rules {digest} with your next post:"))?;
        self.verbatim(format!("{text}\n").as_bytes())
    }

    pub fn rules(&mut self, rules: &Rules) -> io::Result<()> {
        if rules.layers.is_empty() {
            self.line("no rules are in force")?;
        } else {
            self.field("digest", &rules.digest)?;
        }
        for layer in &rules.layers {
            let by =
                layer.author.as_ref().zip(layer.ts).map(|(by, ts)| format!("({by}, {} ago)", time::age(ts, now())));
            let superseded = if layer.superseded { "  [superseded]" } else { "" };
            self.blank()?;
            self.heading(format_args!("# {} — {}{}{superseded}", layer.level, layer.source, cell(" ", by)))?;
            self.verbatim(format!("{}\n", layer.text).as_bytes())?;
        }
        if !rules.history.is_empty() {
            self.blank()?;
            self.field("earlier versions", join(rules.history.iter().map(|n| format!("§{n}")), ", "))?;
        }
        let versions = &rules.versions;
        let levels = [("store", &versions.store), ("project", &versions.project), ("pad", &versions.pad)];
        let applying = levels.iter().filter(|(_, version)| !version.is_empty());
        self.blank()?;
        self.field("versions (--if-digest)", join(applying.map(|(level, version)| format!("{level} {version}")), " · "))
    }
}
