//! A message's markdown as a flat list of tokens, from which the page builds elements. No HTML is ever made, and any
//! in the message stays text.

use agent_room_protocol::text;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use serde::Serialize;

/// Deeper nesting gives way to the text.
const MAX_DEPTH: usize = 20;

#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Token {
    Text(String),
    /// An element's name, and a link's address, a code block's language or a list's first number.
    Open(&'static str, String),
    Close,
}

pub fn tokens(markdown: &str) -> Vec<Token> {
    let markdown = text::plain(markdown);
    let options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    // What ends each tag that is open.
    let (mut tokens, mut endings) = (Vec::new(), Vec::<Option<Token>>::new());
    let words = |words: &str| Token::Text(text::plain(words).into());
    let open = |name| Token::Open(name, String::new());
    for (event, range) in Parser::new_ext(&markdown, options).into_offset_iter() {
        match event {
            // `__init__` is a name far more often than it is emphasis.
            Event::Start(Tag::Strong) if markdown[range].starts_with('_') => {
                tokens.push(words("__"));
                endings.push(Some(words("__")));
            }
            Event::Start(tag) => {
                let opening = element(tag).filter(|_| endings.len() < MAX_DEPTH);
                endings.push(opening.as_ref().map(|_| Token::Close));
                tokens.extend(opening);
            }
            Event::End(_) => tokens.extend(endings.pop().flatten()),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => tokens.push(words(&text)),
            Event::Code(code) => tokens.extend([open("code"), words(&code), Token::Close]),
            // People break a line in a chat because they want it broken.
            Event::SoftBreak | Event::HardBreak => tokens.push(words("\n")),
            Event::Rule => tokens.extend([open("hr"), Token::Close]),
            Event::TaskListMarker(is_done) => tokens.push(words(if is_done { "☑ " } else { "☐ " })),
            _ => {}
        }
    }
    tokens
}

fn element(tag: Tag<'_>) -> Option<Token> {
    let (name, detail) = match tag {
        Tag::Link { dest_url, .. } => ("a", dest_url.to_string()),
        Tag::Image { dest_url, .. } => ("image", dest_url.to_string()),
        Tag::CodeBlock(CodeBlockKind::Fenced(language)) => ("pre", text::one_line(&language, 20)),
        Tag::List(Some(first)) => ("ol", first.to_string()),
        plain => (plain_element(&plain)?, String::new()),
    };
    Some(Token::Open(name, detail))
}

fn plain_element(tag: &Tag<'_>) -> Option<&'static str> {
    Some(match tag {
        Tag::Paragraph | Tag::HtmlBlock => "p",
        Tag::Heading { .. } => "h4",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) => "pre",
        Tag::List(_) => "ul",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead => "thead",
        Tag::TableRow => "tr",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "del",
        _ => return None,
    })
}
