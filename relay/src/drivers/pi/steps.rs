//! Pi's steps.

use agent_room_protocol::activity::StepKind;
use serde_json::Value;

use crate::{
    drivers::{
        json::text_at,
        steps::{file_step, search_step, step, tool_step},
    },
    machine::Signal,
};

pub fn step_of(tool: &str, input: &Value) -> Signal {
    let path = text_at(input, "/path");
    match tool {
        "read" => file_step(StepKind::Read, path),
        "ls" => file_step(StepKind::Read, if path.is_empty() { "." } else { path }),
        "write" | "edit" => file_step(StepKind::Edit, path),
        "bash" => step(StepKind::Run, text_at(input, "/command")),
        "grep" | "find" => search_step(text_at(input, "/pattern"), path),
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
            ("read", json!({"path": "a.rs"}), "read a.rs"),
            ("ls", json!({}), "read ."),
            ("write", json!({"path": "b", "content": "private"}), "edit b"),
            ("grep", json!({"pattern": "fn main", "path": "src"}), "search fn main in src"),
            ("mcp__db__query", json!({"sql": "private"}), "use db.query"),
        ] {
            assert_eq!(shown([step_of(tool, &input)]), [expected]);
        }
    }
}
