//! The placeholders in a step's prompt, such as `{input}`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Its first group is the `{word}` inside a literal `{{word}}`, and its second the word of a placeholder `{word}`.
/// Any other brace stands for itself.
static BRACED_WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{(\{[\w.-]+\})\}|\{([\w.-]+)\}").unwrap());

/// The placeholders whose names no step can have.
pub(super) const BUILT_IN: [(&str, Placeholder); 4] = [
    ("input", Placeholder::Input),
    ("feedback", Placeholder::Feedback),
    ("round", Placeholder::Round),
    ("diff", Placeholder::Diff),
];

#[derive(PartialEq)]
pub(super) enum Placeholder {
    /// The human's request.
    Input,
    /// The answers that last sent the flow back, until their gate is passed.
    Feedback,
    /// The round of the innermost loop.
    Round,
    /// What the task's runs have changed.
    Diff,
    /// The latest answers of the step with that name.
    AnswersOf(String),
}

impl Placeholder {
    /// The placeholder that `word` names, in any case.
    pub fn named(word: &str) -> Self {
        let word = word.to_lowercase();
        match BUILT_IN.into_iter().find(|(name, _)| *name == word) {
            Some((_, built_in)) => built_in,
            None => Self::AnswersOf(word),
        }
    }

    pub fn is_in(&self, prompt: &str) -> bool {
        words_in(prompt).any(|word| Self::named(word) == *self)
    }
}

/// The words of the placeholders in `prompt`, as they were typed.
pub(super) fn words_in(prompt: &str) -> impl Iterator<Item = &str> {
    BRACED_WORD.captures_iter(prompt).filter_map(|found| found.get(2)).map(|word| word.as_str())
}

/// Replaces each placeholder with its text. That text is not searched for placeholders again.
pub(super) fn fill(prompt: &str, text_of: impl Fn(Placeholder) -> String) -> String {
    let filled = BRACED_WORD.replace_all(prompt, |found: &Captures<'_>| match found.get(2) {
        Some(word) => text_of(Placeholder::named(word.as_str())),
        None => found[1].to_owned(),
    });
    filled.into_owned()
}
