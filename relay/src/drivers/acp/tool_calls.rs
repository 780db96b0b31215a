//! Reading an ACP agent's tool calls, and answering its requests for permission to make them.

use agent_room_protocol::text;
use serde_json::{Value, json};

use crate::drivers::{
    json::{items_at, text_at},
    permission,
};

/// The room shows a tool call's title as the tool's name, cut to this many characters.
const MAX_TITLE_CHARS: usize = 40;

/// Our answers to a permission request. None of them makes a lasting choice.
#[derive(Clone, Copy)]
pub enum Choice {
    AllowOnce,
    RejectOnce,
    Cancel,
}

/// The name that the room knows the call's tool by.
pub fn tool_name(call: &Value) -> String {
    // The protocol has no field for a tool's name. Agents put the name in one of these two fields.
    let title = text_at(call, "/title");
    let labels = [text_at(call, "/toolCallId"), title].concat();
    let posts_to_room = call["kind"] != "execute" && labels.contains("agent_room") && labels.contains("send_message");
    if posts_to_room { "agent_room__send_message".into() } else { text::one_line(title, MAX_TITLE_CHARS) }
}

/// Whether the call is certainly to one of the room's own tools, which need no permission.
///
/// Only Gemini CLI (0.72.0) says whose tool it is in a way that a model cannot imitate. The check is here and not in
/// its own file, because a team file can also run Gemini CLI as `cli = "acp"`.
pub fn is_room_tool(call: &Value) -> bool {
    text_at(call, "/_meta/gemini-cli/mcp/server_name") == "agent_room"
}

/// What the call would do, worded to follow "wants to".
pub fn describe(call: &Value) -> String {
    let diffs = items_at(call, "/content").iter().filter(|part| part["type"] == "diff");
    let edits: Vec<String> = diffs.map(describe_diff).collect();
    let title = text_at(call, "/title");
    let input = &call["rawInput"];
    if !edits.is_empty() {
        edits.join("\nand ")
    } else if call["kind"] == "execute" {
        format!("run: {}", input["command"].as_str().unwrap_or(title))
    } else if input.is_null() {
        format!("use: {title}")
    } else {
        format!("use {title}: {input}")
    }
}

fn describe_diff(diff: &Value) -> String {
    permission::describe_edit("change", text_at(diff, "/path"), text_at(diff, "/oldText"), text_at(diff, "/newText"))
}

/// The response to a permission request. If the agent offers no option for that choice, the request is cancelled.
pub fn permission_response(request: &Value, choice: Choice) -> Value {
    let option = match choice {
        Choice::AllowOnce => option_of_kind(request, "allow_once"),
        Choice::RejectOnce => option_of_kind(request, "reject_once"),
        Choice::Cancel => None,
    };
    let outcome = match option {
        Some(option) => json!({"outcome": "selected", "optionId": option["optionId"]}),
        None => json!({"outcome": "cancelled"}),
    };
    json!({"jsonrpc": "2.0", "id": request["id"], "result": {"outcome": outcome}})
}

fn option_of_kind<'a>(request: &'a Value, kind: &str) -> Option<&'a Value> {
    items_at(request, "/params/options").iter().find(|option| option["kind"] == kind)
}
