//! Following Claude Code's turns in its transcript, for when the plugin module does not load.

use std::time::{Duration, Instant};

use agent_room_protocol::{Reason, Time};
use serde_json::Value;

use super::{
    events::{api_failure, tokens_in},
    files,
};
use crate::{
    drivers::{
        journal::Journal,
        json::{items_at, text_at},
    },
    machine::{Outcome, Signal},
};

/// The transcript is written a little after the status. So a turn whose ending is not in the transcript is given this
/// long after Claude Code goes idle.
const TRANSCRIPT_LAG: Duration = Duration::from_millis(1500);
/// We learn of a conversation a little after it starts, so records that are this recent still count as new.
const LOOK_BACK: Duration = Duration::from_millis(500);
/// A record with one of these flags is a subagent's or Claude Code's own, and is no part of the turn.
const SKIPPED_FLAGS: [&str; 3] = ["isSidechain", "isMeta", "isCompactSummary"];

/// Follows the turns of one conversation.
pub struct TranscriptReader {
    session: String,
    since: Time,
    /// This is `None` until the transcript exists.
    journal: Option<Journal>,
    in_turn: bool,
    /// How the turn ends, unless a later record says otherwise.
    outcome: Option<Outcome>,
    /// The id of the model's latest response, whose tokens have been counted.
    last_response_id: String,
    idle_since: Option<Instant>,
}

/// The transcript has the type `user` for all that is not the model's.
enum UserRecord {
    Prompt,
    /// Claude Code's note that the human pressed Esc, or refused a tool.
    Interruption(Reason),
    /// A tool's result, or a slash command.
    Other,
}

impl UserRecord {
    fn of(text: &str) -> Self {
        if text.starts_with("[Request interrupted") {
            Self::Interruption(if text.contains("tool use") { Reason::Denied } else { Reason::Interrupted })
        } else if text.is_empty() || text.starts_with("<command-") || text.starts_with("<local-command-") {
            // A tool's result has no text, and a slash command is recorded in tags.
            Self::Other
        } else {
            Self::Prompt
        }
    }
}

impl TranscriptReader {
    pub fn new(session: String) -> Self {
        Self {
            session,
            since: Time::now().before(LOOK_BACK),
            journal: None,
            in_turn: false,
            outcome: None,
            last_response_id: String::new(),
            idle_since: None,
        }
    }

    pub fn session(&self) -> &str {
        &self.session
    }

    /// Reads the new records, and ends the turn if Claude Code has gone idle.
    pub fn follow(&mut self, is_idle: bool, now: Instant, signals: &mut Vec<Signal>) {
        if self.journal.is_none() {
            self.journal = files::open_transcript(&self.session, self.since);
        }
        while let Some(record) = self.journal.as_mut().and_then(Journal::next_record) {
            self.on_record(&record, signals);
        }

        if !is_idle || !self.in_turn {
            self.idle_since = None;
            return;
        }
        let idle_since = *self.idle_since.get_or_insert(now);
        if let Some(outcome) = self.outcome.take() {
            self.end_turn(outcome, signals);
        } else if now - idle_since >= TRANSCRIPT_LAG {
            // An Esc before the model's first word leaves no record at all.
            self.end_turn(Outcome::Failed(Reason::Interrupted, None), signals);
        }
    }

    fn end_turn(&mut self, outcome: Outcome, signals: &mut Vec<Signal>) {
        signals.push(Signal::Ended(outcome));
        self.in_turn = false;
        self.idle_since = None;
    }

    fn on_record(&mut self, record: &Value, signals: &mut Vec<Signal>) {
        if SKIPPED_FLAGS.iter().any(|flag| record[flag] == true) {
            return;
        }
        let message = &record["message"];
        match text_at(record, "/type") {
            "user" => self.on_user_text(text_of(message), signals),
            "assistant" if record["isApiErrorMessage"] == true => {
                self.outcome = Some(api_failure(text_at(record, "/error"), &text_of(message)));
            }
            "assistant" => self.on_response(message, signals),
            "attachment" => {
                // A prompt that joins a running turn is recorded as an attachment.
                let attachment = &record["attachment"];
                if attachment["type"] == "queued_command" && attachment["commandMode"] == "prompt" {
                    signals.push(Signal::Prompt(text_at(attachment, "/prompt").into()));
                }
            }
            _ => {}
        }
    }

    fn on_user_text(&mut self, text: String, signals: &mut Vec<Signal>) {
        match UserRecord::of(&text) {
            UserRecord::Prompt => {
                // A queued prompt starts its turn with no idle moment after the turn before.
                if let Some(outcome) = self.outcome.take() {
                    self.end_turn(outcome, signals);
                }
                self.in_turn = true;
                self.idle_since = None;
                signals.push(Signal::Prompt(text));
            }
            UserRecord::Interruption(reason) => self.outcome = Some(Outcome::Failed(reason, None)),
            UserRecord::Other => {}
        }
    }

    /// Each block of a response is a record of its own, and each of those records has the whole response's usage.
    fn on_response(&mut self, message: &Value, signals: &mut Vec<Signal>) {
        let id = text_at(message, "/id");
        if id != self.last_response_id {
            self.last_response_id = id.into();
            self.outcome = None;
            if let Some(tokens) = tokens_in(&message["usage"]) {
                signals.push(Signal::Used(tokens));
            }
        }

        let blocks = items_at(message, "/content");
        for block in blocks.iter().filter(|block| block["type"] == "tool_use") {
            signals.push(Signal::Tool(text_at(block, "/name").into()));
        }

        let has_text = blocks.is_empty() || blocks.iter().any(|block| block["type"] == "text");
        let is_last_response = !matches!(text_at(message, "/stop_reason"), "tool_use" | "");
        if has_text && is_last_response {
            match &mut self.outcome {
                Some(Outcome::Answer(answer)) => answer.push_str(&text_of(message)),
                _ => self.outcome = Some(Outcome::Answer(text_of(message))),
            }
        }
    }
}

/// A message's content is either a string or a list of blocks.
fn text_of(message: &Value) -> String {
    match message["content"].as_str() {
        Some(text) => text.into(),
        None => items_at(message, "/content").iter().map(|block| text_at(block, "/text")).collect(),
    }
}
