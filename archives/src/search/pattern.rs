//! What to look for, and how to skip nearly every line of a transcript without parsing it.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use regex::{Regex, RegexBuilder, bytes};
use regex_syntax::hir::{Hir, HirKind};

use super::phrase::{self, Spelling};

const MAX_PATTERN_CHARS: usize = 1000;

/// Matches in the JSON of every message and of every task's event.
const ANYTHING_SAID: &str = r#"(?-i:senderId|"change")"#;
/// Matches a character that JSON has as an escape, which is how some programs write all but ASCII.
const UNICODE_ESCAPE: &str = r"(?-i:\\u)";

/// Every kind of pattern ignores case, in any script.
pub struct Pattern {
    /// A text must match all of these.
    terms: Vec<Regex>,
    /// The source of a regex that matches in the JSON of every text that matches. `None` means that none is known.
    in_json: Option<String>,
}

impl Pattern {
    /// These words in this order, whatever white space and markdown stand between them.
    pub fn phrase(text: &str) -> Result<Self> {
        ensure_searchable(text)?;
        Self::of_phrases(&[text])
    }

    /// All of these words, in any order. Words between double quotes are a phrase.
    pub fn any_order(text: &str) -> Result<Self> {
        ensure_searchable(text)?;
        let mut phrases = Vec::new();
        for (index, part) in text.split('"').enumerate() {
            let is_quoted = index % 2 == 1;
            if !is_quoted {
                phrases.extend(part.split_whitespace());
            } else if !part.trim().is_empty() {
                phrases.push(part.trim());
            }
        }
        if phrases.is_empty() { Self::phrase(text) } else { Self::of_phrases(&phrases) }
    }

    pub fn regex(source: &str) -> Result<Self> {
        ensure_searchable(source)?;
        let regex =
            compile(source).context("that is no regular expression; leave --regex out to search for it as text")?;
        let literals = regex_syntax::parse(source).ok().and_then(|syntax| required_literals(&syntax));
        let in_json = literals
            .map(|literals| literals.iter().map(|literal| regex::escape(literal)).collect::<Vec<_>>().join("|"));
        Ok(Self { terms: vec![regex], in_json })
    }

    fn of_phrases(phrases: &[&str]) -> Result<Self> {
        let mut terms = Vec::new();
        for phrase in phrases {
            // Spaces around a phrase ask for a whole word, as in " id ".
            let before = &phrase[..phrase.len() - phrase.trim_ascii_start().len()];
            let after = &phrase[phrase.trim_ascii_end().len()..];
            terms.push(compile(&format!("{before}{}{after}", phrase::source(phrase, Spelling::Text)))?);
        }
        let pieces = phrases.iter().filter_map(|phrase| longest_unescaped_piece(phrase));
        let longest = pieces.map(str::trim_ascii).filter(|piece| !piece.is_empty()).max_by_key(|piece| piece.len());
        Ok(Self { terms, in_json: longest.map(|piece| phrase::source(piece, Spelling::Json)) })
    }

    /// Where the first term matches, if all of them do.
    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        let (first, others) = self.terms.split_first()?;
        let found = first.find(text)?;
        others.iter().all(|term| term.is_match(text)).then(|| found.range())
    }

    /// A regex that matches in every line of JSON whose text could match, or that has one of `attachment_ids`.
    pub(super) fn prefilter(&self, attachment_ids: impl Iterator<Item = String>) -> bytes::Regex {
        if let Some(source) = &self.in_json {
            let mut choices = vec![source.clone()];
            choices.extend(attachment_ids.map(|id| regex::escape(&id)));
            if !source.is_ascii() {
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

fn ensure_searchable(text: &str) -> Result<()> {
    ensure!(!text.trim().is_empty(), "there is nothing to search for");
    ensure!(text.chars().count() <= MAX_PATTERN_CHARS, "a search can have at most {MAX_PATTERN_CHARS} characters");
    Ok(())
}

fn compile(source: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(source).case_insensitive(true).multi_line(true).build()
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
            let pattern = Pattern::regex(&source).unwrap();
            let line = serde_json::json!({"senderId": "", "content": text}).to_string();
            prop_assert!(pattern.find(&text).is_none() || pattern.prefilter(std::iter::empty()).is_match(line.as_bytes()));
        }

        #[test]
        fn a_part_of_a_text_is_always_found_in_it(parts in [r#"[aé界*`_"\\\n\t ]{0,6}"#; 3]) {
            prop_assume!(!parts[1].trim().is_empty());
            let text = parts.concat();
            let line = serde_json::json!({"senderId": "", "content": text}).to_string();
            for pattern in [Pattern::phrase(&parts[1]).unwrap(), Pattern::any_order(&parts[1]).unwrap()] {
                prop_assert!(pattern.find(&text).is_some());
                prop_assert!(pattern.prefilter(std::iter::empty()).is_match(line.as_bytes()));
            }
        }
    }
}
