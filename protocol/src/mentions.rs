//! Finding `@handle` in a message.

use std::{collections::HashSet, ops::Range};

use crate::{Handle, MAX_NAME_CHARS, markup, text};

/// More different `@words` than this in one message are a pasted list, and the rest are not looked at.
pub const MAX_CANDIDATES: usize = 10_000;
/// How far before an `@` to look for the start of a URL or an address.
const LOOK_BEHIND_BYTES: usize = 256;
const AT_SIGNS: [char; 2] = ['@', '＠'];

/// The word after each `@` that may be a mention, in lower case. Finding these needs no list of participants, so it can
/// be done before the message reaches the room's one thread.
#[derive(Clone, Debug, Default)]
pub struct Candidates {
    in_prose: Words,
    in_code: Words,
}

/// Whom a text names.
#[derive(Debug, Default, PartialEq)]
pub struct Mentions {
    pub all: bool,
    pub named: Vec<Handle>,
    /// Words that look like mentions and match nobody.
    pub unknown: Vec<String>,
    /// Those who would be named if code counted.
    pub only_in_code: Vec<Handle>,
    pub is_all_only_in_code: bool,
    /// Whether the text has more `@words` than were looked at.
    pub is_incomplete: bool,
}

impl Candidates {
    pub fn in_text(text: &str) -> Self {
        let mut candidates = Self::default();
        if !text.contains(AT_SIGNS) {
            return candidates;
        }
        let text = text::plain(text);
        let code = markup::code_ranges(&text);
        for (offset, word) in words_after_at_signs(&text) {
            let words = if is_in_ranges(&code, offset) { &mut candidates.in_code } else { &mut candidates.in_prose };
            words.add(word);
        }
        candidates
    }

    /// Matches each candidate with the longest handle in `roster` that it names.
    pub fn resolve(&self, roster: &[&Handle]) -> Mentions {
        let in_prose = self.in_prose.resolve(roster);
        let mut in_code = self.in_code.resolve(roster);
        in_code.named.retain(|handle| !in_prose.named.contains(handle));
        Mentions { only_in_code: in_code.named, is_all_only_in_code: in_code.all && !in_prose.all, ..in_prose }
    }
}

/// Different words, in the order in which they first came.
#[derive(Clone, Debug, Default)]
struct Words {
    in_order: Vec<String>,
    seen: HashSet<String>,
    has_overflowed: bool,
}

impl Words {
    fn add(&mut self, word: String) {
        if self.seen.contains(&word) {
            return;
        }
        if self.in_order.len() == MAX_CANDIDATES {
            self.has_overflowed = true;
            return;
        }
        self.seen.insert(word.clone());
        self.in_order.push(word);
    }

    fn resolve(&self, roster: &[&Handle]) -> Mentions {
        let mut mentions = Mentions { is_incomplete: self.has_overflowed, ..Mentions::default() };
        let mut unknown = Self::default();
        for word in &self.in_order {
            let longest = roster.iter().filter(|handle| names_handle(word, handle)).max_by_key(|handle| handle.len());
            if names_handle(word, "all") {
                mentions.all = true;
            } else if let Some(&handle) = longest {
                if !mentions.named.contains(handle) {
                    mentions.named.push(handle.clone());
                }
            } else if let Some(name) = likely_name(word) {
                unknown.add(name);
            }
        }
        Mentions { unknown: unknown.in_order, ..mentions }
    }
}

/// Where `text` mentions `handle` or everyone, in order.
pub(crate) fn offsets_of(handle: &Handle, text: &str) -> Vec<usize> {
    let text = text::with_controls_blanked(text);
    let code = markup::code_ranges(&text);
    let mut offsets = Vec::new();
    for (offset, word) in words_after_at_signs(&text) {
        if (names_handle(&word, handle) || names_handle(&word, "all")) && !is_in_ranges(&code, offset) {
            offsets.push(offset);
        }
    }
    offsets
}

/// The offset of each `@` that can start a mention, and the word after it.
fn words_after_at_signs(text: &str) -> impl Iterator<Item = (usize, String)> {
    let signs = text.match_indices(AT_SIGNS).filter(|(offset, _)| can_start_mention(&text[..*offset]));
    signs.map(|(offset, sign)| (offset, first_word(&text[offset + sign.len()..])))
}

/// `ranges` are in order, and do not overlap.
fn is_in_ranges(ranges: &[Range<usize>], offset: usize) -> bool {
    let first_not_passed = ranges.partition_point(|range| range.end <= offset);
    ranges.get(first_not_passed).is_some_and(|range| range.contains(&offset))
}

/// The start of `text` up to white space, in lower case. It is cut to the longest name and two characters more, which is
/// all that `names_handle` looks at.
fn first_word(text: &str) -> String {
    let word: String = text.chars().take_while(|c| !c.is_whitespace()).take(MAX_NAME_CHARS + 2).collect();
    word.to_lowercase()
}

/// Whether an `@` after `before` can begin a mention, unlike one in an email address, a URL, a path or an escape.
fn can_start_mention(before: &str) -> bool {
    let before = &before[before.floor_char_boundary(before.len().saturating_sub(LOOK_BEHIND_BYTES))..];
    let touching = before.rsplit(|c: char| !c.is_ascii_graphic()).next().unwrap_or_default();
    if touching.contains("://") {
        return false;
    }
    // This is the second mention of `@cc/@codex`.
    if touching.starts_with('@') && touching.ends_with('/') {
        return true;
    }
    let is_inside_word = before.trim_end_matches(['_', '+', '-']).ends_with(is_word_char);
    !is_inside_word && !before.ends_with(['\\', '/', '@'])
}

/// Whether `word`, the text after an `@`, is `handle` and not the start of something longer.
fn names_handle(word: &str, handle: &str) -> bool {
    let Some(last) = handle.chars().next_back() else { return false };
    let Some(rest) = word.strip_prefix(handle) else { return false };
    let mut rest = rest.chars();
    match (rest.next(), rest.next()) {
        (None, _) => true,
        // `@cc-2`, `@codex/sdk` and `@cc.example` are longer words, but `@cc.` and `_@cc_` are not.
        (Some('-' | '_' | '/' | '.'), Some(after_punctuation)) => !is_word_char(after_punctuation),
        (Some(next), _) => {
            // A handle in a script without spaces ends wherever it ends, as in `@小明ok`.
            let can_be_continued = is_word_char(last) || last.is_ascii();
            !(can_be_continued && is_word_char(next))
        }
    }
}

/// The handle that `word` would name if somebody had it.
fn likely_name(word: &str) -> Option<String> {
    let end = if word.starts_with(is_word_char) {
        word.find(|c| !is_word_char(c) && !matches!(c, '-' | '_'))
    } else {
        word.find(|c: char| !c.is_alphanumeric())
    };
    let name = word[..end.unwrap_or(word.len())].trim_end_matches(['-', '_']);
    if name.starts_with(char::is_alphabetic) && names_handle(word, name) { Some(name.into()) } else { None }
}

/// Whether `c` is a letter or digit of a script that puts spaces between words. In other scripts, such as Thai and
/// Chinese, a mention can touch its neighbours.
fn is_word_char(c: char) -> bool {
    let has_no_spaces =
        matches!(c, '\u{0e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{d7ff}' | '\u{f900}'..);
    c.is_alphanumeric() && !has_no_spaces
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
        let mut named: Vec<&str> = mentions.named.iter().map(|handle| &**handle).collect();
        if mentions.all {
            named.push(ALL);
        }
        assert_eq!(named, expected, "{text}");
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
            check(text, &[]);
            assert_eq!(resolve(text).unknown, [""; 0], "{text}");
        }
    }

    #[test]
    fn the_marks_of_a_pasted_log_hide_no_mention() {
        for text in [
            "3 | foo.bar()\n  ~~~~~~~~\n@cc why?",
            "a.ts:1\n  ~~~\n\n@cc why this, and this:\nb.ts:2\n  ~~~\n",
            "foo(a, b);\n~~~ ^\n@cc why?\nfoo(c);\n~~~",
            "Usage\n~~~~~\n@cc fix this\n\nOptions\n~~~~~~~\n",
            "> x\n>   ~~~~\n> @cc why?",
            "undefined reference to `main'\n@cc is `ld` wrong?",
            "```\nerror: no such file```\n@cc why?",
            "  ~~~~\n```\n@codex\n```\n@cc why?",
        ] {
            check(text, &["cc"]);
        }
    }

    #[test]
    fn a_name_that_is_only_in_code_is_reported() {
        for text in ["`@cc`", "~~~\n@cc\n~~~", "- a\n  ~~~py\n  @cc\n  ~~~", "```\nnever closed\n@cc why?"] {
            let expected = Mentions { only_in_code: vec![Handle::of("cc")], ..Mentions::default() };
            assert_eq!(resolve(text), expected, "{text}");
        }
        assert!(resolve("`@all`").is_all_only_in_code);
        assert_eq!(resolve("@cc, `@cc` and `@codex.run()`").only_in_code, []);
    }

    #[test]
    fn a_mention_after_a_long_list_counts_or_is_reported() {
        let list = |count: usize| (0..count).map(|n| format!("@user{n} ")).collect::<String>() + "@cc";
        check(&list(MAX_CANDIDATES - 1), &["cc"]);
        assert!(!resolve(&list(MAX_CANDIDATES - 1)).is_incomplete);
        assert!(resolve(&list(MAX_CANDIDATES)).is_incomplete);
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
            prop_assert!(!mentions.all && mentions.named.is_empty() && mentions.unknown.is_empty());
        }
    }
}
