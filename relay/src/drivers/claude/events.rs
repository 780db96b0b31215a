//! The parts of Claude Code's JSON that are the same in its hooks, its transcript and its headless stream.

use agent_room_protocol::{Reason, api::Tokens};
use serde_json::Value;

use crate::{
    drivers::{json::total, permission},
    machine::Outcome,
};

pub const DENIAL: &str = "The user denied this from the room.";

pub fn describe(tool: &str, input: &Value) -> String {
    let field = |name: &str| input[name].as_str().unwrap_or_default();
    let verb = if input["replace_all"] == true { "change every such place in" } else { "change" };
    match tool {
        "Edit" => permission::describe_edit(verb, field("file_path"), field("old_string"), field("new_string")),
        "Write" => permission::describe_edit("write", field("file_path"), "", field("content")),
        tool => permission::describe_tool(tool, input),
    }
}

pub fn failure(code: &str, message: &str) -> Outcome {
    let reason = match code {
        "rate_limit" | "billing_error" => Reason::UsageLimit,
        "authentication_failed" => Reason::NotLoggedIn,
        _ => Reason::ApiError,
    };
    Outcome::Failed(reason, Some(message.into()))
}

pub fn tokens(usage: &Value) -> Option<Tokens> {
    let input = total(usage, &["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"]);
    usage.is_object().then(|| Tokens { input, output: total(usage, &["output_tokens"]) })
}
