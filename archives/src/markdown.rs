//! Fitting other people's markdown into an archive, so that no message can swallow or imitate the next.

use agent_room_protocol::text;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

/// `name` with its markdown and HTML switched off.
pub fn literal(name: &str) -> String {
    let line = text::one_line(name, usize::MAX);
    let mut out = String::new();
    for (at, c) in line.char_indices() {
        // An underscore inside a word is no emphasis, and handles are full of them.
        let in_word =
            line[..at].ends_with(char::is_alphanumeric) && line[at + c.len_utf8()..].starts_with(char::is_alphanumeric);
        if "\\`*[]<>&#".contains(c) || (c == '_' && !in_word) {
            out.push('\\');
        }
        out.push(c);
    }
    out
}

/// A message's text as a block that ends where it should. It stays markdown where small repairs will do.
pub fn contained(body: &str) -> String {
    let plain = text::plain(body);
    let body = plain.trim_end();
    if !body.contains(['#', '<', '`', '~', '=', '-']) {
        return body.into();
    }
    let tamed = tame(body);
    let closings = ["", "\n```", "\n~~~", "\n````"];
    closings
        .iter()
        .map(|closing| format!("{tamed}{closing}"))
        .find(|text| is_contained(text))
        .unwrap_or_else(|| text::fenced("text", body))
}

/// Moves headings below the level of the speakers', and turns HTML into text.
fn tame(body: &str) -> String {
    let mut inserts: Vec<(usize, &str)> = Vec::new();
    for (event, range) in Parser::new(body).into_offset_iter() {
        let source = &body[range.clone()];
        match event {
            Event::Start(Tag::Heading { level, .. }) if level <= HeadingLevel::H3 => {
                match source.trim_end().rfind('\n') {
                    // A line of dashes under a paragraph was meant as a rule.
                    Some(underline) => inserts.push((range.start + underline, "\n")),
                    None => inserts.push((range.start, "###")),
                }
            }
            Event::Html(_) | Event::InlineHtml(_) => {
                inserts.extend(source.match_indices('<').map(|(at, _)| (range.start + at, "\\")));
            }
            _ => {}
        }
    }
    inserts.sort_unstable();
    let mut out = body.to_owned();
    inserts.iter().rev().for_each(|(at, text)| out.insert_str(*at, text));
    out
}

/// Whether `body` has no HTML and no high heading, and a heading after it is still a heading.
fn is_contained(body: &str) -> bool {
    let document = format!("{body}\n\n### next\n");
    let loud = |event: &Event<'_>| match event {
        Event::Start(Tag::Heading { level, .. }) => *level <= HeadingLevel::H3,
        event => matches!(event, Event::Html(_) | Event::InlineHtml(_)),
    };
    let starts =
        Parser::new(&document).into_offset_iter().filter(|(event, _)| loud(event)).map(|(_, range)| range.start);
    starts.eq([body.len() + 2])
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
        assert_eq!(literal("snake_case <b>*"), "snake_case \\<b\\>\\*");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn nothing_escapes(body in "(`{1,5}|~~~|#{1,4} |<pre>|<!--|> |- |===|---|\n|\n\n|  |界|x){0,20}") {
            prop_assert!(is_contained(&contained(&body)));
        }
    }
}
