//! Finding `@handle` in a message.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::{Handle, MAX_NAME_CHARS, text};

/// More `@words` than this in one message are a pasted list, and the rest are not looked at.
const MAX_CANDIDATES: usize = 1000;

/// The places in a text that may be mentions. Finding them needs no roster, so it is done outside the room's turn.
#[derive(Clone, Debug, Default)]
pub struct Candidates(Vec<String>);

/// Whom a text names.
#[derive(Debug, Default, PartialEq)]
pub struct Mentions {
    pub all: bool,
    pub named: Vec<Handle>,
    /// Words that look like mentions and match nobody.
    pub unknown: Vec<String>,
}

impl Candidates {
    pub fn in_text(text: &str) -> Self {
        if !text.contains(['@', '＠']) {
            return Self::default();
        }
        let text = text::plain(text);
        let mut code = code_ranges(&text).into_iter().peekable();
        let mut found = Vec::new();
        for (at, sign) in text.match_indices(['@', '＠']) {
            while code.next_if(|range| range.end <= at).is_some() {}
            if code.peek().is_some_and(|range| range.contains(&at)) || !may_start(&text[..at]) {
                continue;
            }
            let rest = text[at + sign.len()..].chars().take_while(|c| !c.is_whitespace());
            let word = rest.take(MAX_NAME_CHARS + 2).collect::<String>().to_lowercase();
            if !found.contains(&word) {
                found.push(word);
            }
            if found.len() == MAX_CANDIDATES {
                break;
            }
        }
        Self(found)
    }

    pub fn resolve(&self, roster: &[&Handle]) -> Mentions {
        let mut mentions = Mentions::default();
        for word in &self.0 {
            let known = roster.iter().filter(|handle| names(word, handle)).max_by_key(|handle| handle.len());
            if names(word, "all") {
                mentions.all = true;
            } else if let Some(&handle) = known {
                if !mentions.named.contains(handle) {
                    mentions.named.push(handle.clone());
                }
            } else if let Some(stranger) = stranger(word).filter(|name| !mentions.unknown.contains(name)) {
                mentions.unknown.push(stranger);
            }
        }
        mentions
    }
}

/// Code spans and fenced blocks. An indented block is left out: people indent by accident.
fn code_ranges(text: &str) -> Vec<Range<usize>> {
    let is_code =
        |event: &Event<'_>| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))));
    Parser::new(text).into_offset_iter().filter(|(event, _)| is_code(event)).map(|(_, range)| range).collect()
}

/// Whether an `@` after `before` can begin a mention, unlike one in an address, a URL or an escape.
fn may_start(before: &str) -> bool {
    let recent = &before[before.floor_char_boundary(before.len().saturating_sub(256))..];
    let token = recent.rsplit(|c: char| !c.is_ascii_graphic()).next().unwrap_or_default();
    let after_mention = token.starts_with('@') && token.ends_with('/');
    let in_word = recent.trim_end_matches(['_', '+', '-']).ends_with(joins_words);
    !token.contains("://") && (after_mention || !(in_word || recent.ends_with(['\\', '/', '@'])))
}

/// Whether `word`, the text after an `@`, begins with the whole of `handle` and then ends it.
fn names(word: &str, handle: &str) -> bool {
    let Some(rest) = word.strip_prefix(handle).filter(|_| !handle.is_empty()) else { return false };
    let mut next = rest.chars();
    match (next.next(), next.next()) {
        // `@cc-2`, `@codex/sdk` and `@cc.example` go on; `@cc.` and `_@cc_` do not.
        (Some('-' | '_' | '/' | '.'), Some(c)) => !joins_words(c),
        (Some(c), _) => !(joins_words(c) && handle.ends_with(|last: char| joins_words(last) || last.is_ascii())),
        (None, _) => true,
    }
}

/// The name that `word` would be if somebody had it.
fn stranger(word: &str) -> Option<String> {
    let spaced = word.starts_with(joins_words);
    let part = |c: &char| if spaced { joins_words(*c) || matches!(c, '-' | '_') } else { c.is_alphanumeric() };
    let name: String = word.chars().take_while(part).collect();
    let name = name.trim_end_matches(['-', '_']);
    (name.starts_with(char::is_alphabetic) && names(word, name)).then(|| name.to_owned())
}

/// A letter or digit of a script that puts spaces between words. In the others a mention can touch its neighbours.
fn joins_words(c: char) -> bool {
    let unspaced =
        matches!(c, '\u{0e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{d7ff}' | '\u{f900}'..);
    c.is_alphanumeric() && !unspaced
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ALL: &str = "@all";

    fn resolve(text: &str) -> Mentions {
        let roster = ["cc", "cc-2", "codex", "小明", "josé"].map(Handle::of);
        Candidates::in_text(text).resolve(&roster.iter().collect::<Vec<_>>())
    }

    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        let mentions = resolve(text);
        let named = mentions.named.iter().map(|handle| &**handle);
        assert_eq!(named.chain(mentions.all.then_some(ALL)).collect::<Vec<_>>(), expected, "{text}");
    }

    #[test]
    fn addresses_packages_urls_and_code_name_nobody() {
        for text in [
            "ops@cc.example",
            "josé@cc",
            "用户@cc.example",
            "npm i @codex/sdk",
            "https://example.com/@cc",
            "https://example.com/?to=@cc",
            "\\@cc",
            "`@all`",
            "```py\n@cc.command()\n@cc\n```",
        ] {
            assert_eq!(resolve(text), Mentions::default(), "{text}");
        }
    }

    #[test]
    fn scripts_without_spaces() {
        check("麻烦@cc检查", &["cc"]);
        check("@cc，你好", &["cc"]);
        check("＠codex お願い", &["codex"]);
        check("@cc、@codex", &["cc", "codex"]);
        check("请@小明看看", &["小明"]);
        check("@JOSÉ?", &["josé"]);
    }

    #[test]
    fn punctuation_and_longer_names() {
        for text in ["@CC", "(@cc)", "**@cc**", "_@cc_", "@cc.", "@cc's", "@cc: @cc", "    @cc", "- @cc- hi"] {
            check(text, &["cc"]);
        }
        check("@cc-2", &["cc-2"]);
        check("@cc/@codex", &["cc", "codex"]);
        check("@ccache @allen @cc-3", &[]);
        check("@All, @codex", &["codex", ALL]);
    }

    #[test]
    fn slips_are_reported() {
        assert_eq!(resolve("@codx review, @codx. @2pm @小红").unknown, ["codx", "小红"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_mention_that_opens_a_message_always_counts(rest in "[\\PC\n]{0,80}") {
            let mentions = resolve(&format!("@cc {rest}"));
            prop_assert_eq!(mentions.named.first(), Some(&Handle::of("cc")));
        }

        #[test]
        fn nothing_in_a_fence_counts(code in "(@cc|@all|＠codex|[ a-z界.\n]){0,30}") {
            let mentions = resolve(&format!("look\n```\n{code}\n```"));
            prop_assert_eq!(mentions, Mentions::default());
        }
    }
}
