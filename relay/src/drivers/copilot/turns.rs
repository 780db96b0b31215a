//! Reading a session's turns from Copilot CLI's events.

use std::{collections::HashSet, mem};

use agent_room_protocol::{Reason, Tokens};
use serde_json::Value;

use super::{calls::read_request, steps::steps_of};
use crate::{
    drivers::{
        answer::AnswerText,
        json::{count_at, items_at, text_at},
        stream::{TurnState, reason_in},
    },
    machine::{JobKind, Outcome, Signal},
};

pub type Failure = (Reason, Option<String>);

#[derive(Default)]
pub struct TurnReader {
    /// Whether a turn has begun. `TurnState::in_turn` is also set while our prompt is on its way in.
    pub is_running: bool,
    answer: AnswerText,
    /// Why the turn fails, unless the model goes on.
    failure: Option<Failure>,
    /// The ids of the commands that earlier turns have left running.
    background_commands: HashSet<String>,
}

impl TurnReader {
    pub fn on_event(&mut self, event: &Value, turn: &mut TurnState) {
        let data = &event["data"];
        match text_at(event, "/type") {
            "assistant.usage" => self.on_usage(data, event["agentId"].is_null(), turn),
            "permission.requested" if data["resolvedByHook"] != true => {
                turn.ask_permission(read_request(data), data["requestId"].clone());
            }
            "permission.completed" => {
                turn.permissions.retain(|open| open.request != data["requestId"]);
                if data["result"]["kind"] == "denied-interactively-by-user" {
                    self.failure = Some((Reason::Denied, None));
                }
            }
            _ if !event["agentId"].is_null() => {}
            "user.message" => self.on_users_message(data, turn),
            "assistant.turn_start" => {
                // News of a background job starts a turn with no message.
                self.is_running = true;
                turn.in_turn = true;
                self.failure = None;
            }
            "assistant.message" => self.on_models_message(data),
            "tool.execution_start" => {
                turn.signals.push(Signal::Tool(text_at(data, "/toolName").into()));
                turn.signals.extend(steps_of(data));
            }
            "session.task_complete" => self.answer.push(text_at(data, "/summary")),
            "system.notification" => {
                let id = self.background_commands.take(text_at(data, "/kind/shellId"));
                turn.signals.extend(id.map(|id| Signal::JobNews { id, is_last: true }));
            }
            "session.error" => self.failure = Some(failure_of_error(data)),
            "abort" if self.is_running => drop(self.failure.get_or_insert((Reason::Interrupted, None))),
            "assistant.idle" if self.is_running => self.end_if_only_commands_run(items_at(data, "/tasks"), turn),
            "session.idle" if self.is_running || self.failure.is_some() => self.end(turn),
            _ => {}
        }
    }

    fn on_users_message(&mut self, message: &Value, turn: &mut TurnState) {
        let text = text_at(message, "/content");
        let is_from_copilot = message["isAutopilotContinuation"] == true
            || message["source"].as_str().is_some_and(|source| source != "user");
        if self.is_running && (message["delivery"] == "steering" || is_from_copilot) {
            self.answer.on_stop();
            return turn.confirm_correction(text);
        }
        // A message that was queued behind a turn starts the next, with no idle event between them.
        if self.is_running {
            self.end(turn);
        }
        self.is_running = true;
        self.failure = None;
        turn.in_turn = true;
        if !turn.tag.is_empty() && text.contains(&turn.tag) {
            turn.begin();
        } else {
            turn.signals.push(Signal::Prompt(String::new()));
            turn.confirm_correction(text);
        }
    }

    fn on_models_message(&mut self, message: &Value) {
        self.answer.start_message();
        self.answer.push(text_at(message, "/content"));
        if items_at(message, "/toolRequests").is_empty() {
            if message["phase"] != "commentary" {
                self.answer.on_stop();
            }
        } else {
            self.answer.on_tool_call();
        }
    }

    fn on_usage(&mut self, usage: &Value, is_main_agent: bool, turn: &mut TurnState) {
        turn.signals.push(Signal::Used(tokens_in(usage)));
        if is_main_agent && self.is_running && self.failure.is_none() {
            self.failure = failure_of_usage(usage);
        }
    }

    /// The session is idle only once its subagents and commands have ended, and a command may be a server.
    fn end_if_only_commands_run(&mut self, tasks: &[Value], turn: &mut TurnState) {
        let running: Vec<&Value> = tasks.iter().filter(|task| task["status"] == "running").collect();
        if running.is_empty() || running.iter().any(|task| task["type"] != "shell") {
            return;
        }
        for task in running {
            let id = text_at(task, "/id");
            if task["attachmentMode"] != "detached" && self.background_commands.insert(id.into()) {
                turn.signals.push(Signal::JobStarted(id.into(), JobKind::Command));
            }
        }
        self.end(turn);
    }

    fn end(&mut self, turn: &mut TurnState) {
        // Copilot CLI can turn a prompt away with an error and no message.
        if !mem::take(&mut self.is_running) && !turn.tag.is_empty() {
            turn.begin();
        }
        let mut answer = mem::take(&mut self.answer);
        let outcome = match self.failure.take() {
            Some((Reason::Interrupted, _)) => Outcome::Failed(Reason::Interrupted, None),
            Some((reason, detail)) => answer.fail(reason, detail),
            None => answer.finish(),
        };
        // An abort empties the queue of messages.
        if matches!(outcome.failure(), Some(Reason::Interrupted | Reason::Denied)) {
            turn.refuse_correction();
        }
        turn.end(outcome);
    }
}

pub fn tokens_in(usage: &Value) -> Tokens {
    Tokens { input: count_at(usage, "/inputTokens"), output: count_at(usage, "/outputTokens") }
}

/// Takes the data of an `assistant.usage`, which says why the model has stopped.
pub fn failure_of_usage(usage: &Value) -> Option<Failure> {
    match text_at(usage, "/finishReason") {
        "length" => Some((Reason::CutShort, Some("max_tokens".into()))),
        "content_filter" => Some((Reason::Refused, None)),
        _ => None,
    }
}

pub fn failure_of_error(error: &Value) -> Failure {
    let message = text_at(error, "/message");
    let reason = match (text_at(error, "/errorType"), count_at(error, "/statusCode")) {
        ("authentication", _) | (_, 401) => Reason::NotLoggedIn,
        ("quota" | "rate_limit", _) | (_, 402 | 429) => Reason::UsageLimit,
        _ if message.contains("No GitHub OAuth token") => Reason::NotLoggedIn,
        _ => reason_in(message, Reason::ApiError),
    };
    (reason, Some(message.into()))
}
