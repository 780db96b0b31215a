//! The model APIs, as far as the CLIs need them.

use agent_room_protocol::ids::random_hex;
use serde_json::{Value, json};

use super::{Step, chat_wire};

#[derive(Clone, Copy)]
pub enum Dialect {
    Claude,
    Codex,
    Gemini,
    /// With the name of the client.
    Chat(&'static str),
}

impl Dialect {
    pub fn cli(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Chat(client) => client,
        }
    }

    /// The text since the model last spoke, and whether it ends a tool call. A CLI's own chores, such as asking for
    /// a title, give `None`.
    pub fn news(self, body: &Value) -> Option<(String, bool)> {
        let (items, is_chore) = match self {
            Self::Claude => (&body["messages"], body["tools"].as_array().is_none_or(Vec::is_empty)),
            Self::Codex => (&body["input"], body["text"].get("format").is_some()),
            Self::Gemini => (&body["contents"], body["tools"].is_null()),
            Self::Chat("model") => (&body["messages"], false),
            Self::Chat(_) => (&body["messages"], body["tools"].as_array().is_none_or(Vec::is_empty)),
        };
        let is_models = |item: &Value| {
            item["role"] == "assistant"
                || item["role"] == "model"
                || item["type"] == "function_call"
                || item["type"] == "custom_tool_call"
        };
        let new = items.as_array().filter(|_| !is_chore)?.rsplit(is_models).next()?;
        let mut text = String::new();
        new.iter().for_each(|item| prose(item, &mut text));
        let is_result = |item: &Value| {
            item["type"] == "function_call_output"
                || item["role"] == "tool"
                || item["type"] == "custom_tool_call_output"
                || item["content"][0]["type"] == "tool_result"
                || item["parts"][0]["functionResponse"].is_object()
        };
        Some((text, new.iter().any(is_result)))
    }

    /// Declared in full, and not only named for the model to search for.
    pub fn offers_room_tools(self, body: &Value) -> bool {
        let tools = if let Self::Codex = self { &body["input"][0] } else { &body["tools"] };
        tools.to_string().contains("Post a message to the chat room")
    }

    /// Puts the calls of every step into the response that the first would have by itself.
    fn events_of_several(self, steps: Vec<Step>, request: &Value) -> Vec<Value> {
        let frame = self.events(steps[0].clone(), request);
        let calls = if let Self::Claude = self { 1..4 } else { 1..2 };
        let mut events = frame[..calls.start].to_vec();
        for (index, step) in steps.into_iter().enumerate() {
            for mut event in self.events(step, request).drain(calls.clone()) {
                if let Some(block_index) = event.get_mut("index") {
                    *block_index = index.into();
                }
                events.push(event);
            }
        }
        events.extend_from_slice(&frame[calls.end..]);
        events
    }

    pub fn events(self, step: Step, request: &Value) -> Vec<Value> {
        match self {
            Self::Chat(_) => chat_wire::events(step, request),
            _ => self.events_of_own_api(step, request),
        }
    }

    fn events_of_own_api(self, step: Step, request: &Value) -> Vec<Value> {
        if let Step::Together(steps) = step {
            return self.events_of_several(steps, request);
        }
        let id = random_hex(8);
        let (step, input) = if let Step::FillContext(step) = step { (*step, 990_000) } else { (step, 100) };
        let usage = json!({"input_tokens": input, "output_tokens": 10, "total_tokens": input + 10});
        let (step, early_stop) =
            if let Step::Stop(text, why) = step { (Step::Say(text), Some(why)) } else { (step, None) };
        match self {
            Self::Claude => {
                let call = |name: &str, input: Value| {
                    let block = json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}});
                    (block, json!({"type": "input_json_delta", "partial_json": input.to_string()}), "tool_use")
                };
                let (block, delta, stop) = match step {
                    Step::Room(tool, input) => call(&format!("mcp__agent_room__{tool}"), input),
                    Step::Shell(command) => call("Bash", json!({ "command": command })),
                    Step::Tool(name, input) => call(name, input),
                    Step::Say(text) => {
                        (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
                    }
                    other => panic!("{other:?} is no response"),
                };
                let message = json!({"id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage});
                vec![
                    json!({"type": "message_start", "message": message}),
                    json!({"type": "content_block_start", "index": 0, "content_block": block}),
                    json!({"type": "content_block_delta", "index": 0, "delta": delta}),
                    json!({"type": "content_block_stop", "index": 0}),
                    json!({"type": "message_delta", "delta": {"stop_reason": early_stop.unwrap_or(stop)}, "usage": {"output_tokens": 10}}),
                    json!({"type": "message_stop"}),
                ]
            }
            Self::Chat(_) => unreachable!("chat_wire makes those events"),
            Self::Gemini => {
                let call = |name: &str, args: Value| json!({"functionCall": {"name": name, "args": args}});
                let part = match step {
                    Step::Room(tool, input) => call(&format!("mcp_agent_room_{tool}"), input),
                    Step::Shell(command) => call("run_shell_command", json!({ "command": command })),
                    Step::Tool(name, input) => call(name, input),
                    Step::Say(text) => json!({ "text": text }),
                    other => panic!("{other:?} is no response"),
                };
                let candidate = json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
                let usage = json!({"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110});
                vec![json!({}), json!({"candidates": [candidate], "usageMetadata": usage})]
            }
            Self::Codex => {
                let call = |namespace: Option<&str>, name: &str, input: Value| json!({"type": "function_call", "call_id": format!("call_{id}"), "namespace": namespace, "name": name, "arguments": input.to_string()});
                let item = match step {
                    Step::Room(tool, input) => call(Some("mcp__agent_room"), tool, input),
                    Step::Shell(command) => call(
                        None,
                        "exec_command",
                        json!({"cmd": command, "sandbox_permissions": "require_escalated", "justification": "a test"}),
                    ),
                    Step::Tool(name, input) => match name.split_once('.') {
                        Some((namespace, name)) => call(Some(namespace), name, input),
                        None => call(None, name, input),
                    },
                    Step::Script(script) => {
                        json!({"type": "custom_tool_call", "call_id": format!("call_{id}"), "name": "exec", "input": script})
                    }
                    Step::Say(text) => {
                        json!({"type": "message", "role": "assistant", "id": format!("msg_{id}"), "content": [{"type": "output_text", "text": text}]})
                    }
                    other => panic!("{other:?} is no response"),
                };
                let mut response = json!({"id": format!("resp_{id}"), "usage": usage});
                let mut end = "response.completed";
                if let Some(why) = early_stop {
                    let reason = if why == "refusal" { "content_filter" } else { "max_output_tokens" };
                    response["incomplete_details"] = json!({ "reason": reason });
                    end = "response.incomplete";
                }
                vec![
                    json!({"type": "response.created", "response": {"id": format!("resp_{id}")}}),
                    json!({"type": "response.output_item.done", "item": item}),
                    json!({"type": end, "response": response}),
                ]
            }
        }
    }
}

fn prose(value: &Value, text: &mut String) {
    match value {
        Value::String(words) => text.extend([words, "\n"]),
        Value::Array(items) => items.iter().for_each(|item| prose(item, text)),
        Value::Object(fields) => {
            ["content", "encrypted_content", "text", "output", "parts", "functionResponse", "response", "error"]
                .iter()
                .filter_map(|key| fields.get(*key))
                .for_each(|inner| prose(inner, text))
        }
        _ => {}
    }
}
