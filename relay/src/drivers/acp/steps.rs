//! An ACP agent's steps.

use std::collections::HashSet;

use agent_client_protocol_schema::v1::{Plan, PlanEntryStatus, ToolCall, ToolCallId, ToolCallStatus, ToolKind};
use agent_room_protocol::activity::{PlanState, RawStep, StepKind};

use super::calls::{command_of, diffs, input_of, own_name};
use crate::{
    drivers::steps::{file_step, step},
    machine::Signal,
};

/// Gives each tool call of a turn its steps once, although it may come as a call, as updates and as a request.
#[derive(Default)]
pub struct StepReader {
    reported_ids: HashSet<ToolCallId>,
}

impl StepReader {
    /// `call` is all that is known of the call so far.
    pub fn on_call(&mut self, call: &ToolCall) -> Vec<Signal> {
        // Some agents announce a call while the model is still writing its input.
        let awaits_input = call.status == ToolCallStatus::Pending
            && input_of(call).as_object().is_some_and(|input| input.is_empty())
            && paths_of(call).is_empty();
        if awaits_input {
            return Vec::new();
        }
        let is_new = call.tool_call_id.0.is_empty() || self.reported_ids.insert(call.tool_call_id.clone());
        if is_new { steps_of(call) } else { Vec::new() }
    }
}

pub fn of_plan(plan: &Plan) -> Signal {
    Signal::Step(RawStep::plan(plan.entries.iter().map(|entry| (entry.content.as_str(), plan_state(&entry.status)))))
}

fn plan_state(status: &PlanEntryStatus) -> PlanState {
    match status {
        PlanEntryStatus::Completed => PlanState::Done,
        PlanEntryStatus::InProgress => PlanState::Active,
        _ => PlanState::Pending,
    }
}

fn steps_of(call: &ToolCall) -> Vec<Signal> {
    let title = call.title.as_str();
    let kind = match call.kind {
        ToolKind::Execute => return vec![step(StepKind::Run, &command_of(call))],
        ToolKind::Search => return vec![step(StepKind::Search, title)],
        ToolKind::Fetch => return vec![step(StepKind::Fetch, input_of(call)["url"].as_str().unwrap_or(title))],
        ToolKind::Read => StepKind::Read,
        ToolKind::Edit | ToolKind::Delete | ToolKind::Move => StepKind::Edit,
        // Gemini CLI (0.72.0) puts a tool's input into the title, in brackets after the name.
        _ => return vec![step(StepKind::Tool, own_name(call).or(title.split('(').next()).unwrap_or_default())],
    };
    match &paths_of(call)[..] {
        [] => vec![step(kind, title)],
        paths => paths.iter().map(|path| file_step(kind, path)).collect(),
    }
}

fn paths_of(call: &ToolCall) -> Vec<&str> {
    if call.locations.is_empty() {
        diffs(call).filter_map(|diff| diff.path.to_str()).collect()
    } else {
        call.locations.iter().filter_map(|location| location.path.to_str()).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::drivers::steps::shown;

    fn tool_call(fields: Value) -> ToolCall {
        let mut call = ToolCall::new("a", "");
        call.update(serde_json::from_value(fields).unwrap());
        call
    }

    #[test]
    fn a_call_is_one_step_once_its_input_is_known() {
        let mut reader = StepReader::default();
        let call = |status, input| tool_call(json!({"kind": "execute", "status": status, "rawInput": input}));
        assert_eq!(reader.on_call(&call("pending", json!({}))), []);
        assert_eq!(shown(reader.on_call(&call("in_progress", json!({"command": "make"})))), ["run make"]);
        assert_eq!(reader.on_call(&call("completed", json!({"command": "make"}))), []);
    }

    #[test]
    fn a_file_is_named_by_its_location_or_its_diff_or_else_by_the_title() {
        for (call, expected) in [
            (json!({"kind": "read", "title": "Reading", "locations": [{"path": "/x/a"}]}), "read /x/a"),
            (json!({"kind": "edit", "content": [{"type": "diff", "path": "/x/b", "newText": "private"}]}), "edit /x/b"),
            (json!({"kind": "delete", "title": "old files"}), "edit old files"),
        ] {
            assert_eq!(shown(steps_of(&tool_call(call))), [expected]);
        }
    }
}
