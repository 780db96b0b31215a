//! The permission requests of Claude Code in a pane.
//!
//! Each request has a PermissionRequest hook of its own, which waits for the room's answer. Claude Code shows its
//! dialogs meanwhile, one after another, and the first answer to each wins.

use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{calls::read_call, events::denial};
use crate::{drivers::json::text_at, permissions::PendingPermission};

/// These tools come as a permission request, but their dialog is a question with many answers.
const QUESTION_TOOLS: [&str; 2] = ["AskUserQuestion", "ExitPlanMode"];

#[derive(Default)]
pub struct PermissionHooks {
    /// How many requests there have been, which gives the next one its number.
    requests_made: u64,
    /// Oldest first.
    waiting: Vec<WaitingHook>,
    /// The events of the requests that the room has allowed, and whose tools have yet to start.
    allowed: Vec<Value>,
}

struct WaitingHook {
    permission: PendingPermission,
    event: Value,
    reply: oneshot::Sender<Value>,
    dialog_has_shown: bool,
}

impl PermissionHooks {
    /// Forgets the requests of a process that has ended. The count is kept, because no two may share a number.
    pub fn for_next_process(&self) -> Self {
        Self { requests_made: self.requests_made, ..Self::default() }
    }

    pub fn add(&mut self, event: &Value, reply: oneshot::Sender<Value>) {
        let tool = text_at(event, "/tool_name");
        if QUESTION_TOOLS.contains(&tool) {
            return;
        }
        self.requests_made += 1;
        let call = read_call(tool, &event["tool_input"], event["cwd"].as_str());
        let permission = PendingPermission::new(self.requests_made, call);
        self.waiting.push(WaitingHook { permission, event: event.clone(), reply, dialog_has_shown: false });
    }

    /// Takes the module's report that a tool starts. If its request is still waiting, the human said Yes in the pane.
    pub fn on_tool_run(&mut self, run: &Value) {
        if let Some(index) = self.allowed.iter().position(|event| is_request_for(event, run)) {
            self.allowed.remove(index);
        } else if let Some(index) = self.waiting.iter().position(|hook| is_request_for(&hook.event, run)) {
            self.waiting.remove(index);
        }
    }

    /// Returns the requests that still wait. Claude Code kills a hook at an Esc in the pane, but leaves it running
    /// after a Yes. So a request is also over once the dialogs have come and gone.
    pub fn observe(&mut self, dialog_is_open: bool) -> Vec<PendingPermission> {
        self.waiting.retain(|hook| !hook.reply.is_closed() && (dialog_is_open || !hook.dialog_has_shown));
        if self.waiting.is_empty() {
            self.allowed.clear();
        }
        for hook in &mut self.waiting {
            hook.dialog_has_shown = dialog_is_open;
        }
        self.waiting.iter().map(|hook| hook.permission.clone()).collect()
    }

    /// Returns whether the hook of that request got the answer.
    pub fn answer(&mut self, number: u64, allow: bool) -> bool {
        let Some(index) = self.waiting.iter().position(|hook| hook.permission.number == number) else {
            return false;
        };
        let hook = self.waiting.remove(index);
        if allow {
            self.allowed.push(hook.event);
        }
        let decision = if allow { json!({"behavior": "allow"}) } else { denial() };
        let reply = json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}});
        hook.reply.send(reply).is_ok()
    }
}

/// The hook's event has no id for its call, so a call is known by its tool and its input.
fn is_request_for(event: &Value, run: &Value) -> bool {
    let mut input = event["tool_input"].as_object().into_iter().flatten();
    event["tool_name"] == run["tool"] && input.all(|(name, value)| run[name] == *value)
}
