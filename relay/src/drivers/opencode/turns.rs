//! Reading a session's turns from OpenCode's events.

use std::{
    collections::{HashMap, HashSet},
    mem,
    time::Duration,
};

use agent_room_protocol::{Reason, Time, Tokens};
use serde_json::Value;

use super::{api::error_message, steps::steps_of};
use crate::{
    drivers::{
        answer::AnswerText,
        json::{count_at, text_at},
        stream::{TurnState, reason_in},
    },
    machine::{Outcome, Signal},
};

/// OpenCode sits out a usage limit, however long. The room's turn fails instead if the wait is longer than this.
const LONGEST_RETRY_WAIT: Duration = Duration::from_secs(60);
const MAX_RETRIES: u64 = 5;

#[derive(Default)]
pub struct TurnReader {
    busy_sessions: HashSet<String>,
    /// The session that has started each subagent's session.
    parents: HashMap<String, String>,
    /// In US dollars, since the process started.
    cost: f64,
    current: Turn,
}

#[derive(Default)]
struct Turn {
    is_rooms: bool,
    is_compaction: bool,
    has_compacted: bool,
    /// Whether the session has been busy with this turn.
    is_running: bool,
    /// The message that the model is writing.
    open_message: Option<String>,
    /// Whether that message is a summary for a compaction, and so no part of the answer.
    is_summary: bool,
    has_tool_call: bool,
    /// A part is sent again at each change.
    seen_parts: HashSet<String>,
    answer: AnswerText,
    /// The id of the message with a correction that the model has yet to get.
    stored_correction: Option<String>,
    /// Why the turn fails, unless it goes on with another message.
    failure: Option<(Reason, Option<String>)>,
    /// Why we have given the turn up. The abort that follows is not the cause.
    given_up_for: Option<(Reason, Option<String>)>,
    is_abort_wanted: bool,
}

impl TurnReader {
    pub fn is_running(&self) -> bool {
        self.current.is_running
    }

    /// Whether `session` is the one that is followed, or that of a subagent under it.
    pub fn is_within(&self, session: &str, turn: &TurnState) -> bool {
        turn.conversation.as_deref() == Some(session)
            || self.parents.get(session).is_some_and(|parent| self.is_within(parent, turn))
    }

    pub fn expect_compaction(&mut self) {
        self.current.is_rooms = true;
        self.current.is_compaction = true;
    }

    pub fn ask_for_abort(&mut self) {
        self.current.is_abort_wanted = true;
    }

    /// OpenCode ignores an abort that comes before the session is busy.
    pub fn take_due_abort(&mut self) -> bool {
        self.current.is_running && mem::take(&mut self.current.is_abort_wanted)
    }

    /// The session that is now followed may be in a turn of the human's.
    pub fn on_switch(&mut self, turn: &mut TurnState) {
        if turn.conversation.as_ref().is_some_and(|session| self.busy_sessions.contains(session)) {
            self.on_busy(turn);
        }
    }

    /// Ends a turn that OpenCode has not started.
    pub fn fail(&mut self, outcome: Outcome, turn: &mut TurnState) {
        if !turn.tag.is_empty() {
            turn.begin();
        }
        self.current = Turn::default();
        turn.end(outcome);
    }

    pub fn on_event(&mut self, kind: &str, properties: &Value, now: Time, turn: &mut TurnState) {
        let session = text_at(properties, "/sessionID");
        let is_followed = turn.conversation.as_deref() == Some(session);
        match kind {
            "session.created" | "session.updated" => {
                if let Some(parent) = properties["info"]["parentID"].as_str() {
                    self.parents.insert(session.into(), parent.into());
                }
            }
            "session.status" => self.on_status(session, &properties["status"], now, turn),
            "message.part.updated" if self.is_within(session, turn) => {
                self.count_usage(&properties["part"], turn);
                if is_followed {
                    self.current.on_part(&properties["part"], turn);
                }
            }
            _ if !is_followed => {}
            "message.updated" => self.current.on_message(&properties["info"], turn),
            "session.error" => self.on_error(session, &properties["error"], turn),
            "session.compacted" => self.current.has_compacted = true,
            "permission.replied" if is_denial_in_pane(properties, turn) => {
                self.current.failure = Some((Reason::Denied, None));
            }
            _ => {}
        }
    }

    fn on_status(&mut self, session: &str, status: &Value, now: Time, turn: &mut TurnState) {
        let is_followed = turn.conversation.as_deref() == Some(session);
        if status["type"] == "idle" {
            self.busy_sessions.remove(session);
            // After an error a session is idle twice. A prompt that came between would be stored, and never run.
            if is_followed && self.current.is_running && self.current.open_message.is_none() {
                self.end(turn);
            }
            return;
        }
        self.busy_sessions.insert(session.into());
        if is_followed {
            self.on_busy(turn);
        }
        if status["type"] == "retry" && self.current.is_rooms && self.is_within(session, turn) {
            self.current.on_retry(status, now, turn);
        }
    }

    fn on_busy(&mut self, turn: &mut TurnState) {
        self.current.is_running = true;
        if !turn.in_turn {
            turn.begin();
        }
    }

    fn on_error(&mut self, session: &str, error: &Value, turn: &mut TurnState) {
        let (reason, detail) = failure_of(error);
        if self.busy_sessions.contains(session) {
            self.current.failure = Some((reason, detail));
        } else if turn.in_turn {
            let outcome = self.current.answer.fail(reason, detail);
            self.fail(outcome, turn);
        }
    }

    fn count_usage(&mut self, part: &Value, turn: &mut TurnState) {
        if part["type"] != "step-finish" {
            return;
        }
        let count = |pointer| count_at(&part["tokens"], pointer);
        let input = count("/input") + count("/cache/read") + count("/cache/write");
        turn.signals.push(Signal::Used(Tokens { input, output: count("/output") + count("/reasoning") }));
        self.cost += part["cost"].as_f64().unwrap_or_default();
        // A model whose prices OpenCode does not know is said to cost nothing.
        if self.cost > 0.0 {
            turn.signals.push(Signal::Cost(self.cost));
        }
    }

    fn end(&mut self, turn: &mut TurnState) {
        let mut ended = mem::take(&mut self.current);
        if ended.stored_correction.is_some() {
            turn.refuse_correction();
        }
        turn.end(match ended.given_up_for.or(ended.failure) {
            Some((Reason::Interrupted, _)) => Outcome::Failed(Reason::Interrupted, None),
            Some((reason, detail)) => ended.answer.fail(reason, detail),
            None if ended.is_compaction && ended.has_compacted => Outcome::Passed,
            None => ended.answer.finish(),
        });
        // The turn was the human's, and our prompt is still on its way in.
        turn.in_turn = !turn.tag.is_empty();
    }
}

impl Turn {
    fn on_message(&mut self, message: &Value, turn: &mut TurnState) {
        if message["role"] != "assistant" {
            return;
        }
        let id = text_at(message, "/id");
        if message["time"]["completed"].is_number() {
            self.open_message.take_if(|open| open == id);
            if message["error"].is_object() && self.failure.is_none() && self.is_running {
                self.failure = Some(failure_of(&message["error"]));
            }
        } else if self.open_message.as_deref() != Some(id) {
            self.open_message = Some(id.into());
            self.is_summary = message["summary"] == true;
            self.failure = None;
            // Ids grow with time, and the parent is the last message that the model is given.
            if self.stored_correction.take_if(|stored| stored.as_str() <= text_at(message, "/parentID")).is_some() {
                self.is_rooms = true;
                turn.signals.extend(turn.correction_tag.take().map(Signal::Prompt));
            }
        }
    }

    fn on_part(&mut self, part: &Value, turn: &mut TurnState) {
        let is_the_models = self.open_message.as_deref() == part["messageID"].as_str();
        match text_at(part, "/type") {
            "text" if !is_the_models => self.on_users_text(part, turn),
            _ if self.is_summary => {}
            "text" if part["time"]["end"].is_number() && self.is_new(part) => {
                self.answer.start_message();
                self.answer.push(text_at(part, "/text"));
            }
            "tool" if is_the_models && part["state"]["status"] != "pending" && self.is_new(part) => {
                self.has_tool_call = true;
                turn.signals.push(Signal::Tool(text_at(part, "/tool").into()));
                turn.signals.extend(steps_of(text_at(part, "/tool"), &part["state"]["input"]));
            }
            // The text that leads up to a tool call can end after that call has started.
            "step-finish" if mem::take(&mut self.has_tool_call) => self.answer.on_tool_call(),
            "step-finish" => {
                self.answer.on_stop();
                if part["reason"] == "length" {
                    self.failure = Some((Reason::CutShort, Some("max_tokens".into())));
                }
            }
            _ => {}
        }
    }

    fn is_new(&mut self, part: &Value) -> bool {
        self.seen_parts.insert(text_at(part, "/id").into())
    }

    fn on_users_text(&mut self, part: &Value, turn: &mut TurnState) {
        let text = text_at(part, "/text");
        if !turn.tag.is_empty() && text.contains(&turn.tag) {
            self.is_rooms = true;
            // What the model has said in a turn of the human's is no part of our answer.
            self.answer = AnswerText::default();
            turn.begin();
        } else if turn.correction_tag.as_ref().is_some_and(|tag| text.contains(tag)) {
            self.stored_correction = Some(text_at(part, "/messageID").into());
        }
    }

    fn on_retry(&mut self, status: &Value, now: Time, turn: &mut TurnState) {
        let message = text_at(status, "/message");
        let wait = Duration::from_millis(count_at(status, "/next").saturating_sub(now.millis().unsigned_abs()));
        if wait > LONGEST_RETRY_WAIT {
            turn.signals.push(Signal::LimitResets(now.after(wait)));
            self.give_up(Reason::UsageLimit, message);
        } else if count_at(status, "/attempt") > MAX_RETRIES {
            self.give_up(reason_in(message, Reason::ApiError), message);
        }
    }

    fn give_up(&mut self, reason: Reason, message: &str) {
        self.given_up_for = Some((reason, Some(message.into())));
        self.is_abort_wanted = true;
    }
}

/// A request that we have answered is no longer open by the time of its event.
fn is_denial_in_pane(reply: &Value, turn: &TurnState) -> bool {
    reply["reply"] == "reject" && turn.permissions.iter().any(|open| open.request["id"] == reply["requestID"])
}

fn failure_of(error: &Value) -> (Reason, Option<String>) {
    let message = error_message(error);
    let reason = match (text_at(error, "/name"), count_at(error, "/data/statusCode")) {
        ("MessageAbortedError", _) => return (Reason::Interrupted, None),
        ("MessageOutputLengthError", _) => return (Reason::CutShort, Some("max_tokens".into())),
        ("ContentFilterError", _) => Reason::Refused,
        ("ProviderAuthError", _) | (_, 401) => Reason::NotLoggedIn,
        (_, 402 | 429) => Reason::UsageLimit,
        _ if message.contains("API key is missing") => Reason::NotLoggedIn,
        _ => reason_in(&message, Reason::ApiError),
    };
    (reason, Some(message))
}
