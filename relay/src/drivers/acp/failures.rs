//! What an agent's errors mean.

use std::sync::LazyLock;

use agent_client_protocol_schema::v1::{AuthMethod, Error, ErrorCode};
use agent_room_protocol::Reason;
use regex::Regex;

use crate::{
    drivers::{json::text_at, stream::reason_in},
    machine::Outcome,
};

static HTTP_ERROR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)^Error: [45]\d\d\b").unwrap());

/// The failure for an error that has answered one of our calls.
pub fn failure_of(error: &Error, default: Reason, auth_methods: &[AuthMethod]) -> Outcome {
    let details = error.data.as_ref().map_or("", |data| text_at(data, "/details"));
    let message = format!("{} {} {details}", i32::from(error.code), error.message);
    let message = message.trim_end_matches([':', ' ']);
    let reason = reason_in(message, if error.code == ErrorCode::AuthRequired { Reason::NotLoggedIn } else { default });
    if reason != Reason::NotLoggedIn || auth_methods.is_empty() {
        return Outcome::Failed(reason, Some(message.into()));
    }
    // The ways come first, because a long detail is cut.
    let ways: Vec<&str> = auth_methods.iter().map(|method| method.description().unwrap_or(method.name())).collect();
    Outcome::Failed(reason, Some(format!("{} ({message})", ways.join("; or: "))))
}

/// What is known of a turn that has ended with `end_turn`.
///
/// Copilot CLI 1.0.102 sends an error as text, and ends the turn like any other. Each of its own remarks is one chunk,
/// which starts with the remark's level.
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
