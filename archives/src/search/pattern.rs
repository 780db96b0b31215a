//! What to look for, and how to skip nearly every line of a transcript without parsing it.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use regex::{Regex, RegexBuilder, bytes};
use regex_syntax::hir::{Hir, HirKind};

pub const MAX_PATTERN_CHARS: usize = 1000;

pub struct Pattern {
    exact: Regex,
    /// Every match holds one of these, and JSON stores them as they are. `None` means that nothing is certain.
    clues: Option<Vec<String>>,
}

impl Pattern {
    /// Case-blind, in any script.
    pub fn new(text: &str, is_regex: bool) -> Result<Self> {
        ensure!(!text.trim().is_empty(), "there is nothing to search for");
        ensure!(text.chars().count() <= MAX_PATTERN_CHARS, "a search can have at most {MAX_PATTERN_CHARS} characters");
        let source = if is_regex { text.into() } else { regex::escape(text) };
        let exact = RegexBuilder::new(&source).case_insensitive(true).multi_line(true).build();
        let exact = exact.context("that is no regular expression; leave --regex out to search for it as text")?;
        Ok(Self { exact, clues: regex_syntax::parse(&source).ok().and_then(|hir| clues(&hir)) })
    }

    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        self.exact.find(text).map(|found| found.range())
    }

    /// Matches in every line of JSON whose text could match, or that has one of `ids`.
    pub(super) fn sieve(&self, ids: impl Iterator<Item = String>) -> bytes::Regex {
        let build = |source: &str| bytes::RegexBuilder::new(source).case_insensitive(true).build().ok();
        let narrow = self.clues.as_ref().and_then(|clues| {
            let mut choices: Vec<String> = clues.iter().cloned().chain(ids).map(|clue| regex::escape(&clue)).collect();
            // Some programs write all but ASCII as escapes.
            choices.extend(clues.iter().any(|clue| !clue.is_ascii()).then(|| r"(?-i:\\u)".into()));
            build(&choices.join("|"))
        });
        narrow.or_else(|| build(r#"(?-i:senderId|"change")"#)).expect("a fixed pattern")
    }
}

fn clues(hir: &Hir) -> Option<Vec<String>> {
    match hir.kind() {
        HirKind::Literal(literal) => {
            let pieces = str::from_utf8(&literal.0).ok()?.split(|c: char| c.is_control() || matches!(c, '"' | '\\'));
            pieces.max_by_key(|piece| piece.len()).filter(|piece| !piece.is_empty()).map(|piece| vec![piece.into()])
        }
        HirKind::Capture(group) => clues(&group.sub),
        HirKind::Repetition(repeat) if repeat.min > 0 => clues(&repeat.sub),
        HirKind::Concat(parts) => {
            parts.iter().filter_map(clues).max_by_key(|clues| clues.iter().map(String::len).min())
        }
        HirKind::Alternation(choices) => choices.iter().map(clues).collect::<Option<Vec<_>>>().map(|all| all.concat()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn the_sieve_never_drops_a_match(
            text in r#"[abAΣςé"\\\n\t ]{0,12}"#,
            source in r#"(a|b|A|σ|É|"|\\\\|\\n|\\s|\.|\^|\$|\||a\*|b\+|\(ab\)\?|\(a\|σ\)){1,4}"#,
        ) {
            let pattern = Pattern::new(&source, true).unwrap();
            let line = serde_json::json!({"senderId": "", "content": text}).to_string();
            prop_assert!(pattern.find(&text).is_none() || pattern.sieve(std::iter::empty()).is_match(line.as_bytes()));
        }
    }
}
