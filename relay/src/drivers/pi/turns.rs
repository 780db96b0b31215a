//! Reading the events of Pi's turns, which are the same from the extension and from its RPC.
//!
//! What we call a turn is a run to Pi. It ends with `agent_settled`, after any retries and compactions.

use agent_room_protocol::{Reason, Tokens};
use serde_json::{Value, json};

use super::steps::step_of;
use crate::{
    drivers::{
        answer::AnswerText,
        json::{count_at, items_at, text_at},
        stream::{TurnState, reason_in},
    },
    machine::{Outcome, Signal},
    prompt::Prompt,
};

#[derive(Default)]
pub struct TurnReader {
    answer: AnswerText,
    /// Why the model's last response has failed, and Pi's words for that.
    failure: Option<(Reason, Option<String>)>,
    /// What the responses to this process have cost, in US dollars.
    cost: f64,
}

impl TurnReader {
    /// Takes any event. The start and the end of a turn are for the caller to report.
    pub fn on_event(&mut self, event: &Value, turn: &mut TurnState) {
        match (text_at(event, "/type"), text_at(event, "/message/role")) {
            ("message_end", "assistant") => self.on_response(&event["message"], turn),
            ("tool_execution_start", _) => {
                let tool = text_at(event, "/toolName");
                turn.signals.push(Signal::Tool(tool.into()));
                turn.signals.push(step_of(tool, &event["args"]));
            }
            _ => {}
        }
    }

    fn on_response(&mut self, message: &Value, turn: &mut TurnState) {
        self.count_usage(&message["usage"], turn);
        // Pi tries a failed response again from its start, so what the model had said in it is no part of the answer.
        if self.failure.is_some() {
            self.answer.forget_latest();
        }
        self.answer.on_stop();
        self.answer.push(&text_of(message));
        if items_at(message, "/content").iter().any(|block| block["type"] == "toolCall") {
            self.answer.on_tool_call();
        }
        let error = text_at(message, "/errorMessage");
        self.failure = match text_at(message, "/stopReason") {
            "error" => Some((failure_reason(error), Some(error.into()))),
            "aborted" => Some((Reason::Interrupted, None)),
            "length" => Some((Reason::CutShort, None)),
            _ => None,
        };
    }

    fn count_usage(&mut self, usage: &Value, turn: &mut TurnState) {
        let input = count_at(usage, "/input") + count_at(usage, "/cacheRead") + count_at(usage, "/cacheWrite");
        turn.signals.push(Signal::Used(Tokens { input, output: count_at(usage, "/output") }));
        // A model whose prices Pi does not know costs zero.
        if let Some(dollars) = usage["cost"]["total"].as_f64().filter(|dollars| *dollars > 0.0) {
            self.cost += dollars;
            turn.signals.push(Signal::Cost(self.cost));
        }
    }

    /// The outcome of the turn that has just ended.
    pub fn finish(&mut self, was_aborted: bool) -> Outcome {
        match self.failure.take() {
            _ if was_aborted => {
                self.answer = AnswerText::default();
                Outcome::Failed(Reason::Interrupted, None)
            }
            Some((reason, detail)) => self.answer.fail(reason, detail),
            None => self.answer.finish(),
        }
    }
}

pub fn failure_reason(error: &str) -> Reason {
    if ["No API key", "No model selected", "Authentication failed"].iter().any(|start| error.starts_with(start)) {
        Reason::NotLoggedIn
    } else if error.contains("content_filter") {
        Reason::Refused
    } else {
        reason_in(error, Reason::ApiError)
    }
}

/// The text of a `message_end` event for a user's message.
pub fn user_text(event: &Value) -> Option<String> {
    (event["type"] == "message_end" && event["message"]["role"] == "user").then(|| text_of(&event["message"]))
}

fn text_of(message: &Value) -> String {
    items_at(message, "/content").iter().map(|block| text_at(block, "/text")).collect()
}

/// The prompt's images, in the form in which Pi takes them.
pub fn images_of(prompt: &Prompt<'_>) -> Vec<Value> {
    let mut images = Vec::new();
    for image in prompt.images() {
        if let Some(data) = image.base64() {
            images.push(json!({"type": "image", "data": data, "mimeType": image.media_type}));
        }
    }
    images
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each response is its stop reason and its text. The text of an error is also its message.
    fn outcome_of(responses: &[(&str, &str)], was_aborted: bool) -> Outcome {
        let mut reader = TurnReader::default();
        for (stop_reason, text) in responses {
            let mut content = vec![json!({"type": "thinking", "thinking": "private"}), json!({ "text": text })];
            if *stop_reason == "toolUse" {
                content.push(json!({"type": "toolCall"}));
            }
            let message =
                json!({"role": "assistant", "content": content, "stopReason": stop_reason, "errorMessage": text});
            reader.on_event(&json!({"type": "message_end", "message": message}), &mut TurnState::default());
        }
        reader.finish(was_aborted)
    }

    #[test]
    fn each_way_for_a_turn_to_end_is_read() {
        let answer = |text: &str| Outcome::Answer(text.into());
        assert_eq!(outcome_of(&[("toolUse", "Looking."), ("stop", "Slate.")], false), answer("Slate."));
        assert_eq!(outcome_of(&[("stop", "Dollars."), ("stop", "Cents.")], false), answer("Dollars.\n\nCents."));
        assert_eq!(outcome_of(&[("error", "Sla"), ("stop", "Slate.")], false), answer("Slate."));
        assert_eq!(outcome_of(&[("toolUse", "Looking."), ("stop", "")], false), Outcome::Empty("Looking.".into()));
        assert_eq!(outcome_of(&[("toolUse", "Looking.")], true), Outcome::Failed(Reason::Interrupted, None));
        let cut_short = Outcome::Partial { text: "Sla".into(), reason: Reason::CutShort, detail: None };
        assert_eq!(outcome_of(&[("length", "Sla")], false), cut_short);
        for (error, reason) in [
            ("400 bad request", Reason::ApiError),
            ("401 no", Reason::NotLoggedIn),
            ("No API key found for test.", Reason::NotLoggedIn),
            ("429 slow down", Reason::UsageLimit),
        ] {
            assert_eq!(outcome_of(&[("error", error)], false).failure(), Some(reason));
        }
    }

    #[test]
    fn cached_input_counts_and_the_cost_adds_up() {
        let usage = json!({"input": 1, "cacheRead": 2, "cacheWrite": 4, "output": 8, "cost": {"total": 0.25}});
        let mut reader = TurnReader::default();
        let mut turn = TurnState::default();
        reader.count_usage(&usage, &mut turn);
        reader.count_usage(&usage, &mut turn);
        assert_eq!(turn.signals[2..], [Signal::Used(Tokens { input: 7, output: 8 }), Signal::Cost(0.5)]);
    }
}
