//! Reading Copilot CLI's permission requests.

use serde_json::Value;

use crate::{
    drivers::json::{items_at, text_at},
    permissions::{Call, Change, Edit, Effect},
};

/// `event` is the data of a `permission.requested`.
pub fn read_request(event: &Value) -> Call {
    let request = &event["permissionRequest"];
    let mut call = match text_at(request, "/kind") {
        "shell" => Call::command(text_at(request, "/fullCommandText"), request["resolvedWorkingDirectory"].as_str()),
        "write" => read_write(request).unwrap_or_else(|| read_other(request)),
        "mcp" => Call::tool(text_at(request, "/toolName"), &request["args"]),
        _ => read_other(request),
    };
    if event["promptRequest"]["kind"] == "path" {
        let paths: Vec<&str> = items_at(event, "/promptRequest/paths").iter().filter_map(Value::as_str).collect();
        call.notes.push(format!("It reaches outside its folder: {}.", paths.join(", ")));
    }
    call.notes.extend(request["warning"].as_str().map(|warning| format!("Copilot CLI warns: {warning}")));
    let leaves_sandbox = request["requestSandboxBypass"] == true || request["requestSandboxPermissive"] == true;
    if leaves_sandbox {
        call.notes.push("It runs outside the limits of Copilot CLI's sandbox.".into());
    }
    call.is_for_human = leaves_sandbox || request["managedApprovalRequired"] == true || request["kind"] == "hook";
    call
}

/// It is `None` if the request does not say what becomes of each file.
fn read_write(request: &Value) -> Option<Call> {
    let edits = match items_at(request, "/fileEdits") {
        [] => {
            let content = request["newFileContents"].as_str()?;
            vec![Edit::new(text_at(request, "/fileName"), Change::Write(content.into()))]
        }
        edits => edits.iter().map(read_edit).collect::<Option<_>>()?,
    };
    Some(Call::new(Effect::Edit(edits)))
}

fn read_edit(edit: &Value) -> Option<Edit> {
    let old_path = edit["before"]["path"].as_str();
    let Some(new_path) = edit["after"]["path"].as_str() else { return Some(Edit::new(old_path?, Change::Delete)) };
    let change = Change::Write(edit["after"]["content"].as_str()?.into());
    Some(match old_path {
        Some(old_path) if old_path != new_path => {
            Edit { move_to: Some(new_path.into()), ..Edit::new(old_path, change) }
        }
        _ => Edit::new(new_path, change),
    })
}

fn read_other(request: &Value) -> Call {
    let mut input = request.as_object().cloned().unwrap_or_default();
    input.retain(|name, _| !["kind", "toolCallId", "canOfferSessionApproval"].contains(&name.as_str()));
    Call::tool(text_at(request, "/kind"), &input.into())
}
