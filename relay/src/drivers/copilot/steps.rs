//! Copilot CLI's steps.

use agent_room_protocol::activity::StepKind;
use serde_json::Value;

use crate::{
    drivers::{
        json::text_at,
        patch::patch_steps,
        steps::{file_step, search_step, step, tool_step, web_search_step},
    },
    machine::Signal,
};

/// `call` is the data of a `tool.execution_start`.
pub fn steps_of(call: &Value) -> Vec<Signal> {
    let input = &call["arguments"];
    if let (Some(server), Some(tool)) = (call["mcpServerName"].as_str(), call["mcpToolName"].as_str()) {
        return vec![tool_step(&format!("{server}__{tool}"))];
    }
    vec![match text_at(call, "/toolName") {
        "bash" => step(StepKind::Run, text_at(input, "/command")),
        "view" => file_step(StepKind::Read, text_at(input, "/path")),
        "create" | "edit" => file_step(StepKind::Edit, text_at(input, "/path")),
        "apply_patch" => return patch_steps(input.as_str().unwrap_or(text_at(input, "/input"))),
        "grep" | "rg" | "glob" => search_step(text_at(input, "/pattern"), text_at(input, "/paths")),
        "web_search" => web_search_step(text_at(input, "/query")),
        "web_fetch" => step(StepKind::Fetch, text_at(input, "/url")),
        "task" => step(StepKind::Subagent, text_at(input, "/description")),
        other => tool_step(other),
    }]
}
