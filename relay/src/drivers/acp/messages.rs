//! Reading an agent's messages into the protocol's own types.
//!
//! Small agents leave out fields that the protocol requires and that we can do without. Those are filled in first.

use agent_client_protocol_schema::v1::{
    Error, InitializeResponse, PromptResponse, RequestPermissionRequest, SessionNotification,
};
use serde::de::DeserializeOwned;
use serde_json::{Result, Value, json};

use crate::drivers::json::text_at;

pub fn initialize_response(result: &Value) -> Result<InitializeResponse> {
    read(result, &json!({"protocolVersion": 1, "agentInfo": {"version": ""}}))
}

pub fn prompt_response(result: &Value) -> Result<PromptResponse> {
    read(result, &json!({"usage": {"totalTokens": 0, "inputTokens": 0, "outputTokens": 0}}))
}

pub fn error(error: &Value) -> Error {
    read(error, &json!({"code": 0, "message": ""})).unwrap_or_else(|_| Error::new(0, error.to_string()))
}

pub fn session_notification(params: &Value) -> Result<SessionNotification> {
    let update = match text_at(params, "/update/sessionUpdate") {
        "tool_call" => json!({"toolCallId": "", "title": "", "content": tool_content()}),
        "tool_call_update" => json!({"toolCallId": "", "content": tool_content()}),
        "plan" => json!({"entries": [{"priority": "medium", "status": "pending"}]}),
        "usage_update" => json!({"used": 0, "size": 0}),
        _ => json!({"content": {"type": "text"}}),
    };
    read(params, &json!({"sessionId": "", "update": update}))
}

pub fn permission_request(params: &Value) -> Result<RequestPermissionRequest> {
    let call = json!({"toolCallId": "", "content": tool_content()});
    read(params, &json!({"sessionId": "", "toolCall": call, "options": [{"name": ""}]}))
}

/// The protocol's types pass over a diff that has no new text, which would hide it from the human.
fn tool_content() -> Value {
    json!([{"type": "content", "content": {"type": "text"}, "path": "", "newText": ""}])
}

fn read<T: DeserializeOwned>(message: &Value, defaults: &Value) -> Result<T> {
    let mut message = message.clone();
    fill_in(&mut message, defaults);
    serde_json::from_value(message)
}

/// Adds the strings and numbers of `defaults` that `value` lacks. It makes no object or array that is not there. The
/// one item of an array in `defaults` stands for every item.
fn fill_in(value: &mut Value, defaults: &Value) {
    match (value, defaults) {
        (Value::Object(fields), Value::Object(defaults)) => {
            for (name, default) in defaults {
                fill_in(fields.entry(name).or_insert(Value::Null), default);
            }
        }
        (Value::Array(items), Value::Array(defaults)) => {
            for item in items {
                fill_in(item, &defaults[0]);
            }
        }
        (value @ Value::Null, Value::String(_) | Value::Number(_)) => *value = defaults.clone(),
        _ => {}
    }
}
