//! A page of `docs/` as roff, so that each format and rule is written down once.

use clap_mangen::roff::{Inline, Roff, bold, italic, roman};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

#[derive(Default)]
struct Writer {
    /// The text of the block being read.
    text: Vec<Inline>,
    /// A table's column names, and the cells of its current row.
    columns: Vec<String>,
    cells: Vec<Vec<Inline>>,
    /// Per open list, the number of its next item if it is numbered.
    lists: Vec<Option<u64>>,
    /// The page that the open link leads to.
    link: Option<String>,
    strong: bool,
    emphasis: bool,
    /// A heading has just been written, and needs no paragraph break after it.
    after_heading: bool,
}

pub fn append(page: &mut Roff, markdown: &str) {
    let mut writer = Writer::default();
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        writer.take(page, event);
    }
}

pub fn verbatim(page: &mut Roff, text: &str) {
    page.control("RS", ["2"]).control("nf", []);
    for line in text.lines() {
        page.text([roman(line)]);
    }
    page.control("fi", []).control("RE", []);
}

fn plain(text: Vec<Inline>) -> String {
    let words = text.into_iter().map(|inline| match inline {
        Inline::Roman(text) | Inline::Italic(text) | Inline::Bold(text) => text,
        _ => " ".into(),
    });
    words.collect()
}

impl Writer {
    fn take(&mut self, page: &mut Roff, event: Event) {
        match event {
            Event::Text(text) if self.strong => self.text.push(bold(&*text)),
            Event::Text(text) if self.emphasis => self.text.push(italic(&*text)),
            Event::Text(text) | Event::InlineHtml(text) => self.text.push(roman(&*text)),
            Event::Code(code) => self.text.push(bold(&*code)),
            Event::SoftBreak | Event::HardBreak => self.text.push(roman(" ")),
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => self.strong ^= true,
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => self.emphasis ^= true,
            Event::End(TagEnd::Image) => self.text.clear(),
            Event::Start(Tag::Link { dest_url, .. }) => self.link = super::pages::topic_of(&dest_url),
            Event::End(TagEnd::Link) => self.text.extend(self.link.take().map(|page| roman(format!(" (see {page})")))),
            Event::Start(Tag::List(first)) => {
                self.flush(page);
                self.lists.push(first);
            }
            Event::End(TagEnd::List(_)) => drop(self.lists.pop()),
            Event::Start(Tag::Item) => {
                let number =
                    self.lists.last_mut().and_then(Option::as_mut).map(|next| std::mem::replace(next, *next + 1));
                page.control("IP", [number.map_or("\\(bu".into(), |number| format!("{number}.")).as_str(), "3"]);
            }
            Event::Start(Tag::Paragraph) if self.lists.is_empty() && !self.after_heading => {
                page.control("PP", []);
            }
            Event::End(TagEnd::Paragraph | TagEnd::Item) => self.flush(page),
            Event::End(TagEnd::Heading(level)) => self.heading(page, level),
            Event::End(TagEnd::CodeBlock) => {
                if !std::mem::take(&mut self.after_heading) {
                    page.control("PP", []);
                }
                verbatim(page, &plain(std::mem::take(&mut self.text)));
            }
            Event::End(TagEnd::TableCell) => self.cells.push(std::mem::take(&mut self.text)),
            Event::End(TagEnd::TableHead) => self.columns = self.cells.drain(..).map(plain).collect(),
            Event::End(TagEnd::TableRow) => self.row(page),
            _ => {}
        }
    }

    fn flush(&mut self, page: &mut Roff) {
        self.after_heading = false;
        if !self.text.is_empty() {
            page.text(std::mem::take(&mut self.text));
        }
    }

    fn heading(&mut self, page: &mut Roff, level: HeadingLevel) {
        let title = plain(std::mem::take(&mut self.text)).replace('"', "'");
        match level {
            HeadingLevel::H1 => page.control("SH", ["DESCRIPTION"]),
            HeadingLevel::H2 => page.control("SH", [title.to_uppercase().as_str()]),
            _ => page.control("SS", [title.as_str()]),
        };
        self.after_heading = true;
    }

    /// Wide tables do not fit a terminal, so a row becomes a tagged paragraph.
    fn row(&mut self, page: &mut Roff) {
        let mut cells = std::mem::take(&mut self.cells).into_iter().zip(&self.columns);
        match cells.next().filter(|(tag, _)| !tag.is_empty()) {
            Some((tag, _)) => page.control("TP", []).text(tag),
            None => page.control("IP", []),
        };
        for (index, (cell, column)) in cells.filter(|(cell, _)| !cell.is_empty()).enumerate() {
            if index > 0 {
                page.control("br", []);
            }
            let label = (self.columns.len() > 2 && !column.is_empty()).then(|| italic(format!("{column}: ")));
            page.text(label.into_iter().chain(cell).collect::<Vec<_>>());
        }
        self.after_heading = false;
    }
}
