//! A message's markdown as a flat list of tokens, from which the page builds elements. No HTML is ever made, and any
//! in the message stays text. So do the marks that in a chat are mostly parts of paths, patterns and logs.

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

#[derive(Default)]
struct Tokens(Vec<Token>);

impl Tokens {
    /// Words that follow each other are one token, in which the page can find a whole address.
    fn push(&mut self, token: Token) {
        match (self.0.last_mut(), token) {
            (Some(Token::Text(last)), Token::Text(more)) => last.push_str(&more),
            (_, token) => self.0.push(token),
        }
    }

    fn wrap(&mut self, name: &'static str, inner: &str) {
        self.0.extend([Token::Open(name, String::new()), words(inner), Token::Close]);
    }

    /// What lies between two blocks is a link's definition to markdown, such as `[ERROR]: timeout`.
    fn keep(&mut self, between: &str) {
        if !between.trim().is_empty() {
            self.wrap("p", between.trim());
        }
    }
}

fn words(words: &str) -> Token {
    Token::Text(text::plain(words).into())
}

pub fn tokens(markdown: &str) -> Vec<Token> {
    let markdown = text::plain(markdown);
    let options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    // What ends each tag that is open, and how much of the source has been accounted for.
    let (mut tokens, mut endings, mut done) = (Tokens::default(), Vec::<Option<Token>>::new(), 0);
    for (event, range) in Parser::new_ext(&markdown, options).into_offset_iter() {
        let (skipped, source) = (markdown.get(done..range.start).unwrap_or_default(), &markdown[range.clone()]);
        if endings.is_empty() {
            tokens.keep(skipped);
        }
        done = if matches!(event, Event::Start(_)) { range.start } else { range.end };
        match event {
            Event::Start(tag @ (Tag::Strong | Tag::Emphasis)) if is_literal(&markdown[..range.start], source) => {
                let marks = &source[..if tag == Tag::Strong { 2 } else { 1 }];
                tokens.push(words(marks));
                endings.push(Some(words(marks)));
            }
            Event::Start(tag) => {
                let opening = element(tag).filter(|_| endings.len() < MAX_DEPTH);
                endings.push(opening.as_ref().map(|_| Token::Close));
                tokens.0.extend(opening);
            }
            Event::End(_) => endings.pop().flatten().into_iter().for_each(|ending| tokens.push(ending)),
            // A backslash is mostly a pattern's, unless it is before a mark that markdown would take.
            Event::Text(text) if skipped.ends_with('\\') && !text.starts_with(['*', '_', '|', '`']) => {
                tokens.push(words(&format!("\\{text}")));
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => tokens.push(words(&text)),
            Event::Code(code) => tokens.wrap("code", &code),
            // People break a line in a chat because they want it broken.
            Event::SoftBreak | Event::HardBreak => tokens.push(words("\n")),
            Event::Rule => tokens.wrap("hr", ""),
            Event::TaskListMarker(is_done) => tokens.push(words(if is_done { "☑ " } else { "☐ " })),
            _ => {}
        }
    }
    tokens.keep(&markdown[done..]);
    tokens.0
}

/// `__init__`, `2*3*4` and `src/*/x/*.rs` are far more often themselves than emphasis.
fn is_literal(before: &str, emphasis: &str) -> bool {
    emphasis.starts_with("__") || before.ends_with(|c: char| c.is_ascii_alphanumeric() || "/.=)".contains(c))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_patterns_and_logs_lose_nothing() {
        let paragraph = |text| [Token::Open("p", String::new()), words(text), Token::Close];
        for text in ["use 2*3*4", "see src/*/tests/*.rs", r#"grep "a\.b" \\host"#, "[ERROR]: timeout", "__init__.py"] {
            assert_eq!(tokens(text), paragraph(text));
        }
        assert_eq!(
            tokens("[a]: b\n\nnot \\*this\\*").split_at(3),
            (&paragraph("[a]: b")[..], &paragraph("not *this*")[..])
        );
        for text in ["a **b**", "这是**重要**的", "(**b**)"] {
            assert!(tokens(text).contains(&Token::Open("strong", String::new())), "{text}");
        }
    }
}
