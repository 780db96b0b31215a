//! What to look for, and how to skip nearly every line of a transcript without parsing it.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use regex::{Regex, RegexBuilder, bytes};
use regex_syntax::hir::{Hir, HirKind};

const MAX_PATTERN_CHARS: usize = 1000;

/// Matches in the JSON of every message and of every task's event.
const ANYTHING_SAID: &str = r#"(?-i:senderId|"change")"#;
/// Matches a character that JSON has as an escape, which is how some programs write all but ASCII.
const UNICODE_ESCAPE: &str = r"(?-i:\\u)";

pub struct Pattern {
    regex: Regex,
    /// Every match holds one of these strings, and JSON stores them as they are. `None` means that none is certain.
    literals: Option<Vec<String>>,
}

impl Pattern {
    /// A pattern that ignores case, in any script.
    pub fn new(text: &str, is_regex: bool) -> Result<Self> {
        ensure!(!text.trim().is_empty(), "there is nothing to search for");
        ensure!(text.chars().count() <= MAX_PATTERN_CHARS, "a search can have at most {MAX_PATTERN_CHARS} characters");
        let source = if is_regex { text.into() } else { regex::escape(text) };
        let regex = RegexBuilder::new(&source)
            .case_insensitive(true)
            .multi_line(true)
            .build()
            .context("that is no regular expression; leave --regex out to search for it as text")?;
        let literals = regex_syntax::parse(&source).ok().and_then(|syntax| required_literals(&syntax));
        Ok(Self { regex, literals })
    }

    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        self.regex.find(text).map(|found| found.range())
    }

    /// A regex that matches in every line of JSON whose text could match, or that has one of `attachment_ids`.
    pub(super) fn prefilter(&self, attachment_ids: impl Iterator<Item = String>) -> bytes::Regex {
        if let Some(literals) = &self.literals {
            let mut choices: Vec<String> = literals.iter().map(|literal| regex::escape(literal)).collect();
            choices.extend(attachment_ids.map(|id| regex::escape(&id)));
            if literals.iter().any(|literal| !literal.is_ascii()) {
                choices.push(UNICODE_ESCAPE.into());
            }
            // Very many choices exceed the size limit of a regex.
            if let Ok(prefilter) = ignoring_case(&choices.join("|")) {
                return prefilter;
            }
        }
        ignoring_case(ANYTHING_SAID).expect("a fixed pattern")
    }
}

fn ignoring_case(source: &str) -> Result<bytes::Regex, regex::Error> {
    bytes::RegexBuilder::new(source).case_insensitive(true).build()
}

/// Strings of which every match of `syntax` holds at least one.
fn required_literals(syntax: &Hir) -> Option<Vec<String>> {
    match syntax.kind() {
        HirKind::Literal(literal) => {
            let piece = longest_unescaped_piece(str::from_utf8(&literal.0).ok()?)?;
            Some(vec![piece.into()])
        }
        HirKind::Capture(group) => required_literals(&group.sub),
        HirKind::Repetition(repetition) if repetition.min > 0 => required_literals(&repetition.sub),
        // Any one part will do, and the one whose shortest literal is longest lets the fewest lines through.
        HirKind::Concat(parts) => {
            parts.iter().filter_map(required_literals).max_by_key(|literals| literals.iter().map(String::len).min())
        }
        HirKind::Alternation(choices) => {
            let mut literals = Vec::new();
            for choice in choices {
                literals.extend(required_literals(choice)?);
            }
            Some(literals)
        }
        _ => None,
    }
}

/// The longest part of `text` that has no character that JSON must escape.
fn longest_unescaped_piece(text: &str) -> Option<&str> {
    let pieces = text.split(|c: char| c.is_control() || matches!(c, '"' | '\\'));
    pieces.filter(|piece| !piece.is_empty()).max_by_key(|piece| piece.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn the_prefilter_never_drops_a_match(
            text in r#"[abAΣςé"\\\n\t ]{0,12}"#,
            source in r#"(a|b|A|σ|É|"|\\\\|\\n|\\s|\.|\^|\$|\||a\*|b\+|\(ab\)\?|\(a\|σ\)){1,4}"#,
        ) {
            let pattern = Pattern::new(&source, true).unwrap();
            let line = serde_json::json!({"senderId": "", "content": text}).to_string();
            prop_assert!(pattern.find(&text).is_none() || pattern.prefilter(std::iter::empty()).is_match(line.as_bytes()));
        }
    }
}
