//! One of the sessions in a pane, and the calls that its extension makes for us.

use agent_room_protocol::{PermissionLevel, Reason};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::turns::TurnReader;
use crate::{
    drivers::{
        command_queue::CommandQueue,
        json::text_at,
        stream::{TurnState, failure_from_message},
    },
    machine::{Outcome, Signal},
    permissions::{LevelAnswer, READ_ONLY_REFUSAL},
    prompt::{Prompt, Reader},
};

/// What a call is for. Its reply carries this back.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Purpose {
    Prompt,
    Steer,
    Compact,
    Clear,
    SetLevel,
    /// The events say what has come of the call.
    Other,
}

#[derive(Default)]
pub struct Session {
    pub turn: TurnState,
    pub reader: TurnReader,
    pub calls: CommandQueue,
    pub is_compacting: bool,
    /// A `/clear` has worked once another session takes this one's place.
    pub is_clearing: bool,
    pub command_outcome: Option<Outcome>,
}

impl Session {
    fn call(&mut self, purpose: Purpose, method: &str, params: &Value) {
        let needs_screen = matches!(purpose, Purpose::Prompt | Purpose::Compact | Purpose::Clear);
        self.calls.push(json!({"purpose": purpose, "method": method, "params": params, "needsScreen": needs_screen}));
    }

    /// The user's settings, or an earlier run of the session, can have put it in a mode that allows everything.
    pub fn hold_to(&mut self, level: Option<PermissionLevel>) {
        if level.is_some_and(|level| level != PermissionLevel::All) {
            self.call(Purpose::SetLevel, "permissions.setMode", &json!({"mode": "manual"}));
        }
    }

    pub fn submit(&mut self, prompt: &Prompt<'_>) {
        let mut attachments = Vec::new();
        for image in prompt.images() {
            let blob = image.base64().map(|data| json!({"type": "blob", "data": data, "mimeType": image.media_type}));
            attachments.extend(blob);
        }
        self.turn.tag = prompt.tag.into();
        self.turn.in_turn = true;
        let params = json!({"prompt": prompt.render(Reader::EXACT), "attachments": attachments});
        self.call(Purpose::Prompt, "send", &params);
    }

    pub fn steer(&mut self, correction: &Prompt<'_>) {
        self.turn.correction_tag = Some(correction.tag.into());
        self.call(Purpose::Steer, "send", &json!({"prompt": correction.render(Reader::EXACT), "mode": "immediate"}));
    }

    pub fn abort(&mut self) {
        let method = if self.is_compacting { "history.abortManualCompaction" } else { "abort" };
        self.call(Purpose::Other, method, &json!({}));
    }

    pub fn compact(&mut self, instructions: &str) {
        self.is_compacting = true;
        let params = if instructions.is_empty() { json!({}) } else { json!({ "customInstructions": instructions }) };
        self.call(Purpose::Compact, "history.compact", &params);
    }

    pub fn clear(&mut self) {
        self.is_clearing = true;
        self.call(Purpose::Clear, "commands.enqueue", &json!({"command": "/clear"}));
    }

    /// With no feedback for the model, a rejection ends the turn.
    pub fn answer(&mut self, request_id: &Value, allow: bool, feedback: Option<&str>) {
        let mut result = json!({"kind": if allow { "approve-once" } else { "reject" }});
        if let Some(feedback) = feedback {
            result["feedback"] = feedback.into();
        }
        let params = json!({"requestId": request_id, "result": result});
        self.call(Purpose::Other, "permissions.handlePendingPermissionRequest", &params);
    }

    pub fn on_event(&mut self, event: &Value, level: Option<PermissionLevel>) {
        self.reader.on_event(event, &mut self.turn);
        for (open, answer) in self.turn.take_settled(level) {
            match answer {
                LevelAnswer::Allow => self.answer(&open.request, true, None),
                LevelAnswer::Refuse => self.answer(&open.request, false, Some(READ_ONLY_REFUSAL)),
            }
        }
    }

    pub fn on_reply(&mut self, reply: &Value) {
        let Ok(purpose) = Purpose::deserialize(&reply["purpose"]) else { return };
        let failure = reply["error"].as_str().map(|error| failure_from_message(error, Reason::ApiError));
        match (purpose, failure) {
            (Purpose::Prompt, Some(failure)) if !self.turn.tag.is_empty() => {
                self.turn.begin();
                self.turn.end(failure);
            }
            (Purpose::Steer, Some(_)) => self.turn.refuse_correction(),
            (Purpose::Compact, failure) => {
                self.is_compacting = false;
                let has_worked = reply["result"]["success"] == true;
                let outcome = if has_worked { Outcome::Passed } else { Outcome::Empty(String::new()) };
                self.command_outcome = Some(failure.unwrap_or(outcome));
            }
            (Purpose::Clear, Some(failure)) => {
                self.is_clearing = false;
                self.command_outcome = Some(failure);
            }
            (Purpose::SetLevel, Some(_)) => {
                let why = text_at(reply, "/error");
                self.turn.notice_once(format!("could not be made to ask for permissions: {why}"));
            }
            _ => {}
        }
    }

    /// Our prompt or command has not gone in, because the session is no longer on screen.
    pub fn give_back(&mut self) {
        self.turn.tag.clear();
        self.turn.in_turn = self.reader.is_running;
        self.is_compacting = false;
        self.is_clearing = false;
        self.turn.signals.push(Signal::Refused);
    }

    /// The session has been closed, and its extension with it.
    pub fn on_closed(&mut self) {
        self.turn.refuse_correction();
        if self.reader.is_running {
            self.turn.end(Outcome::Failed(Reason::Interrupted, None));
        }
        self.reader = TurnReader::default();
        self.calls = CommandQueue::default();
        if !self.turn.tag.is_empty() || self.is_compacting {
            self.give_back();
        }
    }
}
