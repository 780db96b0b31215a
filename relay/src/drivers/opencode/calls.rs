//! What a call to one of OpenCode's tools would do.

use std::path::Path;

use serde_json::{Value, json};

use crate::{
    drivers::{
        json::{items_at, text_at},
        patch::read_patch,
    },
    permissions::{Call, Change, Edit, Effect, Replacement},
};

pub struct ToolCall {
    pub tool: String,
    pub input: Value,
}

impl ToolCall {
    /// Whether any request for the call shows the command or the edit itself.
    pub fn is_shown_whole(&self) -> bool {
        !matches!(self.read().effect, Effect::Tool { .. })
    }

    fn read(&self) -> Call {
        let input = &self.input;
        let path = text_at(input, "/filePath");
        let (call, known): (Call, &[&str]) = match self.tool.as_str() {
            "bash" => {
                let call = Call::command(text_at(input, "/command"), input["workdir"].as_str());
                (call, &["command", "workdir", "description", "timeout"])
            }
            "write" => (edit(path, Change::Write(text_at(input, "/content").into())), &["filePath", "content"]),
            "edit" => {
                let replacement = Replacement {
                    old: text_at(input, "/oldString").into(),
                    new: text_at(input, "/newString").into(),
                    everywhere: input["replaceAll"] == true,
                };
                (edit(path, Change::rewrite(vec![replacement])), &["filePath", "oldString", "newString", "replaceAll"])
            }
            "apply_patch" => match read_patch(text_at(input, "/patchText"), Path::new("")) {
                Some(edits) => (Call::new(Effect::Edit(edits)), &["patchText"]),
                None => return Call::tool(&self.tool, input),
            },
            other => return Call::tool(other, input),
        };
        call.with_other_fields(input, known)
    }
}

/// `tool_call` is the call that the request names, if it names one.
pub fn read_call(request: &Value, tool_call: Option<&ToolCall>) -> Call {
    let permission = text_at(request, "/permission");
    let patterns: Vec<&str> = items_at(request, "/patterns").iter().filter_map(Value::as_str).collect();
    let Some(tool_call) = tool_call else {
        return Call::tool(permission, &json!({"for": patterns, "details": request["metadata"]}));
    };
    let mut call = tool_call.read();
    let is_for_the_tool = permission == tool_call.tool || (permission == "edit" && tool_call.is_shown_whole());
    if permission == "external_directory" {
        call.notes.push(format!("It reaches outside its project: {}.", patterns.join(", ")));
    } else if !is_for_the_tool {
        call.notes.push(format!("OpenCode asks for the permission {permission}: {}.", patterns.join(", ")));
    }
    call
}

fn edit(path: &str, change: Change) -> Call {
    Call::new(Effect::Edit(vec![Edit::new(path, change)]))
}
