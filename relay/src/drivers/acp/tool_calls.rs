//! Following an ACP agent's tool calls, and answering its requests for permission to make them.

use std::collections::HashMap;

use agent_client_protocol_schema::v1::{
    PermissionOptionId, PermissionOptionKind, RequestPermissionOutcome, RequestPermissionResponse,
    SelectedPermissionOutcome, ToolCall, ToolCallId, ToolCallStatus, ToolCallUpdate, ToolKind,
};
use agent_room_protocol::text;
use serde_json::{Value, json};

use super::{calls::own_name, messages, quirks::Quirks};
use crate::{drivers::stream::TurnState, permissions::Call};

/// The room shows a tool call's title as the tool's name, cut to this many characters.
const MAX_TITLE_CHARS: usize = 40;
/// The name that `tool_name` gives to the room's tool for posting.
pub const SEND_MESSAGE: &str = "agent_room__send_message";

/// Our answers to a permission request. None of them makes a lasting choice.
#[derive(Clone, Copy)]
pub enum Choice {
    AllowOnce,
    RejectOnce,
    Cancel,
}

/// The tool calls that have not ended, by id. An update has only the fields that have changed, and the call in a
/// permission request is such an update.
#[derive(Default)]
pub struct ToolCalls(HashMap<ToolCallId, ToolCall>);

impl ToolCalls {
    pub fn start(&mut self, call: ToolCall) {
        self.0.remove(&call.tool_call_id);
        let has_ended = matches!(call.status, ToolCallStatus::Completed | ToolCallStatus::Failed);
        if !has_ended && !call.tool_call_id.0.is_empty() {
            self.0.insert(call.tool_call_id.clone(), call);
        }
    }

    /// Returns all that is known of the call.
    pub fn merge(&mut self, update: ToolCallUpdate) -> ToolCall {
        let mut call = self.0.remove(&update.tool_call_id).unwrap_or_else(|| ToolCall::new(update.tool_call_id, ""));
        call.update(update.fields);
        call.meta.get_or_insert_default().extend(update.meta.unwrap_or_default());
        self.start(call.clone());
        call
    }
}

/// If the call has changed while a request for it is open, the human is asked afresh.
pub fn update_open_request(call: &ToolCall, quirks: &dyn Quirks, turn: &mut TurnState) {
    let id = &*call.tool_call_id.0;
    if let Some(index) = turn.permissions.iter().position(|open| open.request["params"]["toolCall"]["toolCallId"] == id)
    {
        turn.update_permission(index, read_request(&turn.permissions[index].request, call, quirks));
    }
}

/// The name that the room knows the call's tool by.
pub fn tool_name(call: &ToolCall) -> String {
    // Most agents give no name, and have it in the id or the title.
    let labels = [&call.tool_call_id.0, own_name(call).unwrap_or_default(), &call.title].concat();
    if call.kind != ToolKind::Execute && labels.contains("agent_room") && labels.contains("send_message") {
        return SEND_MESSAGE.into();
    }
    text::one_line(own_name(call).unwrap_or(&call.title), MAX_TITLE_CHARS)
}

/// `call` is all that is known of the call that `request` is for.
pub fn read_request(request: &Value, call: &ToolCall, quirks: &dyn Quirks) -> Call {
    let mut call = quirks.read_call(call);
    if option_of_kind(request, PermissionOptionKind::AllowOnce).is_none() {
        call.cannot_allow = Some("the agent offers no way to allow it only once");
    }
    call
}

/// The response to a permission request. If the agent offers no option for that choice, the request is cancelled.
pub fn permission_response(request: &Value, choice: Choice) -> Value {
    let option = match choice {
        Choice::AllowOnce => option_of_kind(request, PermissionOptionKind::AllowOnce),
        Choice::RejectOnce => option_of_kind(request, PermissionOptionKind::RejectOnce),
        Choice::Cancel => None,
    };
    let outcome = match option {
        Some(option) => RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option)),
        None => RequestPermissionOutcome::Cancelled,
    };
    json!({"jsonrpc": "2.0", "id": request["id"], "result": RequestPermissionResponse::new(outcome)})
}

fn option_of_kind(request: &Value, kind: PermissionOptionKind) -> Option<PermissionOptionId> {
    let options = messages::permission_request(&request["params"]).ok()?.options;
    options.into_iter().find(|option| option.kind == kind).map(|option| option.option_id)
}

#[cfg(test)]
mod tests {
    use agent_room_protocol::permissions::Permission;

    use super::*;
    use crate::{drivers::acp::quirks::AnyAgent, permissions::PendingPermission};

    fn request(call: &Value) -> Value {
        json!({"id": 1, "params": {"toolCall": call, "options": [{"kind": "allow_once", "optionId": "yes"}]}})
    }

    fn update_in(request: &Value) -> ToolCallUpdate {
        messages::permission_request(&request["params"]).unwrap().tool_call
    }

    /// What is shown of a request for the last of `updates`.
    fn shown(updates: &[Value]) -> Permission {
        let mut calls = ToolCalls::default();
        let mut call = ToolCall::new("", "");
        for update in updates {
            call = calls.merge(update_in(&request(update)));
        }
        PendingPermission::new(1, read_request(&request(&json!({})), &call, &AnyAgent)).shown.as_ref().clone()
    }

    fn running(command: &str) -> Value {
        json!({"toolCallId": "a", "kind": "execute", "title": "Clean up", "rawInput": {"command": command}})
    }

    #[test]
    fn a_request_has_what_earlier_updates_said_of_its_call() {
        let permission = shown(&[running("rm -rf build"), json!({"toolCallId": "a", "title": null})]);
        assert_eq!((permission.action.summary(), permission.cannot_allow), ("run: rm -rf build".into(), None));
        assert!(shown(&[running("rm -rf build"), json!({"toolCallId": "b"})]).cannot_allow.is_some());
    }

    #[test]
    fn a_diff_with_no_new_text_is_shown_with_the_others() {
        let diffs =
            json!([{"type": "diff", "path": "/x/kept", "newText": "a"}, {"type": "diff", "path": "/x/emptied"}]);
        let permission = shown(&[json!({"toolCallId": "a", "kind": "edit", "content": diffs})]);
        assert!(permission.action.summary().contains("/x/emptied"), "{permission:?}");
    }

    #[test]
    fn a_tool_is_named_as_qwen_code_names_it() {
        let call = json!({"toolCallId": "a", "rawInput": {"url": "x"}, "_meta": {"toolName": "web_fetch"}});
        assert_eq!(shown(&[call]).action.summary(), r#"use web_fetch: {"url":"x"}"#);
    }

    #[test]
    fn a_call_that_changes_while_its_request_is_open_is_asked_for_afresh() {
        let mut calls = ToolCalls::default();
        let mut turn = TurnState::default();
        let asking = request(&running("ls"));
        let call = calls.merge(update_in(&asking));
        turn.ask_permission(read_request(&asking, &call, &AnyAgent), asking);
        let call = calls.merge(update_in(&request(&json!({"toolCallId": "a", "status": "pending"}))));
        update_open_request(&call, &AnyAgent, &mut turn);
        assert_eq!(turn.permissions[0].pending.number, 1);
        update_open_request(&calls.merge(update_in(&request(&running("rm x")))), &AnyAgent, &mut turn);
        let pending = &turn.permissions[0].pending;
        assert_eq!((pending.number, pending.shown.action.summary()), (2, "run: rm x".into()));
    }
}
