//! What is particular to Copilot CLI as an ACP agent.

use std::{collections::HashMap, ffi::OsString, path::Path};

use agent_client_protocol_schema::v1::{Meta, ToolCall, ToolCallId, ToolKind};
use agent_room_protocol::PermissionLevel;
use anyhow::Result;
use serde_json::{Value, json};

use super::launch;
use crate::{
    drivers::{
        acp::{self, Quirks},
        json::text_at,
        patch::read_patch,
        setup::Setup,
    },
    permissions::{Call, Edit, Effect},
};

/// Copilot CLI's own events, which it sends besides the protocol's updates if it is asked to.
const EVENTS: [&str; 9] = [
    "assistant.idle",
    "assistant.message_delta",
    "assistant.turn_start",
    "assistant.usage",
    "session.compaction_complete",
    "session.error",
    "subagent.completed",
    "subagent.failed",
    "subagent.started",
];

#[derive(Default)]
pub struct CopilotQuirks {
    level: Option<PermissionLevel>,
    /// The edits of each call to `apply_patch`. It makes a request for each file, which hides a rename or a deletion.
    patches: HashMap<ToolCallId, Vec<Edit>>,
}

impl Quirks for CopilotQuirks {
    fn launch(&mut self, setup: &Setup, user_argv: &[OsString]) -> Result<Vec<OsString>> {
        self.level = setup.permissions;
        launch::headless_argv(setup, user_argv)
    }

    fn extra_environment(&self) -> Vec<(&'static str, String)> {
        launch::level_variables(self.level)
    }

    fn client_meta(&self) -> Option<Meta> {
        Some(Meta::from_iter([("github.com/copilot".into(), json!({ "events": EVENTS }))]))
    }

    /// Copilot CLI refuses a server that it would have to start.
    fn takes_mcp_servers(&self) -> bool {
        false
    }

    fn on_tool_call(&mut self, call: &ToolCall) {
        if let Some(Value::String(patch)) = &call.raw_input
            && let Some(edits) = read_patch(patch, Path::new(""))
        {
            self.patches.insert(call.tool_call_id.clone(), edits);
        }
    }

    fn read_call(&self, call: &ToolCall) -> Call {
        let mut call = call.clone();
        let input = call.raw_input.get_or_insert_default();
        if let Some(edit) =
            self.patches.get(&call.tool_call_id).and_then(|edits| edit_of(text_at(input, "/fileName"), edits))
        {
            return Call::new(Effect::Edit(vec![edit.clone()]));
        }
        // This is the command again, in its parts.
        if let (ToolKind::Execute, Some(fields)) = (call.kind, input.as_object_mut()) {
            fields.remove("commands");
        }
        acp::read_call(&call)
    }
}

/// A request has the absolute path that the file will have, and a patch may have a relative one.
fn edit_of<'a>(file: &str, edits: &'a [Edit]) -> Option<&'a Edit> {
    let is_for_file = |edit: &&Edit| {
        std::path::absolute(edit.move_to.as_ref().unwrap_or(&edit.path)).is_ok_and(|path| path == Path::new(file))
    };
    let mut found = edits.iter().filter(is_for_file);
    found.next().filter(|_| found.next().is_none())
}
