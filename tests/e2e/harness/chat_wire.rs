//! The chat-completions API, which several CLIs speak. Each is set up to ask for a model of its own name.

use agent_room_protocol::ids::random_hex;
use serde_json::{Value, json};

use super::Step;

const CLIENTS: [&str; 5] = ["opencode", "pi", "copilot", "qwen", "model"];

pub fn client_of(request: &Value) -> &'static str {
    CLIENTS.into_iter().find(|name| request["model"] == *name).unwrap_or("model")
}

/// Each CLI puts a prefix of its own before the names of the room's tools, and may have a tool of the same name.
fn offered_name<'a>(room_tool: &'a str, request: &'a Value) -> &'a str {
    let tools = request["tools"].as_array().into_iter().flatten();
    let mut names = tools.filter_map(|tool| tool["function"]["name"].as_str());
    names.find(|name| name.contains("agent_room") && name.ends_with(room_tool)).unwrap_or(room_tool)
}

fn tool_call(index: usize, step: Step, request: &Value) -> Value {
    let (name, input) = match step {
        Step::Room(tool, input) => (offered_name(tool, request), input),
        Step::Shell(command) => {
            let name = if client_of(request) == "qwen" { "run_shell_command" } else { "bash" };
            (name, json!({"command": command, "description": "a test"}))
        }
        Step::Tool(name, input) => (name, input),
        other => panic!("{other:?} is no tool call"),
    };
    let function = json!({"name": name, "arguments": input.to_string()});
    json!({"index": index, "id": format!("call_{}", random_hex(8)), "type": "function", "function": function})
}

pub fn events(step: Step, request: &Value) -> Vec<Value> {
    // Qwen Code keeps a summary only if that has fewer tokens than the conversation.
    let usual_input = if client_of(request) == "qwen" { request.to_string().len() / 4 } else { 100 };
    let (step, input) = if let Step::FillContext(step) = step { (*step, 990_000) } else { (step, usual_input) };
    let (delta, finish_reason) = match step {
        Step::Say(text) => (json!({ "content": text }), "stop"),
        Step::Stop(text, "refusal") => (json!({ "content": text }), "content_filter"),
        Step::Stop(text, _) => (json!({ "content": text }), "length"),
        Step::Together(steps) => {
            let calls: Vec<Value> =
                steps.into_iter().enumerate().map(|(index, step)| tool_call(index, step, request)).collect();
            (json!({ "tool_calls": calls }), "tool_calls")
        }
        step => (json!({"tool_calls": [tool_call(0, step, request)]}), "tool_calls"),
    };
    let id = random_hex(8);
    let mut last = chunk(&id, request, json!({}), Some(finish_reason));
    last["usage"] = json!({"prompt_tokens": input, "completion_tokens": 10, "total_tokens": input + 10});
    vec![chunk(&id, request, json!({"role": "assistant"}), None), chunk(&id, request, delta, None), last]
}

fn chunk(id: &str, request: &Value, delta: Value, finish_reason: Option<&str>) -> Value {
    let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
    json!({"id": id, "object": "chat.completion.chunk", "created": 1, "model": request["model"], "choices": [choice]})
}
