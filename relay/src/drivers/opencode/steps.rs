//! OpenCode's steps.

use agent_room_protocol::activity::StepKind;
use serde_json::Value;

use crate::{
    drivers::{
        json::{items_at, text_at},
        patch::patch_steps,
        steps::{file_step, plan_step, search_step, step, tool_step, web_search_step},
    },
    machine::Signal,
};

pub fn steps_of(tool: &str, input: &Value) -> Vec<Signal> {
    vec![match tool {
        "bash" => step(StepKind::Run, text_at(input, "/command")),
        "read" => file_step(StepKind::Read, text_at(input, "/filePath")),
        "write" | "edit" => file_step(StepKind::Edit, text_at(input, "/filePath")),
        "apply_patch" => return patch_steps(text_at(input, "/patchText")),
        "grep" | "glob" => search_step(text_at(input, "/pattern"), text_at(input, "/path")),
        "websearch" => web_search_step(text_at(input, "/query")),
        "webfetch" => step(StepKind::Fetch, text_at(input, "/url")),
        "task" => step(StepKind::Subagent, text_at(input, "/description")),
        "todowrite" => plan_step(items_at(input, "/todos"), "/content"),
        other => tool_step(&other.replace("agent_room_", "agent_room__")),
    }]
}
