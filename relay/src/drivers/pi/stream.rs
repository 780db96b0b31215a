//! Headless Pi. One process takes all the turns, and speaks Pi's RPC, which is lines of JSON.

use std::ffi::OsString;

use agent_room_protocol::Reason;
use anyhow::Result;
use serde_json::{Value, json};

use super::{
    calls::{self, read_call},
    launch,
    turns::{TurnReader, failure_reason, images_of, user_text},
};
use crate::{
    drivers::{
        agent_command::{CommandLine, Impossible},
        driver::conversation_lost,
        json::{count_at, text_at},
        setup::Setup,
        stream::{Stream, TurnState},
    },
    machine::{Outcome, Signal, Steering},
    permissions::Call,
    prompt::{Prompt, Reader},
};

/// `extension.js` asks about a tool call in a dialog with this title.
const CALL_DIALOG_TITLE: &str = "agent-room: tool call";
const TAKEN_BY_EXTENSION: &str = "an extension has taken the input";

#[derive(Default)]
pub struct PiStream {
    turns: TurnReader,
    /// Whether Pi has put the last correction in the running turn's queue.
    is_correction_queued: bool,
}

impl Stream for PiStream {
    fn launch(
        &mut self,
        setup: &Setup,
        user_argv: &[OsString],
        _prompt: &Prompt<'_>,
        turn: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        turn.send(&json!({"id": "state", "type": "get_state"}));
        launch::argv(setup, &["--mode", "rpc"], user_argv, turn.conversation.as_deref())
    }

    fn send_prompt(&mut self, prompt: &Prompt<'_>, turn: &mut TurnState) {
        if let Some(line) = CommandLine::of(prompt) {
            turn.send(&json!({"id": "compact", "type": "compact", "customInstructions": line.instructions}));
            return turn.begin();
        }
        // An extension of the user's may have started a turn, which the prompt then follows.
        turn.send(&json!({
            "id": "prompt",
            "type": "prompt",
            "message": prompt.render(Reader::EXACT),
            "images": images_of(prompt),
            "streamingBehavior": "followUp",
        }));
    }

    fn steering(&self) -> Steering {
        Steering::Native
    }

    /// Unlike the command `steer`, a prompt starts a turn of its own if the running one has just ended.
    fn steer(&mut self, correction: &Prompt<'_>, turn: &mut TurnState) {
        self.is_correction_queued = false;
        let message = correction.render(Reader::EXACT);
        turn.send(&json!({"id": "correction", "type": "prompt", "message": message, "streamingBehavior": "steer"}));
    }

    fn on_line(&mut self, line: &str, turn: &mut TurnState) {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        self.turns.on_event(&event, turn);
        if let Some(text) = user_text(&event) {
            turn.confirm_correction(&text);
        }
        match text_at(&event, "/type") {
            "response" => self.on_response(&event, turn),
            "extension_ui_request" => on_dialog(event, turn),
            "agent_start" => turn.in_turn = true,
            "agent_settled" => {
                // After an abort the correction is still in the queue, from where it would join the next prompt.
                if self.is_correction_queued && turn.correction_tag.is_some() {
                    turn.send(&json!({"type": "clear_queue"}));
                    turn.refuse_correction();
                }
                turn.end(self.turns.finish(event["aborted"] == true));
            }
            _ => {}
        }
    }

    /// Until Pi has taken the prompt, it has no turn to abort.
    fn interrupt(&mut self, turn: &mut TurnState) -> bool {
        turn.send(&json!({"type": "abort"}));
        turn.tag.is_empty()
    }

    fn can_compact(&self, _instructions: &str) -> Result<(), Impossible> {
        Ok(())
    }

    fn answer_permission(&mut self, request: &Value, allow: bool, turn: &mut TurnState) {
        if request["method"] == "confirm" {
            turn.send(&json!({"type": "extension_ui_response", "id": request["id"], "confirmed": allow}));
        } else {
            send_decision(request, &calls::answer(allow), turn);
        }
    }

    fn refuse_permission(&mut self, request: &Value, why: &str, turn: &mut TurnState) {
        send_decision(request, &calls::refusal(why), turn);
    }
}

impl PiStream {
    fn on_response(&mut self, response: &Value, turn: &mut TurnState) {
        let error = response["error"].as_str();
        match (text_at(response, "/id"), text_at(response, "/data/disposition"), error) {
            ("state", _, None) => {
                // Pi makes a new session with the id that it was given if it has no such session.
                if turn.conversation.is_some() && count_at(response, "/data/messageCount") == 0 {
                    turn.signals.push(conversation_lost());
                }
                turn.conversation = Some(text_at(response, "/data/sessionId").into());
            }
            ("prompt", "handled", _) => turn.end(Outcome::Failed(Reason::Blocked, Some(TAKEN_BY_EXTENSION.into()))),
            ("prompt", _, None) => turn.begin(),
            ("prompt", _, Some(error)) => turn.end(Outcome::Failed(failure_reason(error), Some(error.into()))),
            ("correction", "queued", _) => self.is_correction_queued = true,
            ("correction", "started", _) => {}
            ("correction", ..) => {
                let why = error.unwrap_or(TAKEN_BY_EXTENSION).into();
                turn.signals.extend(turn.correction_tag.take().map(|prompt| Signal::Blocked { prompt, why }));
            }
            ("compact", _, None) => turn.end(Outcome::Passed),
            ("compact", _, Some(error)) => turn.end(Outcome::Failed(Reason::CommandFailed, Some(error.into()))),
            _ => {}
        }
    }
}

/// The user's own extensions can open dialogs too, and Pi waits for an answer to each.
fn on_dialog(request: Value, turn: &mut TurnState) {
    let title = text_at(&request, "/title");
    match text_at(&request, "/method") {
        "input" if title == CALL_DIALOG_TITLE => {
            let call = serde_json::from_str(text_at(&request, "/placeholder")).unwrap_or_default();
            turn.ask_permission(read_call(&call), request);
        }
        "confirm" => {
            let call = Call { is_for_human: true, ..Call::tool(title, &request["message"]) };
            turn.ask_permission(call, request);
        }
        "input" | "select" | "editor" => {
            turn.notice_once(format!("has no pane, so an extension's question was cancelled: {title}"));
            turn.send(&json!({"type": "extension_ui_response", "id": request["id"], "cancelled": true}));
        }
        _ => {}
    }
}

fn send_decision(request: &Value, decision: &Value, turn: &mut TurnState) {
    turn.send(&json!({"type": "extension_ui_response", "id": request["id"], "value": decision.to_string()}));
}
