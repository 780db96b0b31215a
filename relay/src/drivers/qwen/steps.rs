//! The steps of Qwen Code in a pane. Headless, they are those of any ACP agent.

use agent_room_protocol::activity::StepKind;
use serde_json::Value;

use crate::{
    drivers::{
        json::{items_at, text_at},
        steps::{file_step, plan_step, search_step, step, tool_step, web_search_step},
    },
    machine::Signal,
};

pub fn step_of(tool: &str, input: &Value) -> Signal {
    match tool {
        "read_file" => file_step(StepKind::Read, text_at(input, "/file_path")),
        "list_directory" => file_step(StepKind::Read, text_at(input, "/path")),
        "write_file" | "edit" => file_step(StepKind::Edit, text_at(input, "/file_path")),
        "notebook_edit" => file_step(StepKind::Edit, text_at(input, "/notebook_path")),
        "run_shell_command" | "monitor" => step(StepKind::Run, text_at(input, "/command")),
        "grep_search" | "glob" => search_step(text_at(input, "/pattern"), text_at(input, "/path")),
        "web_search" => web_search_step(text_at(input, "/query")),
        "web_fetch" => step(StepKind::Fetch, text_at(input, "/url")),
        "agent" => step(StepKind::Subagent, text_at(input, "/description")),
        "todo_write" => plan_step(items_at(input, "/todos"), "/content"),
        // The model calls through this tool any other that it has had to search for.
        "tool_call" => step_of(text_at(input, "/name"), &input["arguments"]),
        _ => tool_step(tool),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::drivers::steps::shown;

    #[test]
    fn each_tool_says_what_it_works_on() {
        for (tool, input, expected) in [
            ("write_file", json!({"file_path": "/b", "content": "private"}), "edit /b"),
            ("agent", json!({"description": "Find it", "prompt": "private"}), "subagent Find it"),
            ("tool_call", json!({"name": "monitor", "arguments": {"command": "make"}}), "run make"),
            ("mcp__db__query", json!({"sql": "private"}), "use db.query"),
        ] {
            assert_eq!(shown([step_of(tool, &input)]), [expected]);
        }
    }
}
