//! Putting a reply together from the chunks of its stream.

use agent_room_protocol::{Reason, Tokens, Usage, ids};
use serde_json::{Value, json};

use super::reasoning;
use crate::job::Failure;

/// The values of `finish_reason` with which a model has ended by itself.
const GOOD_ENDINGS: [&str; 7] =
    ["stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence"];

#[derive(Default)]
pub struct Reply {
    text: String,
    pub calls: Vec<ToolCall>,
    pub usage: Option<Usage>,
    /// DeepSeek and OpenRouter want these two back with the results of the calls.
    reasoning_content: String,
    reasoning_details: Vec<Value>,
    refusal: String,
    finish_reason: Option<String>,
    /// The server has said that nothing more follows.
    pub(super) is_done: bool,
    /// What has ended the stream too early.
    pub(super) break_off: Option<Failure>,
}

#[derive(Debug, Default, PartialEq)]
pub struct ToolCall {
    index: Option<u64>,
    pub id: String,
    pub name: String,
    /// JSON, if the model has made no mistake.
    pub arguments: String,
    /// Gemini signs each call here, and wants the signature back.
    extra_content: Option<Value>,
}

impl Reply {
    /// Takes a chunk of a stream, or the whole response of a server that does not stream.
    pub(super) fn add_chunk(&mut self, chunk: &Value) {
        if let usage @ Value::Object(_) = &chunk["usage"] {
            let input = usage["prompt_tokens"].as_u64().unwrap_or(0);
            let output = usage["completion_tokens"].as_u64().unwrap_or(0);
            let cost = usage["cost"].as_f64().filter(|cost| *cost >= 0.0);
            self.usage = Some(Usage { tokens: Tokens { input, output }, cost });
        }
        let choice = &chunk["choices"][0];
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            self.finish_reason = Some(reason.to_lowercase());
        }
        let delta = if choice["delta"].is_object() { &choice["delta"] } else { &choice["message"] };
        self.text += text_of(&delta["content"]);
        // Mistral's content is a list, whose parts of the type `thinking` have no text of their own.
        self.text.extend(items_of(&delta["content"]).iter().map(|part| text_of(&part["text"])));
        self.refusal += text_of(&delta["refusal"]);
        self.reasoning_content += text_of(&delta["reasoning_content"]);
        self.reasoning_details.extend_from_slice(items_of(&delta["reasoning_details"]));
        for part in items_of(&delta["tool_calls"]) {
            self.add_part_of_call(part);
        }
    }

    /// Some servers give no index, and some give every call the same one. A new id always begins a new call.
    fn add_part_of_call(&mut self, part: &Value) {
        let index = part["index"].as_u64();
        let id = text_of(&part["id"]);
        let known = self.calls.iter().rposition(|call| call.index == index && (id.is_empty() || call.id == id));
        let place = known.unwrap_or(self.calls.len());
        if known.is_none() {
            let id = if id.is_empty() { format!("c{}", ids::random_hex(4)) } else { id.into() };
            self.calls.push(ToolCall { index, id, ..ToolCall::default() });
        }
        let call = &mut self.calls[place];
        if call.name.is_empty() {
            call.name = text_of(&part["function"]["name"]).into();
        }
        match &part["function"]["arguments"] {
            whole @ Value::Object(_) => call.arguments = whole.to_string(),
            piece => call.arguments += text_of(piece),
        }
        if let Some(extra) = part.get("extra_content") {
            call.extra_content = Some(extra.clone());
        }
    }

    /// What the model has said, without its reasoning.
    pub fn answer(&self) -> &str {
        reasoning::answer_in(&self.text)
    }

    pub(super) fn text_bytes(&self) -> usize {
        self.text.len()
    }

    /// Why the reply is not whole. Its calls must then not be made.
    pub fn take_failure(&mut self) -> Option<Failure> {
        let failure = match self.finish_reason.as_deref() {
            _ if self.break_off.is_some() => self.break_off.take()?,
            _ if !self.refusal.is_empty() => Failure::new(Reason::Refused, &self.refusal),
            Some(reason) if GOOD_ENDINGS.contains(&reason) => return None,
            Some("length") => Failure::new(Reason::CutShort, "the reply reached the model's limit on tokens"),
            Some("content_filter") => Failure::new(Reason::Refused, "the server's content filter stopped the reply"),
            Some(reason) => Failure::new(Reason::ApiError, format!("the reply ended with finish_reason {reason:?}")),
            None if self.is_done => return None,
            None => Failure::new(Reason::ApiError, "the stream ended before the reply did"),
        };
        Some(Failure { partial_answer: self.answer().trim().into(), ..failure })
    }

    pub(super) fn has_finish_reason(&self) -> bool {
        self.finish_reason.is_some()
    }

    /// The reply as a message of the next request.
    pub fn as_message(&self) -> Value {
        let calls: Vec<Value> = self.calls.iter().map(ToolCall::as_json).collect();
        let mut message = json!({"role": "assistant", "content": self.answer(), "tool_calls": calls});
        if !self.reasoning_content.is_empty() {
            message["reasoning_content"] = json!(self.reasoning_content);
        }
        if !self.reasoning_details.is_empty() {
            message["reasoning_details"] = json!(self.reasoning_details);
        }
        message
    }
}

impl ToolCall {
    /// A tool that takes nothing is often called with an empty text.
    pub fn parse_arguments(&self) -> Option<Value> {
        let text = if self.arguments.trim().is_empty() { "{}" } else { &self.arguments };
        serde_json::from_str(text).ok().filter(Value::is_object)
    }

    /// Servers refuse a request that repeats arguments which are not JSON.
    fn as_json(&self) -> Value {
        let arguments = self.parse_arguments().unwrap_or(json!({})).to_string();
        let mut call =
            json!({"id": self.id, "type": "function", "function": {"name": self.name, "arguments": arguments}});
        if let Some(extra) = &self.extra_content {
            call["extra_content"] = extra.clone();
        }
        call
    }
}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply_of(deltas: impl IntoIterator<Item = Value>) -> Reply {
        let mut reply = Reply::default();
        for delta in deltas {
            reply.add_chunk(&json!({"choices": [{"delta": delta}]}));
        }
        reply
    }

    #[track_caller]
    fn check_calls(parts: &[Value]) {
        let reply = reply_of(parts.iter().map(|part| json!({ "tool_calls": [part] })));
        let calls: Vec<String> = reply.calls.iter().map(|call| format!("{} {}", call.name, call.arguments)).collect();
        assert_eq!(calls, [r#"one {"a":1}"#, "two {}"]);
        assert_ne!(reply.calls[0].id, reply.calls[1].id);
    }

    #[test]
    fn calls_are_put_together_however_they_are_split() {
        check_calls(&[
            json!({"index": 0, "id": "a", "function": {"name": "one", "arguments": "{\"a\""}}),
            json!({"index": 1, "function": {"name": "two", "arguments": "{}"}}),
            json!({"index": 0, "id": "", "function": {"name": "one", "arguments": ":1}"}}),
        ]);
        for index in [json!(0), Value::Null] {
            check_calls(&[
                json!({"index": index, "id": "a", "function": {"name": "one", "arguments": {"a": 1}}}),
                json!({"index": index, "id": "b", "function": {"name": "two", "arguments": "{}"}}),
            ]);
        }
    }

    #[test]
    fn reasoning_and_signatures_go_back_to_the_server_and_are_no_part_of_the_answer() {
        let reply = reply_of([
            json!({"reasoning_content": "Hm", "reasoning": "Hm", "reasoning_details": [{"data": "d"}]}),
            json!({"content": [{"type": "thinking", "thinking": [{"text": "Hm"}]}, {"type": "text", "text": "Yes"}]}),
            json!({"tool_calls": [{"id": "a", "function": {"name": "who", "arguments": "{"}, "extra_content": 7}]}),
        ]);
        let function = json!({"name": "who", "arguments": "{}"});
        let expected = json!({
            "role": "assistant",
            "content": "Yes",
            "reasoning_content": "Hm",
            "reasoning_details": [{"data": "d"}],
            "tool_calls": [{"id": "a", "type": "function", "function": function, "extra_content": 7}],
        });
        assert_eq!(reply.as_message(), expected);
    }
}
