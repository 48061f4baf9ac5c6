//! Pad text as HTML. Markup in the text is shown, never run, and nothing is fetched.

use std::collections::HashSet;
use std::ops::Range;

use ammonia::{Builder, UrlRelative};
use linkify::{LinkFinder, LinkKind};
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Tag, TagEnd, TextMergeStream, html};

use crate::pad::{printable, printable_lines};
use crate::store::markup;
use crate::store::pattern::{Pattern, visible_text};

/// Deeper nesting is unreadable, and costs an HTML parser time with its square.
const MAX_DEPTH: i32 = 40;
const CODE: Tag = Tag::CodeBlock(CodeBlockKind::Indented);
/// Each takes its direction from its own text.
const BLOCKS: [&str; 10] = ["p", "li", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6"];

/// What `sought` finds is marked.
pub fn to_html(body: &[u8], sought: Option<&Pattern>) -> String {
    let text = printable_lines(body);
    let mut events: Vec<_> = TextMergeStream::new(markup::events(&text).into_iter().map(|(event, _)| event)).collect();
    if depth(&events) > MAX_DEPTH {
        events = vec![Event::Start(CODE), Event::Text(text.as_str().into()), Event::End(TagEnd::CodeBlock)];
    }
    let events = with_links(events).into_iter().flat_map(harmless).flatten().collect();
    let mut cleaner = Builder::default();
    for block in BLOCKS {
        cleaner.set_tag_attribute_value(block, "dir", "auto");
    }
    cleaner
        .rm_tags(["img"])
        .url_schemes(HashSet::from(markup::SCHEMES))
        .url_relative(UrlRelative::Deny)
        .set_tag_attribute_value("a", "target", "_blank")
        .clean(&marked(events, sought))
        .to_string()
}

/// One line that is not markdown, such as a title.
pub fn line_to_html(line: &str, sought: Option<&Pattern>) -> String {
    marked(vec![Event::Text(printable(line).into())], sought)
}

fn depth(events: &[Event]) -> i32 {
    let depths = events.iter().scan(0, |depth, event| {
        *depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

fn harmless(event: Event) -> [Option<Event>; 2] {
    let replacement = match event {
        Event::Html(markup) | Event::InlineHtml(markup) => Event::Text(markup),
        Event::Start(Tag::HtmlBlock) => Event::Start(CODE),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
            return [
                Some(Event::Start(Tag::Link { link_type, dest_url, title, id })),
                Some(Event::Text("image: ".into())),
            ];
        }
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
        Event::TaskListMarker(done) => Event::Text(if done { "☑ " } else { "☐ " }.into()),
        // As in any chat, a line break is meant.
        Event::SoftBreak => Event::HardBreak,
        other => other,
    };
    [Some(replacement), None]
}

/// Makes a link of each bare URL that is not in code or in a link.
fn with_links(events: Vec<Event>) -> Vec<Event> {
    let (mut linked, mut shelters, mut finder) = (Vec::new(), 0, LinkFinder::new());
    finder.kinds(&[LinkKind::Url]);
    for event in events {
        shelters += i32::from(matches!(event, Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::CodeBlock(_))));
        shelters -= i32::from(matches!(event, Event::End(TagEnd::Link | TagEnd::Image | TagEnd::CodeBlock)));
        match event {
            Event::Text(text) if shelters == 0 => {
                for span in finder.spans(&text) {
                    let (piece, is_url) = (|| span.as_str().to_owned().into(), span.kind().is_some());
                    let link = || Tag::Link {
                        link_type: LinkType::Autolink,
                        dest_url: piece(),
                        title: "".into(),
                        id: "".into(),
                    };
                    linked.extend(is_url.then(|| Event::Start(link())));
                    linked.push(Event::Text(piece()));
                    linked.extend(is_url.then_some(Event::End(TagEnd::Link)));
                }
            }
            other => linked.push(other),
        }
    }
    linked
}

/// A match that runs across markup gets a mark in each of its pieces.
fn marked(events: Vec<Event>, sought: Option<&Pattern>) -> String {
    let text: String = events.iter().map(visible_text).collect();
    let found = sought.into_iter().flat_map(|pattern| pattern.find_all(text.as_bytes()));
    let found: Vec<_> = found.filter(|range| text.get(range.clone()).is_some_and(|it| !it.is_empty())).collect();
    let mut end = 0;
    let events = events.into_iter().flat_map(|event| {
        let piece = end..end + visible_text(&event).len();
        end = piece.end;
        match event {
            Event::Text(_) => with_marks(&text, piece, &found),
            Event::Code(_) => [vec![tag("<code>")], with_marks(&text, piece, &found), vec![tag("</code>")]].concat(),
            other => vec![other],
        }
    });
    let mut rendered = String::new();
    html::push_html(&mut rendered, events);
    rendered
}

fn with_marks<'a>(text: &'a str, piece: Range<usize>, found: &[Range<usize>]) -> Vec<Event<'a>> {
    let (mut events, mut done) = (Vec::new(), piece.start);
    let from_here = &found[found.partition_point(|range| range.end <= piece.start)..];
    for range in from_here.iter().take_while(|range| range.start < piece.end) {
        let (start, end) = (range.start.max(done), range.end.min(piece.end));
        events.extend([
            Event::Text(text[done..start].into()),
            tag("<mark>"),
            Event::Text(text[start..end].into()),
            tag("</mark>"),
        ]);
        done = end;
    }
    events.push(Event::Text(text[done..piece.end].into()));
    events
}

fn tag(html: &'static str) -> Event<'static> {
    Event::InlineHtml(html.into())
}
