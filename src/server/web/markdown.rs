//! A message's markdown as the flat list of tokens from which the web UI builds its elements. No HTML is ever made.

use agent_room_protocol::Role;
use serde::Serialize;

use crate::markdown::{self, CodeKind, Element, Node};

/// Elements that are nested deeper than this are left out, and only their text is shown.
const MAX_DEPTH: usize = 20;
/// Longer code is left plain, because each coloured piece is an element for the browser to lay out.
const MAX_HIGHLIGHTED_BYTES: usize = 256 * 1024;

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(untagged)]
pub enum Token {
    Text(String),
    /// An element's name, and a link's address, a code block's language, a kind of syntax or the number of a list
    /// or an item.
    Open(&'static str, String),
    Close,
}

pub fn tokens(source: &str, author: Role) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut depth = 0;
    for node in markdown::parse(source, author) {
        match node {
            Node::Open(element) => {
                if depth < MAX_DEPTH {
                    tokens.push(opening(element));
                }
                depth += 1;
            }
            Node::Close(_) => {
                depth -= 1;
                if depth < MAX_DEPTH {
                    tokens.push(Token::Close);
                }
            }
            Node::CodeBlock { language, code } => push_code_block(&mut tokens, language, &code),
            Node::InlineCode { code, .. } => tokens.extend([open("code"), Token::Text(code), Token::Close]),
            Node::Rule => tokens.extend([open("hr"), Token::Text(String::new()), Token::Close]),
            Node::Text(words) => push_text(&mut tokens, &words),
            Node::LineBreak => push_text(&mut tokens, "\n"),
            Node::Checkbox { is_checked: true } => push_text(&mut tokens, "☑ "),
            Node::Checkbox { is_checked: false } => push_text(&mut tokens, "☐ "),
        }
    }
    tokens
}

/// Text that follows text joins its token, so that the web UI can find a whole address in it.
fn push_text(tokens: &mut Vec<Token>, words: &str) {
    match tokens.last_mut() {
        Some(Token::Text(last)) => last.push_str(words),
        _ => tokens.push(Token::Text(words.into())),
    }
}

fn push_code_block(tokens: &mut Vec<Token>, language: String, code: &str) {
    let pieces = code_tokens(&language, code);
    tokens.push(Token::Open("pre", language));
    tokens.extend(pieces);
    tokens.push(Token::Close);
}

/// Code as text, in which each keyword, string and so on is an element `syntax`.
pub fn code_tokens(language: &str, code: &str) -> Vec<Token> {
    let pieces = if code.len() <= MAX_HIGHLIGHTED_BYTES { markdown::highlight(language, code) } else { None };
    let mut tokens = Vec::new();
    for (kind, piece) in pieces.unwrap_or(vec![(CodeKind::Plain, code)]) {
        match syntax_class(kind) {
            Some(class) => {
                tokens.extend([Token::Open("syntax", class.into()), Token::Text(piece.into()), Token::Close])
            }
            None if piece.is_empty() => {}
            None => push_text(&mut tokens, piece),
        }
    }
    tokens
}

fn syntax_class(kind: CodeKind) -> Option<&'static str> {
    match kind {
        CodeKind::Keyword => Some("keyword"),
        CodeKind::Name => Some("name"),
        CodeKind::String => Some("string"),
        CodeKind::Constant => Some("constant"),
        CodeKind::Comment => Some("comment"),
        // The web UI draws the lines of a diff by itself.
        CodeKind::Plain | CodeKind::Added | CodeKind::Removed | CodeKind::Heading => None,
    }
}

fn opening(element: Element) -> Token {
    match element {
        Element::Link { address, .. } => Token::Open("a", address),
        Element::Image { address } => Token::Open("image", address),
        Element::List { first_number: Some(number) } => Token::Open("ol", number.to_string()),
        Element::List { first_number: None } => open("ul"),
        Element::ListItem { number: Some(number) } => Token::Open("li", number.to_string()),
        Element::ListItem { number: None } => open("li"),
        Element::Preformatted => open("preformatted"),
        Element::Paragraph => open("p"),
        Element::Heading => open("h4"),
        Element::Quote => open("blockquote"),
        Element::Table { .. } => open("table"),
        Element::TableHead => open("thead"),
        Element::TableRow => open("tr"),
        Element::TableCell => open("td"),
        Element::Emphasis => open("em"),
        Element::Strong => open("strong"),
        Element::Strikethrough => open("del"),
    }
}

fn open(name: &'static str) -> Token {
    Token::Open(name, String::new())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_json_that_the_web_ui_reads() {
        let source =
            "see src/*/x/*.rs\nand [this](https://example.com)\n\n3. [x] `done`\n\n```rs\nlet code\n```\n|a|\n|-|";
        let expected = json!([
            ["p", ""],
            "see src/*/x/*.rs\nand ",
            ["a", "https://example.com"],
            "this",
            null,
            null,
            ["ol", "3"],
            ["li", ""],
            "☑ ",
            ["code", ""],
            "done",
            null,
            null,
            null,
            ["pre", "rs"],
            ["syntax", "keyword"],
            "let",
            null,
            " code\n",
            null,
            ["table", ""],
            ["thead", ""],
            ["td", ""],
            "a",
            null,
            null,
            null
        ]);
        assert_eq!(json!(tokens(source, Role::Agent)), expected);
    }

    #[test]
    fn deep_nesting_gives_way_to_the_text() {
        let tokens = tokens(&format!("{} deep", ">".repeat(10_000)), Role::Agent);
        assert_eq!(tokens.len(), 2 * MAX_DEPTH + 1);
        assert_eq!(tokens[MAX_DEPTH], Token::Text("deep".into()));
    }
}
