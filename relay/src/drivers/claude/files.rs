//! What Claude Code's own files say, for when the module does not load. They are there even with hooks turned off.

use std::{
    fs,
    path::PathBuf,
    time::{Duration, Instant},
};

use agent_room_protocol::{Reason, Time};
use serde_json::Value;

use super::events::{failure, tokens};
use crate::{
    drivers::{
        journal::{self, Journal},
        json::text_at,
        setup::config_folder,
    },
    machine::{Outcome, Signal},
};

/// The transcript is written a little after the status, so a turn with no ending in it is given this long.
const TRANSCRIPT_LAG: Duration = Duration::from_millis(1500);

fn home() -> PathBuf {
    config_folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// `status` and `sessionId` of a running Claude Code. It is absent until the folder is trusted.
pub fn session_record(pid: u32) -> Option<Value> {
    serde_json::from_slice(&fs::read(home().join(format!("sessions/{pid}.json"))).ok()?).ok()
}

/// Claude Code refuses to resume a conversation whose first prompt never reached its file.
pub fn can_resume(session: &str) -> bool {
    let journal = transcript_path(session).and_then(|path| Journal::open(&path, Time::default()));
    journal
        .is_some_and(|mut journal| std::iter::from_fn(|| journal.next_record()).any(|record| record["type"] == "user"))
}

fn transcript_path(session: &str) -> Option<PathBuf> {
    journal::find(&home().join("projects"), 1, session)
}

/// Follows the turns of one conversation.
pub struct Turns {
    pub session: String,
    since: Time,
    journal: Option<Journal>,
    open: bool,
    outcome: Option<Outcome>,
    counted: String,
    idle_since: Option<Instant>,
}

impl Turns {
    pub fn new(session: String) -> Self {
        let since = Time::now().before(Duration::from_millis(500));
        Self { session, since, journal: None, open: false, outcome: None, counted: String::new(), idle_since: None }
    }

    pub fn follow(&mut self, idle: bool, now: Instant, signals: &mut Vec<Signal>) {
        if self.journal.is_none() {
            self.journal = transcript_path(&self.session).and_then(|path| Journal::open(&path, self.since));
        }
        while let Some(record) = self.journal.as_mut().and_then(Journal::next_record) {
            if !["isSidechain", "isMeta", "isCompactSummary"].iter().any(|flag| record[flag] == true) {
                self.read(&record, signals);
            }
        }
        self.idle_since = (idle && self.open).then(|| self.idle_since.unwrap_or(now));
        if self.idle_since.is_some_and(|since| self.outcome.is_some() || now - since >= TRANSCRIPT_LAG) {
            // Esc before the first word leaves no record at all.
            self.end(Outcome::Failed(Reason::Interrupted, None), signals);
        }
    }

    fn end(&mut self, otherwise: Outcome, signals: &mut Vec<Signal>) {
        signals.push(Signal::Ended(self.outcome.take().unwrap_or(otherwise)));
        (self.open, self.idle_since) = (false, None);
    }

    fn read(&mut self, record: &Value, signals: &mut Vec<Signal>) {
        let (message, content) = (&record["message"], &record["message"]["content"]);
        let blocks = content.as_array().map_or(&[][..], Vec::as_slice);
        let text =
            content.as_str().map_or_else(|| blocks.iter().map(|block| text_at(block, "/text")).collect(), String::from);
        let queued = &record["attachment"];
        match text_at(record, "/type") {
            "user" if text.starts_with("[Request interrupted") => {
                let reason = if text.contains("tool use") { Reason::Denied } else { Reason::Interrupted };
                self.outcome = Some(Outcome::Failed(reason, None));
            }
            // Tool results have no text, and slash commands are recorded in tags.
            "user" if text.is_empty() || text.starts_with("<command-") || text.starts_with("<local-command-") => {}
            "user" => {
                // A queued prompt starts its turn with no idle moment between.
                if self.outcome.is_some() {
                    self.end(Outcome::Failed(Reason::NoAnswer, None), signals);
                }
                (self.open, self.idle_since) = (true, None);
                signals.push(Signal::Prompt(text));
            }
            "attachment" if queued["type"] == "queued_command" && queued["commandMode"] == "prompt" => {
                signals.push(Signal::Prompt(text_at(queued, "/prompt").into()));
            }
            "assistant" if record["isApiErrorMessage"] == true => {
                self.outcome = Some(failure(text_at(record, "/error"), &text))
            }
            "assistant" => {
                // Each block of a response is a record of its own, with the whole response's usage.
                if self.counted != text_at(message, "/id") {
                    self.counted = text_at(message, "/id").into();
                    self.outcome = None;
                    signals.extend(tokens(&message["usage"]).map(Signal::Used));
                }
                let tools = blocks.iter().filter(|block| block["type"] == "tool_use");
                signals.extend(tools.map(|block| Signal::Tool(text_at(block, "/name").into())));
                let has_text = blocks.is_empty() || blocks.iter().any(|block| block["type"] == "text");
                if has_text && !matches!(text_at(message, "/stop_reason"), "tool_use" | "") {
                    let earlier =
                        if let Some(Outcome::Answer(earlier)) = self.outcome.take() { earlier } else { String::new() };
                    self.outcome = Some(Outcome::Answer(earlier + &text));
                }
            }
            _ => {}
        }
    }
}
