//! The one reading of a message's markdown, from which both the terminal and the web UI draw.
//!
//! Chat is full of paths, patterns and logs, so this keeps several marks that strict markdown would swallow. HTML stays
//! text.

use std::ops::Range;

use agent_room_protocol::text;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

/// A piece of a message. The list is flat, so that no depth of nesting can overflow a stack. Each `Open` has a `Close`
/// with the same element. Text and code hold no terminal controls, not even those that were written as entities.
#[derive(Debug, PartialEq)]
pub enum Node {
    Open(Element),
    Close(Element),
    Text(String),
    InlineCode {
        code: String,
        /// The code with its backticks, as it was written.
        source: String,
    },
    CodeBlock {
        /// Empty if the block names no language.
        language: String,
        code: String,
    },
    LineBreak,
    Rule,
    Checkbox {
        is_checked: bool,
    },
}

/// Something that has other nodes inside it.
#[derive(Clone, Debug, PartialEq)]
pub enum Element {
    Paragraph,
    Heading,
    Quote,
    /// A list with bullets has no first number.
    List {
        first_number: Option<u64>,
    },
    ListItem,
    Table,
    TableHead,
    TableRow,
    TableCell,
    Emphasis,
    Strong,
    Strikethrough,
    Link {
        address: String,
        /// Whether the link's text is its address, as in `<https://example.com>`.
        shows_address: bool,
    },
    Image {
        address: String,
    },
}

/// What becomes of a table.
#[derive(Clone, Copy, PartialEq)]
pub enum Tables {
    AsCells,
    /// The table stays a paragraph, with the bars and the padding that its author lined it up with.
    AsWritten,
}

const MAX_LANGUAGE_CHARS: usize = 20;

pub fn parse(markdown: &str, tables: Tables) -> Vec<Node> {
    let markdown = text::plain(markdown);
    let mut options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    options.set(Options::ENABLE_TABLES, tables == Tables::AsCells);
    let mut reader = Reader { markdown: &markdown, read_up_to: 0, nodes: Vec::new(), open_tags: Vec::new() };
    for (event, range) in Parser::new_ext(&markdown, options).into_offset_iter() {
        reader.read(event, range);
    }
    reader.keep_link_definitions(&markdown[reader.read_up_to..]);
    reader.nodes
}

struct Reader<'a> {
    markdown: &'a str,
    /// The offset in `markdown` up to which events have accounted for the text.
    read_up_to: usize,
    nodes: Vec<Node>,
    /// For each tag that is open, the node to add at its end. That of a code block collects the code meanwhile.
    open_tags: Vec<Option<Node>>,
}

impl Reader<'_> {
    fn read(&mut self, event: Event<'_>, range: Range<usize>) {
        let skipped = self.markdown.get(self.read_up_to..range.start).unwrap_or_default();
        if self.open_tags.is_empty() {
            self.keep_link_definitions(skipped);
        }
        self.read_up_to = if matches!(event, Event::Start(_)) { range.start } else { range.end };
        match event {
            Event::Start(tag) => {
                let closing = self.open(tag, range);
                self.open_tags.push(closing);
            }
            Event::End(_) => self.nodes.extend(self.open_tags.pop().flatten()),
            Event::Text(words) if lost_its_backslash(skipped, &words) => self.add_text(&format!("\\{words}")),
            Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => self.add_text(&words),
            Event::Code(code) => {
                self.nodes.push(Node::InlineCode { code: code.into_string(), source: self.markdown[range].into() });
            }
            // People break a line in a chat because they want it broken.
            Event::SoftBreak | Event::HardBreak => self.nodes.push(Node::LineBreak),
            Event::Rule => self.nodes.push(Node::Rule),
            Event::TaskListMarker(is_checked) => self.nodes.push(Node::Checkbox { is_checked }),
            _ => {}
        }
    }

    /// Adds the node that starts `tag`, and returns the node that will end it.
    fn open(&mut self, tag: Tag<'_>, range: Range<usize>) -> Option<Node> {
        let before = &self.markdown[..range.start];
        let source = &self.markdown[range];
        match tag {
            Tag::Strong | Tag::Emphasis if is_false_emphasis(before, source) => {
                let marks = if tag == Tag::Strong { &source[..2] } else { &source[..1] };
                self.add_text(marks);
                Some(Node::Text(marks.into()))
            }
            Tag::CodeBlock(kind) => Some(Node::CodeBlock { language: language(&kind), code: String::new() }),
            _ => {
                let element = element(tag, source)?;
                self.nodes.push(Node::Open(element.clone()));
                Some(Node::Close(element))
            }
        }
    }

    fn add_text(&mut self, words: &str) {
        let words = text::plain(words);
        match self.open_tags.last_mut() {
            Some(Some(Node::CodeBlock { code, .. })) => code.push_str(&words),
            _ => self.nodes.push(Node::Text(words.into())),
        }
    }

    /// Markdown takes a line such as `[ERROR]: timeout` for the definition of a link, and gives no event for it. So any
    /// text that lies between two blocks is kept, as a paragraph.
    fn keep_link_definitions(&mut self, between_blocks: &str) {
        let definitions = between_blocks.trim();
        if !definitions.is_empty() {
            self.nodes.push(Node::Open(Element::Paragraph));
            self.nodes.push(Node::Text(definitions.into()));
            self.nodes.push(Node::Close(Element::Paragraph));
        }
    }
}

/// Whether markdown dropped a backslash before `words` that should stay. In a chat a backslash is usually part of a
/// pattern or a path, unless it escapes one of markdown's common marks.
fn lost_its_backslash(skipped: &str, words: &str) -> bool {
    skipped.ends_with('\\') && !words.starts_with(['*', '_', '|', '`'])
}

/// The marks in `__init__`, `2*3*4` and `src/*/x/*.rs` are far more often meant as they stand than as emphasis.
fn is_false_emphasis(before: &str, emphasis: &str) -> bool {
    emphasis.starts_with("__") || before.ends_with(|c: char| c.is_ascii_alphanumeric() || "/.=)".contains(c))
}

fn language(kind: &CodeBlockKind<'_>) -> String {
    match kind {
        CodeBlockKind::Fenced(info) => text::one_line(info, MAX_LANGUAGE_CHARS),
        CodeBlockKind::Indented => String::new(),
    }
}

fn element(tag: Tag<'_>, source: &str) -> Option<Element> {
    Some(match tag {
        Tag::Paragraph | Tag::HtmlBlock => Element::Paragraph,
        Tag::Heading { .. } => Element::Heading,
        Tag::BlockQuote(_) => Element::Quote,
        Tag::List(first_number) => Element::List { first_number },
        Tag::Item => Element::ListItem,
        Tag::Table(_) => Element::Table,
        Tag::TableHead => Element::TableHead,
        Tag::TableRow => Element::TableRow,
        Tag::TableCell => Element::TableCell,
        Tag::Emphasis => Element::Emphasis,
        Tag::Strong => Element::Strong,
        Tag::Strikethrough => Element::Strikethrough,
        Tag::Link { dest_url, .. } => {
            Element::Link { address: dest_url.into_string(), shows_address: source.starts_with('<') }
        }
        Tag::Image { dest_url, .. } => Element::Image { address: dest_url.into_string() },
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text of a message that must be nothing but paragraphs of text, with a line feed after each paragraph.
    #[track_caller]
    fn text_of(markdown: &str) -> String {
        let mut text = String::new();
        for node in parse(markdown, Tables::AsCells) {
            match node {
                Node::Open(Element::Paragraph) => {}
                Node::Close(Element::Paragraph) => text.push('\n'),
                Node::Text(words) => text += &words,
                other => panic!("{markdown:?} has {other:?}"),
            }
        }
        text
    }

    #[test]
    fn paths_patterns_and_logs_lose_nothing() {
        for text in ["use 2*3*4", "see src/*/tests/*.rs", r#"grep "a\.b" \\host"#, "[ERROR]: timeout", "__init__.py"] {
            assert_eq!(text_of(text), format!("{text}\n"));
        }
        assert_eq!(text_of("[a]: b\n\nnot \\*this\\*"), "[a]: b\nnot *this*\n");
    }

    #[test]
    fn emphasis_that_is_meant_is_kept() {
        for text in ["a **b**", "这是**重要**的", "(**b**)"] {
            assert!(parse(text, Tables::AsCells).contains(&Node::Open(Element::Strong)), "{text}");
        }
    }

    #[test]
    fn html_stays_text_and_an_entity_cannot_make_a_control() {
        assert_eq!(text_of("a <b>c</b> &#27;d"), "a <b>c</b> d\n");
    }
}
