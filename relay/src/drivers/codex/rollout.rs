//! The rollout file, in which Codex records a thread as it goes.

use std::path::{Path, PathBuf};

use agent_room_protocol::{Reason, Time, api::Tokens};
use serde_json::Value;

use crate::{
    drivers::{
        journal::{self, Journal},
        json::{count_at, text_at},
        setup::config_folder,
    },
    machine::Outcome,
};

/// A rollout's name ends with the id of its thread, which is a UUID.
const THREAD_ID_BYTES: usize = 36;
/// Rollouts are in `sessions/YEAR/MONTH/DAY`.
const DATE_FOLDERS: usize = 3;

/// The records that say something of a turn.
pub enum Record {
    TokensUsed(Tokens),
    Prompt {
        turn: String,
        text: String,
    },
    ToolCall(String),
    /// A command, a patch or another item that has a status is over.
    ItemEnded {
        was_declined: bool,
    },
    TurnAborted {
        turn: String,
    },
    TurnCompleted {
        turn: String,
        outcome: Outcome,
    },
    Other,
}

pub struct Rollout {
    pub path: PathBuf,
    journal: Journal,
}

impl Rollout {
    /// Opens the file, to read the records from `since` on.
    pub fn open(path: PathBuf, since: Time) -> Option<Self> {
        let journal = Journal::open(&path, since)?;
        Some(Self { path, journal })
    }

    pub fn next_record(&mut self) -> Option<Record> {
        self.journal.next_record().map(|record| parse(&record))
    }
}

/// Finds the rollout of the thread with that id, or with an id that starts so. A thread has none before its first turn.
pub fn find(thread: &str) -> Option<PathBuf> {
    journal::find(&config_folder("CODEX_HOME", ".codex").join("sessions"), DATE_FOLDERS, thread)
}

pub fn can_resume(thread: &str) -> bool {
    find(thread).is_some()
}

/// The whole id of the thread that a rollout records.
pub fn thread_id(path: &Path) -> Option<String> {
    let name = path.file_stem()?.to_str()?;
    let start = name.len().checked_sub(THREAD_ID_BYTES)?;
    name.get(start..).map(String::from)
}

/// The tokens in a `usage` record. `codex exec` prints records of the same form.
pub fn tokens_in(usage: &Value) -> Tokens {
    Tokens { input: count_at(usage, "/input_tokens"), output: count_at(usage, "/output_tokens") }
}

fn parse(record: &Value) -> Record {
    let payload = &record["payload"];
    if record["type"] == "token_usage_record" {
        return Record::TokensUsed(tokens_in(&payload["usage"]));
    }
    let turn = text_at(payload, "/turn_id").to_owned();
    let item = &payload["item"];
    match text_at(payload, "/type") {
        "item_completed" if item["type"] == "UserMessage" => {
            Record::Prompt { turn, text: text_at(item, "/content/0/text").into() }
        }
        "item_completed" if item["status"].is_string() => {
            Record::ItemEnded { was_declined: item["status"] == "declined" }
        }
        "function_call" | "custom_tool_call" => {
            Record::ToolCall(format!("{}__{}", text_at(payload, "/namespace"), text_at(payload, "/name")))
        }
        "turn_aborted" => Record::TurnAborted { turn },
        "task_complete" => Record::TurnCompleted { turn, outcome: outcome_of(payload) },
        _ => Record::Other,
    }
}

fn outcome_of(completion: &Value) -> Outcome {
    let error = &completion["error"];
    if error.is_null() {
        return Outcome::Answer(text_at(completion, "/last_agent_message").into());
    }
    Outcome::Failed(failure_reason(error), Some(text_at(error, "/message").into()))
}

fn failure_reason(error: &Value) -> Reason {
    // The info is either a name or an object with an HTTP status somewhere in it, so it is searched as JSON text.
    let info = error["codex_error_info"].to_string();
    let message = text_at(error, "/message");
    if info.contains("usage_limit") || info.contains("rate_limit") || info.contains(":429") {
        Reason::UsageLimit
    } else if info.contains("unauthorized") || info.contains(":401") || message.contains("401 Unauthorized") {
        Reason::NotLoggedIn
    } else {
        Reason::ApiError
    }
}
