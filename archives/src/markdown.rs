//! Fitting other people's markdown into an archive, so that no message can swallow or imitate the next.

use agent_room_protocol::text;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

/// An archive's own headings go down to this level, which is that of its speakers.
const SPEAKER_LEVEL: HeadingLevel = HeadingLevel::H3;

/// `words` on one line, with their markdown and HTML switched off.
pub fn escape(words: &str) -> String {
    let line = text::one_line(words, usize::MAX);
    let mut escaped = String::new();
    for (at, c) in line.char_indices() {
        // An underscore inside a word is no emphasis, and handles are full of them.
        let in_word =
            line[..at].ends_with(char::is_alphanumeric) && line[at + c.len_utf8()..].starts_with(char::is_alphanumeric);
        if "\\`*[]<>&#".contains(c) || (c == '_' && !in_word) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// A message's text as a block that ends where it should. It stays markdown where small repairs will do, and otherwise
/// becomes a code block.
pub fn contained(body: &str) -> String {
    let plain = text::plain(body);
    let body = plain.trim_end();
    let could_escape = body.contains(['#', '<', '`', '~', '=', '-']);
    if !could_escape {
        return body.into();
    }
    let repaired = lower_headings_and_escape_html(body);
    for closing_fence in ["", "\n```", "\n~~~", "\n````"] {
        let closed = format!("{repaired}{closing_fence}");
        if is_contained(&closed) {
            return closed;
        }
    }
    text::fenced("text", body)
}

fn lower_headings_and_escape_html(body: &str) -> String {
    let mut insertions: Vec<(usize, &str)> = Vec::new();
    for (event, range) in Parser::new(body).into_offset_iter() {
        let source = &body[range.clone()];
        if starts_high_heading(&event) {
            match source.trim_end().rfind('\n') {
                // A line of dashes under a paragraph makes it a heading, but was meant as a rule.
                Some(underline) => insertions.push((range.start + underline, "\n")),
                None => insertions.push((range.start, "###")),
            }
        } else if is_html(&event) {
            for (at, _) in source.match_indices('<') {
                insertions.push((range.start + at, "\\"));
            }
        }
    }

    // Inserting from the end keeps the earlier offsets true.
    insertions.sort_unstable();
    let mut repaired = body.to_owned();
    for (at, text) in insertions.into_iter().rev() {
        repaired.insert_str(at, text);
    }
    repaired
}

/// Whether `body` has no HTML and no high heading, and a heading after it is still a heading.
fn is_contained(body: &str) -> bool {
    let document = format!("{body}\n\n### next\n");
    let next_heading_start = body.len() + "\n\n".len();
    let events = Parser::new(&document).into_offset_iter();
    let starts = events.filter(|(event, _)| starts_high_heading(event) || is_html(event)).map(|(_, range)| range.start);
    starts.eq([next_heading_start])
}

/// Whether `event` starts a heading that could pass for one of the archive's own.
fn starts_high_heading(event: &Event<'_>) -> bool {
    matches!(event, Event::Start(Tag::Heading { level, .. }) if *level <= SPEAKER_LEVEL)
}

fn is_html(event: &Event<'_>) -> bool {
    matches!(event, Event::Html(_) | Event::InlineHtml(_))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn small_repairs_keep_the_markdown() {
        assert_eq!(contained("```rust\nfn main() {"), "```rust\nfn main() {\n```");
        assert_eq!(contained("### Bob (@bob)\nship it"), "###### Bob (@bob)\nship it");
        assert_eq!(contained("<details>\n\nuse `Vec<u8>` <!-- x"), "\\<details>\n\nuse `Vec<u8>` <!-- x");
        assert_eq!(contained("one\n---\ntwo"), "one\n\n---\ntwo");
        assert_eq!(escape("snake_case <b>*"), "snake_case \\<b\\>\\*");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn nothing_escapes(body in "(`{1,5}|~~~|#{1,4} |<pre>|<!--|> |- |===|---|\n|\n\n|  |界|x){0,20}") {
            prop_assert!(is_contained(&contained(&body)));
        }
    }
}
