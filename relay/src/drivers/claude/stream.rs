//! Headless Claude Code. One process takes all the turns, and reads and writes lines of JSON.

use std::{ffi::OsString, mem};

use agent_room_protocol::{Reason, api::Tokens};
use anyhow::Result;
use serde_json::{Value, json};

use super::{
    events::{api_failure, denial, describe_tool_call, tokens_in},
    launch,
};
use crate::{
    drivers::{
        json::{count_at, items_at, text_at},
        setup::Setup,
        stream::{Stream, TurnState, failure_in},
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
        state: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        launch::headless_argv(setup, user_argv, state.conversation.as_deref())
    }

    fn send_prompt(&mut self, prompt: &Prompt<'_>, state: &mut TurnState) {
        state.send(&json!({
            "type": "user",
            "message": {"role": "user", "content": prompt.render(Reader::EXACT)},
            // Without this field, `@path` in the prompt attaches that file.
            "client_composed": true,
            "isSynthetic": !prompt.is_from_human(),
        }));
    }

    fn on_line(&mut self, line: &str, state: &mut TurnState) {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        match text_at(&event, "/type") {
            // Claude Code sends `init` at the start of every turn.
            "system" if event["subtype"] == "init" => {
                state.conversation = event["session_id"].as_str().map(String::from);
                self.error_code.clear();
                state.begin();
            }
            "assistant" => self.on_assistant_message(&event, state),
            "stream_event" if event["event"]["type"] == "message_delta" => {
                let tokens = Tokens { input: 0, output: count_at(&event, "/event/usage/output_tokens") };
                self.reported_tokens += tokens;
                state.signals.push(Signal::Used(tokens));
            }
            "control_request" => on_control_request(event, state),
            "control_cancel_request" => {
                state.permissions.retain(|permission| permission.request["request_id"] != event["request_id"]);
            }
            "result" => self.on_result(&event, state),
            _ => {}
        }
    }

    fn interrupt(&mut self, state: &mut TurnState) -> bool {
        state.send(&json!({"type": "control_request", "request_id": "interrupt", "request": {"subtype": "interrupt"}}));
        true
    }

    fn answer_permission(&mut self, request: &Value, allow: bool, state: &mut TurnState) {
        let input = &request["request"]["input"];
        let decision = if allow { json!({"behavior": "allow", "updatedInput": input}) } else { denial() };
        let response = json!({"subtype": "success", "request_id": request["request_id"], "response": decision});
        state.send(&json!({"type": "control_response", "response": response}));
    }
}

impl ClaudeStream {
    fn on_assistant_message(&mut self, event: &Value, state: &mut TurnState) {
        self.error_code = text_at(event, "/error").into();
        for block in items_at(event, "/message/content") {
            // Only a tool call has a name.
            if let Some(tool) = block["name"].as_str() {
                state.signals.push(Signal::Tool(tool.into()));
            }
        }
    }

    fn on_result(&mut self, result: &Value, state: &mut TurnState) {
        let reported_tokens = mem::take(&mut self.reported_tokens);
        if let Some(turn_tokens) = tokens_in(&result["usage"]) {
            state.signals.push(Signal::Used(turn_tokens.since(reported_tokens)));
        }
        if let Some(dollars) = result["total_cost_usd"].as_f64() {
            state.signals.push(Signal::Cost(dollars));
        }
        state.end(self.outcome_of(result));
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
            failure_in(result["errors"][0].as_str().unwrap_or(text), Reason::ApiError)
        }
    }
}

/// Claude Code waits for an answer to every control request, so one that we do not know is refused.
fn on_control_request(event: Value, state: &mut TurnState) {
    let request = &event["request"];
    if request["subtype"] == "can_use_tool" {
        let action = describe_tool_call(text_at(request, "/tool_name"), &request["input"]);
        state.ask_permission(&action, event);
    } else {
        let refusal = json!({"subtype": "error", "request_id": event["request_id"], "error": "not supported"});
        state.send(&json!({"type": "control_response", "response": refusal}));
    }
}
