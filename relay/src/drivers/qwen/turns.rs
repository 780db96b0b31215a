//! Reading the events that Qwen Code in a pane writes to its `--json-file`. No event marks the end of a turn.

use std::mem;

use agent_room_protocol::{Reason, Tokens};
use serde_json::Value;

use super::{calls::read_call, jobs, steps::step_of};
use crate::{
    drivers::{
        answer::AnswerText,
        json::{count_at, items_at, text_at},
        stream::{TurnState, reason_in},
    },
    machine::{Outcome, Signal},
};

/// An error comes as one piece of the model's text, which starts like this.
const API_ERROR: &str = "[API Error: ";

/// What the turn's last event has been.
#[derive(Clone, Debug, Default, PartialEq)]
enum Progress {
    /// The model has a prompt or a tool's result to respond to, or a tool is at work.
    #[default]
    Waiting,
    Writing,
    /// A text has ended with no count of its tokens. It was interrupted, or the model's API gives no counts.
    Uncounted,
    Answered,
    Failed(String),
    Denied,
}

/// Whether the events so far would be those of a whole turn.
pub enum Ending {
    Certain,
    Possible,
    Missing,
}

#[derive(Default)]
pub struct TurnReader {
    answer: AnswerText,
    progress: Progress,
    /// Whether the next text is that of another response, as after a correction. Qwen Code joins the two.
    is_between_responses: bool,
}

impl TurnReader {
    pub fn on_event(&mut self, event: &Value, turn: &mut TurnState) {
        if event["parent_tool_use_id"].is_string() {
            return;
        }
        match (text_at(event, "/type"), text_at(event, "/event/type")) {
            ("user", _) => self.on_user_message(&event["message"], turn),
            ("stream_event", "content_block_delta") => self.on_text(text_at(event, "/event/delta/text")),
            ("stream_event", "content_block_stop") => self.is_between_responses = true,
            ("assistant", _) => self.on_response(&event["message"], turn),
            ("control_request", _) => on_permission_request(event, turn),
            ("control_response", _) => {
                let response = &event["response"];
                turn.permissions.retain(|open| open.request["request_id"] != response["request_id"]);
                if response["response"]["allowed"] == false {
                    self.progress = Progress::Denied;
                }
            }
            _ => {}
        }
    }

    fn on_user_message(&mut self, message: &Value, turn: &mut TurnState) {
        let block = &message["content"][0];
        if block["type"] == "tool_result" {
            return jobs::on_tool_result(text_at(block, "/content"), turn);
        }
        // What was queued starts at once, so the screen need not have shown the end of the last turn.
        if turn.in_turn {
            turn.end(self.finish(None));
        }
        turn.in_turn = true;
        turn.signals.push(Signal::Prompt(text_at(block, "/text").into()));
        jobs::on_message(text_at(block, "/text"), turn);
    }

    fn on_text(&mut self, text: &str) {
        if text.starts_with(API_ERROR) {
            self.progress = Progress::Failed(text.into());
        } else if !text.is_empty() {
            if mem::take(&mut self.is_between_responses) {
                self.answer.on_stop();
            }
            self.answer.push(text);
            self.progress = Progress::Writing;
        }
    }

    fn on_response(&mut self, message: &Value, turn: &mut TurnState) {
        let tokens = Tokens {
            input: count_at(message, "/usage/input_tokens"),
            output: count_at(message, "/usage/output_tokens"),
        };
        turn.signals.push(Signal::Used(tokens));
        for block in items_at(message, "/content") {
            if let Some(tool) = block["name"].as_str() {
                self.answer.on_tool_call();
                self.progress = Progress::Waiting;
                turn.signals.push(Signal::Tool(tool.into()));
                turn.signals.push(step_of(tool, &block["input"]));
            } else if block["type"] != "thinking" {
                self.on_text_end(text_at(block, "/text"), tokens.output > 0);
            }
        }
    }

    fn on_text_end(&mut self, text: &str, is_counted: bool) {
        match &self.progress {
            // The model itself may answer with the words of an error.
            Progress::Failed(error) if is_counted && error == text => {
                self.answer.push(text);
                self.progress = Progress::Answered;
            }
            Progress::Writing if is_counted => self.progress = Progress::Answered,
            Progress::Writing => self.progress = Progress::Uncounted,
            _ => {}
        }
    }

    pub fn ending(&self) -> Ending {
        match self.progress {
            Progress::Answered | Progress::Failed(_) => Ending::Certain,
            Progress::Uncounted | Progress::Denied => Ending::Possible,
            Progress::Waiting | Progress::Writing => Ending::Missing,
        }
    }

    /// The outcome of the turn that has just ended. `why_stopped` is what the screen says, if anything.
    pub fn finish(&mut self, why_stopped: Option<Outcome>) -> Outcome {
        let Self { mut answer, progress, .. } = mem::take(self);
        match (progress, why_stopped) {
            (Progress::Failed(text), _) => {
                let error = text[API_ERROR.len()..].trim_end_matches(']');
                answer.fail(reason_in(error, Reason::ApiError), Some(error.into()))
            }
            (Progress::Answered, _) | (Progress::Uncounted, None) => answer.finish(),
            (_, Some(outcome)) => outcome,
            (Progress::Denied, None) => Outcome::Failed(Reason::Denied, None),
            (Progress::Waiting | Progress::Writing, None) => answer.fail(Reason::NoAnswer, None),
        }
    }
}

/// The tool that asks the human a question has a form, which can be filled in only in the pane.
fn on_permission_request(event: &Value, turn: &mut TurnState) {
    let input = &event["request"]["input"];
    let tool = text_at(event, "/request/tool_name");
    if tool == "exit_plan_mode" {
        turn.signals.push(Signal::Presented(text_at(input, "/plan").into()));
    }
    if tool != "ask_user_question" {
        turn.ask_permission(read_call(tool, input), event.clone());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The events of a response with that text and that many tokens.
    fn says(text: &str, tokens: u64) -> Vec<Value> {
        vec![
            json!({"type": "stream_event", "event": {"type": "content_block_delta", "delta": {"text": text}}}),
            json!({"type": "stream_event", "event": {"type": "content_block_stop"}}),
            json!({"type": "assistant", "message": {"content": [{"text": text}], "usage": {"output_tokens": tokens}}}),
        ]
    }

    fn calls_tool() -> Vec<Value> {
        vec![json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "glob"}]}})]
    }

    fn outcome_of(responses: &[Vec<Value>], why_stopped: Option<Outcome>) -> Outcome {
        let mut reader = TurnReader::default();
        for event in responses.concat() {
            reader.on_event(&event, &mut TurnState::default());
        }
        reader.finish(why_stopped)
    }

    #[test]
    fn each_way_for_a_turn_to_end_is_read() {
        let answer = |text: &str| Outcome::Answer(text.into());
        let interrupted = Outcome::Failed(Reason::Interrupted, None);
        let denial = vec![json!({"type": "control_response", "response": {"response": {"allowed": false}}})];
        let error = "[API Error: 401 no]";
        for (responses, why_stopped, expected) in [
            (vec![says("Looking.", 0), calls_tool(), says("Slate.", 1)], None, answer("Slate.")),
            (vec![says("Dollars.", 1), says("Cents.", 1)], None, answer("Dollars.\n\nCents.")),
            (vec![says("Slate.", 0)], None, answer("Slate.")),
            (vec![says("Sla", 0)], Some(interrupted.clone()), interrupted),
            (vec![says(error, 0)], None, Outcome::Failed(Reason::NotLoggedIn, Some("401 no".into()))),
            (vec![says(error, 5)], None, answer(error)),
            (vec![calls_tool(), denial], None, Outcome::Failed(Reason::Denied, None)),
            (vec![says("Looking.", 0), calls_tool()], None, Outcome::Failed(Reason::NoAnswer, None)),
        ] {
            assert_eq!(outcome_of(&responses, why_stopped), expected);
        }
    }
}
