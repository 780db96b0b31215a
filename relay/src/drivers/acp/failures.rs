//! Telling an error from an answer, for an agent that sends both as text and ends either with `end_turn`.
//!
//! Copilot CLI 1.0.102 does so. Each of its own remarks is one chunk, which starts with the remark's level.

use std::sync::LazyLock;

use regex::Regex;

static HTTP_ERROR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)^Error: [45]\d\d\b").unwrap());

/// What is known of a turn that has ended with `end_turn`.
pub struct Ending<'a> {
    pub is_copilot: bool,
    pub last_chunk: &'a str,
    /// Whether the agent's figures show that its model has written anything in this turn.
    pub has_output_tokens: bool,
    pub has_called_tools: bool,
}

impl Ending<'_> {
    /// A model may start its answer with the same words. Its tokens prove that only if no tool call has used them.
    pub fn is_error(&self) -> bool {
        if self.is_copilot {
            let is_whole_remark = self.last_chunk.strip_prefix("Error: ").is_some_and(|rest| rest.contains(' '));
            is_whole_remark && (self.has_called_tools || !self.has_output_tokens)
        } else {
            HTTP_ERROR.is_match(self.last_chunk) && !self.has_output_tokens
        }
    }
}

/// Whether the chunk is Copilot's remark that it is trying a model call again.
pub fn is_retry_remark(chunk: &str) -> bool {
    chunk.starts_with("Info: ") && chunk.ends_with("Retrying...")
}
