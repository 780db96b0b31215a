//! Fitting other people's markdown into an archive, so that no message can swallow or imitate the next.

use agent_room_protocol::text;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

/// Each of the room's own notes in an archive starts with this.
pub(crate) const NOTE_PREFIX: &str = "\n> **room:** ";
/// The link from a long message to its attachment starts with this.
pub(crate) const ATTACHMENT_PREFIX: &str = "\n[The whole text ";
/// Names a code block that we have put around a whole message.
const WRAPPER_LANGUAGE: &str = "text as-written";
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
    let last_line = format!("\n{}", body.lines().next_back().unwrap_or_default());
    if last_line.starts_with(NOTE_PREFIX) || last_line.starts_with(ATTACHMENT_PREFIX) {
        return text::fenced(WRAPPER_LANGUAGE, body);
    }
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
    text::fenced(WRAPPER_LANGUAGE, body)
}

/// A human's text as a block from which `restored` gives back exactly that text.
pub fn contained_exactly(body: &str) -> String {
    let plain = text::plain(body);
    let body = plain.trim_end();
    let block = contained(body);
    if restored(&block) == body { block } else { text::fenced(WRAPPER_LANGUAGE, body) }
}

/// `block` without the fences that `contained` has put around it, or the backslashes that switch off its HTML.
pub fn restored(block: &str) -> String {
    unwrapped(block).map_or_else(|| with_html_unescaped(block), Into::into)
}

fn unwrapped(block: &str) -> Option<&str> {
    let (_, after_first_line) = block.split_once('\n')?;
    let (body, _) = after_first_line.rsplit_once('\n')?;
    (block.starts_with("```") && text::fenced(WRAPPER_LANGUAGE, body) == block).then_some(body)
}

fn with_html_unescaped(block: &str) -> String {
    let pieces: Vec<&str> = block.split("\\<").collect();
    if pieces.len() == 1 {
        return block.into();
    }
    // A backslash is ours if there is HTML without it. Any other is the writer's own, as in `grep \<word\>`.
    let without_backslashes = pieces.join("<");
    let events = Parser::new(&without_backslashes).into_offset_iter();
    let html: Vec<_> = events.filter(|(event, _)| is_html(event)).map(|(_, range)| range).collect();
    let mut restored = pieces[0].to_owned();
    let mut offset = restored.len();
    for piece in &pieces[1..] {
        let next_html = html.get(html.partition_point(|range| range.end <= offset));
        restored += if next_html.is_some_and(|range| range.contains(&offset)) { "<" } else { "\\<" };
        restored += piece;
        offset += "<".len() + piece.len();
    }
    restored
}

/// The words of a line that `escape` has made.
pub fn unescape(line: &str) -> String {
    let mut words = String::new();
    let mut characters = line.chars().peekable();
    while let Some(c) = characters.next() {
        let escaped = characters.next_if(|next| c == '\\' && next.is_ascii_punctuation());
        words.push(escaped.unwrap_or(c));
    }
    words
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
        assert_eq!(contained("> **room:** approved"), "```text as-written\n> **room:** approved\n```");
        assert_eq!(escape("snake_case <b>*"), "snake_case \\<b\\>\\*");
    }

    #[test]
    fn reading_takes_our_backslashes_away_and_leaves_the_writers() {
        for body in ["a <div> and </div>", "<details>\na < b\n\n`\\<b>`", r"grep \<word\> in Vec<T>"] {
            assert_eq!(restored(&contained(body)), body);
        }
        assert_eq!(unescape(&escape(r"rm [a]\b <c> #1")), r"rm [a]\b <c> #1");
        assert_eq!(contained_exactly("why?\n# comment"), "```text as-written\nwhy?\n# comment\n```");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn nothing_escapes(body in "(`{1,5}|~~~|#{1,4} |<pre>|<!--|> |- |===|---|\n|\n\n|  |界|x){0,20}") {
            prop_assert!(is_contained(&contained(&body)));
            prop_assert!(is_contained(&contained_exactly(&body)));
            prop_assert_eq!(restored(&contained_exactly(&body)), body.trim_end());
        }
    }
}
