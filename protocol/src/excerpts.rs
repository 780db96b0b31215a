//! The parts of a long message that must reach an agent, although the whole does not fit in its prompt.

use std::ops::Range;

use crate::{Handle, Message, link::Excerpt, mentions};

/// How much of its line is kept before a mention.
const BEFORE_MENTION_BYTES: usize = 1024;
/// A question can go on for many lines after its mention.
const AFTER_MENTION_BYTES: usize = 4096;
/// People put their question below a pasted log as often as above it.
const ENDING_BYTES: usize = 1024;
/// Of more mentions than twice this, the first and the last so many are kept.
const MENTIONS_AT_EACH_END: usize = 4;

/// The lines of `whole_text` from each mention of `agent` on, and its last lines, in order.
pub fn excerpts(message: &Message, whole_text: &str, agent: &Handle) -> Vec<Excerpt> {
    let own_words = &whole_text[..whole_text.floor_char_boundary(message.quoted_from.unwrap_or(usize::MAX))];
    let mut offsets = mentions::offsets_of(agent, own_words);
    if offsets.len() > 2 * MENTIONS_AT_EACH_END {
        offsets.drain(MENTIONS_AT_EACH_END..offsets.len() - MENTIONS_AT_EACH_END);
    }
    let mut ranges: Vec<Range<usize>> = offsets.into_iter().map(|offset| around_mention(own_words, offset)).collect();
    ranges.push(ending(whole_text));
    ranges.sort_by_key(|range| range.start);

    let mut merged: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    let excerpts = merged.into_iter().map(|range| Excerpt {
        message_id: message.id.clone(),
        offset: range.start,
        text: whole_text[range].into(),
    });
    excerpts.collect()
}

fn around_mention(text: &str, offset: usize) -> Range<usize> {
    let earliest = text.ceil_char_boundary(offset.saturating_sub(BEFORE_MENTION_BYTES));
    let start = text[earliest..offset].rfind('\n').map_or(earliest, |newline| earliest + newline + 1);
    let latest = text.floor_char_boundary(offset + AFTER_MENTION_BYTES);
    let last_newline = text[offset..latest].rfind('\n').filter(|_| latest < text.len());
    start..last_newline.map_or(latest, |newline| offset + newline)
}

fn ending(text: &str) -> Range<usize> {
    let earliest = text.ceil_char_boundary(text.len().saturating_sub(ENDING_BYTES));
    let start = text[earliest..].trim_end().find('\n').map_or(earliest, |newline| earliest + newline + 1);
    start..text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(whole_text: &str, quoted_from: Option<usize>) -> Vec<String> {
        let found = excerpts(&Message { quoted_from, ..Message::default() }, whole_text, &Handle::of("cc"));
        for excerpt in &found {
            assert!(whole_text[excerpt.offset..].starts_with(&excerpt.text));
        }
        found.into_iter().map(|excerpt| excerpt.text).collect()
    }

    #[test]
    fn a_question_is_kept_wherever_it_stands() {
        let log = "日志 line\n".repeat(20_000);
        let found = texts(&format!("{log}\x1b[1mso\x1b[0m, @cc why?\nBe brief.\n{log}`@cc` @codex\n{log}thanks"), None);
        assert_eq!(found.len(), 2);
        assert!(found[0].starts_with("\x1b[1mso\x1b[0m, @cc why?\nBe brief.\n") && found[0].ends_with("line"));
        assert!(found[1].starts_with("日志") && found[1].ends_with("thanks"));

        let one_line = texts(&format!("{} @all why?", "界".repeat(100_000)), None);
        assert!(matches!(&one_line[..], [only] if only.ends_with("界 @all why?") && only.len() < 2000));
    }

    #[test]
    fn piped_text_has_no_mentions_and_many_mentions_are_bounded() {
        let many = format!("@cc {}\n", "x".repeat(5000)).repeat(100);
        assert_eq!(texts(&format!("@cc look\n\n{many}"), Some(8))[0], "@cc look");
        assert!(texts(&many, None).concat().len() < 40_000);
    }
}
