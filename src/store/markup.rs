//! A body as the page shows it and a search reads it: markdown, with the text put back that markdown would hide.

use std::borrow::Cow;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

const MARKDOWN: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_TASKLISTS);
/// Only these links work on the page.
pub const SCHEMES: [&str; 3] = ["http", "https", "mailto"];

/// Each event with the line of `body` where it starts, counted from 0.
pub fn events(body: &str) -> Vec<(Event<'static>, usize)> {
    let source = without_definitions(body);
    let line_ends: Vec<_> = memchr::memchr_iter(b'\n', source.as_bytes()).collect();
    let text = |text: String| Event::Text(text.into());
    let (mut events, mut after_links, mut cell_end) = (Vec::new(), Vec::new(), 0);
    let mut parser = Parser::new_ext(&source, MARKDOWN).into_offset_iter().peekable();
    while let Some((event, range)) = parser.next() {
        let line = line_ends.partition_point(|&end| end < range.start);
        let mut after = None;
        match &event {
            Event::Start(
                Tag::Link { link_type, dest_url, title, .. } | Tag::Image { link_type, dest_url, title, .. },
            ) => {
                let has_text = !matches!(parser.peek(), Some((Event::End(_), _)));
                let needs_address = *link_type == LinkType::Inline && !(has_text && works(dest_url));
                let hidden = [if needs_address { &**dest_url } else { "" }, &**title].join(" ");
                after_links.push(Some(hidden.trim()).filter(|it| !it.is_empty()).map(|it| format!(" ({it})")));
            }
            Event::End(TagEnd::Link | TagEnd::Image) => after = after_links.pop().flatten(),
            // One word names the language, and more are text.
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if info.contains(' ') => {
                after = Some(format!("{info}\n"));
            }
            Event::End(TagEnd::TableCell) => cell_end = range.end,
            // Markdown drops the cells that have no heading.
            Event::End(TagEnd::TableRow) => {
                let rest = source.get(cell_end..range.end).unwrap_or_default().trim().trim_matches('|').trim();
                if !rest.is_empty() {
                    let cell = [Event::Start(Tag::TableCell), text(rest.into()), Event::End(TagEnd::TableCell)];
                    events.extend(cell.map(|event| (event, line)));
                }
            }
            _ => {}
        }
        events.push((event.into_static(), line));
        events.extend(after.map(|after| (text(after), line)));
    }
    events
}

fn works(address: &str) -> bool {
    address.split_once(':').is_some_and(|(scheme, _)| SCHEMES.iter().any(|it| it.eq_ignore_ascii_case(scheme)))
}

/// Markdown takes a line like `[ERROR]: disk_full` for a link's definition, and hides it. An escaped colon keeps it text.
fn without_definitions(body: &str) -> Cow<'_, str> {
    if !body.contains("]:") {
        return body.into();
    }
    let mut verbatim = Parser::new_ext(body, MARKDOWN)
        .into_offset_iter()
        .filter_map(|(event, range)| match event {
            Event::Code(_)
            | Event::InlineHtml(_)
            | Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::Link { link_type: LinkType::Autolink, .. }) => {
                Some(range)
            }
            _ => None,
        })
        .peekable();
    let (mut escaped, mut done) = (String::new(), 0);
    for colon in body.match_indices("]:").map(|(bracket, _)| bracket + 1) {
        while verbatim.next_if(|range| range.end <= colon).is_some() {}
        if !verbatim.peek().is_some_and(|range| range.contains(&colon)) {
            escaped.extend([&body[done..colon], "\\"]);
            done = colon;
        }
    }
    (escaped + &body[done..]).into()
}
