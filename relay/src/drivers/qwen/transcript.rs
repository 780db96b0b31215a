//! What only Qwen Code's record of a conversation says: that a message has joined a turn, and what came of a
//! `/compress`.

use agent_room_protocol::Reason;
use serde_json::Value;

use crate::{
    drivers::json::{items_at, text_at},
    machine::Outcome,
};

/// The `compressionStatus` of a conversation that has been replaced by its summary.
const COMPRESSED: u64 = 1;

/// The text of a message, or of the news of a job, that the model has been given in the middle of a turn.
pub fn joined_message(record: &Value) -> Option<String> {
    let has_joined = matches!(text_at(record, "/subtype"), "mid_turn_user_message" | "notification");
    has_joined.then(|| items_at(record, "/message/parts").iter().map(|part| text_at(part, "/text")).collect())
}

pub fn compaction_outcome(record: &Value) -> Option<Outcome> {
    let command = &record["systemPayload"];
    if command["phase"] != "result" || !text_at(command, "/rawCommand").starts_with("/compress") {
        return None;
    }
    let item = items_at(command, "/outputHistoryItems").last()?;
    if item["compression"]["compressionStatus"] == COMPRESSED {
        return Some(Outcome::Passed);
    }
    let why = item["text"].as_str().unwrap_or("it has made no summary that is shorter than the conversation");
    Some(Outcome::Failed(Reason::CommandFailed, Some(why.into())))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_compaction_counts_only_if_the_summary_was_taken() {
        let outcome = |command: &str, item: Value| {
            let result = json!({"phase": "result", "rawCommand": command, "outputHistoryItems": [item]});
            compaction_outcome(&json!({ "systemPayload": result })).map(|outcome| outcome.failure())
        };
        let status = |status: u64| json!({"compression": {"compressionStatus": status}});
        assert_eq!(outcome("/compress keep it", status(1)), Some(None));
        assert_eq!(outcome("/compress", status(2)), Some(Some(Reason::CommandFailed)));
        assert_eq!(outcome("/compress", json!({"text": "it failed"})), Some(Some(Reason::CommandFailed)));
        assert_eq!(outcome("/stats", json!({})), None);
    }
}
