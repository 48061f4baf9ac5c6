//! Pad text as HTML. Markup in the text is shown, never run, and nothing is fetched.

use std::collections::HashSet;

use ammonia::{Builder, UrlRelative};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, html};

use crate::pad::printable_lines;

/// Deeper nesting is unreadable, and costs an HTML parser time with its square.
const MAX_DEPTH: i32 = 40;
const CODE: Tag = Tag::CodeBlock(CodeBlockKind::Indented);

pub fn to_html(body: &[u8]) -> String {
    let text = printable_lines(body);
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut events: Vec<_> = Parser::new_ext(&text, options).collect();
    if depth(&events) > MAX_DEPTH {
        events = vec![Event::Start(CODE), Event::Text(text.as_str().into()), Event::End(TagEnd::CodeBlock)];
    }
    let mut rendered = String::new();
    html::push_html(&mut rendered, events.into_iter().flat_map(harmless).flatten());
    Builder::default()
        .rm_tags(["img"])
        .url_schemes(HashSet::from(["http", "https", "mailto"]))
        .url_relative(UrlRelative::Deny)
        .set_tag_attribute_value("a", "target", "_blank")
        .clean(&rendered)
        .to_string()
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
