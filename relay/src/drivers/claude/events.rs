//! The parts of Claude Code's JSON that are the same in its hooks, its transcript and its headless stream.

use agent_room_protocol::{Reason, api::Tokens};
use serde_json::{Value, json};

use crate::{
    drivers::json::{count_at, text_at},
    machine::Outcome,
};

/// What Claude Code says that it is doing, in its session file and to its plugin modules.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Status {
    #[default]
    Unreported,
    Idle,
    Busy,
    /// A permission request, a question or a menu waits for the human.
    Waiting,
    /// A status that we do not know. It counts as none of the three above.
    Other,
}

impl Status {
    /// Reads the `status` field of a session file or of a module's report.
    pub fn of(record: &Value) -> Self {
        match text_at(record, "/status") {
            "" => Self::Unreported,
            "idle" => Self::Idle,
            "busy" => Self::Busy,
            "waiting" => Self::Waiting,
            _ => Self::Other,
        }
    }
}

/// The answer to a permission request that refuses it and ends the turn.
pub fn denial() -> Value {
    json!({"behavior": "deny", "message": "The user denied this from the room.", "interrupt": true})
}

/// `code` is Claude Code's own name for the API's error.
pub fn api_failure(code: &str, message: &str) -> Outcome {
    let reason = match code {
        "rate_limit" | "billing_error" => Reason::UsageLimit,
        "authentication_failed" => Reason::NotLoggedIn,
        _ => Reason::ApiError,
    };
    Outcome::Failed(reason, Some(message.into()))
}

/// The tokens in a `usage` record, if there is such a record. Cached input counts as input.
pub fn tokens_in(usage: &Value) -> Option<Tokens> {
    if !usage.is_object() {
        return None;
    }
    let input = count_at(usage, "/input_tokens")
        + count_at(usage, "/cache_read_input_tokens")
        + count_at(usage, "/cache_creation_input_tokens");
    Some(Tokens { input, output: count_at(usage, "/output_tokens") })
}
