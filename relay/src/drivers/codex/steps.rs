//! Codex's steps: from its items when it is headless, and in a pane from its hooks or else its rollout file.

use agent_room_protocol::activity::{PlanState, RawStep, StepKind};
use serde_json::Value;

use crate::{
    drivers::{
        json::{items_at, text_at},
        patch::patch_steps,
        steps::{file_step, plan_step, search_step, step, tool_step, web_search_step},
    },
    machine::Signal,
};

/// Takes a notification of the app-server, about any thread.
pub fn of_notification(method: &str, params: &Value) -> Vec<Signal> {
    match method {
        "item/started" => of_started_item(&params["item"]),
        "item/completed" => Vec::from_iter(of_completed_item(&params["item"])),
        "turn/plan/updated" => vec![plan_step(items_at(params, "/plan"), "/step")],
        _ => Vec::new(),
    }
}

/// Takes an event of `codex exec`.
pub fn of_exec_event(event: &Value) -> Vec<Signal> {
    let item = &event["item"];
    match text_at(event, "/type") {
        "item.started" | "item.updated" if item["type"] == "todo_list" => vec![of_todo_list(item)],
        "item.started" => of_started_item(item),
        "item.completed" => Vec::from_iter(of_completed_item(item)),
        _ => Vec::new(),
    }
}

/// Takes the event of a PreToolUse hook, which also fires for each call that a script of the model's makes.
pub fn of_hook(event: &Value) -> Vec<Signal> {
    let input = &event["tool_input"];
    let command = text_at(input, "/command");
    match text_at(event, "/tool_name") {
        "apply_patch" => patch_steps(command),
        // Codex hands such a command to that tool, and the hook fires again.
        "Bash" if only_applies_patch(command) => Vec::new(),
        "Bash" => vec![step(StepKind::Run, command)],
        "update_plan" => vec![plan_step(items_at(input, "/plan"), "/step")],
        "view_image" => vec![file_step(StepKind::Read, text_at(input, "/path"))],
        "spawn_agent" => vec![step(StepKind::Subagent, text_at(input, "/task_name"))],
        tool => vec![tool_step(tool)],
    }
}

/// Takes an item of the rollout file. Most models call their tools from scripts, and such a call is recorded only
/// once it has ended.
pub fn of_recorded_item(item: &Value) -> Vec<Signal> {
    match text_at(item, "/type") {
        "CommandExecution" => {
            let words = items_at(item, "/command").iter().filter_map(Value::as_str);
            of_command(&shell_words::join(words), items_at(item, "/parsed_cmd"))
        }
        "FileChange" => {
            let paths = item["changes"].as_object().into_iter().flat_map(|changes| changes.keys());
            paths.map(|path| file_step(StepKind::Edit, path)).collect()
        }
        "McpToolCall" => vec![of_mcp_call(item)],
        _ => Vec::new(),
    }
}

fn of_started_item(item: &Value) -> Vec<Signal> {
    match text_at(item, "/type") {
        "command_execution" | "commandExecution" => {
            of_command(text_at(item, "/command"), items_at(item, "/commandActions"))
        }
        "file_change" | "fileChange" => {
            let changes = items_at(item, "/changes").iter();
            changes.map(|change| file_step(StepKind::Edit, text_at(change, "/path"))).collect()
        }
        "mcp_tool_call" | "mcpToolCall" => vec![of_mcp_call(item)],
        "imageView" => vec![file_step(StepKind::Read, text_at(item, "/path"))],
        _ => Vec::new(),
    }
}

fn of_mcp_call(item: &Value) -> Signal {
    tool_step(&format!("{}__{}", text_at(item, "/server"), text_at(item, "/tool")))
}

/// A web search has no query until it has ended.
fn of_completed_item(item: &Value) -> Option<Signal> {
    match text_at(item, "/type") {
        "web_search" | "webSearch" => Some(web_search_step(text_at(item, "/query"))),
        "subAgentActivity" if item["kind"] == "started" => Some(step(StepKind::Subagent, text_at(item, "/agentPath"))),
        _ => None,
    }
}

/// Codex reads and searches with shell commands. Its `actions` say whether a command does no more than that.
fn of_command(command: &str, actions: &[Value]) -> Vec<Signal> {
    let looks: Option<Vec<Signal>> = actions.iter().map(of_looking_action).collect();
    match looks {
        Some(looks) if !looks.is_empty() => looks,
        _ => vec![step(StepKind::Run, &without_shell(command))],
    }
}

fn of_looking_action(action: &Value) -> Option<Signal> {
    match text_at(action, "/type") {
        "read" => Some(file_step(StepKind::Read, action["path"].as_str()?)),
        "search" => Some(search_step(action["query"].as_str()?, text_at(action, "/path"))),
        _ => None,
    }
}

/// The script in `/bin/bash -lc 'SCRIPT'`.
fn without_shell(command: &str) -> String {
    match shell_words::split(command).as_deref() {
        Ok([_shell, flag, script]) if flag == "-lc" || flag == "-c" => script.clone(),
        _ => command.into(),
    }
}

/// Whether the command is `apply_patch` with a here-document, and nothing more.
fn only_applies_patch(command: &str) -> bool {
    command.starts_with("apply_patch <<") && command.trim_end().lines().nth_back(1) == Some("*** End Patch")
}

/// `codex exec` says only whether an item is done.
fn of_todo_list(list: &Value) -> Signal {
    let items = items_at(list, "/items").iter().map(|item| {
        (text_at(item, "/text"), if item["completed"] == true { PlanState::Done } else { PlanState::Pending })
    });
    Signal::Step(RawStep::plan(items))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::drivers::steps::shown;

    #[test]
    fn a_patch_is_an_edit_of_each_file_and_none_of_its_text_is_shown() {
        let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n+private\n*** Delete File: c\n*** End Patch";
        let steps =
            |tool, command: &str| shown(of_hook(&json!({"tool_name": tool, "tool_input": {"command": command}})));
        assert_eq!(steps("apply_patch", patch), ["edit a", "edit b", "edit c"]);
        assert!(steps("Bash", &format!("apply_patch <<'EOF'\n{patch}\nEOF")).is_empty());
        assert!(steps("Bash", &format!("apply_patch <<'EOF'\n{patch}\nEOF\nrm d"))[0].ends_with("rm d"));
        assert_eq!(steps("mcp__other__apply_patch", patch), ["use other.apply_patch"]);
    }

    #[test]
    fn a_command_is_a_read_only_if_all_of_it_is() {
        let actions = [json!({"type": "read", "path": "a"}), json!({"type": "unknown"})];
        assert_eq!(shown(of_command("/bin/bash -lc 'cat a'", &actions[..1])), ["read a"]);
        assert_eq!(shown(of_command("/bin/bash -lc 'cat a; rm b'", &actions)), ["run cat a; rm b"]);
        assert_eq!(shown(of_command("/bin/bash -lc 'cat a'", &[])), ["run cat a"]);
    }
}
