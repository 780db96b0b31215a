//! Following OpenCode's permission requests.

use std::collections::{HashMap, HashSet};

use agent_room_protocol::{PermissionLevel, Reason};
use serde_json::Value;

use super::{
    api::Request,
    calls::{ToolCall, read_call},
    rules::{AgentRules, UsersRule},
};
use crate::{
    drivers::{json::text_at, stream::TurnState},
    machine::Signal,
    permissions::PendingPermission,
};

const DENIED_BY_RULE: &str = "The user has a rule that denies this tool call.";

#[derive(Default)]
pub struct PermissionRequests {
    rules: AgentRules,
    /// The agent that each session is running.
    agents: HashMap<String, String>,
    /// The tool calls that have started and not ended, by id. A request names its call, and has little of its input.
    calls: HashMap<String, ToolCall>,
    /// Requests that have come before their call.
    early_requests: Vec<Value>,
    /// OpenCode asks twice for a call that leaves its folder. The first request has shown all of the call.
    allowed_calls: HashSet<String>,
}

impl PermissionRequests {
    pub fn set_agents(&mut self, agents: &Value) {
        self.rules = AgentRules::read(agents);
    }

    pub fn on_allowed(&mut self, request: &Value) {
        if self.calls.get(call_id(request)).is_some_and(ToolCall::is_shown_whole) {
            self.allowed_calls.insert(call_id(request).into());
        }
    }

    /// `replies` gets the answers that need no human.
    pub fn on_event(
        &mut self,
        kind: &str,
        properties: &Value,
        level: Option<PermissionLevel>,
        turn: &mut TurnState,
        replies: &mut Vec<Request>,
    ) {
        match kind {
            "message.updated" if properties["info"]["role"] == "assistant" => {
                self.agents.insert(text_at(properties, "/sessionID").into(), text_at(properties, "/info/agent").into());
            }
            "message.part.updated" if properties["part"]["type"] == "tool" => self.on_tool(&properties["part"], turn),
            "permission.asked" => self.early_requests.push(properties.clone()),
            "permission.replied" => {
                self.early_requests.retain(|request| request["id"] != properties["requestID"]);
                turn.permissions.retain(|open| open.request["id"] != properties["requestID"]);
            }
            _ => {}
        }
        let is_complete = |request: &mut Value| request["tool"].is_null() || self.calls.contains_key(call_id(request));
        let complete: Vec<Value> = self.early_requests.extract_if(.., is_complete).collect();
        for request in complete {
            replies.extend(self.answer_or_ask(request, level, turn));
        }
    }

    fn on_tool(&mut self, part: &Value, turn: &mut TurnState) {
        let id = text_at(part, "/callID");
        match text_at(part, "/state/status") {
            "pending" => {}
            "running" => {
                let call = ToolCall { tool: text_at(part, "/tool").into(), input: part["state"]["input"].clone() };
                self.calls.insert(id.into(), call);
            }
            // OpenCode does not say that an abort has ended a call's request.
            _ => {
                self.calls.remove(id);
                self.allowed_calls.remove(id);
                self.early_requests.retain(|request| call_id(request) != id);
                turn.permissions.retain(|open| call_id(&open.request) != id);
            }
        }
    }

    fn answer_or_ask(&self, request: Value, level: Option<PermissionLevel>, turn: &mut TurnState) -> Option<Request> {
        let mut call = read_call(&request, self.calls.get(call_id(&request)));
        let agent = self.agents.get(text_at(&request, "/sessionID")).map_or("", String::as_str);
        let rule = if level.is_some() { self.rules.for_request(agent, &request) } else { UsersRule::None };
        match rule {
            UsersRule::Deny => {
                let refused = PendingPermission::new(0, call).shown.action.headline();
                turn.signals.push(Signal::Caveat(Reason::NotPermitted, Some(refused)));
                return Some(Request::reject(&request, Some(DENIED_BY_RULE)));
            }
            UsersRule::Allow => return Some(Request::allow(&request)),
            UsersRule::None if self.allowed_calls.contains(call_id(&request)) => return Some(Request::allow(&request)),
            UsersRule::None => {}
            UsersRule::Ask => call.is_for_human = true,
        }
        turn.ask_permission(call, request);
        None
    }
}

fn call_id(request: &Value) -> &str {
    text_at(request, "/tool/callID")
}
