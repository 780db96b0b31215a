//! Claude Code with no screen: one process for all turns, speaking JSON both ways.

use std::ffi::OsString;

use agent_room_protocol::{Reason, api::Tokens};
use anyhow::Result;
use serde_json::{Value, json};

use super::{
    events::{DENIAL, describe, failure, tokens},
    launch,
};
use crate::{
    drivers::{
        json::{text_at, total},
        setup::Setup,
        stream::{Stream, TurnState, failure_in},
    },
    machine::{Outcome, Signal},
    prompt::{Prompt, Reader},
};

const FLAGS: [&str; 7] = [
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    // So that a long answer is no silence, and its tokens are counted as they come.
    "--include-partial-messages",
    // Without it, whatever needs a permission is refused unasked.
    "--permission-prompt-tool=stdio",
    // Nobody could answer its form.
    "--disallowedTools=AskUserQuestion",
];

#[derive(Default)]
pub struct ClaudeStream {
    /// The code of the API's last error in this turn.
    error: String,
    /// What has been reported of this turn.
    counted: Tokens,
}

impl Stream for ClaudeStream {
    fn launch(
        &mut self,
        setup: &Setup,
        user_argv: &[OsString],
        _: &Prompt<'_>,
        state: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        launch::connected(setup, &FLAGS, user_argv, state.conversation.as_deref())
    }

    fn send_prompt(&mut self, prompt: &Prompt<'_>, state: &mut TurnState) {
        state.send(&json!({
            "type": "user",
            "message": {"role": "user", "content": prompt.render(Reader::EXACT)},
            // Otherwise `@path` attaches that file.
            "client_composed": true,
            "isSynthetic": !prompt.is_from_human(),
        }));
    }

    fn on_line(&mut self, line: &str, state: &mut TurnState) {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        match (text_at(&event, "/type"), text_at(&event, "/subtype"), text_at(&event, "/request/subtype")) {
            ("system", "init", _) => {
                state.conversation = event["session_id"].as_str().map(Into::into);
                self.error.clear();
                state.begin();
            }
            ("assistant", ..) => {
                text_at(&event, "/error").clone_into(&mut self.error);
                let calls = event["message"]["content"].as_array().into_iter().flatten();
                state.signals.extend(calls.filter_map(|block| Some(Signal::Tool(block["name"].as_str()?.into()))));
            }
            ("stream_event", ..) if event["event"]["type"] == "message_delta" => {
                let used = Tokens { input: 0, output: total(&event["event"]["usage"], &["output_tokens"]) };
                self.counted += used;
                state.signals.push(Signal::Used(used));
            }
            ("control_request", _, "can_use_tool") => state
                .ask_permission(&describe(text_at(&event, "/request/tool_name"), &event["request"]["input"]), event),
            ("control_request", ..) => {
                let refusal = json!({"subtype": "error", "request_id": event["request_id"], "error": "not supported"});
                state.send(&json!({"type": "control_response", "response": refusal}));
            }
            ("control_cancel_request", ..) => {
                state.permissions.retain(|open| open.request["request_id"] != event["request_id"]);
            }
            ("result", ..) => {
                let counted = std::mem::take(&mut self.counted);
                state.signals.extend(tokens(&event["usage"]).map(|total| Signal::Used(total.since(counted))));
                state.signals.extend(event["total_cost_usd"].as_f64().map(Signal::Cost));
                state.end(self.outcome(&event));
            }
            _ => {}
        }
    }

    fn interrupt(&mut self, state: &mut TurnState) -> bool {
        state.send(&json!({"type": "control_request", "request_id": "interrupt", "request": {"subtype": "interrupt"}}));
        true
    }

    fn answer_permission(&mut self, request: &Value, allow: bool, state: &mut TurnState) {
        let decision = match allow {
            true => json!({"behavior": "allow", "updatedInput": request["request"]["input"]}),
            false => json!({"behavior": "deny", "message": DENIAL, "interrupt": true}),
        };
        let response = json!({"subtype": "success", "request_id": request["request_id"], "response": decision});
        state.send(&json!({"type": "control_response", "response": response}));
    }
}

impl ClaudeStream {
    fn outcome(&self, result: &Value) -> Outcome {
        let words = text_at(result, "/result");
        match () {
            () if text_at(result, "/terminal_reason").starts_with("aborted") => {
                Outcome::Failed(Reason::Interrupted, None)
            }
            () if result["is_error"] != true => Outcome::Answer(words.into()),
            () if !self.error.is_empty() => failure(&self.error, words),
            () => failure_in(result["errors"][0].as_str().unwrap_or(words), Reason::ApiError),
        }
    }
}
