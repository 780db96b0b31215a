//! Headless Claude Code. One process takes all the turns, and reads and writes lines of JSON.

use std::{ffi::OsString, mem};

use agent_room_protocol::{Reason, api::Tokens};
use anyhow::Result;
use serde_json::{Value, json};

use super::{
    calls::read_call,
    events::{api_failure, denial, tokens_in},
    launch,
};
use crate::{
    drivers::{
        json::{count_at, items_at, text_at},
        setup::Setup,
        stream::{Stream, TurnState, failure_from_message},
    },
    machine::{Outcome, Signal},
    prompt::{Prompt, Reader},
};

#[derive(Default)]
pub struct ClaudeStream {
    /// The error code on the model's latest message in this turn. It is empty if that message was no error.
    error_code: String,
    /// The tokens of this turn that have been reported so far.
    reported_tokens: Tokens,
}

impl Stream for ClaudeStream {
    fn launch(
        &mut self,
        setup: &Setup,
        user_argv: &[OsString],
        _prompt: &Prompt<'_>,
        turn: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        launch::headless_argv(setup, user_argv, turn.conversation.as_deref())
    }

    fn send_prompt(&mut self, prompt: &Prompt<'_>, turn: &mut TurnState) {
        turn.send(&json!({
            "type": "user",
            "message": {"role": "user", "content": prompt.render(Reader::EXACT)},
            // Without this field, `@path` in the prompt attaches that file.
            "client_composed": true,
            "isSynthetic": !prompt.is_from_human(),
        }));
    }

    fn on_line(&mut self, line: &str, turn: &mut TurnState) {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        match text_at(&event, "/type") {
            // Claude Code sends `init` at the start of every turn.
            "system" if event["subtype"] == "init" => {
                turn.conversation = event["session_id"].as_str().map(String::from);
                self.error_code.clear();
                turn.begin();
            }
            "assistant" => self.on_assistant_message(&event, turn),
            "stream_event" if event["event"]["type"] == "message_delta" => {
                let tokens = Tokens { input: 0, output: count_at(&event, "/event/usage/output_tokens") };
                self.reported_tokens += tokens;
                turn.signals.push(Signal::Used(tokens));
            }
            "control_request" => on_control_request(event, turn),
            "control_cancel_request" => {
                turn.permissions.retain(|permission| permission.request["request_id"] != event["request_id"]);
            }
            "result" => self.on_result(&event, turn),
            _ => {}
        }
    }

    fn interrupt(&mut self, turn: &mut TurnState) -> bool {
        turn.send(&json!({"type": "control_request", "request_id": "interrupt", "request": {"subtype": "interrupt"}}));
        true
    }

    fn answer_permission(&mut self, request: &Value, allow: bool, turn: &mut TurnState) {
        let input = &request["request"]["input"];
        let decision = if allow { json!({"behavior": "allow", "updatedInput": input}) } else { denial() };
        let response = json!({"subtype": "success", "request_id": request["request_id"], "response": decision});
        turn.send(&json!({"type": "control_response", "response": response}));
    }
}

impl ClaudeStream {
    fn on_assistant_message(&mut self, event: &Value, turn: &mut TurnState) {
        self.error_code = text_at(event, "/error").into();
        for block in items_at(event, "/message/content") {
            // Only a tool call has a name.
            if let Some(tool) = block["name"].as_str() {
                turn.signals.push(Signal::Tool(tool.into()));
            }
        }
    }

    fn on_result(&mut self, result: &Value, turn: &mut TurnState) {
        let reported_tokens = mem::take(&mut self.reported_tokens);
        if let Some(turn_tokens) = tokens_in(&result["usage"]) {
            turn.signals.push(Signal::Used(turn_tokens.since(reported_tokens)));
        }
        if let Some(dollars) = result["total_cost_usd"].as_f64() {
            turn.signals.push(Signal::Cost(dollars));
        }
        turn.end(self.outcome_of(result));
    }

    fn outcome_of(&self, result: &Value) -> Outcome {
        let text = text_at(result, "/result");
        if text_at(result, "/terminal_reason").starts_with("aborted") {
            Outcome::Failed(Reason::Interrupted, None)
        } else if result["is_error"] != true {
            Outcome::Answer(text.into())
        } else if !self.error_code.is_empty() {
            api_failure(&self.error_code, text)
        } else {
            failure_from_message(result["errors"][0].as_str().unwrap_or(text), Reason::ApiError)
        }
    }
}

/// Claude Code waits for an answer to every control request, so one that we do not know is refused.
fn on_control_request(event: Value, turn: &mut TurnState) {
    let request = &event["request"];
    if request["subtype"] == "can_use_tool" {
        let call = read_call(text_at(request, "/tool_name"), &request["input"], None);
        turn.ask_permission(call, event);
    } else {
        let refusal = json!({"subtype": "error", "request_id": event["request_id"], "error": "not supported"});
        turn.send(&json!({"type": "control_response", "response": refusal}));
    }
}
